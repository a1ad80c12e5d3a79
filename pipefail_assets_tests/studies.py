"""Building studies for tests, and reading what they published."""

import dataclasses
import json
import re
import sys
from pathlib import Path
from textwrap import dedent

import duckdb
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from pipefail_assets.cli import main
from pipefail_assets.intake.demo_study import create_demo_study
from pipefail_assets.intake.failures import clean_failures
from pipefail_assets.intake.inbox import take_in
from pipefail_assets.intake.pipes import clean_pipes
from pipefail_assets.orchestration.assets.publishing import published as published_step
from pipefail_assets.orchestration.resource import open_warehouse, prepare
from pipefail_assets.orchestration.wiring import build_step
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import Ledger
from pipefail_assets.study.record import Record
from pipefail_assets.warehouse.past import read_history, read_ranked_pipes, read_training_set
from pipefail_assets.warehouse.timelines import read_timelines

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_real_data = pytest.mark.skipif(
    not (SHARED / "data").is_dir(), reason="The cities' files are not in ../shared/data"
)

NO_WAITING = "[inbox]\nsettle_seconds = 0\n"
PIPEFAIL = [sys.executable, "-c", "from pipefail_assets.cli import main; main()"]
TOWN = Scenario(pipes=3_000, first_year=2010, last_year=2021, severity=2.5, seed=1)
PIPES = """
    pipe_id,material,diameter_mm,length_m,install_date
    A,CI,150,100.5,1955-06-01
    B,PVC,200,50,2012-03-25
"""
FAILURES = """
    pipe_id,failure_date
    A,2011-02-13
    A,2014-12-30
"""


def written_study(
    folder, pipes=PIPES, failures=FAILURES, *, of_pipes="", of_failures="", more="", kind="water"
):
    """A study of two files given as text, whose records start in 2010."""
    folder.mkdir(exist_ok=True)
    for name, text in (("pipes.csv", pipes), ("failures.csv", failures)):
        (folder / name).write_text(dedent(text).removeprefix("\n"), encoding="utf-8")
    start = "" if "start" in more else "start = 2010-01-01"
    (folder / "pipefail.toml").write_text(
        f'kind = "{kind}"\n[pipes]\nfile = "pipes.csv"\n{of_pipes}\n'
        f'[failures]\nfile = "failures.csv"\n{of_failures}\n'
        f"[records]\n{start}\n{more}\n{NO_WAITING}",
        encoding="utf-8",
    )
    return Study.open(folder)


def simulated_study(folder, scenario=TOWN, **changes):
    """`changes` are functions that alter the network's `pipes` or `failures` before saving."""
    network = simulate(scenario)
    changed = {name: change(getattr(network, name)) for name, change in changes.items()}
    create_demo_study(folder, dataclasses.replace(network, **changed))
    with (folder / "pipefail.toml").open("a") as settings:
        settings.write(NO_WAITING)
    return Study.open(folder)


def pipefail(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def published(study, sql):
    with duckdb.connect(study.published_database, read_only=True) as db:
        return db.sql(sql).df()


def past_of(study, year):
    with open_warehouse(study) as warehouse:
        history = read_history(warehouse, year)
        return history, read_training_set(warehouse, history)


def features_of(study, year):
    """Of the year's snapshot, by pipe id."""
    with open_warehouse(study) as warehouse:
        history, ids = read_history(warehouse, year), read_ranked_pipes(warehouse, year)["pipe_id"]
    table = history.features(history.snapshot)
    return pd.DataFrame({f.name: table[f] for f in table.features}).set_index(ids).sort_index()


def read_sources(study, year=2100):
    """The intake's steps alone, without Dagster: the latest pipes' timelines and failures."""
    prepare(study)
    with open_warehouse(study) as warehouse:
        for step in (step for step in published_step.upstream if step.group == "intake"):
            build_step(step, {None: ""}, study, warehouse)
        pipes = warehouse.frame(
            """
            select pipe_key, pipe_id, count(failure_date) as failures
            from segments left join segment_failures using (pipe_key, inventory)
            where retired_date is null and inventory = (select max(inventory) from inventories)
            group by all order by pipe_key
            """
        )
        timelines = read_timelines(warehouse, year, pipes["pipe_key"], None)
    values = {name: timeline.at(pipes.index, year) for name, timeline in timelines.items()}
    return pipes.assign(**values).set_index("pipe_id")


def started(folder, pipes, failures, *options, **answers):
    """A study as `init` writes it. `answers` fill in its questions, by key."""
    exports = [part for path in np.atleast_1d(pipes) for part in ("--pipes", path)]
    result = pipefail("init", folder, *exports, "--failures", failures, *options)
    assert result.exit_code == 0, result.output
    settings = folder / "pipefail.toml"
    text = settings.read_text(encoding="utf-8")
    for key, answer in answers.items():
        assert f'{key} = "?"' in text
        text = text.replace(f'{key} = "?"', f"{key} = {answer}")
    settings.write_text(text, encoding="utf-8")
    return Study.open(folder)


def drop(study, name, contents):
    """Put a table, a text or bytes in the inbox."""
    path = study.inbox / name
    path.parent.mkdir(parents=True, exist_ok=True)
    text = contents.to_csv(index=False) if hasattr(contents, "to_csv") else contents
    path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
    return path


def intake_of(study):
    take_in(study)
    arrivals = Ledger(Record(study)).arrivals()
    inventories = clean_pipes(study, arrivals)
    return inventories, clean_failures(study, inventories, arrivals)


def status(study):
    return json.loads(pipefail("status", study.folder, "--json").stdout)


def built(result):
    return set(re.findall(r"Building (.*)", result.stderr))
