"""The token that a prompt should lead to, and the one that it is measured against."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from inif.analysis.model import tracking, words
from inif.analysis.model.padding import padding_mask
from inif.analysis.patching.passages import Passage
from inif.lens.measures import OwnTarget

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

Answers = str | int | OwnTarget | Iterable[str | int] | None
"""A token as its text or its id, one for each prompt, or `TARGET` for the first of each sample's target."""

_LISTED_PROBLEMS = 8
_LISTED_TARGETS = 3


class Answer(NamedTuple):
    id: int
    text: str
    respelled: int | None = None
    """The token that differs only in a leading space, if the answer was given as text."""
    cut_from: str | None = None
    """The target that it begins, if that has more tokens."""


class Question(NamedTuple):
    answer: Answer
    against: Answer | None


class Problems:
    """What is wrong with each of many prompts, so that one error can name them all."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._found: list[str] = []

    @contextmanager
    def of(self, passage: Passage) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            if self._count == 1:
                raise
            self._found.append(f"sample {passage.sample.id!r}: {error}")

    def refuse(self) -> None:
        if self._found:
            lines = [*self._found[:_LISTED_PROBLEMS], *["..."] * (len(self._found) > _LISTED_PROBLEMS)]
            raise ValueError("\n".join([f"{len(self._found)} of {self._count} cannot be used:", *lines]))


def token_id(model: "LanguageModel", answer: str | int) -> int:
    """The id of an answer, which must be one token."""
    advice = "give just the first that tells the answers apart, and end the prompt with any before it"
    return words.token_id(model, answer, advice)


def questions_for(
    passages: Sequence[Passage],
    model: "LanguageModel",
    answer: Answers,
    against: Answers,
    corrupted: Sequence[Passage] | None = None,
) -> list[Question]:
    """A question for each prompt. Without an answer, that is the sample's target.

    As `against`, `TARGET` is the target of the prompt's corrupted partner.
    """
    if corrupted is None and against is OwnTarget.TARGET:
        raise ValueError("against=TARGET is the corrupted sample's target, and there is no such sample here")
    targets = tracking.Answers(model)

    def chosen(given: str | int | OwnTarget, passage: Passage) -> Answer:
        return _target(targets, passage, model) if given is OwnTarget.TARGET else _answer(model, given)

    problems, questions = Problems(len(passages)), []
    answers, others = _each("answer", answer, len(passages)), _each("against", against, len(passages))
    for passage, partner, right, wrong in zip(passages, corrupted or passages, answers, others, strict=True):
        with problems.of(passage):
            first = chosen(OwnTarget.TARGET if right is None else right, passage)
            second = None if against is None else chosen("" if wrong is None else wrong, partner)
            if second and second.id == first.id:
                raise ValueError(f"answer and against are the same token, {first.text!r}")
            questions.append(Question(first, second))
    problems.refuse()
    return questions


def measure_in_words(questions: Sequence[Question]) -> str:
    answers = {question.answer.text for question in questions}
    others = {question.against.text for question in questions if question.against}
    if not others:
        return f"log-probability of {repr(*answers) if len(answers) == 1 else 'the answer'}"
    is_named = len(answers) == len(others) == 1
    return f"logit difference of {repr(*answers)} and {repr(*others)}" if is_named else "logit difference"


def notes_on(questions: Sequence[Question]) -> list[str]:
    cut = {it.cut_from: it.text for question in questions for it in question if it and it.cut_from}
    shown = [f"{token!r} of {target!r:.40}" for target, token in cut.items()][:_LISTED_TARGETS]
    more = f" and {len(cut) - len(shown):,} more" * (len(cut) > len(shown))
    return [f"A target of several tokens counts by its first: {', '.join(shown)}{more}."] * bool(cut)


def _each(name: str, given: Answers, count: int) -> Sequence[str | int | OwnTarget | None]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given] * count
    if len(listed := list(given)) != count:
        raise ValueError(f"{name} has {len(listed)} entries; give one token, or one for each of the {count}")
    return listed


def _answer(model: "LanguageModel", given: str | int) -> Answer:
    found = token_id(model, given)
    if not isinstance(given, str):
        return Answer(found, model.label(found))
    return Answer(found, given, words.spelled(model, given[1:] if given.startswith(" ") else f" {given}"))


def _target(targets: tracking.Answers, passage: Passage, model: "LanguageModel") -> Answer:
    """The token that a lens follows too, so that both are about the same answer."""
    sample = passage.sample
    if not (target := (sample.target or "").rstrip()):
        raise ValueError("there is no answer; pass answer=, or give each sample a target")
    first, *rest = targets.ids(target, sample, ~padding_mask(sample))
    return _answer(model, first)._replace(cut_from=target if rest else None)
