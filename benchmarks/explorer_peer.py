"""Has the peer render a document as its HTML page: python explorer_peer.py FILE PAGE"""

import importlib
import sys
import time
from pathlib import Path
from typing import Any

if __name__ == "__main__":
    peer: Any = importlib.import_module("inif")
    document = peer.load(sys.argv[1])
    start = time.perf_counter()
    page = peer.render_html(document)
    milliseconds = 1000 * (time.perf_counter() - start)
    Path(sys.argv[2]).write_text(page, encoding="utf-8")
    print(milliseconds)
