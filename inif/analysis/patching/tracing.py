"""Activation patching: which states of a clean run bring its answer back in a corrupted one."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal

from inif.analysis.model.runs import load_model
from inif.analysis.patching.alignment import Pair, lined_up
from inif.analysis.patching.answers import Answers, Problems, Question, measure_in_words, questions_for
from inif.analysis.patching.effects import PATCH, Effects, Patched, check_writable
from inif.analysis.patching.passages import Prompts, passages_of, samples_in
from inif.base.progress import Progress, advancing
from inif.samples.provenance import Maker

if TYPE_CHECKING:
    from inif.analysis.model.activations import Activations
    from inif.analysis.model.language_model import LanguageModel


def patch(
    clean: Prompts,
    corrupted: Prompts,
    model: Any,
    *,
    answer: Answers = None,
    against: Answers = None,
    over: Literal["layer", "head"] = "layer",
    tags: str | Iterable[str] | None = None,
    name: str | None = None,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> Effects:
    """Put each state of a clean run into a corrupted run, one at a time, and see how much comes back.

    A value is the share of the difference between the two runs, at the last token, that the patch restores:
    0 for none and 1 for all. Several pairs are averaged.

    Args:
        clean: The prompt that leads to the answer, as a sample or a text; or a list or a document of them.
        corrupted: The prompt that does not, or one for each clean one.
        model: A Hugging Face causal model, its name, or what `load_model` returned, with any interventions.
        answer: One token, as its text or id, or one for each pair. By default, the first token of each
            clean sample's `target`.
        against: The same for a rival token, or `TARGET` for the first of each corrupted sample's `target`.
            The logit difference of the two is then measured, and otherwise the answer's log-probability.
        over: `"layer"` patches a block's output at one token. `"head"` patches one head's input to the output
            projection, at all tokens.
        tags: The tags or spans by which prompts of different lengths line up. By default, all they share.
        name: Also write the values by layer on the corrupted samples, as an extra of this name.
        tokenizer: The model's tokenizer, if the model was not loaded by name.
        progress: Called with `(done, total)` patches in place of the progress bar. It may raise to stop.

    Returns:
        The effects, whose `values` are [token, layer] or [layer, head].

    Raises:
        ValueError: The prompts do not line up, an answer is not one token, or the two runs of a pair barely
            differ. Nothing is written then.

    Example:
        >>> from inif.analysis import patch
        >>> clean, corrupted = "The capital of France is", "The capital of Italy is"
        >>> effects = patch(clean, corrupted, "distilbert/distilgpt2", answer=" Paris", against=" Rome")
        >>> effects.tokens[3], effects.values.shape, bool(effects.values[3, 0] > 0.9)
        (' Italy', (5, 6), True)
    """
    if over not in ("layer", "head"):
        raise ValueError(f"over must be 'layer' or 'head', not {over!r}")
    model = load_model(model, tokenizer)
    from inif.analysis.model.sites import Site
    from inif.analysis.patching.passes import patch_count
    from inif.analysis.patching.products import quickened

    anatomy = model.anatomy
    anatomy.locate(
        Site("output", 0) if over == "layer" else Site("heads", min(anatomy.head_counts, default=0))
    )
    cleans, others = samples_in(clean, model, "clean"), samples_in(corrupted, model, "corrupted")
    if name is not None:
        check_writable(others, over, name)
    passages = passages_of([*cleans, *others], model)
    pairs, tokens = lined_up(passages[: len(cleans)], passages[len(cleans) :], tags, by_token=over == "layer")
    questions = questions_for(passages[: len(cleans)], model, answer, against, passages[len(cleans) :])
    total = sum(patch_count(model, pair, over) for pair in pairs)
    with advancing(total, PATCH, progress, unit="patch") as advance, model.inferring(), quickened(model):
        found = _patched(model, pairs, questions, over, advance)
    maker = model.maker(PATCH) if over == "layer" else Maker(model.name, PATCH)
    effects = Effects(found, over, tokens, questions, maker)
    if name is not None:
        effects.write(name)
    return effects


def _patched(
    model: "LanguageModel",
    pairs: list[Pair],
    questions: list[Question],
    over: str,
    advance: Callable[[int], object],
) -> list[Patched]:
    """All pairs are checked before the first is patched. A lone pair needs no passes of its own for that."""
    from inif.analysis.model.activations import Needs
    from inif.analysis.patching.passes import PairPasses
    from inif.analysis.patching.scores import last_states

    if len(pairs) == 1:
        passes = PairPasses(model, pairs[0], questions[0], over, advance)
        [own] = _checked_measures(model, pairs, questions, enumerate(passes.lasts))
        return [Patched(pairs[0], passes.shares(), *own)]
    passages = [passage for pair in pairs for passage in (pair.clean, pair.corrupted)]
    lasts = last_states(model, passages, Needs(), lambda _: advance(0))
    measures = _checked_measures(model, pairs, questions, lasts)
    return [
        Patched(pair, PairPasses(model, pair, question, over, advance).shares(), *own)
        for pair, question, own in zip(pairs, questions, measures, strict=True)
    ]


def _checked_measures(
    model: "LanguageModel",
    pairs: list[Pair],
    questions: list[Question],
    lasts: Iterable[tuple[int, "Activations"]],
) -> list[tuple[float, float]]:
    """Each pair's measure in both runs. The runs are numbered pair by pair, with the clean one first."""
    from inif.analysis.patching.scores import check_gap, check_spelling, scores

    problems, measures = Problems(len(pairs)), [0.0] * 2 * len(pairs)
    for number, last in lasts:
        question = questions[number // 2]
        measures[number] = float(scores(model, question, last.normed, last.logits))
        if number % 2 == 0:
            with problems.of(pairs[number // 2].clean):
                check_spelling(model, question, last)
    problems.refuse()
    by_pair = list(zip(measures[::2], measures[1::2], strict=True))
    for pair, question, own in zip(pairs, questions, by_pair, strict=True):
        with problems.of(pair.clean):
            check_gap(model, measure_in_words([question]), *own)
    problems.refuse()
    return by_pair
