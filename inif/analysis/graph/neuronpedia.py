"""Reading the JSON graphs of Neuronpedia and circuit-tracer's viewer."""

import json
import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from inif.analysis.graph.nodes import Counts
from inif.base.errors import naming, warn
from inif.base.model import counted
from inif.io.record_files import parse_json

MAX_NODES = 32_768
"""The adjacency matrix is dense: 4 GiB at this size."""
UNKNOWN_ID = -1

_KINDS = {"mlp reconstruction error": "error", "embedding": "token", "logit": "logit"}
_NUMBERED = re.compile(r"[^_]+_([0-9]{1,18})_[0-9]+")
_LOGIT_LABEL = re.compile(r'[^"]*"(.*)"\s*\(p=[^)]*\)\s*', re.DOTALL)
_LABELLED_PROBABILITY = re.compile(r"\(p=([01](?:\.[0-9]+)?)\)\s*\Z")

_Id = Annotated[int, msgspec.Meta(ge=-1, le=2**63 - 1)]


class _Node(msgspec.Struct, gc=False):
    node_id: str
    layer: str | int
    ctx_idx: int
    feature_type: str
    feature: _Id | None = None
    clerp: str | None = None
    token_prob: float | None = None
    influence: float | None = None
    activation: float | None = None

    @property
    def kind(self) -> str:
        return _KINDS.get(self.feature_type.strip().lower(), "feature")

    @property
    def block(self) -> int:
        if not re.fullmatch("[0-9]{1,6}", str(self.layer).strip()):
            raise ValueError(f"node {self.node_id!r} has the layer {self.layer!r}, which is not a number")
        return int(self.layer)

    @property
    def number(self) -> int | None:
        """The middle of an id such as `E_603_3`: a token's id, or a feature's index."""
        return int(match[1]) if (match := _NUMBERED.fullmatch(self.node_id)) else None


class _Link(msgspec.Struct, gc=False):
    source: str
    target: str
    weight: float


class _Metadata(msgspec.Struct):
    prompt_tokens: Annotated[list[str], msgspec.Meta(min_length=1)]
    prompt: str | None = None
    slug: str | None = None
    scan: str | list[str] | None = None


class _File(msgspec.Struct, rename={"view": "qParams"}):
    metadata: dict[str, Any]
    nodes: list[_Node]
    links: list[_Link]
    view: Any = None


def read(path: Path) -> dict[str, Any]:
    """The columns of the graph in a file."""
    parsed = parse_json(path.read_bytes(), path)
    with naming(str(path)):
        try:
            file = msgspec.convert(parsed, _File, strict=False)
            about = msgspec.convert(file.metadata, _Metadata)
        except ValueError as error:
            raise ValueError(f"this is not a Neuronpedia graph: {error}") from None
        return _columns(file, about)


def _columns(file: _File, about: _Metadata) -> dict[str, Any]:
    by_kind = defaultdict(list)
    for node in file.nodes:
        if not 0 <= node.ctx_idx < len(about.prompt_tokens):
            raise ValueError(f"node {node.node_id!r} is at position {node.ctx_idx}, outside the prompt")
        by_kind[node.kind].append(node)
    features, errors, tokens, logits = (by_kind[kind] for kind in ("feature", "error", "token", "logit"))
    if not logits:
        raise ValueError("the graph has no logit node")
    # Logits are numbered one past the number of layers.
    layers = max(0, *(node.block - 1 for node in logits), *(node.block + 1 for node in features + errors))
    counts = Counts(len(features), layers, len(about.prompt_tokens), len(logits))
    if counts.total > MAX_NODES:
        raise ValueError(
            f"with an error a layer and token it has {counts.total:,} nodes; the limit is {MAX_NODES:,}"
        )
    rows = [
        *enumerate(features),
        *((counts.error(node.block, node.ctx_idx), node) for node in errors),
        *((counts.first_token + node.ctx_idx, node) for node in tokens),
        *enumerate(logits, counts.first_logit),
    ]
    token_ids = {node.ctx_idx: node.number for node in tokens if node.number is not None}
    metadata = {
        "name": about.slug,
        "tokens": about.prompt_tokens,
        "labels": {row: node.clerp for row, node in enumerate(features) if node.clerp},
        "cumulative_influence": {
            row: node.influence for row, node in rows if node.influence and math.isfinite(node.influence)
        },
        "neuronpedia": {"metadata": file.metadata, "qParams": file.view},
    }
    return {
        "input_string": about.prompt or "".join(about.prompt_tokens),
        "input_tokens": [token_ids.get(position, UNKNOWN_ID) for position in range(counts.tokens)],
        "active_features": [(node.block, node.ctx_idx, _feature_index(node)) for node in features],
        "adjacency_matrix": _adjacency(file.links, rows, counts),
        "selected_features": np.arange(len(features)),
        "activation_values": [math.nan if node.activation is None else node.activation for node in features],
        "logit_target_ids": [UNKNOWN_ID if node.feature is None else node.feature for node in logits],
        "logit_target_tokens": list(map(_logit_string, logits)),
        "logit_probabilities": list(map(_probability, logits)),
        "graph_cfg_json": json.dumps(
            {"n_layers": layers} | ({"model_name": about.scan} if isinstance(about.scan, str) else {})
        ),
        "graph_scan_json": json.dumps(about.scan),
        "graph_metadata": json.dumps(metadata, sort_keys=True),
    }


