"""Which of the files that a class has handed in count, and what their page asked for."""

from collections import defaultdict
from itertools import combinations
from typing import Any

from inif.base.codebook import CODEBOOK, Codebook, stored_codebook
from inif.base.collected import COLLECTED
from inif.base.errors import naming, warn
from inif.io.handed_in import HandedIn, HandedTask
from inif.merging.differences import Given


def counted_files(handed: Given[HandedIn]) -> Given[HandedIn]:
    """Without the files that their authors have replaced. The oldest comes first."""
    ordered = sorted(handed, key=lambda named: (named[1].at, len(named[1].browsers)))
    by_name: dict[str, Given[HandedIn]] = defaultdict(list)
    kept, replaced = [], []
    for name, labels in reversed(ordered):
        namesakes = by_name[labels.by.casefold()]
        if newer := next((other for other, it in namesakes if labels.goes_on_in(it)), None):
            replaced.append(f"{newer} replaces {name}")
        else:
            namesakes.append((name, labels))
            kept.append((name, labels))
    _check_one_page(kept)
    for namesakes in by_name.values():
        _check_one_person(namesakes)
    if replaced:
        warn(f"only each author's latest file counts: {'; '.join(replaced)}")
    return kept[::-1]


def _check_one_person(namesakes: Given[HandedIn]) -> None:
    """Two people under one name would be one author who contradicts themselves."""
    for (name, one), (other_name, other) in combinations(namesakes, 2):
        shared = {it.id for it in one.samples} & {it.id for it in other.samples}
        if shared and one.browsers and other.browsers:
            raise ValueError(
                f"{name} and {other_name} are both by {one.by!r} and both label {min(shared)!r}, but were "
                'made apart. If they are two people\'s, change the name after "by" in one of the files; '
                f"if not, leave one out ({name} is the later)"
            )


def _check_one_page(handed: Given[HandedIn]) -> None:
    versions: dict[str, list[str]] = defaultdict(list)
    for name, task in _tasks(handed):
        with naming(name):
            versions[f"{task} as {' or '.join(map(repr, sorted(Codebook(task.codebook))))}"].append(name)
    if len(versions) > 1:
        asked = (
            f"{names[0]}{f' and {len(names) - 1} more' * (len(names) > 1)} labelled {version}"
            for version, names in versions.items()
        )
        raise ValueError(
            f"these were handed in from different pages: {'; '.join(asked)}. Merge the files of one page. "
            'To carry labels over, open the right page, press "Go on from a downloaded file", and download'
        )


def _tasks(handed: Given[HandedIn]) -> Given[HandedTask]:
    return [(name, labels.task) for name, labels in handed if labels.task]


def remember_task(handed: Given[HandedIn], extra: dict[str, Any]) -> None:
    """Put the page's codebook, unit and part into the merged document's `metadata.extra`."""
    if tasks := _tasks(handed):
        name, task = tasks[-1]
        extra[COLLECTED] = {"unit": task.unit, "within": task.within}
        # The document's own wording stands, since it may have been made clearer since the page was sent.
        own = stored_codebook(extra)
        if added := [code for code in Codebook(task.codebook).to_list() if code["name"] not in (own or ())]:
            with naming(name):
                extra[CODEBOOK] = (own.joined(added) if own else Codebook(added)).to_list()
