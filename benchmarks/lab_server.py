"""Private notebook servers and a headless Chromium, for browser tests, benchmarks and screenshots."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

_REPOSITORY = Path(__file__).parent.parent
_START_SECONDS = 120
_FOLDERS = (
    *("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"),
    *("JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR", "IPYTHONDIR"),
)
_SERVER_OPTIONS = (
    *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
    "--LabApp.expose_app_in_browser=True",
    "--JupyterNotebookApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
)
_QUIET_CHROMIUM = ("--disable-quic", "--disable-background-networking", "--disable-component-update")


@dataclass(frozen=True)
class Server:
    url: str
    token: str
    root: Path
    """Where notebooks are kept, and where their kernels start."""


@contextmanager
def jupyter_lab() -> Iterator[Server]:
    """It serves Notebook 7 as well."""
    with tempfile.TemporaryDirectory(prefix="inif-lab-", ignore_cleanup_errors=True) as temporary:
        home = Path(temporary)
        root, token, log = home / "notebooks", secrets.token_hex(16), home / "server.log"
        root.mkdir()
        folders = {name: str(home / name) for name in _FOLDERS}
        _silence_news(Path(folders["JUPYTERLAB_SETTINGS_DIR"]))
        with _running(
            ["jupyterlab", *_SERVER_OPTIONS], root, folders | {"JUPYTER_TOKEN": token}, log
        ) as process:
            _wait_for("is running at", process, log)
            about = next(Path(folders["JUPYTER_RUNTIME_DIR"]).glob("jpserver-*.json"))
            yield Server(f"http://127.0.0.1:{json.loads(about.read_text())['port']}", token, root)


@contextmanager
def marimo_editor(notebook: str) -> Iterator[str]:
    """The URL at which marimo edits a notebook with this source."""
    with tempfile.TemporaryDirectory(prefix="inif-marimo-", ignore_cleanup_errors=True) as temporary:
        home, log = Path(temporary), Path(temporary, "server.log")
        (home / "explorer.py").write_text(notebook)
        settings = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"), temporary)
        command = ["marimo", "edit", "explorer.py", "--headless", "--skip-update-check", "--host=127.0.0.1"]
        with _running(command, home, settings | {"PYTHONUNBUFFERED": "1"}, log) as process:
            yield _wait_for(r"http://\S+access_token=[\w-]+", process, log)


@contextmanager
def _running(
    module: list[str], folder: Path, settings: dict[str, str], log: Path
) -> Iterator[subprocess.Popen[bytes]]:
    # Beside a browser, torch's threads would fight for the cores.
    environment = os.environ | settings | {"PYTHONPATH": str(_REPOSITORY), "OMP_NUM_THREADS": "1"}
    with log.open("w") as output:
        command = [sys.executable, "-m", *module]
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()


def _silence_news(settings: Path) -> None:
    """The offer of Jupyter's news would cover a corner of the page."""
    folder = settings / "@jupyterlab" / "apputils-extension"
    folder.mkdir(parents=True)
    (folder / "notification.jupyterlab-settings").write_text(json.dumps({"fetchNews": "false"}))


def _wait_for(pattern: str, process: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline and process.poll() is None:
        if found := re.search(pattern, log.read_text()):
            return found[0]
        time.sleep(0.1)
    raise RuntimeError(f"the server did not start:\n{log.read_text()}")


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on PATH if there is one, and otherwise Playwright's own."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(found, None), args=_QUIET_CHROMIUM)
        try:
            yield browser
        finally:
            browser.close()
