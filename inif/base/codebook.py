"""The codebook of a labelling study: the names on offer, and what each means."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from inif.base.codebook_files import read_entries
from inif.base.errors import naming
from inif.base.span_details import checked_name
from inif.base.values import plain

CODEBOOK = "codebook"
"""Its key in a document's `metadata.extra`."""

KEYS = tuple("1234567890")
DEFAULT_GROUP = "label"
_COLOR = re.compile(r"#(?:[0-9a-fA-F]{3}){1,2}")
_FIELDS = ("name", "definition", "key", "color", "group")


@dataclass(frozen=True)
class Code:
    """One name of a `Codebook`.

    Args:
        name: The name that its spans get.
        definition: What it means, as labellers are shown.
        key: The number key that applies it, or None if all ten are taken.
        color: A colour such as `"#0d9488"`, or None to have one chosen.
        group: Names of one group exclude each other. With None, it goes with any other name.
    """

    name: str
    definition: str = ""
    key: str | None = None
    color: str | None = None
    group: str | None = DEFAULT_GROUP


class Codebook(Mapping[str, Code]):
    """The names of a labelling study, in order, as a read-only mapping from each name to its `Code`.

    Names exclude each other unless they are in different groups. Those without a key get the free ones.

    Args:
        source: A dict from each name to its definition, or to a dict with any of `definition`, `key`,
            `color` and `group`; a list of names, or of such dicts with a `name`; or the path of a JSON or
            YAML file that holds one of these, or of a CSV file with those columns.

    Raises:
        ValueError: If a name or a key is given twice, or a field is unknown or faulty.

    Example:
        >>> codebook = inif.Codebook({"plan": "States what to do next", "check": "Verifies a step"})
        >>> codebook["check"].key, codebook.excluded_by("check")
        ('2', ['plan'])
    """

    def __init__(self, source: "CodebookSource") -> None:
        if isinstance(source, str | os.PathLike):
            with naming(os.fspath(source)):
                self._given = _checked(_entries(read_entries(Path(source))))
        else:
            self._given = _checked(source.to_list() if isinstance(source, Codebook) else _entries(source))
        taken = {code.key for code in self._given}
        free = (key for key in KEYS if key not in taken)
        self._codes = {code.name: replace(code, key=code.key or next(free, None)) for code in self._given}

    def __getitem__(self, name: str) -> Code:
        return self._codes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._codes)

    def __len__(self) -> int:
        return len(self._codes)

    def __repr__(self) -> str:
        lines = (f"  {code.key or ' '}  {code.name}: {code.definition}" for code in self.values())
        return "\n".join(["<Codebook>", *(line.removesuffix(": ") for line in lines)])

    def excluded_by(self, name: str) -> list[str]:
        """List the names that one author cannot give to the same tokens as this one.

        Args:
            name: A name. One that the codebook lacks excludes nothing.

        Returns:
            The other names of its group.
        """
        group = self[name].group if name in self else None
        return [it.name for it in self.values() if group and it.group == group and it.name != name]

    def to_list(self) -> list[dict[str, Any]]:
        """Convert it to the JSON values that a document stores.

        Returns:
            A dict for each name, without the fields that were left at their default.
        """
        defaults = asdict(Code(""))
        return [{key: it for key, it in asdict(code).items() if it != defaults[key]} for code in self._given]

    def joined(self, other: "CodebookSource") -> "Codebook":
        """Add the names of another codebook. A definition, key or colour that only one gives is kept.

        Args:
            other: A codebook, or anything that one is made from.

        Returns:
            A new codebook, with this one's names first.

        Raises:
            ValueError: If the two differ about a name, or give one key to two names. It lists each clash.
        """
        entries = {entry["name"]: entry for entry in self.to_list()}
        clashes = []
        for code in (others := Codebook(other)).to_list():
            name = code["name"]
            ours = entries.get(name, code)
            # A group that is left out is the default one, and so is not open to the other's choice.
            groups = {"group": self.get(name, others[name]).group}, {"group": others[name].group}
            clashes += [
                f"{name!r} has the {field} {mine!r} in one and {theirs!r} in the other"
                for field, mine in (ours | groups[0]).items()
                if (theirs := (code | groups[1]).get(field, mine)) != mine
            ]
            entries[name] = ours | code
        with naming("the codebooks clash"):
            if clashes:
                raise ValueError("; ".join(clashes))
            return Codebook(list(entries.values()))


CodebookSource = Codebook | Mapping[str, Any] | Iterable[Any] | str | os.PathLike[str]


def stored_codebook(extra: Mapping[str, Any]) -> Codebook | None:
    """The codebook in a document's `metadata.extra`."""
    if (stored := extra.get(CODEBOOK)) is None:
        return None
    with naming(f"metadata.extra[{CODEBOOK!r}]"):
        # Text in a document must never be taken for the path of a file to read.
        if not isinstance(stored, dict | list):
            raise ValueError("a codebook is a dict or a list")
        return Codebook(stored)


def _entries(source: object) -> list[Any]:
    if isinstance(source, Mapping):
        return [
            {**it, "name": name} if isinstance(it, dict) else {"name": name, "definition": it}
            for name, it in zip(source, plain(list(source.values())), strict=True)
        ]
    if isinstance(source, str) or not isinstance(source, Iterable):
        raise ValueError("a codebook is a dict from names to definitions, or a list of names")
    return [it if isinstance(it, dict) else {"name": it} for it in plain(list(source))]


def _checked(entries: list[Any]) -> list[Code]:
    codes = list(map(_code, entries))
    if not codes:
        raise ValueError("a codebook needs at least one name")
    by_name: dict[str, Code] = {}
    by_key: dict[str, Code] = {}
    clashes = []
    for code in codes:
        if by_name.setdefault(code.name, code) is not code:
            clashes.append(f"the name {code.name!r} is given twice")
        elif code.key and (first := by_key.setdefault(code.key, code)) is not code:
            clashes.append(f"{first.name!r} and {code.name!r} both have the key {code.key}")
    if clashes:
        raise ValueError("; ".join(clashes))
    return codes


def _code(entry: dict[str, Any]) -> Code:
    name = checked_name(entry.get("name"), "a name in a codebook").strip()
    entry = {"color" if field == "colour" else field: value for field, value in entry.items()}
    definition, key, color = (entry.get(field) for field in ("definition", "key", "color"))
    group = entry.get("group", DEFAULT_GROUP)
    # A table with gaps in a column of integers writes them as 3.0.
    digit = None if key is None else str(key).removesuffix(".0")
    with naming(f"the codebook's {name!r}"):
        if unknown := [field for field in entry if field not in _FIELDS]:
            raise ValueError(f"{unknown[0]!r} is none of the fields {', '.join(_FIELDS)}")
        if not isinstance(definition, str | None) or not isinstance(group, str | None):
            raise ValueError("a definition and a group must be text")
        if digit is not None and digit not in KEYS:
            raise ValueError(f"a key is one of the digits 0 to 9, not {key!r}")
        if color is not None and not _COLOR.fullmatch(str(color)):
            raise ValueError(f"a colour is written like '#0d9488', not {color!r}")
    return Code(
        name,
        (definition or "").strip(),
        digit,
        color and color.lower(),
        group or None,
    )
