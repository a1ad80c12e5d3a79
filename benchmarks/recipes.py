"""The papers' recipes on failures that are pure noise, and on a large network.

uv run python benchmarks/recipes.py noise 5        # seeds
uv run python benchmarks/recipes.py large 937000   # pipes
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
from measuring import PIPEFAIL, measure

from pipefail_assets.intake.demo_study import create_demo_study
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.training.recipes import RECIPES

YEAR, FAILURES_A_YEAR = "2024", 250


def noise(folder: Path, seeds: int) -> None:
    """Every metre that is in service is as likely to fail as any other."""
    tables = []
    for seed in range(seeds):
        network = simulate(Scenario(pipes=5_000, first_year=2015, renewal_chance=0, seed=seed))
        random, pipes = np.random.default_rng(seed), network.pipes
        days = pd.date_range(network.first_day, network.last_day)
        log = pipes.sample(
            FAILURES_A_YEAR * days.year.nunique(),
            replace=True,
            weights="length_m",
            random_state=random,
        )
        log = log.assign(failure_date=random.choice(days, len(log))).query(
            "failure_date > install_date"
        )
        study = folder / str(seed)
        create_demo_study(study, replace(network, failures=log[["pipe_id", "failure_date"]]))
        measure(f"seed {seed}", [*PIPEFAIL, "compare", str(study), "--years", YEAR])
        with duckdb.connect(study / "out" / "pipefail.duckdb", read_only=True) as db:
            tables.append(
                db.sql(
                    "select model, capture_10, roc_area, own_value, fair_value, own_roc_area from "
                    "comparison left join (select model, arg_max(value, horizon) as own_roc_area "
                    "from own_protocol_scores where measure = 'roc_area' group by all) using "
                    "(model)"
                ).df()
            )
    print(pd.concat(tables).groupby("model").mean().round(3).to_string())


def write_study(folder: Path, count: int) -> None:
    create_demo_study(folder, simulate(Scenario(pipes=count, first_year=2009)))


def large(folder: Path, count: int) -> None:
    """Each recipe makes one year's ranking, after a first run has read the files."""
    with ProcessPoolExecutor(1) as pool:  # which gives its memory back
        pool.submit(write_study, folder, count).result()
    run = [*PIPEFAIL, "run", str(folder), "--years", YEAR, "--up-to"]
    measure("reading, and training sets", [*run, "training_sets"])
    settings = (folder / "pipefail.toml").read_text()
    for name in RECIPES:
        (folder / "pipefail.toml").write_text(f'{settings}[forecast]\nmodel = "{name}"\n')
        measure(name, [*run, "risk_rankings"])
        with duckdb.connect(folder / "out" / "pipefail.duckdb", read_only=True) as db:
            print("   ", *db.sql("select caveat from forecast_years").fetchall()[0], flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        {"noise": noise, "large": large}[sys.argv[1]](Path(scratch), int(sys.argv[2]))
