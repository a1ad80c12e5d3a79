"""Trials of unattended running that take too long for the tests.

uv run python benchmarks/unattended.py replay FOLDER 2010   # plain files, a batch a year from then
uv run python benchmarks/unattended.py months FOLDER 2019   # the log cut at each month's end
uv run python benchmarks/unattended.py villages 10          # ten years of each, for false alarms
uv run python benchmarks/unattended.py kills 20
"""

import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import pandas as pd
from measuring import PIPEFAIL

from pipefail_assets.errors import Held
from pipefail_assets.intake.new_study import create_study
from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.report.status import status_of
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.study.folder import Study
from pipefail_assets.study.period import Period


def study_until(folder: Path, pipes: pd.DataFrame, log: pd.DataFrame, period: Period) -> Study:
    pipes.to_csv(folder / "pipes.csv", index=False)
    log[log["failure_date"] <= str(period.end)].to_csv(folder / "log.csv", index=False)
    create_study(folder, [folder / "pipes.csv"], folder / "log.csv", period)
    with (folder / "pipefail.toml").open("a") as settings:
        settings.write("[inbox]\nsettle_seconds = 0\n")
    return Study.open(folder)


def until(log: pd.DataFrame, end: str) -> Period:
    return Period(
        log["failure_date"].min().date().replace(month=1, day=1), pd.Timestamp(end).date()
    )


def plain(folder: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    log = pd.read_csv(f"{folder}/failures.csv", parse_dates=["failure_date"])
    return pd.read_csv(f"{folder}/pipes.csv"), log


def rank(study: Study, year: int) -> float:
    run_study(study, range(year, year + 1), "risk_rankings")
    return status_of(study)["published"]["expected_failures"]


def held_years(folder: Path, pipes: pd.DataFrame, log: pd.DataFrame, years: range) -> int:
    study, held = study_until(folder, pipes, log, until(log, f"{years[0] - 1}-12-31")), 0
    rank(study, years[0])
    for year in years:
        batch = log[log["failure_date"].dt.year == year]
        if len(batch):
            batch.to_csv(study.inbox / f"{year}.csv", index=False)
            try:
                rank(study, year + 1)
            except Held as error:
                held += 1
                print(year, error, flush=True)
    return held


def replay(scratch: Path, folder: str, first: str) -> None:
    pipes, log = plain(folder)
    years = range(int(first), log["failure_date"].max().year + 1)
    print(f"Held {held_years(scratch, pipes, log, years)} of {len(years)} years")


def villages(scratch: Path, count: str) -> None:
    held = 0
    for seed in range(int(count)):
        (folder := scratch / str(seed)).mkdir()
        village = simulate(Scenario(pipes=500, seed=seed))
        held += held_years(folder, village.pipes, village.failures, range(2015, 2025))
        print(f"Held {held} of {10 * (seed + 1)} years", flush=True)


def months(scratch: Path, folder: str, year: str) -> None:
    pipes, log = plain(folder)
    totals = {}
    for end in pd.date_range(f"{year}-01-31", periods=12, freq="ME"):
        (study := scratch / str(end.month)).mkdir()
        totals[end.month] = rank(study_until(study, pipes, log, until(log, str(end))), end.year + 1)
    print(year, {month: f"{total / totals[12] - 1:+.1%}" for month, total in totals.items()})


def kills(scratch: Path, count: str) -> None:
    """Each run has a new batch of one failure, and is killed somewhere in its usual time."""
    town = simulate(Scenario(pipes=3_000, severity=2.5))
    study = study_until(scratch, town.pipes, town.failures, Period(town.first_day, town.last_day))
    command, chance = [*PIPEFAIL, "run", str(scratch)], random.Random(0)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    subprocess.run(command, check=True, **quiet)
    old = town.pipes.query("install_date < '2000' and retired_date.isna()")["pipe_id"]
    usual_s, killed, batches = None, 0, 0
    while killed < int(count):
        batches += 1
        row = f"pipe_id,failure_date\n{old.iloc[batches]},{2024 - batches % 4}-07-01"
        (study.inbox / f"{batches}.csv").write_text(row)
        start = time.monotonic()
        with subprocess.Popen(command, **quiet) as run:
            with suppress(subprocess.TimeoutExpired):
                _, told = run.communicate(timeout=usual_s and chance.uniform(0.1, 1) * usual_s)
                assert run.returncode == 0, told
            killed += run.poll() is None
            run.kill()
        usual_s = usual_s if run.returncode else time.monotonic() - start
        with duckdb.connect(study.published_database, read_only=True) as db:
            ranking = db.sql("from risk_rankings where forecast_year = 2025 order by rank").df()
        sheet = pd.read_csv(study.published_ranking)
        assert len(sheet) == 3_000
        assert (sheet["expected_failures"] - ranking["expected_failures"]).abs().max() < 1e-9
    subprocess.run(command, check=True, **quiet)
    with duckdb.connect(study.published_database, read_only=True) as db:
        rows = db.sql("select used from input_rows where file_name like '%batch%'").fetchall()
    assert rows == [(True,)] * batches, rows
    print(f"Whole after {killed} kills, with each of {batches} batches counted once")


if __name__ == "__main__":
    trial = {f.__name__: f for f in (replay, months, villages, kills)}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as scratch:
        trial(Path(scratch), *sys.argv[2:])
