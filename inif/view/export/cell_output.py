"""An export as the value of a notebook cell."""

import importlib
from typing import Any

from IPython.display import HTML


class CellOutput(HTML):
    def _display_(self) -> Any:
        """Only marimo calls this. It runs scripts in frames alone, and cuts an output off at 610 pixels."""
        page = f"<style>body {{ margin: 0; --inif-height: 535px }}</style>{self.data}"
        return importlib.import_module("marimo").iframe(page, height="570px")
