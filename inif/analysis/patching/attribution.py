"""Direct attribution: what each head and MLP adds to a logit difference, with no later layer between."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from inif.analysis.model.runs import load_model
from inif.analysis.patching.answers import (
    Answers,
    Problems,
    Question,
    measure_in_words,
    notes_on,
    questions_for,
)
from inif.analysis.patching.maps import HeatMap, numbered
from inif.analysis.patching.passages import Prompts, passages_of, samples_in
from inif.analysis.stats.tables import RowTable
from inif.analysis.store.schema import ColCfg
from inif.base.progress import Progress, advancing
from inif.io.formats import PathLike
from inif.samples.sample import Sample

if TYPE_CHECKING:
    from inif.analysis.patching.splitting import Split
    from inif.analysis.store.reading import AnalysisStore


class Contributions(HeatMap):
    """What `direct_attribution` returns. It shows as a coloured grid. All numbers are means over the prompts.

    Attributes:
        values: Each head's contribution, as [layer, head]. NaN stands where there is no head.
        mlps: Each layer's MLP's, with its own biases.
        mixers: That of a layer's attention where it has no heads, as in a hybrid model. Elsewhere it is NaN.
        embedding: That of the last token's embedding, with its position's.
        biases: That of the biases in the attentions' output projections, the norms after them and the head.
        interventions: That of what interventions or hooks put into the stream.
        total: The model's logit difference, which is the sum of all these.
        notes: Sentences on how to read the values.
    """

    def __init__(
        self, samples: Sequence[Sample], splits: "Sequence[Split]", questions: Sequence[Question]
    ) -> None:
        self._rows = list(zip(samples, splits, strict=True))
        means: list[Any] = [np.mean(own, axis=0) for own in zip(*splits, strict=True)]
        heads, self.mixers, self.mlps = means[:3]
        self.embedding, self.biases, self.interventions, self.total = map(float, means[3:])
        self._wholes = {
            part: own
            for part, own in (("attention", self.mixers), ("mlp", self.mlps))
            if np.isfinite(own).any()
        }
        self._singles = {"embedding": self.embedding, "biases": self.biases}
        self._singles |= {"interventions": self.interventions} if self.interventions else {}
        others = ", ".join(f"the {part} ({value:z.2f})" for part, value in self._singles.items())
        notes = [f"With {' and '.join(others.rsplit(', ', 1))}, they sum to {self.total:.2f}."]
        notes += [f"All numbers are means over {len(splits)} prompts."] * (len(splits) > 1)
        notes += notes_on(questions)
        labels = numbered(len(heads)), [*numbered(heads.shape[1]), *self._wholes]
        title = f"Direct contributions to the {measure_in_words(questions)}"
        super().__init__(heads, ("layer", "head"), labels, title, notes)

    def _drawn(self) -> NDArray[np.float32]:
        return np.column_stack([self.values, *self._wholes.values()])

    def table(self) -> RowTable[dict[str, Any]]:
        """Make a table with a row for each part. Its values sum to `total`.

        Returns:
            Rows with `part`, `layer`, `head` and `value`. A part is `"head"`, `"mlp"`, `"attention"`,
            `"embedding"`, `"biases"` or `"interventions"`.
        """
        found: list[tuple[Any, ...]] = [
            ("head", *place, value) for place, value in np.ndenumerate(self.values)
        ]
        found += [
            (part, at, None, value) for part, own in self._wholes.items() for at, value in enumerate(own)
        ]
        found += [(part, None, None, value) for part, value in self._singles.items()]
        return RowTable(
            {"part": part, "layer": layer, "head": head, "value": float(value)}
            for part, layer, head, value in found
            if not np.isnan(value)
        )

    def _ranked(self) -> list[dict[str, Any]]:
        return [row for row in self.table() if row["part"] == "head"] or self.table()

    def to_store(self, path: PathLike, *, overwrite: bool = False) -> "AnalysisStore":
        """Save each prompt's own numbers in a new store, where `direct_heads(9, 6)` names a head's.

        Args:
            path: The store's folder.
            overwrite: Replace a store in that folder.

        Returns:
            The store. Its columns are `direct_heads`, `direct_mlps` and so on for the other attributes.
        """
        from inif.analysis.store.writing import write_store

        schema = {
            f"direct_{part}": ColCfg("float32", axes=axes, array_shape=np.shape(value) or None)
            for part, value in self._rows[0][1]._asdict().items()
            if np.size(value)
            for axes in [self._axes[: np.ndim(value)]]
        }
        rows = (
            (sample, {name: getattr(split, name.removeprefix("direct_")) for name in schema})
            for sample, split in self._rows
        )
        return write_store(path, schema, rows, overwrite=overwrite)


def direct_attribution(
    source: Prompts,
    model: Any,
    *,
    answer: Answers = None,
    against: Answers,
    tokenizer: Any = None,
    progress: Progress | None = None,
) -> Contributions:
    """Split the logit difference at the last token among the heads and MLPs that wrote it.

    Norms and a soft cap are held at the factors that they had, so the parts sum to the model's difference.

    Args:
        source: A prompt, as a sample or a text; or a list or a document of them, which are averaged.
        model: A Hugging Face causal model, its name, or what `load_model` returned, with any interventions.
        answer: One token, as its text or id, or one for each prompt. By default, the first token of each
            sample's `target`.
        against: The same for the token whose logit is subtracted.
        tokenizer: The model's tokenizer, if the model was not loaded by name.
        progress: Called with `(done, total)` prompts in place of the progress bar. It may raise to stop.

    Returns:
        The contributions, in logits. Their `values` are [layer, head], and `top` lists the largest heads.

    Raises:
        ValueError: An answer is not one token, or the model's blocks do not add up their parts.

    Example:
        >>> from inif.analysis import direct_attribution
        >>> prompt = "The capital of France is"
        >>> parts = direct_attribution(prompt, "distilbert/distilgpt2", answer=" Paris", against=" Rome")
        >>> abs(sum(row["value"] for row in parts.table()) - parts.total) < 1e-3
        True
    """
    if against is None:
        raise ValueError("only a difference of two logits can be split, so name the other token as against=")
    model = load_model(model, tokenizer)
    from inif.analysis.patching.scores import check_spelling, last_states
    from inif.analysis.patching.splitting import Splitter

    splitter, samples = Splitter(model), samples_in(source, model, "prompt")
    passages = passages_of(samples, model)
    questions = questions_for(passages, model, answer, against)
    problems, splits = Problems(len(samples)), {}
    with advancing(len(samples), "attribution", progress, unit="prompt") as advance, model.inferring():
        for number, last in last_states(model, passages, splitter.needs, lambda _: advance(0)):
            with problems.of(passages[number]):
                check_spelling(model, questions[number], last)
            splits[number] = splitter.split(questions[number], last)
            advance(1)
    problems.refuse()
    return Contributions(samples, [splits[number] for number in sorted(splits)], questions)
