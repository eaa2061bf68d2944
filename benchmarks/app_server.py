"""A running `inif open`, for browser tests and benchmarks."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("inif")
_REPOSITORY = Path(__file__).parent.parent


@dataclass(frozen=True)
class OpenCommand:
    address: str
    process: subprocess.Popen[str]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


@contextmanager
def inif_open(
    folder: Path, *arguments: str, browser: bool = False, settings: Mapping[str, str] = {}
) -> Iterator[OpenCommand]:
    """The system chooses its port, unless the arguments name one."""
    command = [str(PROGRAM), "open", *["--no-browser"] * (not browser), "--port=0", *arguments]
    environment = {**os.environ, **settings, "PYTHONPATH": str(_REPOSITORY)}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=pipe, stderr=pipe, text=True
    ) as process:
        try:
            if not (address := process.stdout.readline().strip() if process.stdout else ""):
                raise RuntimeError(f"the server did not start: {process.communicate()[1]}")
            yield OpenCommand(address, process)
        finally:
            process.kill()
