"""Model runs whose results land on the tokens. Only running a model needs torch."""

from inif.analysis.comparison import Comparison, compare
from inif.analysis.nnsightful import add_nnsightful_lens
from inif.analysis.prompting import from_prompt
from inif.analysis.runs import add_logit_lens, add_logprobs, load_model

__all__ = [
    "Comparison",
    "add_logit_lens",
    "add_logprobs",
    "add_nnsightful_lens",
    "compare",
    "from_prompt",
    "load_model",
]
