"""Reading and writing one extra on many of a sample's tokens at once."""

from typing import Any, cast

import numpy as np

from inif.base import ranges as algebra
from inif.base.completion import internal
from inif.base.ranges import Ints
from inif.samples import provenance
from inif.samples.spans import WithSpans
from inif.search.names import check_own_name
from inif.tokens.arrays import MaskedArray, Positions, column_of, masked_array, resolve_positions
from inif.tokens.columns import check_key
from inif.tokens.extra_column import NO_VALUES, Column
from inif.tokens.packed import exclusive


class WithExtras(WithSpans):
    def get_extras(self, key: str, *, numeric: bool = False) -> MaskedArray:
        """Read one extra of every token, by expanded position.

        Args:
            key: The extra's name.
            numeric: Whether to give floats in any case, and to mask what is not a number.

        Returns:
            An array that is masked where a token lacks it: of floats if all values are, or else of objects.

        Raises:
            ValueError: If the name is a slip for that of another extra.

        Example:
            >>> sample = inif.example().samples[0]
            >>> bool(sample.get_extras("logprob").max() <= 0)
            True
        """
        columns = self.expanded_columns()
        column = columns.extras.get(key, NO_VALUES)
        if not len(column):
            check_own_name(self, "extra", key)
        return masked_array(column.numbers() if numeric else column, len(columns))

    def set_extras(self, key: str, values: Any, positions: Positions = None) -> None:
        """Set one extra on many tokens.

        Args:
            key: The extra's name.
            values: A list, array or tensor. A masked entry removes the extra from its token.
            positions: Expanded positions, a slice or a mask. By default it is every token.

        Raises:
            ValueError: If there is not one value for each position, or a value cannot be saved.

        Example:
            >>> sample = inif.example().samples[0]
            >>> sample.set_extras("note", ["check this"], positions=[-1])
            >>> sample.tokens[-1].note
            'check this'
        """
        chosen = resolve_positions(positions, self.position_map().expanded_length)
        self.replace_extra(check_key(key), chosen, column_of(values, chosen))

    def remove_extras(self, key: str, positions: Positions = None) -> None:
        """Remove one extra from many tokens.

        Args:
            key: The extra's name.
            positions: Expanded positions, a slice or a mask. By default it is every token.
        """
        self.replace_extra(
            check_key(key), resolve_positions(positions, self.position_map().expanded_length), NO_VALUES
        )

    @internal
    def replace_extra(self, key: str, positions: Ints, values: Column) -> None:
        """`write_extra` for a user's own values. Once none of a model's is left, its name goes too."""
        is_replaced = provenance.RECORD in self.__dict__["metadata"] and not len(
            self.expanded_columns().extras.get(key, NO_VALUES).without(positions)
        )
        self.write_extra(key, positions, values)
        if is_replaced:
            provenance.record(cast("Any", self), key, None)

    @exclusive
    @internal
    def write_extra(self, key: str, positions: Ints, values: Column) -> None:
        """Make `values` all that an extra holds at valid expanded `positions`."""
        # New values are about the tokens as they are now, so earlier edits must not reach them.
        self.settle_texts()
        if self.tokens.columns(extras=False).ref_slots:
            # Only a value that really changes is a reason to expand a ref.
            before = self.expanded_columns().extras.get(key, NO_VALUES)
            changed = before.differences(before.without(positions).updated(values))
            values = values.where(np.isin(values.positions, changed))
            self.expand_touched(algebra.from_positions(changed))
            stored = self.position_map()
            positions, values = (
                stored.fold_all(changed),
                Column(stored.fold_all(values.positions), values.values),
            )
        self.tokens.write_extra(key, positions, values)
