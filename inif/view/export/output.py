"""An export as the value of a notebook cell."""

import importlib
from typing import Any

from IPython.display import HTML


class Output(HTML):
    def _display_(self) -> Any:
        """Only marimo calls this. It runs scripts in frames alone."""
        return importlib.import_module("marimo").iframe(self.data, height="690px")
