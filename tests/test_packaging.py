"""The package as a user gets it: built from the working tree, and used elsewhere with no Node on PATH."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import venv
import zipfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.app.tabs import Tab, socket_of, tagged

ROOT = Path(__file__).parent.parent
PACKAGES = ("inif/", "inif_widget/")
# What a working folder gathers, and no distribution may take along.
LITTER = (
    "private.inif.json",
    "notebooks/tagged.inif.json",
    "inif/__pycache__/base.cpython-311.pyc",
    "js/node_modules/preact/package.json",
)
FOR_JUPYTER = {
    "etc/jupyter/jupyter_server_config.d/inif-widget.json",
    "share/jupyter/labextensions/inif-widget/package.json",
    "share/jupyter/labextensions/inif-widget/static/remoteEntry.js",
}
MAIN_JOB = """
import json

import inif
import inif_widget
from tests.widget.browser import Browser

doc = inif.example()
explorer = inif_widget.Explorer(doc)
[(_, start, end)] = explorer.sample.find("Eiffel Tower", within="user")
Browser(explorer).tag("subject", (start, end))
doc.save("tagged.inif")
found = {
    "homes": [inif.__file__, inif_widget.__file__],
    "tagged": "".join(doc.get_sample("eiffel-tower").find(within="subject").texts),
    "bundle": str(explorer._esm),
    "page": doc.render_html(title="From an install"),
}
print(json.dumps(found))
"""


def run(*command, folder, environment=None):
    __tracebackhide__ = True  # A failure would otherwise print the environment.
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class User:
    """A new virtual environment, whose PATH has git and nothing else of this machine's."""

    def __init__(self, home):
        self.prefix = home / "venv"
        venv.create(self.prefix, with_pip=True, symlinks=True)
        (self.prefix / "bin" / "git").symlink_to(shutil.which("git"))
        kept = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self._environment = kept | {"PATH": str(self.prefix / "bin")}

    def run(self, *command, folder=None):
        return run(*command, folder=folder or self.prefix, environment=self._environment)

    def start(self, *command, folder):
        return subprocess.Popen(command, cwd=folder, env=self._environment, stdout=subprocess.PIPE, text=True)

    def pip(self, *arguments):
        return self.run("python", "-m", "pip", *arguments)


@pytest.fixture(scope="module")
def files():
    """Those of the working tree, committed or not."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=ROOT)
    return {name for name in listed.split("\0") if (ROOT / name).is_file()}


@pytest.fixture(scope="module")
def repository(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name in (*files, *LITTER):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name in files:
        shutil.copy(ROOT / name, folder / name)
    # Without the developer's own settings, such as signing or hooks.
    plain = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (("init",), ("add", "."), (*author, "commit", "--message=Copy the working tree")):
        run("git", *command, folder=folder, environment=plain)
    for name in LITTER:
        (folder / name).touch()
    return folder


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return User(tmp_path_factory.mktemp("user"))


@pytest.fixture(scope="module")
def built(user, repository, tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    user.run(sys.executable, "-m", "build", "--outdir", folder, repository)
    [sdist], [wheel] = folder.glob("*.tar.gz"), folder.glob("*.whl")
    return sdist, wheel


@pytest.fixture(scope="module", params=["wheel", "git URL"])
def installed(request, user, built, repository):
    """Both share one environment, so that the dependencies are installed once."""
    source = built[1] if request.param == "wheel" else f"git+{repository.as_uri()}"
    user.pip("install", "--no-compile", source)
    yield user
    user.pip("uninstall", "--yes", "inif-widget")


def test_the_wheel_holds_the_two_packages_and_the_licence(built, files):
    assert built[1].name.endswith("-py3-none-any.whl")
    with zipfile.ZipFile(built[1]) as wheel:
        names = set(wheel.namelist())
    about = {name for name in names if ".dist-info/" in name}
    shared = {name for name in names if ".data/data/" in name}
    assert {name.partition(".data/data/")[2] for name in shared} == FOR_JUPYTER
    assert names - about - shared == {name for name in files if name.startswith(PACKAGES)}
    assert {"inif/py.typed", "inif_widget/py.typed"} <= names
    assert "LICENSE" in {Path(name).name for name in about}


def test_the_sdist_adds_only_the_source_of_the_front_end(built, files):
    with tarfile.open(built[0]) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    sources = {name for name in files if name.startswith((*PACKAGES, "js/"))}
    assert names == sources | {".gitignore", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}


def test_a_plain_install_has_nothing_heavy_and_says_how_to_get_it(installed):
    names = {package["name"].lower() for package in json.loads(installed.pip("list", "--format=json"))}
    assert "inif-widget" in names
    assert not names & {"torch", "pyarrow", "datasets", "inspect-ai", "inspect_ai", "jupyterlab"}
    with pytest.raises(AssertionError, match=r'needs torch.*pip install "\.\[models\]"'):
        installed.run("python", "-c", "from inif.analysis import load_model; load_model('any')")


def test_an_install_does_the_main_job(installed, tmp_path):
    shutil.copytree(ROOT / "tests", tmp_path / "tests")
    found = json.loads(installed.run("python", "-c", MAIN_JOB, folder=tmp_path))
    assert all(Path(home).is_relative_to(installed.prefix) for home in found["homes"])
    assert found["tagged"] == " Eiffel Tower"
    static = ROOT / "inif" / "view" / "static"
    assert found["bundle"] == (static / "widget.js").read_text("utf-8")
    assert "<title>From an install</title>" in found["page"]

    assert "subject" in installed.run("inif", "info", "tagged.inif", folder=tmp_path)
    installed.run("inif", "view", "tagged.inif", folder=tmp_path)
    assert (static / "export.js").read_text("utf-8").strip() in (tmp_path / "tagged.html").read_text("utf-8")


def test_an_install_serves_the_explorer_and_gives_jupyter_its_extension(installed, tmp_path):
    assert all((installed.prefix / name).is_file() for name in FOR_JUPYTER)
    with installed.start("inif", "open", "--no-browser", "--port=0", folder=tmp_path) as server:
        try:
            address = server.stdout.readline().strip()
            with build_opener(ProxyHandler({})).open(address.replace("/?", "/app.js?")) as bundle:
                assert bundle.read() == (ROOT / "inif" / "view" / "static" / "app.js").read_bytes()
            tab = Tab(socket_of(address))
            tab.tag("mine", (1, 2))
            tab.request("save")
        finally:
            server.kill()
    assert tagged(tmp_path / "example.inif", "mine") == [(1, 2)]
