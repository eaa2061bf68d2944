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
_TRANSFORMER_LENS = (
    "transformer-lens==4.5.0 transformers==5.23.0 beartype einops fancy-einsum jaxtyping sentencepiece "
    "typeguard<5 wadler-lindig"
)


def peer_folder() -> Path:
    return installed_alone(_REQUIREMENT, "peer")


def lens_folder() -> Path:
    """TransformerLens, with the older transformers that it needs and the few packages that we lack."""
    return installed_alone(_TRANSFORMER_LENS, "transformer-lens")


def installed_alone(requirements: str, name: str) -> Path:
    """A folder of `.scratch` that holds some packages, separated by spaces, without their dependencies."""
    folder = SCRATCH / name
    with FileLock(SCRATCH / f"{name}.lock"):  # Two workers of a test run may ask at once.
        if not any(folder.glob("*.dist-info")):
            command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", str(folder)]
            subprocess.run([*command, *requirements.split()], check=True)
    return folder


def run_script(script: Path, *arguments: str | Path, peer: bool | Path) -> Any:
    """Run a script in a fresh process, where `inif` is the peer or ours. It must print JSON last.

    Another peer is given as its folder.
    """
    folder = peer_folder() if peer is True else peer
    environment = os.environ | ({"PYTHONPATH": str(folder)} if folder else {})
    command = [sys.executable, "-P", str(script), *map(str, arguments)]
    done = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(done.stdout.splitlines()[-1])
