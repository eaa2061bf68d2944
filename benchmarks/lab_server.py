"""A private JupyterLab and a headless Chromium, for browser tests, benchmarks and screenshots."""

import json
import os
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
    with tempfile.TemporaryDirectory(prefix="inif-lab-", ignore_cleanup_errors=True) as temporary:
        home = Path(temporary)
        root, token, log = home / "notebooks", secrets.token_hex(16), home / "server.log"
        root.mkdir()
        folders = {name: str(home / name) for name in _FOLDERS}
        _silence_news(Path(folders["JUPYTERLAB_SETTINGS_DIR"]))
        environment = os.environ | folders | {"JUPYTER_TOKEN": token, "PYTHONPATH": str(_REPOSITORY)}
        # Beside a browser, torch's threads would fight for the cores.
        environment["OMP_NUM_THREADS"] = "1"
        with log.open("w") as output:
            command = [sys.executable, "-m", "jupyterlab", *_SERVER_OPTIONS]
            process = subprocess.Popen(command, cwd=root, env=environment, stdout=output, stderr=output)
        try:
            yield Server(_wait_for_url(process, Path(folders["JUPYTER_RUNTIME_DIR"]), log), token, root)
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


def _wait_for_url(process: subprocess.Popen[bytes], runtime: Path, log: Path) -> str:
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline and process.poll() is None:
        if "is running at" in log.read_text():
            return f"http://127.0.0.1:{json.loads(next(runtime.glob('jpserver-*.json')).read_text())['port']}"
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")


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