def _feature_index(node: _Node) -> int:
    if node.number is not None:
        return node.number
    if node.feature is None or node.feature < 0:
        raise ValueError(f"feature node {node.node_id!r} has no feature number")
    # Undo the Cantor pairing of layer and index. A number that is no such pair is the index itself.
    diagonal = (math.isqrt(8 * node.feature + 1) - 1) // 2
    index = node.feature - diagonal * (diagonal + 1) // 2
    return index if diagonal - index == node.block else node.feature


def _logit_string(node: _Node) -> str:
    return match[1] if (match := _LOGIT_LABEL.fullmatch(node.clerp or "")) else node.clerp or ""


def _probability(node: _Node) -> float:
    """Neuronpedia's schema has no `token_prob`, but a label often ends in a rounded one. Else it is NaN."""
    probability = node.token_prob
    if probability is None:
        if not (match := _LABELLED_PROBABILITY.search(node.clerp or "")):
            return math.nan
        probability = float(match[1])
    if not 0 <= probability <= 1:
        raise ValueError(f"logit node {node.node_id!r} has the probability {probability}, outside 0 to 1")
    return probability


def _adjacency(links: list[_Link], rows: list[tuple[int, _Node]], counts: Counts) -> NDArray[np.float32]:
    row_of: dict[str, int] = {}
    twins: dict[int, tuple[int, _Node]] = {}
    for row, node in rows:
        first = row_of.setdefault(node.node_id, row)
        if first != row:
            if first >= counts.features or node.kind != "error":
                raise ValueError(f"two nodes have the id {node.node_id!r}")
            twins[first] = row, node
    try:
        sources = np.array([row_of[link.source] for link in links], np.int64)
        targets = np.array([row_of[link.target] for link in links], np.int64)
    except KeyError as error:
        raise ValueError(f"a link names the node {error.args[0]!r}, which is not among the nodes") from None
    with np.errstate(over="ignore"):
        weights = np.array([link.weight for link in links], np.float32)
    if not np.isfinite(weights).all():
        raise ValueError("a link's weight is NaN or infinite")
    if twins:
        _tell_twins_apart(sources, targets, twins, dict(rows))
    adjacency = np.zeros((counts.total,) * 2, np.float32)
    adjacency[targets, sources] = weights
    return adjacency


def _tell_twins_apart(
    sources: NDArray[np.int64],
    targets: NDArray[np.int64],
    twins: dict[int, tuple[int, _Node]],
    nodes: dict[int, _Node],
) -> None:
    """Move links from a feature to the error with the same id, where they can only be the error's.

    An error feeds only later layers, and a target's links are written in the order of their sources.
    """
    unsure = 0
    for link in np.isin(sources, list(twins)).nonzero()[0].tolist():
        feature, target = int(sources[link]), int(targets[link])
        error, node = twins[feature]
        if nodes[target].kind == "feature" and nodes[target].block <= node.block:
            continue
        before, after = (
            int(sources[at]) if 0 <= at < len(sources) and targets[at] == target else None
            for at in (link - 1, link + 1)
        )
        if before is not None and before >= feature:
            sources[link] = error
        elif after is None or after > error:
            unsure += 1
    if unsure:
        warn(
            f"{counted(unsure, 'link')} of this graph may start at either a feature or an error, "
            "which share an id; the feature was taken"
        )
