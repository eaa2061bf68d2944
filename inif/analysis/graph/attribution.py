"""`AttributionGraph`: a graph as plain columns, which any Arrow reader can open."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from inif.analysis.graph import circuit_tracer, neuronpedia, pruning
from inif.analysis.graph.nodes import Counts, Nodes, laid_out
from inif.base.errors import naming
from inif.base.model import counted
from inif.base.records import Metadata, ModelInfo
from inif.document import InifDocument
from inif.io.formats import PathLike, as_path
from inif.samples.sample import Sample
from inif.tokens.columns import Columns
from inif.tokens.list import TokenList
from inif.tokens.tokenizing import decode

_ARRAYS: dict[str, tuple[type[np.number[Any]], int]] = {
    "input_tokens": (np.int64, 1),
    "active_features": (np.int64, 2),
    "adjacency_matrix": (np.float32, 2),
    "selected_features": (np.int64, 1),
    "activation_values": (np.float32, 1),
    "logit_target_ids": (np.int64, 1),
    "logit_probabilities": (np.float32, 1),
}


class GraphMetadata(msgspec.Struct):
    """The keys of `graph_metadata` that have a meaning here. Nodes are named by their row."""

    name: str | None = None
    tokens: list[str] | None = None
    labels: dict[int, str] = {}
    cumulative_influence: dict[int, float] = {}
    """Scores that came with an imported graph, from before it was pruned. Lower matters more."""


@dataclass(frozen=True, eq=False, repr=False)
class AttributionGraph:
    """Direct effects between nodes: F features, L x T errors, T tokens and K logits, in that order.

    Args:
        input_string: The prompt.
        input_tokens: Its T ids, with -1 for one that is not known.
        active_features: A row of layer, position and index for each active feature.
        adjacency_matrix: The weights. A row is a target, and a column a source.
        selected_features: Feature node i is `active_features[selected_features[i]]`.
        activation_values: The activation of each of `active_features`.
        logit_target_ids: The K logits' token ids.
        logit_target_tokens: Their strings.
        logit_probabilities: Their probabilities, with NaN for one that is not known.
        graph_cfg_json: The model's configuration, as JSON.
        graph_scan_json: The transcoders' name, as JSON.
        graph_vocab_size: The size of the vocabulary, or 0 if it is not known.
        graph_metadata: JSON with `name`, `tokens`, `labels`, `cumulative_influence` and keys of your own.

    Raises:
        ValueError: The sizes do not fit together.

    Example:
        >>> from inif.analysis import AttributionGraph
        >>> graph = AttributionGraph("Hi", [7], [], [[0, 0], [2, 0]], [], [], [9], ["!"], [0.5])
        >>> graph.influence().tolist()
        [0.5, 0.0]
    """

    input_string: str
    input_tokens: NDArray[np.int64]
    active_features: NDArray[np.int64]
    adjacency_matrix: NDArray[np.float32]
    selected_features: NDArray[np.int64]
    activation_values: NDArray[np.float32]
    logit_target_ids: NDArray[np.int64]
    logit_target_tokens: list[str]
    logit_probabilities: NDArray[np.float32]
    graph_cfg_json: str = "{}"
    graph_scan_json: str = "null"
    graph_vocab_size: int = 0
    graph_metadata: str = "{}"

    def __post_init__(self) -> None:
        converted = {name: _array(name, getattr(self, name), *form) for name, form in _ARRAYS.items()}
        vars(self).update(
            converted,
            logit_target_tokens=list(map(str, self.logit_target_tokens)),
            graph_vocab_size=int(self.graph_vocab_size),
        )
        self._check_sizes()
        self._check_features()

    @classmethod
    def from_columns(cls, row: Mapping[str, Any]) -> Self:
        """Make a graph from a row of a store or of any dataset.

        Args:
            row: Its columns as arrays, tensors or lists. Other keys are ignored.

        Returns:
            The graph.
        """
        given = {name: row[name] for name in COLUMNS if name in row and row[name] is not None}
        if missing := [name for name in COLUMNS[:-1] if name not in given]:
            raise ValueError(f"this row has no attribution graph: it lacks {', '.join(missing)}")
        return cls(**given)

    def to_columns(self) -> dict[str, Any]:
        """Give the graph as plain columns.

        Returns:
            The constructor's arguments by name. The arrays are not copied.
        """
        return {name: getattr(self, name) for name in COLUMNS}

    @classmethod
    def from_neuronpedia(cls, path: PathLike) -> Self:
        """Read a graph's JSON file, as Neuronpedia and circuit-tracer write it.

        Args:
            path: The file.

        Returns:
            The graph.

        Raises:
            ValueError: The file is no such graph, or has over 32,768 nodes.
        """
        return cls(**neuronpedia.read(as_path(path)))

    @classmethod
    def from_circuit_tracer(cls, graph: Any, tokenizer: Any = None) -> Self:
        """Convert circuit-tracer's `Graph`.

        Args:
            graph: That graph.
            tokenizer: Gives the tokens their strings, which `to_document` needs.

        Returns:
            The graph.
        """
        columns = circuit_tracer.to_columns(graph)
        if tokenizer is not None:
            strings = decode(columns["input_tokens"].tolist(), tokenizer)
            columns["graph_metadata"] = json.dumps({"tokens": strings})
        return cls(**columns)

    def to_circuit_tracer(self) -> Any:
        """Convert to circuit-tracer's `Graph`.

        Returns:
            That graph, which has no place for `graph_metadata`.
        """
        return circuit_tracer.from_columns(self.to_columns(), self.counts.layers)

    def to_sample(self, sample_id: str | None = None) -> Sample:
        """Give the prompt as a sample.

        Args:
            sample_id: Its id. By default, the graph's name.

        Returns:
            The sample.

        Raises:
            ValueError: The graph lacks its tokens' strings.
        """
        if self.metadata.tokens is None:
            raise ValueError(
                "this graph has token ids but not their strings; give from_circuit_tracer a tokenizer"
            )
        tokens = TokenList(Columns.from_pairs(self.metadata.tokens, self.input_tokens.tolist()))
        return Sample(id=sample_id or self.metadata.name or "graph", tokens=tokens)

    def to_document(self, sample_id: str | None = None) -> InifDocument:
        """Give the prompt as a document.

        Args:
            sample_id: The id of its one sample. By default, the graph's name.

        Returns:
            The document.
        """
        model = ModelInfo(name=self.model_name or "unknown")
        return InifDocument(metadata=Metadata(model=model), samples=[self.to_sample(sample_id)])

    @property
    def model_name(self) -> str | None:
        """The model's name, if its configuration has one."""
        config = json.loads(self.graph_cfg_json)
        return config.get("model_name") if isinstance(config, dict) else None

    @cached_property
    def metadata(self) -> GraphMetadata:
        """The parsed `graph_metadata`."""
        with naming("graph_metadata"):
            found = msgspec.convert(json.loads(self.graph_metadata), GraphMetadata, str_keys=True)
        if found.tokens is not None and len(found.tokens) != len(self.input_tokens):
            raise ValueError("graph_metadata must have one of its tokens for each of input_tokens")
        return found

    @cached_property
    def counts(self) -> Counts:
        """How many features, layers, tokens and logits there are."""
        features, tokens, logits = map(
            len, (self.selected_features, self.input_tokens, self.logit_target_ids)
        )
        return Counts(
            features, (len(self.adjacency_matrix) - features - logits) // tokens - 1, tokens, logits
        )

    @cached_property
    def nodes(self) -> Nodes:
        """Each node's kind, layer, position, id and label."""
        labels = [self.metadata.labels.get(node, "") for node in range(self.counts.first_token)]
        labels += [*(self.metadata.tokens or [""] * self.counts.tokens), *self.logit_target_tokens]
        features = self.active_features[self.selected_features]
        return laid_out(self.counts, features, self.input_tokens, self.logit_target_ids, labels)

    def influence(self) -> pruning.Floats:
        """Measure how much of the logits' probability flows back through each node, by all paths.

        If a probability is not known, all logits count equally.

        Returns:
            A number for each node.

        Raises:
            ValueError: The graph has a cycle.
        """
        return self._influence.copy()

    @cached_property
    def _influence(self) -> pruning.Floats:
        return pruning.influence(self.adjacency_matrix, self._logit_weights)

    @property
    def _logit_weights(self) -> NDArray[np.float32]:
        known = self.logit_probabilities
        return np.full_like(known, 1 / len(known)) if np.isnan(known).any() else known

    def prune(self, node_threshold: float = 0.8, edge_threshold: float = 0.98) -> pruning.Pruned:
        """Keep the nodes, and then the edges, that matter most. Tokens and logits always stay.

        Args:
            node_threshold: The share of the influence that the kept nodes cover.
            edge_threshold: The share that the kept edges among them cover.

        Returns:
            The mask of kept nodes, and the kept edges, without what was left dangling.
        """
        whole = self.adjacency_matrix, self._logit_weights, self.counts, self._influence
        return pruning.prune(*whole, node_threshold, edge_threshold)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AttributionGraph) and all(
            np.array_equal(ours, theirs, equal_nan=True) if name in _ARRAYS else ours == theirs
            for (name, ours), theirs in zip(
                self.to_columns().items(), other.to_columns().values(), strict=True
            )
        )

    def __repr__(self) -> str:
        sizes = (counted(size, name.removesuffix("s")) for name, size in vars(self.counts).items())
        return f"<AttributionGraph of {self.input_string[:60]!r}: {', '.join(sizes)}>"

    def _check_sizes(self) -> None:
        if not len(self.input_tokens):
            raise ValueError("a graph needs at least one of input_tokens")
        counts, shape = self.counts, self.adjacency_matrix.shape
        if counts.layers < 0 or shape != (counts.total,) * 2:
            raise ValueError(
                f"adjacency_matrix has shape {shape}, but must be square, with a row for each of "
                f"{counts.features} features, {counts.tokens} errors a layer, {counts.tokens} tokens "
                f"and {counts.logits} logits"
            )
        if not len(self.logit_target_tokens) == len(self.logit_probabilities) == counts.logits:
            raise ValueError("logit_target_ids, logit_target_tokens and logit_probabilities differ in length")
        if not np.isfinite(
            [self.adjacency_matrix.min(initial=0), self.adjacency_matrix.max(initial=0)]
        ).all():
            raise ValueError("adjacency_matrix holds NaN or an infinity")
        if np.isinf(self.logit_probabilities).any():
            raise ValueError("logit_probabilities holds an infinity")

    def _check_features(self) -> None:
        active, selected = self.active_features, self.selected_features
        if active.shape[1] != 3 or len(self.activation_values) != len(active):
            raise ValueError(
                "active_features needs a row of (layer, position, index) for each of activation_values"
            )
        if ((selected < 0) | (selected >= len(active))).any():
            raise ValueError(f"selected_features must be rows of the {len(active)} active_features")
        if ((active[:, :2] < 0) | (active[:, :2] >= [self.counts.layers, self.counts.tokens])).any():
            raise ValueError(
                f"active_features leave the {self.counts.layers} layers or {self.counts.tokens} positions"
            )


COLUMNS = tuple(field.name for field in fields(AttributionGraph))


def _array(name: str, value: Any, dtype: type[np.number[Any]], rank: int) -> NDArray[Any]:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if value.is_floating_point() else value).numpy()
    with naming(name):
        array = np.asarray(value)
        if array.dtype == object and array.ndim == 1 and array.size:
            array = np.stack(list(array))  # Arrow's lists of lists.
        if not array.size and array.ndim == 1:
            array = array.reshape((0, 3)[:rank])
        if array.ndim != rank:
            raise ValueError(f"expected {counted(rank, 'dimension')}, not shape {array.shape}")
        if array.size and not np.can_cast(array.dtype, dtype, "same_kind"):
            raise ValueError(f"expected {dtype.__name__}, not {array.dtype}")
    return array.astype(dtype, copy=False)
