from tests.widget.conftest import _close_widgets, browser, doc, explorer

__all__ = ["_close_widgets", "browser", "doc", "explorer"]
