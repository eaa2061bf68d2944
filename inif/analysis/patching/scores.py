"""How much a run favours an answer at its last token."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from inif.analysis.model.activations import Activations, Needs
from inif.analysis.model.forward import Forward, ForwardJob
from inif.analysis.model.language_model import LanguageModel
from inif.analysis.patching.answers import Question
from inif.analysis.patching.passages import Passage

# In nats. Dividing by a smaller difference would blow up whatever else a patch disturbs.
_LEAST_GAP = 0.1
_ROUNDING_STEPS = 64
# In nats. A token that is this much likelier with or without its space was spelled by mistake.
_MISSPELLED = 4.0


def last_states(
    model: LanguageModel, passages: Sequence[Passage], needs: Needs, advance: Callable[[int], object]
) -> Iterator[tuple[int, Activations]]:
    """The number of each passage, as soon as it is read, and the activations of its last token as one row."""

    def read(activations: Activations, targets: torch.Tensor) -> list[Activations]:
        return [_row(activations, row) for row in range(len(targets))]

    jobs = {
        ForwardJob(passage.ids, np.arange(len(passage.ids)) == len(passage.ids) - 1, passage.acting): number
        for number, passage in enumerate(passages)
    }
    for job in Forward(model, needs, read, advance).run(list(jobs)):
        yield jobs[job], job.results.pop()


def _row(activations: Activations, row: int) -> Activations:
    return activations.mapped(lambda values: values[row : row + 1])


def scores(
    model: LanguageModel, question: Question, normed: torch.Tensor, logits: torch.Tensor | None = None
) -> torch.Tensor:
    """The logit difference, or else the log-probability, for each row of final states or of their logits."""
    if question.against is not None:
        return _difference(model, question.answer.id, question.against.id, normed, logits)
    logits = model.anatomy.logits(normed[None])[0] if logits is None else logits
    return logits.float().log_softmax(-1)[:, question.answer.id]


def _difference(
    model: LanguageModel, first: int, second: int, normed: torch.Tensor, logits: torch.Tensor | None
) -> torch.Tensor:
    anatomy, ids = model.anatomy, [first, second]
    two = anatomy.capped(anatomy.uncapped_logits(normed, ids)) if logits is None else logits[:, ids].float()
    return two[:, 0] - two[:, 1]


def check_spelling(model: LanguageModel, question: Question, last: Activations) -> None:
    """Refuse `Mary` where the model expects ` Mary`, since both are tokens and either gives numbers."""
    for answer in question:
        if answer is None or answer.respelled is None:
            continue
        if float(_difference(model, answer.respelled, answer.id, last.normed, last.logits)) > _MISSPELLED:
            meant = model.label(answer.respelled)
            raise ValueError(
                f"{model.name} finds {meant!r} far likelier here than {answer.text!r}, which is another "
                f"token; write {meant!r}, or give the id {answer.id} if you do mean {answer.text!r}"
            )


def check_gap(model: LanguageModel, measure: str, clean: float, corrupted: float) -> None:
    least = max(_LEAST_GAP, _ROUNDING_STEPS * torch.finfo(model.anatomy.dtype).eps)
    if not least <= abs(clean - corrupted) < np.inf:
        raise ValueError(
            f"the {measure} is {clean:.3f} in the clean run and {corrupted:.3f} in the corrupted one, and a "
            f"share of a difference under {least:g} would be noise; corrupt what the answer depends on"
        )
