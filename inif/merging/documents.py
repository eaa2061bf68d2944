"""`inif.merge`."""

import copy
import os
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from inif.base.codebook import CODEBOOK, Codebook
from inif.base.collected import REVIEWS, remember_reviews, review_scopes
from inif.base.errors import naming
from inif.base.model import collection_paused
from inif.base.records import Metadata
from inif.base.values import dumps
from inif.document import InifDocument
from inif.io.formats import PathLike, as_path
from inif.io.handed_in import HandedIn, Placed, is_handed_in, read_handed_in
from inif.merging.differences import CopyDifferences, Given, by_key, common_order, numbered
from inif.merging.handed import counted_files, remember_task
from inif.merging.samples import SampleJoin, outline, token_misfit
from inif.samples.sequences import used_names
from inif.tokens.sequence import Sequence


def merge(copies: Iterable[InifDocument | PathLike], *, prefer_first: bool = False) -> InifDocument:
    """Join copies of one document: everybody's spans, tags, done marks and codebook names.

    The order of the copies does not matter, and merging one in again changes nothing. Samples are matched
    by id, so a copy may hold only some, and may be deduplicated or flat. Extras, scores and metadata that
    only some copies have are kept too.

    Where copies have the same span with another status or note, the latest decision counts, the other
    versions go into its `metadata["other_versions"]`, and a warning says so.

    Of the files that one person has downloaded from a page, only the latest counts. The page's codebook,
    unit and `within` go into the new document, and `agreement` measures by them.

    Args:
        copies: Documents, their paths, or the paths of labels handed in from a page. One must be a document.
        prefer_first: Where copies have different values for an extra, a score or a field, keep the first
            and warn, in place of raising an error.

    Returns:
        A new document. The copies stay as they are.

    Raises:
        ValueError: If a sample has other tokens in one copy, or codebooks clash, or values differ. Also if
            handed-in files are of different pages, or of two people with one name. The message names them.

    Example:
        >>> ours, theirs = inif.example(), inif.example()
        >>> ours.find("Paris", within="generated").add_spans("city", by="first")
        1
        >>> theirs.find("Paris", within="generated").add_spans("city", by="second")
        1
        >>> inif.merge([ours, theirs]).authors
        ['first', 'second']
    """
    documents, handed = _opened(copies)
    differences = CopyDifferences()
    with collection_paused():
        listed = [(name, document.settled_samples()) for name, document in documents]
        samples = list(
            by_key([(name, numbered([it.id for it in own], own)) for name, own in listed]).values()
        )
        differences.misfits += filter(None, map(token_misfit, samples))
        differences.report(prefer_first=False)
        codebook = _codebook(documents)
        unknown = differences.joined("the document", [(name, it.model_extra) for name, it in documents])
        merged = copy.deepcopy(
            InifDocument(
                metadata=_metadata(documents, codebook, differences),
                sequences=_sequences(documents),
                samples=list(map(outline, samples)),
                **unknown,
            )
        )
        remember_task(handed, merged.metadata.extra)
        placed: dict[int, Given[Placed]] = defaultdict(list)
        finishers: dict[int, list[str]] = defaultdict(list)
        copies_of = dict(zip(map(id, merged.samples), samples, strict=True))
        for name, labels in handed:
            with naming(name):
                for work in labels.placed(merged.samples):
                    for _, held in copies_of[id(work.sample)]:
                        labels.check_not_revising(work, held)
                    placed[id(work.sample)].append((name, work))
                    finishers[id(work.sample)] += [labels.by] * work.finished
        for sample, given in zip(merged.samples, samples, strict=True):
            SampleJoin(sample, given, differences).join(placed[id(sample)], finishers[id(sample)], codebook)
    differences.report(prefer_first=prefer_first)
    was_used = {name for _, own in listed for name in used_names(own)} - set(used_names(merged.samples))
    merged.sequences[:] = [sequence for sequence in merged.sequences if sequence.id not in was_used]
    return merged


def _opened(copies: Iterable[InifDocument | PathLike]) -> tuple[Given[InifDocument], Given[HandedIn]]:
    if isinstance(copies, InifDocument | str | os.PathLike):
        raise ValueError("give the copies in a list, as in merge([one, another])")
    documents, handed = [], []
    for number, given in enumerate(copies, 1):
        if isinstance(given, InifDocument):
            documents.append((f"copy {number}", given))
        elif not isinstance(given, str | os.PathLike):
            raise ValueError(f"a copy is a document or a path, not a {type(given).__name__}")
        elif is_handed_in(path := as_path(given)):
            handed.append((str(path), read_handed_in(path)))
        else:
            documents.append((str(path), InifDocument.load(path)))
    if not documents:
        raise ValueError(
            "there is no document to merge" + "; handed-in labels need theirs too" * bool(handed)
        )
    for name, document in documents:
        with naming(name):
            for sample in document.samples:
                sample.check()
    return documents, counted_files(handed)


def _codebook(documents: Given[InifDocument]) -> Codebook | None:
    given = []
    for name, document in documents:
        with naming(name):
            given += [(name, codebook)] if (codebook := document.codebook) else []
    given.sort(key=lambda named: (-len(named[1]), list(named[1])))
    joined = None
    for number, (name, codebook) in enumerate(given):
        with naming(f"{name} and {', '.join(earlier for earlier, _ in given[:number])}"):
            joined = joined.joined(codebook) if joined else codebook
    return joined


def _metadata(
    documents: Given[InifDocument], codebook: Codebook | None, differences: CopyDifferences
) -> Metadata:
    """Two people may each have converted the same log, on their own day and with their own packages."""
    given = [(name, document.metadata.model_dump()) for name, document in documents]
    own: dict[str, Any] = {
        "created_at": min(filter(None, [it.pop("created_at") for _, it in given]), key=str, default=None),
        "sources": common_order([it.pop("sources") for _, it in given]),
        "packages": {},
    }
    for package, versions in by_key([(name, it.pop("packages")) for name, it in given]).items():
        own["packages"][package] = kept = max((version for _, version in versions), key=str)
        if others := sorted({str(version) for _, version in versions} - {str(kept)}):
            differences.remarks.append(f"the metadata names {package} {kept}, and not {' or '.join(others)}")
    if codebook and any(it["extra"].get(CODEBOOK) != given[0][1]["extra"].get(CODEBOOK) for _, it in given):
        for _, fields in given:
            fields["extra"][CODEBOOK] = codebook.to_list()
    reviews = []
    for name, fields in given:
        with naming(name):
            reviews += review_scopes(fields["extra"])
        fields["extra"].pop(REVIEWS, None)
    metadata = Metadata(**differences.joined("metadata", given) | own)
    remember_reviews(metadata.extra, reviews)
    return metadata


def _sequences(documents: Given[InifDocument]) -> list[Sequence]:
    """One for each id. A sample whose refs mean something else by an id has those expanded."""
    given = by_key([(name, document.sequence_map) for name, document in documents])
    return [min((it for _, it in runs), key=lambda it: dumps(it.model_dump())) for runs in given.values()]
