"""Attribution graphs: which features, errors and tokens drive a model's prediction."""

from inif.analysis.graph.attribution import COLUMNS, AttributionGraph
from inif.analysis.graph.nodes import Nodes
from inif.analysis.graph.pruning import Pruned

__all__ = ["COLUMNS", "AttributionGraph", "Nodes", "Pruned"]
