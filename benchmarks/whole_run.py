"""Time and peak memory of a whole run in a new study.

uv run python benchmarks/whole_run.py 120000 1000000   # simulated networks of these sizes
uv run python benchmarks/whole_run.py path/to/folder   # pipes.csv and failures.csv, plain form
"""

import shutil
import sys
import tempfile
from pathlib import Path

import duckdb
from measuring import PIPEFAIL, measure

from pipefail_assets.intake.new_study import create_study
from pipefail_assets.orchestration.code_location import STUDY_VARIABLE
from pipefail_assets.orchestration.home import dagster_home
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.study.folder import Study

DAGSTER = [sys.executable, "-m", "dagster", "asset", "materialize", "--select", "*published"]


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
    create_study(folder, [files / "pipes.csv"], files / "failures.csv")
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
