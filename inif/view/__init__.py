"""What the front end is sent. Nothing here changes a sample or needs a kernel."""

from pathlib import Path

BUNDLE = Path(__file__).parent / "static" / "widget.js"
EXPORT_BUNDLE = BUNDLE.with_name("export.js")
LESSON_BUNDLE = BUNDLE.with_name("lesson.js")
"""For an export that holds more than its document, or is one to label in."""
