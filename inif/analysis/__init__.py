"""Model runs whose results land on the tokens or in a store.

Only running a model needs torch, and only a store needs pyarrow and datasets.
"""

import importlib
from typing import TYPE_CHECKING, Any

from inif.analysis.graph import AttributionGraph
from inif.analysis.labels.agreement import Agreement, agreement
from inif.analysis.labels.suggesting import Suggester, suggest
from inif.analysis.labels.suggestions import Suggestions
from inif.analysis.lenses.fitted import FittedLens
from inif.analysis.lenses.fitting import fit_lens
from inif.analysis.lenses.loading import load_lens
from inif.analysis.model.directions import direction
from inif.analysis.model.interventions.kinds import Ablate, Intervention, Patch, Steer
from inif.analysis.model.lens_options import TARGET
from inif.analysis.model.nnsightful import add_nnsightful_lens
from inif.analysis.model.prompting import from_prompt
from inif.analysis.model.runs import add_logit_lens, add_logprobs, load_model
from inif.analysis.ops.op import AnalysisOp, compose
from inif.analysis.ops.readout import OpInput, Readout
from inif.analysis.ops.registry import get_op, list_ops, load_ops, register_op
from inif.analysis.patching.attribution import Contributions, direct_attribution
from inif.analysis.patching.effects import Effects
from inif.analysis.patching.tracing import patch
from inif.analysis.resampling.branching import branch
from inif.analysis.resampling.outcomes import Branches, resample
from inif.analysis.stats.comparison import compare
from inif.analysis.stats.comparison_table import Comparison
from inif.analysis.stats.tables import tabulate
from inif.analysis.store.backends import GRAPH_SCHEMA, AnalysisBackend, GraphBackend
from inif.analysis.store.features import dataset_features_and_format, schema_to_features
from inif.analysis.store.schema import ColCfg, OpSchema

if TYPE_CHECKING:
    from inif.analysis.ops.generation import analysis_store_generator, generate_analysis_dataset
    from inif.analysis.ops.running import run
    from inif.analysis.store.formatter import AnalysisFormatter
    from inif.analysis.store.graphs import read_graph, write_graphs
    from inif.analysis.store.reading import AnalysisStore
    from inif.analysis.store.selection import Selection
    from inif.analysis.store.writing import write_store

_ON_DEMAND = {
    "AnalysisFormatter": "store.formatter",
    "AnalysisStore": "store.reading",
    "Selection": "store.selection",
    "analysis_store_generator": "ops.generation",
    "generate_analysis_dataset": "ops.generation",
    "run": "ops.running",
    "read_graph": "store.graphs",
    "write_graphs": "store.graphs",
    "write_store": "store.writing",
}

__all__ = [
    "GRAPH_SCHEMA",
    "TARGET",
    "Ablate",
    "Agreement",
    "AnalysisBackend",
    "AnalysisFormatter",
    "AnalysisOp",
    "AnalysisStore",
    "AttributionGraph",
    "Branches",
    "ColCfg",
    "Comparison",
    "Contributions",
    "Effects",
    "FittedLens",
    "GraphBackend",
    "Intervention",
    "OpInput",
    "OpSchema",
    "Patch",
    "Readout",
    "Selection",
    "Steer",
    "Suggester",
    "Suggestions",
    "add_logit_lens",
    "add_logprobs",
    "add_nnsightful_lens",
    "agreement",
    "analysis_store_generator",
    "branch",
    "compare",
    "compose",
    "dataset_features_and_format",
    "direct_attribution",
    "direction",
    "fit_lens",
    "from_prompt",
    "generate_analysis_dataset",
    "get_op",
    "list_ops",
    "load_lens",
    "load_model",
    "load_ops",
    "patch",
    "read_graph",
    "register_op",
    "resample",
    "run",
    "schema_to_features",
    "suggest",
    "tabulate",
    "write_graphs",
    "write_store",
]

if not TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> Any:
        if name not in _ON_DEMAND:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_ON_DEMAND[name]}"), name)


def __dir__() -> list[str]:
    return __all__
