"""Whether the token that a lens followed as a sample's target still begins that target."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from inif.base.ranges import Ints, Mask
from inif.lens.lens import Lens


def outdated_targets(lens: Lens, targets: Sequence[str | None], owners: Ints | None = None) -> Mask:
    """As [token, tracked]. `owners` says which of the targets each token has, by default the first."""
    candidates, is_target, *_ = lens.tracked
    rows, candidates = is_target.nonzero()[0], candidates[is_target]
    owners = np.zeros_like(rows) if owners is None else owners[rows]
    is_new = (np.diff(owners, prepend=-1) != 0) | (np.diff(candidates, prepend=candidates[:1]) != 0)
    firsts = zip(lens.tokens(candidates[is_new]), owners[is_new].tolist(), strict=True)
    is_old = np.array([not _begins(token, targets[owner]) for token, owner in firsts], np.bool_)
    found = np.zeros(is_target.shape, np.bool_)
    found[is_target] = is_old[is_new.cumsum() - 1]
    return found


def current_targets(lens: Lens, targets: Sequence[str | None], owners: Ints | None = None) -> Mask:
    """Which tracked tokens stand for the target, as [token, tracked]. The others are plain tracked words."""
    return lens.tracked.is_target & ~outdated_targets(lens, targets, owners)


def _begins(token: str, target: str | None) -> bool:
    return not target or _letters(target).startswith(
        _letters(token).partition("\N{REPLACEMENT CHARACTER}")[0]
    )


def _letters(text: str) -> str:
    """Without the case, the accents and the spaces, which some tokenizers change."""
    plain = unicodedata.normalize("NFKD", text.casefold())
    return "".join(it for it in plain if not it.isspace() and not unicodedata.combining(it))
