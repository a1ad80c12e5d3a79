"""Writing a file on another core. Plain Python would let no thread beside it run."""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

_WRITE = "import pickle, sys; pickle.load(sys.stdin.buffer)(sys.stdout.buffer)"


@contextmanager
def writing_aside(path: Path, write: Callable[[BinaryIO], None]) -> Iterator[None]:
    """The file is whole when the block ends. The process is given the open file and not its name,
    so one that outlives a killed run cannot touch the next run's."""
    with TemporaryFile(dir=path.parent) as job, path.open("wb") as file:
        pickle.dump(write, job)
        job.seek(0)
        command = [sys.executable, "-P", "-c", _WRITE]
        with subprocess.Popen(command, stdin=job, stdout=file, stderr=subprocess.PIPE) as process:
            try:
                yield
                _, complaint = process.communicate()
            finally:
                process.kill()
    if process.returncode:
        raise RuntimeError(f"{path.name} was not written:\n{complaint.decode(errors='replace')}")
