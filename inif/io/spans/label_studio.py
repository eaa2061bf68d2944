"""Label Studio's tasks, out and back in.

Its editor counts offsets in code points, as Python does, and writes a line break in a region's `text` as a
backslash and an `n`. Spans go out as predictions, because an annotation needs one of the server's own users.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from xml.etree import ElementTree

from inif.base.codebook import Codebook
from inif.base.errors import naming
from inif.base.span_details import AT, BY, CONFIDENCE, NOTE
from inif.io.spans.folding import fold
from inif.io.spans.rows import EDGES
from inif.io.spans.sample_ids import SampleIds
from inif.io.spans.table import Row
from inif.samples.sample import Sample

_TEXT, _LABELS = "text", "label"
_OWN = "inif"
"""The key in a region's `meta` for what Label Studio has no field for."""
_IN_REGION = ("sample_id", "name", "text", "start", "end", BY)


class LabelStudioProject(NamedTuple):
    """What a Label Studio project needs.

    Attributes:
        tasks: A task for each sample, to be imported as JSON.
        config: The labelling interface as XML, for the project's settings.
    """

    tasks: list[dict[str, Any]]
    config: str

    def __repr__(self) -> str:
        return f"<LabelStudioProject: {len(self.tasks):,} tasks>"


def project_of(
    samples: Sequence[Sample], rows: list[list[Row]], codebook: Codebook | None
) -> LabelStudioProject:
    used = dict.fromkeys(row["name"] for own in rows for row in own)
    return LabelStudioProject(list(map(_task, samples, rows)), _config(codebook, used))


def _task(sample: Sample, rows: list[Row]) -> dict[str, Any]:
    text = sample.text
    regions: dict[str | None, list[dict[str, Any]]] = {}
    for number, row in enumerate(rows):
        regions.setdefault(row[BY], []).extend(_regions(row, f"span{number}", text))
    predictions = [{"model_version": by or "", "result": result} for by, result in regions.items()]
    return {"data": {"sample_id": sample.id, _TEXT: text}, "predictions": predictions}


def _regions(row: Row, name: str, text: str) -> Iterator[dict[str, Any]]:
    """One for each part of a span. The first has the details of the whole."""
    details = {key: value for key, value in row.items() if key not in _IN_REGION}
    for number, (start, end, *_) in enumerate(row.get("parts", [(row["start"], row["end"])])):
        yield {
            "id": f"{name}_{number}",
            "from_name": _LABELS,
            "to_name": _TEXT,
            "type": "labels",
            "value": {"start": start, "end": end, "text": text[start:end], "labels": [row["name"]]},
            "meta": {_OWN: None if number else details} | ({"text": [row[NOTE]]} if row[NOTE] else {}),
        } | ({} if row[CONFIDENCE] is None else {"score": row[CONFIDENCE]})


def _config(codebook: Codebook | None, used: Iterable[str]) -> str:
    names = dict.fromkeys([*(codebook or ()), *used])
    if not names:
        raise ValueError("Label Studio needs names to offer; give the document a codebook")
    view = ElementTree.Element("View")
    labels = ElementTree.SubElement(view, "Labels", name=_LABELS, toName=_TEXT)
    for name in names:
        code = codebook.get(name) if codebook else None
        looks = {"hint": code.definition, "hotkey": code.key, "background": code.color} if code else {}
        ElementTree.SubElement(
            labels, "Label", {"value": name} | {key: it for key, it in looks.items() if it}
        )
    ElementTree.SubElement(view, "Text", name=_TEXT, value=f"${_TEXT}")
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode") + "\n"


def is_task(record: Any) -> bool:
    has_data = isinstance(record, dict) and isinstance(record.get("data"), dict)
    return has_data and "name" not in record


