"""What an expression is evaluated on, and the record of what it reads."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from inif.base.ranges import Mask
from inif.lens.stored import StoredLens
from inif.search.corpus import Corpus
from inif.search.errors import QueryError
from inif.search.names import Kind, Names
from inif.search.operands import Operand, objects
from inif.search.patterns import Deadline
from inif.search.spans import Label, SpanFilter
from inif.search.stored import Pick, Store
from inif.tokens.extra_column import NO_VALUES, Column

T = TypeVar("T")


class Memo:
    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = work()
        found: T = self._known[key]
        return found


class Reads(Memo):
    """The names that an expression has asked for. Each is checked once, however many batches there are."""

    def __init__(self, names: Names, store: Store | None) -> None:
        super().__init__()
        self.names = names
        self.store = store
        self.stored_lenses: Mapping[str, StoredLens] = {} if store is None else store.lenses
        self.asked: dict[Kind, set[str]] = {}
        self.uses_chosen = False
        """Whether a value depends on which tokens are chosen, as the share of a tag does."""
        self.follows_target = False
        """Whether a value is about the tracked token that begins each sample's target."""

    def ask(self, kind: Kind, name: str, *, exact: bool = False) -> None:
        self.asked.setdefault(kind, set()).add(name)
        self.once((kind, name, exact), lambda: self.names.check(kind, name, exact=exact))

    def label(self, name: str, exact: bool = False, **narrowing: Any) -> Label:
        """The tag and the spans of a name. `by` and `status` take the place of the query's own."""
        self.asked.setdefault("tag", set()).add(name)
        self.asked.setdefault("span", set()).add(name)
        own: dict[str, Any] = {"by": self.names.which.authors, "status": self.names.which.status}
        try:
            which = SpanFilter.of(**own | narrowing) if narrowing else None
        except ValueError as error:
            raise QueryError(str(error)) from None
        return self.names.label(name, exact=exact, which=which)


@dataclass(frozen=True)
class Setting:
    """One batch of samples. Copies of it differ in a field or two, and share the work in `memo`."""

    corpus: Corpus
    reads: Reads
    deadline: Deadline
    wanted: Mask | None = None
    """The tokens whose values will be looked at, or None for all. A lens is read only for those."""
    chosen: Mask | None = None
    """The tokens that count towards a value about a whole sample, if not all that are wanted."""
    shift: int = 0
    """How far `prev` and `next` have moved from the wanted tokens."""
    open_layers: dict[Pick, None] | None = None
    """Given to go through all layers. A value that names no layer adds its own here, and reads `layer`."""
    layer: Pick | None = None
    memo: Memo = field(default_factory=Memo)

    @property
    def rows(self) -> list[int | None]:
        """Each sample's row in the store."""
        store, samples = self.reads.store, self.corpus.sources
        return self.memo.once("rows", lambda: [None if store is None else store.row_of(it) for it in samples])

    def joined(self, column_of: Callable[[int], Column]) -> Column:
        """From a column for each row. Empty ones are left out, or they would turn integers into floats."""
        columns = [NO_VALUES if row is None else column_of(row) for row in self.rows]
        filled = [number for number, column in enumerate(columns) if len(column)]
        offsets = self.corpus.offsets[filled].tolist()
        return Column.join([columns[number] for number in filled], offsets) if filled else NO_VALUES

    def by_sample(self, values: list[Any]) -> Operand:
        known = np.array([value is not None for value in values], np.bool_)
        return Operand(objects(values), known, self.corpus.owners)
