"""The model that an explorer was given. It runs on copies, so a failure changes nothing."""

import os
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from inif import Hits, InifDocument, Sample
from inif.base.ranges import Range, spread, to_arrays
from inif.editor import messages
from inif.editor.changes import InsertSample, WriteExtra, only
from inif.editor.edits import Plan, Subject, quoted
from inif.editor.history import Step
from inif.editor.script import keywords, literal
from inif.lens import reading as lens
from inif.tokens.table import distinct
from inif.view.lens import lens_column

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

Report = Callable[[str, int, int], None]
"""Told the task, and how much of how much is done."""

_IMPORTS = "from inif import Hits\nfrom inif.analysis import add_logit_lens, from_prompt, load_model\n\n"
_COMPUTING = "Computing the lens"


class Model:
    """One that is given by name is loaded when it is first used. Until then torch is not imported."""

    def __init__(self, model: Any, report: Report) -> None:
        self._report = report
        self._loaded: LanguageModel | None = None
        if isinstance(model, str | os.PathLike):
            self.name = self._given = str(os.fspath(model))
            self._preamble = f"{_IMPORTS}model = load_model({literal(self.name)})\n"
        elif hasattr(model, "get_output_embeddings") or hasattr(model, "first_foreign"):
            self._given = model
            self.name = getattr(model, "name_or_path", None) or getattr(model, "name", type(model).__name__)
            # Its weights may no longer be those that its name would load.
            self._preamble = f"{_IMPORTS}# `model` is the model that the explorer was given.\n"
        else:
            raise ValueError(
                "model must be a name, a Hugging Face causal model or what load_model returned, "
                f"not a {type(model).__name__}"
            )

    def lens_plan(self, subject: Subject, sample_code: str, *, whole: bool, every: int) -> Plan:
        from inif.analysis import add_logit_lens

        [(sample, ranges)] = subject.groups
        twin, options = sample.expanded(), self._layers(every)
        add_logit_lens(
            Hits.of_ranges(twin, ranges), self._model(), **options, progress=partial(self._report, _COMPUTING)
        )
        positions = spread(*to_arrays(ranges))
        source = sample_code if whole else f"Hits.of_ranges({sample_code}, {ranges})"
        description = f"Compute the lens of {sample.id if whole else subject.description}"
        code = f"add_logit_lens({source}, model{keywords(options)})"
        step = Step("compute_lens", lens.KEY, description, code, preamble=self._preamble)
        return step, [
            WriteExtra(sample, lens.KEY, positions, only(lens_column(twin.expanded_columns()), positions))
        ]

    def prompt_plan(self, prompt: messages.Prompt, document: InifDocument | None) -> Plan:
        from inif.analysis import from_prompt

        if document is None:
            raise ValueError("a prompt adds a sample, so give the explorer a document and not a lone sample")
        model = self._model()
        _check_tokens(document, model)
        taken = {sample.id for sample in document.samples}
        name = next(name for number in count(1) if (name := f"prompt-{number}") not in taken)
        options: dict[str, Any] = {"max_new_tokens": prompt.tokens, "chat": prompt.chat, "sample_id": name}
        options |= self._layers(prompt.every)
        self._report("Generating" if prompt.tokens else _COMPUTING, 0, 0)
        sample = from_prompt(prompt.text, model, **options, progress=partial(self._report, _COMPUTING))
        code = f"doc.samples.append(from_prompt({literal(prompt.text)}, model{keywords(options)}))"
        step = Step(prompt.kind, name, f"Add {quoted(prompt.text)} as {name}", code, preamble=self._preamble)
        return step, [InsertSample(sample, document, len(document.samples))]

    def _layers(self, every: int) -> dict[str, Any]:
        return {"layers": range(0, self._model().layer_count, every)} if every > 1 else {}

    def _model(self) -> "LanguageModel":
        from inif.analysis import load_model

        if self._loaded is None:
            self._report(f"Loading {self.name}", 0, 0)
            self._loaded = load_model(self._given)
        return self._loaded


def end_of_prompt(sample: Sample) -> Range:
    """The token whose lens predicts the answer."""
    generated = sample.annotation_ranges("generated", expanded=True)
    end = generated[0][0] if generated else len(sample.tokens)
    return end - 1, end


def _check_tokens(document: InifDocument, model: "LanguageModel") -> None:
    """A document has one tokenizer, so its first sample speaks for all."""
    sample = next((sample for sample in document.samples if len(sample.tokens)), None)
    if sample and (foreign := model.first_foreign(distinct(sample.expanded_columns(extras=False).codes))):
        raise ValueError(f"this document does not have the tokens of {model.name}: {foreign[1]}")
