"""What the front end is sent. Nothing here changes a sample or needs a kernel."""

from pathlib import Path

BUNDLE = Path(__file__).parent / "static" / "widget.js"
EXPORT_BUNDLE = BUNDLE.with_name("export.js")
