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
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

_REPOSITORY = Path(__file__).parent.parent
_START_SECONDS = 120
_FOLDERS = (
    *("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"),
    *("JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR", "IPYTHONDIR"),
)
_SERVER_OPTIONS = (
    *("--no-browser", "--allow-root", "--ip=127.0.0.1"),
    "--LabApp.expose_app_in_browser=True",
    "--JupyterNotebookApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
)
_QUIET_CHROMIUM = ("--disable-quic", "--disable-background-networking", "--disable-component-update")


class Server:
    url: str

    def __init__(self, home: Path, options: Sequence[str], running: ExitStack) -> None:
        self.token = secrets.token_hex(16)
        self.root = home / "notebooks"
        """Where notebooks are kept, and where their kernels start."""
        self.root.mkdir()
        self._home, self._options, self._running = home, options, running
        self._port = 0
        self._settings = {name: str(home / name) for name in _FOLDERS} | {"JUPYTER_TOKEN": self.token}
        self._settings |= _install_extension(home / "prefix")
        _silence_news(Path(self._settings["JUPYTERLAB_SETTINGS_DIR"]))

    def start(self) -> None:
        """After `kill`, it comes back at the same address."""
        command = ["jupyterlab", *_SERVER_OPTIONS, f"--port={self._port}", *self._options]
        log = self._home / "server.log"
        self._process = self._running.enter_context(_running(command, self.root, self._settings, log))
        _wait_for("is running at", self._process, log)
        about = Path(self._settings["JUPYTER_RUNTIME_DIR"], f"jpserver-{self._process.pid}.json")
        facts = json.loads(about.read_text())
        self._port = facts["port"]
        self.url = f"http://127.0.0.1:{self._port}{facts['base_url'].rstrip('/')}"

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()


@contextmanager
def jupyter_lab(*options: str) -> Iterator[Server]:
    """It serves Notebook 7 as well."""
    with ExitStack() as running:
        home = running.enter_context(
            tempfile.TemporaryDirectory(prefix="inif-lab-", ignore_cleanup_errors=True)
        )
        server = Server(Path(home), options, running)
        server.start()
        yield server


def _install_extension(prefix: Path) -> dict[str, str]:
    """That of the working tree, as the wheel installs it. Returns the settings that lead Jupyter there."""
    project = tomllib.loads((_REPOSITORY / "pyproject.toml").read_text("utf-8"))
    for source, target in project["tool"]["hatch"]["build"]["targets"]["wheel"]["shared-data"].items():
        (prefix / target).parent.mkdir(parents=True)
        copy = shutil.copytree if (_REPOSITORY / source).is_dir() else shutil.copy
        copy(_REPOSITORY / source, prefix / target)
    return {"JUPYTER_PATH": str(prefix / "share/jupyter"), "JUPYTER_CONFIG_PATH": str(prefix / "etc/jupyter")}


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
