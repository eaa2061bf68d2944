"""All the data of one page: its document, and whatever else was asked for."""

from collections.abc import Sequence

from inif.base.records import Metadata
from inif.samples.sample import Sample
from inif.search.stored import Store, checked_store
from inif.view.export.chosen_values import ChosenValues
from inif.view.export.collecting import blinded, checked_codebook, collecting_payload
from inif.view.export.document import document_payload
from inif.view.export.layer_arrays import add_stored_array
from inif.view.export.lesson import lesson_payload
from inif.view.export.options import Look
from inif.view.layer_arrays import stored_by_layer
from inif.view.spelling import Spelling
from inif.view.wire import Payload


def page_payload(
    samples: Sequence[Sample], metadata: Metadata | None, look: Look, spelling: Spelling
) -> tuple[Sequence[Sample], Payload]:
    """The samples as the reader may see them, and the payload."""
    lesson, store = look.lesson, _checked_store(look.lesson.get("store"), samples)
    if look.collects:
        codebook = checked_codebook(metadata)
        shown: Sequence[Sample] = [blinded(sample, codebook) for sample in samples]
        page = document_payload(shown, None, spelling, store)
        page |= collecting_payload(samples, codebook, page, look)
    elif lesson.get("unit") is not None or lesson.get("within") is not None:
        raise ValueError("unit and within say what is to be labelled, so they need collect=True")
    else:
        shown, page = samples, document_payload(samples, metadata, spelling, store)

    values, columns = ChosenValues(samples, store, page), lesson.get("columns")
    page["colorBy"] = None if look.color_by is None else values.add(look.color_by)
    named = [columns] if isinstance(columns, str) else list(columns or ())
    by_layer = [] if store is None else stored_by_layer(store, ())
    grids = [it for it in by_layer if it.name in named or it.reference in named]
    for value in named:
        if not any(value in (it.name, it.reference) and not it.on_tokens for it in grids):
            values.add(value, whole=True)
    for column in grids:
        add_stored_array(page, samples, column)
    if look.is_lesson:
        page["lesson"] = lesson_payload(samples, store, lesson) | values.stored()
        page["lesson"]["storedLenses"] += [it.reference for it in grids]
    if look.opening:
        page["opening"] = look.opening
    return shown, page | {"compact": bool(look.compact)}


def _checked_store(given: object, samples: Sequence[Sample]) -> Store | None:
    if given is None:
        return None
    store = checked_store(given)
    store.check(samples)
    return store
