"""The token that a prompt should lead to, and the one that it is measured against."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

from inif.analysis.patching.passages import Passage

if TYPE_CHECKING:
    from inif.analysis.model.language_model import LanguageModel

Answers = str | int | Iterable[str | int] | None
"""A token as its text or its id, or one for each prompt."""

_LISTED_PROBLEMS = 8


class Answer(NamedTuple):
    id: int
    text: str
    respelled: int | None = None
    """The token that differs only in a leading space, if the answer was given as text."""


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
    if isinstance(answer, Integral) and not isinstance(answer, bool):
        if not 0 <= answer < model.vocabulary_size:
            raise ValueError(f"{model.name} has the token ids 0 to {model.vocabulary_size - 1}, not {answer}")
        return int(answer)
    if not isinstance(answer, str) or not answer:
        raise ValueError(f"an answer is a token's text or its id, not {answer!r}")
    if (found := _spelled(model, answer)) is not None:
        return found
    pieces = list(map(model.label, model.tokenizer.encode(answer, add_special_tokens=False)))
    raise ValueError(
        f"{answer!r} is not one token of {model.name}, which reads it as {pieces}; "
        "give just the first that tells the answers apart, and end the prompt with any before it"
    )


def questions_for(
    passages: Sequence[Passage], model: "LanguageModel", answer: Answers, against: Answers
) -> list[Question]:
    """A question for each prompt. Without an answer, that is the sample's target."""
    problems, questions = Problems(len(passages)), []
    answers, others = _each("answer", answer, len(passages)), _each("against", against, len(passages))
    for passage, right, wrong in zip(passages, answers, others, strict=True):
        with problems.of(passage):
            first = _answer(model, _target(passage) if right is None else right)
            second = None if against is None else _answer(model, "" if wrong is None else wrong)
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


def _each(name: str, given: Answers, count: int) -> Sequence[str | int | None]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given] * count
    if len(listed := list(given)) != count:
        raise ValueError(f"{name} has {len(listed)} entries; give one token, or one for each of the {count}")
    return listed


def _answer(model: "LanguageModel", given: str | int) -> Answer:
    found = token_id(model, given)
    if not isinstance(given, str):
        return Answer(found, model.label(found))
    return Answer(found, given, _spelled(model, given[1:] if given.startswith(" ") else f" {given}"))


def _spelled(model: "LanguageModel", text: str) -> int | None:
    """The token with just this text. Some tokenizers put a space before a text, but not after a newline."""
    endings = (model.tokenizer.encode(lead + text, add_special_tokens=False)[-1:] for lead in ("", "\n"))
    return next((found for ending in endings for found in ending if model.label(found) == text), None)


def _target(passage: Passage) -> str:
    """A table holds `Paris` where the prompt goes on with ` Paris`."""
    if not (target := passage.sample.target):
        raise ValueError("there is no answer; pass answer=, or give each sample a target")
    last = passage.tokens[-1][-1:]
    ends_a_word = last.isalnum() or last in tuple(".,:;?!)")
    # Chinese, Japanese and Thai put no spaces between words, and their letters all lie past these.
    return f" {target}" if ends_a_word and target[0].isalnum() and target[0] < "\u0e00" else target