class TaskReader:
    """Tasks as the rows of their regions. `by` names the annotator, if there is just one."""

    def __init__(self, samples: Sequence[Sample], tasks: list[Any], by: str | None) -> None:
        self.rows: list[Row] = []
        self.finished: list[tuple[Sample, str]] = []
        """To submit an annotation is to finish its sample."""
        self._samples, self._ids, self._by = samples, SampleIds(samples), by
        self._annotators: set[str] = set()
        self._left_out: Counter[str] = Counter()
        for number, task in enumerate(tasks, 1):
            with naming(f"nothing was imported, because of task {number}"):
                try:
                    self._read(task)
                except (KeyError, TypeError, AttributeError) as error:
                    raise ValueError(f"it is not as Label Studio exports it ({error!r})") from None
        if by and len(self._annotators) > 1:
            raise ValueError(
                f"the tasks have several annotators, {sorted(self._annotators)}, so leave out by"
            )

    @property
    def notes(self) -> list[str]:
        return self._ids.notes + [f"Left out: {what} ({count:,})." for what, count in self._left_out.items()]

    def _read(self, task: dict[str, Any]) -> None:
        text = task["data"][_TEXT]
        sample = self._sample_of(task["data"])
        whole = sample.text
        # A task may show one message alone.
        if (shift := whole.find(text)) < 0 or shift != whole.rfind(text):
            raise ValueError(f"its text is not in the sample {sample.id!r}, or not just once")
        # An export lists only the ids of predictions, unless it is asked for more.
        for prediction in (it for it in task.get("predictions") or () if isinstance(it, dict)):
            for region in self._labelling(prediction):
                if (details := (region.get("meta") or {}).get(_OWN, _details(region))) is not None:
                    extent = self._extent(region, sample, text, shift)
                    self.rows.append(extent | details | {BY: prediction.get("model_version")})
        self._left_out.update("drafts that were not submitted" for _ in task.get("drafts") or ())
        for annotation in task.get("annotations") or ():
            if annotation.get("was_cancelled"):
                self._left_out["annotations that were skipped"] += 1
                continue
            by = self._annotator(annotation.get("completed_by"))
            self.finished.append((sample, by))
            made = {BY: by, AT: annotation.get("updated_at") or annotation.get("created_at")}
            for region in self._labelling(annotation):
                # A region that was copied from a prediction still has the model's score.
                details = {NOTE: _details(region)[NOTE]}
                self.rows.append(self._extent(region, sample, text, shift) | details | made)

    def _sample_of(self, data: dict[str, Any]) -> Sample:
        if "sample_id" in data:
            return self._samples[self._ids.number_of(str(data["sample_id"]))]
        if len(found := self._by_text.get(data[_TEXT], [])) != 1:
            raise ValueError(f"its data has no sample_id, and {len(found)} samples have its text")
        return found[0]

    @cached_property
    def _by_text(self) -> dict[str, list[Sample]]:
        by_text: dict[str, list[Sample]] = {}
        for sample in self._samples:
            for text in {sample.text, *(text.value for text in sample.texts)}:
                by_text.setdefault(text, []).append(sample)
        return by_text

    def _annotator(self, user: Any) -> str:
        if isinstance(user, dict):
            user = user.get("email") or user.get("id")
        name = (
            user if isinstance(user, str) else f"label-studio-{user}" if user is not None else "label-studio"
        )
        self._annotators.add(name)
        return self._by or name

    def _labelling(self, answer: dict[str, Any]) -> Iterator[dict[str, Any]]:
        for result in answer.get("result") or ():
            if result.get("type") == "labels" and result["value"].get("labels"):
                yield result
            else:
                self._left_out[f"results of the type {result.get('type')!r} that label no text"] += 1

    def _extent(self, region: dict[str, Any], sample: Sample, text: str, shift: int) -> Row:
        value = region["value"]
        start, end = value["start"], value["end"]
        shown, real = (fold(it.replace("\\n", "")) for it in (value.get("text") or "", text[start:end]))
        if not 0 <= start <= end <= len(text) or ("text" in value and shown != real):
            raise ValueError(f"the region {value.get('text')!r:.80} is not at its offsets, {start} to {end}")
        return {
            "sample_id": sample.id,
            "name": value["labels"],
            EDGES[0]: start + shift,
            EDGES[1]: end + shift,
        }


def _details(region: dict[str, Any]) -> Row:
    return {NOTE: "\n".join((region.get("meta") or {}).get("text") or ()), CONFIDENCE: region.get("score")}
