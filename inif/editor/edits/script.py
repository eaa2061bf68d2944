"""Edits as a Python script. They may come from a journal, so none of their text is ever used as code."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from msgspec.structs import replace

from inif.editor.edits.edit import Call, Edit, FindCall, ModelCall, VerbCall, WhatIfCall
from inif.editor.edits.literals import keywords, literal
from inif.editor.edits.sample_changes import SetId, SetSampleMetadata
from inif.editor.edits.values import from_text
from inif.editor.edits.what_if_script import IMPORTS, what_if_lines
from inif.editor.sample_index import SampleKey

_HEADER = "# Edits made in the explorer. `doc` is the document as it was before them.\n"
_MODEL_IMPORTS = "from inif import Hits\nfrom inif.analysis import add_logit_lens, from_prompt, load_model\n"


def script_of(edits: Iterable[Edit]) -> str:
    pieces = [_HEADER]
    defined: dict[str, str] = {}
    edits = list(edits)
    for edit, following in zip_longest(edits, edits[1:]):
        # Each step of a slider would run the model again, for numbers that the next step replaces.
        if following and (read := _read_sample(edit)) and read == _read_sample(following):
            edit = replace(edit, calls=[])
        for variable, definition in _definitions(edit):
            if defined.get(variable) != definition:
                defined[variable] = definition
                pieces.append(f"\n{definition}\n")
        pieces.append("\n".join(["", f"# {_printable(edit.description)}", *_lines(edit), ""]))
    return "".join(pieces)


def _read_sample(edit: Edit) -> SampleKey | None:
    """The sample whose list of interventions it changes, if it reads that sample then."""
    return next((it.sample for it in edit.calls if isinstance(it, WhatIfCall) and it.step == "read"), None)


def _lines(edit: Edit) -> Iterator[str]:
    """Calls stand for the changes, except for those that set a what-if up."""
    for part in edit.samples:
        # The other lines find the sample by its old id.
        for change in sorted(part.changes, key=lambda it: isinstance(it, SetId)):
            if not edit.calls or isinstance(change, SetSampleMetadata):
                yield from change.code(_root(part.sample))
    for call in edit.calls:
        if isinstance(call, WhatIfCall):
            yield from what_if_lines(call, _root(call.sample), _root(call.clean) if call.clean else None)
        else:
            yield _call(call)


def _definitions(edit: Edit) -> Iterator[tuple[str, str]]:
    for call in edit.calls:
        if isinstance(call, ModelCall | WhatIfCall):
            given = "# `model` is the model that the explorer was given."
            loaded = f"model = load_model({literal(call.model)})"
            yield "model", f"{_MODEL_IMPORTS}\n{given if call.model is None else loaded}"
        if isinstance(call, ModelCall):
            if call.lens is not None:
                yield "lenses", "# `lenses` are the fitted lenses that the explorer was given."
            if call.track_target:
                yield "TARGET", "from inif.analysis import TARGET"
        if isinstance(call, WhatIfCall):
            yield "what if", IMPORTS + "\n\nmodel = load_model(model)" * (call.model is None)
        if (store := _store_of(call)) is not None:
            given = "# `store` is the store that the explorer was given."
            path = literal(store)
            opened = f"from inif.analysis import AnalysisStore\n\nstore = AnalysisStore({path})"
            yield "store", opened if store else given


def _store_of(call: Call) -> str | None:
    if isinstance(call, VerbCall):
        return call.find.store if call.find else None
    return call.store if isinstance(call, WhatIfCall) else None


def _call(call: VerbCall | ModelCall) -> str:
    root = _root(call.sample)
    if isinstance(call, VerbCall):
        arguments = ", ".join(map(literal, from_text(call.arguments)))
        return f"{root}{_find(call.find) if call.find else ''}.{call.verb}({arguments})"
    layers = range(*call.layers) if call.layers else call.kept or None
    options = keywords({**{str(name): value for name, value in call.options.items()}, "layers": layers})
    if call.sample is None:
        return f"doc.samples.append(from_prompt({literal(call.prompt)}, model{options}))"
    tokens = f"Hits.of_ranges({root}, {call.ranges})" if call.ranges else root
    if call.lens is not None:
        options += f", lens=lenses[{call.lens}]"
    if tracked := ["TARGET"] * call.track_target + list(map(literal, call.track)):
        options += f", track=[{', '.join(tracked)}]"
    return f"add_logit_lens({tokens}, model{options})"


def _find(find: FindCall) -> str:
    query = literal(find.text) if find.mode == "text" else f"{find.mode}={literal(find.text)}"
    store = ", store=store" * (find.store is not None)
    ticked = f"[{find.only}]" if find.only is not None else f".without({find.without})" * bool(find.without)
    return f".find({query}{keywords({'within': find.within, 'by': find.by})}{store}){ticked}"


def _root(sample: SampleKey | None) -> str:
    if sample is None:
        return "doc"
    return f"doc.get_sample({literal(sample.id)})" if sample.index is None else f"doc.samples[{sample.index}]"


def _printable(text: str) -> str:
    """A line break would end the comment, and make code of what follows."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
