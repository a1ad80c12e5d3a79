"""Time and peak memory of a whole run in a new study.

uv run python benchmarks/whole_run.py 120000 1000000   # simulated networks of these sizes
uv run python benchmarks/whole_run.py path/to/folder   # pipes.csv and failures.csv, plain form
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import psutil

from pipefail_assets.intake.new_study import create_study
from pipefail_assets.orchestration.code_location import STUDY_VARIABLE
from pipefail_assets.orchestration.home import dagster_home
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.study.folder import Study

PIPEFAIL = [sys.executable, "-c", "from pipefail_assets.cli import main; main()"]
DAGSTER = [sys.executable, "-m", "dagster", "asset", "materialize", "--select", "*"]


def measure(label: str, command: list[str], environment: dict[str, str]) -> None:
    """Memory is the largest sum over the process and its children, sampled five times a second."""
    start, peak = time.monotonic(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(command, env=os.environ | environment, **quiet)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    if process.returncode:
        sys.exit(f"{label} failed: {command}")
    print(f"  {label:28} {time.monotonic() - start:6.1f} s {peak / 1e9:5.2f} GB", flush=True)


def plain_files(source: str, scratch: Path) -> Path:
    if not source.isdigit():
        return Path(source)
    network = simulate(Scenario(pipes=int(source), first_year=2009, severity=1.5, seed=11))
    network.pipes.to_csv(scratch / "pipes.csv", index=False)
    network.failures.to_csv(scratch / "failures.csv", index=False)
    return scratch


def benchmark(source: str, scratch: Path) -> None:
    print(source)
    files, folder = plain_files(source, scratch), scratch / "study"
    create_study(folder, files / "pipes.csv", files / "failures.csv")
    study, run = Study.open(folder), [*PIPEFAIL, "run", str(folder)]
    measure("pipefail run", run, {})
    measure("again, with nothing changed", run, {})
    with duckdb.connect(study.published_database, read_only=True) as db:
        years = db.sql("select forecast_year from forecast_years order by 1").df()["forecast_year"]
    first, last = years.min(), years.max()

    shutil.rmtree(study.state)
    only_rankings = ["--years", f"{last - 5}-{last - 1}", "--up-to", "risk_rankings"]
    measure("five years of rankings alone", [*run, *only_rankings], {})

    shutil.rmtree(study.state)
    location = ["-m", "pipefail_assets.definitions", "--partition-range", f"{first}...{last}"]
    environment = {STUDY_VARIABLE: str(folder), "DAGSTER_HOME": str(dagster_home(study))}
    measure("dagster asset materialize", [*DAGSTER, *location], environment)


if __name__ == "__main__":
    for argument in sys.argv[1:] or sys.exit(__doc__):
        with tempfile.TemporaryDirectory() as temporary:
            benchmark(argument, Path(temporary))
