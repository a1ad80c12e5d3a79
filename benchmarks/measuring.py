"""Time and peak memory of a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

PIPEFAIL = [sys.executable, "-c", "from pipefail_assets.cli import main; main()"]


class Measured(NamedTuple):
    seconds: float
    peak: int
    progress: str


def measure(label: str, command: list[str], environment: dict[str, str] | None = None) -> Measured:
    """Memory is the largest sum over the process and its children."""
    start, peak = time.monotonic(), 0
    with tempfile.TemporaryFile("w+") as log:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": log}
        process = psutil.Popen(command, env=os.environ | (environment or {}), **quiet)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.2)
        log.seek(0)
        progress = log.read()
    if process.returncode:
        sys.exit(f"{label} failed: {command}\n{progress[-2000:]}")
    seconds = time.monotonic() - start
    print(f"  {label:28} {seconds:6.1f} s {peak / 1e9:5.2f} GB", flush=True)
    return Measured(seconds, peak, progress)
