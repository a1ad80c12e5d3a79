"""Time and peak memory of a whole run in a new study, and of the commands that follow it.

uv run python benchmarks/whole_run.py 120000 1000000   # simulated networks of these sizes
uv run python benchmarks/whole_run.py path/to/folder   # pipes.csv and failures.csv, plain form

With --dagster, the run is also timed through Dagster's own command.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import duckdb
import pandas as pd
import tomlkit
from measuring import PIPEFAIL, measure

from pipefail_assets.intake.new_study import create_study
from pipefail_assets.orchestration.code_location import STUDY_VARIABLE
from pipefail_assets.orchestration.home import dagster_home
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.study.folder import REPORT, SETTINGS_FILE, Study

DAGSTER = [sys.executable, "-m", "dagster", "asset", "materialize", "--select", "*published"]


def plain_files(source: str, scratch: Path) -> Path:
    if not source.isdigit():
        return Path(source)
    network = simulate(Scenario(pipes=int(source), first_year=2009, severity=1.5, seed=11))
    network.pipes.to_csv(scratch / "pipes.csv", index=False)
    network.failures.to_csv(scratch / "failures.csv", index=False)
    return scratch


def new_study(source: str, scratch: Path) -> tuple[Study, Path]:
    print(source)
    files, folder = plain_files(source, scratch), scratch / "study"
    create_study(folder, [files / "pipes.csv"], files / "failures.csv")
    return Study.open(folder), files


def benchmark(source: str, scratch: Path, through_dagster: bool) -> None:
    """The log's last month is held back, and comes as a batch."""
    study, files = new_study(source, scratch)
    log, folder = pd.read_csv(files / "failures.csv", dtype=str), str(study.folder)
    is_new = log["failure_date"].str[:7] == log["failure_date"].max()[:7]
    log[~is_new].to_csv(study.folder / "earlier.csv", index=False)
    settings = tomlkit.parse((study.folder / SETTINGS_FILE).read_text(encoding="utf-8"))
    settings["failures"]["file"], settings["inbox"] = "earlier.csv", {"settle_seconds": 0}
    (study.folder / SETTINGS_FILE).write_text(tomlkit.dumps(settings), encoding="utf-8")

    progress = measure("pipefail run", [*PIPEFAIL, "run", folder]).progress
    steps = re.findall(r"\[ *(\d+) s] (?:Building )?(\w+)", progress)
    spent = pd.Series([int(at) for at, _ in steps], [name for _, name in steps]).diff().shift(-1)
    print("   ", spent.groupby(level=0).sum().nlargest(8).astype(int).to_dict())
    print(f"    report.html has {(study.out / REPORT).stat().st_size / 1e6:.1f} MB")
    measure("again, with nothing changed", [*PIPEFAIL, "run", folder])
    log[is_new].to_csv(study.inbox / "month.csv", index=False)
    measure("a month's batch", [*PIPEFAIL, "run", folder])
    measure("pipefail plan", [*PIPEFAIL, "plan", folder, "--budget", "20M", "--years", "5"])
    with duckdb.connect(study.published_database, read_only=True) as db:
        first, last, pipe_id = db.sql(
            "select min(forecast_year), max(forecast_year), max(pipe_id) from risk_rankings"
        ).fetchall()[0]
    measure("pipefail explain", [*PIPEFAIL, "explain", folder, pipe_id])
    measure("pipefail status", [*PIPEFAIL, "status", folder])
    if through_dagster:
        shutil.rmtree(study.state)
        location = ["-m", "pipefail_assets.definitions", "--partition-range", f"{first}...{last}"]
        environment = {STUDY_VARIABLE: folder, "DAGSTER_HOME": str(dagster_home(study))}
        measure("dagster asset materialize", [*DAGSTER, *location], environment)


if __name__ == "__main__":
    for argument in [a for a in sys.argv[1:] if a != "--dagster"] or sys.exit(__doc__):
        with tempfile.TemporaryDirectory() as temporary:
            benchmark(argument, Path(temporary), "--dagster" in sys.argv)
