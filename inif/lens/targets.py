"""Whether a lens followed the target that its sample has now.

The token cannot tell, since ` India` would pass for the start of Indiana. So a lens keeps a checksum.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from inif.base.ranges import Ints, Mask
from inif.lens.lens import NO_TARGET, Lens


def target_checksum(target: str) -> int:
    return zlib.crc32(target.encode(errors="surrogatepass")) or 1


def outdated_targets(lens: Lens, targets: Sequence[str | None], owners: Ints | None = None) -> Mask:
    """As [token, tracked]. `owners` says which of the targets each token has, by default the first."""
    present, places = np.unique([0] if owners is None else owners, return_inverse=True)
    checksums = [target_checksum(it) if (it := targets[owner]) else NO_TARGET for owner in present.tolist()]
    now = np.array(checksums, np.int64)[places, None]
    found: Mask = lens.tracked.is_target & (now != NO_TARGET) & (lens.tracked.targets != now)
    return found


def current_targets(lens: Lens, targets: Sequence[str | None], owners: Ints | None = None) -> Mask:
    """Which tracked tokens stand for the target, as [token, tracked]. The others are plain tracked words."""
    return lens.tracked.is_target & ~outdated_targets(lens, targets, owners)
