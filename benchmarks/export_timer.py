"""Prints the seconds and bytes of one page, on whichever `inif` this process imports.

python export_timer.py FILE
"""

import gc
import importlib
import json
import sys
import time
from typing import Any

if __name__ == "__main__":
    inif: Any = importlib.import_module("inif")
    # The peer has functions where we have methods.
    verbs = inif.InifDocument if hasattr(inif.InifDocument, "load") else inif
    document = verbs.load(sys.argv[1])
    gc.collect()
    start = time.perf_counter()
    page = verbs.render_html(document)
    seconds = time.perf_counter() - start
    print(json.dumps([seconds, len(page.encode())]))
