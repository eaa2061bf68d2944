"""The peer, `inif` 0.0.1 from PyPI. It has our import name, so it lives in its own folder and process."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock

SCRATCH = Path(__file__).parent.parent / ".scratch"
_REQUIREMENT = "inif==0.0.1"


def peer_folder() -> Path:
    return installed_alone(_REQUIREMENT, "peer")


def installed_alone(requirement: str, name: str) -> Path:
    """A folder of `.scratch` that holds a package without its dependencies."""
    folder = SCRATCH / name
    with FileLock(SCRATCH / f"{name}.lock"):  # Two workers of a test run may ask at once.
        if not any(folder.glob("*.dist-info")):
            command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", str(folder)]
            subprocess.run([*command, requirement], check=True)
    return folder


def run_script(script: Path, *arguments: str | Path, peer: bool) -> Any:
    """Run a script in a fresh process, where `inif` is the peer or ours. It must print JSON last."""
    environment = os.environ | ({"PYTHONPATH": str(peer_folder())} if peer else {})
    command = [sys.executable, "-P", str(script), *map(str, arguments)]
    done = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(done.stdout.splitlines()[-1])
