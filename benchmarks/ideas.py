"""What each idea adds to the default forecaster, on a utility's early years and on simulations.

uv run python benchmarks/ideas.py path/to/folder 2004-2013   # the plain form, with x and y

A score is the mean log of the share of the forecast that fell on each failure's pipe. Give only
years that no reported figure is scored on.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from pasts import Past, past_of
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.linear_model import PoissonRegressor
from whole_run import new_study

from pipefail_assets.evaluation.capture import Ranked, captures, steps_of
from pipefail_assets.models import default, surprise
from pipefail_assets.models.cohort import CohortRate
from pipefail_assets.models.credibility import OWN_PRIOR_FAILURES
from pipefail_assets.network import neighbourhoods
from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.training.fitting import fit_model
from pipefail_assets.warehouse.outcomes import read_outcome
from pipefail_assets.warehouse.past import read_history, read_training_set

SIMULATED = (
    Scenario(seed=1),
    Scenario(seed=2, soil_spread=0.2, frailty_shape=0.6),
    Scenario(seed=3, soil_spread=1.2, soil_reach_m=150, repeat_boost=0),
    Scenario(seed=4, repeat_boost=3, ageing=1.5, keeps_retired_pipes=False),
)
SIMULATED_YEARS = range(2019, 2025)


@dataclass(frozen=True)
class Case:
    past: Past
    orphans: pd.DataFrame
    """The `year`, `x` and `y` of failures whose pipes are not listed."""


def expected(case: Case, model: str = "default") -> np.ndarray:
    history = case.past.history
    return fit_model(model, history, case.past.training, 2).predict(history).expected_failures[:, 0]


def with_constant(module: object, name: str, value: object, case: Case) -> np.ndarray:
    with patch.object(module, name, value):
        return expected(case)


def with_half_lives(years: tuple[int, int], case: Case) -> np.ndarray:
    """The columns keep their usual names."""
    usual = surprise._weights

    def weights(*arguments):
        with patch.object(surprise, "HALF_LIVES_YEARS", years):
            return usual(*arguments)

    return with_constant(surprise, "_weights", weights, case)


def with_distances(metres: tuple[int, ...], case: Case) -> np.ndarray:
    return with_constant(neighbourhoods, "DISTANCES_M", metres, case)


def blended(other: Callable[[Case], np.ndarray], case: Case) -> np.ndarray:
    return expected(case) ** 0.8 * other(case) ** 0.2


def over_seeds(case: Case) -> np.ndarray:
    settings = ({**default._BOOSTING, "seed": seed} for seed in range(3))
    return np.mean([with_constant(default, "_BOOSTING", own, case) for own in settings], axis=0)


def without_time_since(case: Case) -> np.ndarray:
    past, unknown = case.past, {"years_since_failure": np.nan}
    history = replace(past.history, snapshot=past.history.snapshot.assign(**unknown))
    past = replace(past, history=history, training=past.training.assign(**unknown))
    return expected(replace(case, past=past))


def with_orphans(case: Case) -> np.ndarray:
    """Earlier failures of vanished pipes within 200 m, as one more column."""
    places = case.past.history.pipes[["x", "y"]].fillna(0).to_numpy()

    def columns(history, failures_a_year, levels, rows, threads):
        near = np.zeros(len(rows))
        for year, own in rows.groupby("year").indices.items():
            earlier = KDTree(case.orphans[case.orphans["year"] < year][["x", "y"]])
            near[own] = earlier.query_ball_point(
                places[rows["pipe"].to_numpy()[own]], 200, return_length=True
            )
        usual = surprise.surprises(history, failures_a_year, levels, rows, threads)
        return usual | {"surprise vanished": np.log1p(near)}

    return with_constant(default, "surprises", columns, case)


def spatial_effects(case: Case) -> np.ndarray:
    """A penalised effect for each group of every neighbourhood, and a gamma frailty."""
    history = case.past.history
    kinds = [m for family in neighbourhoods.neighbourhoods(history.pipes) for _, m in family]
    design, rate = sparse.hstack(kinds, format="csr").astype(float), CohortRate(history).per_km_year
    due = rate * history.km_years + 1e-9
    failures = history.count_by_pipe(history.watched_failures)
    field = PoissonRegressor(alpha=20 / due.sum(), max_iter=500).fit(design, failures / due, due)
    effect = field.predict(design)
    frailty = (failures + OWN_PRIOR_FAILURES) / (due * effect + OWN_PRIOR_FAILURES)
    return (rate * history.km * effect * frailty)[history.in_service]


IDEAS = {
    "default": expected,
    "without the credibility table": partial(with_constant, default, "_CREDIBILITYS_SAY", 0),
    "without the trees": partial(with_constant, default, "_TREES_SAY", 0),
    "without recency": partial(with_constant, default, "_TRAINING_HALF_LIFE_YEARS", np.inf),
    "without time since the last failure": without_time_since,
    "blend with LEYP": partial(blended, partial(expected, model="leyp")),
    "blend with spatial effects": partial(blended, spatial_effects),
    "vanished pipes": with_orphans,
    "three seeds": over_seeds,
    "half-lives, shorter": partial(with_half_lives, (1, 10)),
    "half-lives, longer": partial(with_half_lives, (6, 60)),
    "distances, shorter": partial(with_distances, (75, 200, 500)),
    "distances, longer": partial(with_distances, (300, 800, 2000)),
}


def real_cases(source: str, years: range) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as scratch:
        study, _ = new_study(source, Path(scratch))
        run_study(study, years, "training_sets")
        with open_warehouse(study) as warehouse:
            orphans = warehouse.frame(
                "select year(failure_date) as year, x, y from failures "
                "where pipe_key is null and x is not null"
            )
            for year in years:
                history = read_history(warehouse, year)
                later = read_outcome(warehouse, history).failures[:, None]
                yield Case(Past(history, read_training_set(warehouse, history), later), orphans)


def simulated_cases(scenario: Scenario) -> Iterator[Case]:
    network, none = simulate(scenario), pd.DataFrame(columns=["year", "x", "y"], dtype=float)
    return (Case(past_of(network, year), none) for year in SIMULATED_YEARS)


def scored(case: Case, forecast: np.ndarray) -> dict[str, float]:
    history, failures = case.past.history, case.past.later[:, 0]
    km = history.km[history.in_service]
    curve = Ranked(steps_of(forecast / km), km, failures, np.zeros(len(km), int)).curve()
    return {"score": np.average(np.log(forecast / forecast.sum()), weights=failures)} | captures(
        *curve
    )


def by_year(cases: Iterator[Case]) -> dict[str, pd.DataFrame]:
    """A setting is also learnt: each year takes the one that did best in the years before."""
    rows = [{name: scored(case, idea(case)) for name, idea in IDEAS.items()} for case in cases]
    found = {name: pd.DataFrame(row[name] for row in rows) for name in IDEAS}
    for kind in ("half-lives", "distances"):
        names = ["default", *(name for name in IDEAS if name.startswith(kind))]
        so_far = pd.DataFrame({name: found[name]["score"] for name in names}).cumsum()
        best = so_far.shift(fill_value=0).idxmax(axis="columns")
        found[f"{kind}, learnt"] = pd.DataFrame(found[name].loc[n] for n, name in best.items())
    return found


def report(title: str, networks: list[dict[str, pd.DataFrame]]) -> None:
    found = {
        name: pd.concat([network[name] for network in networks], ignore_index=True)
        for name in networks[0]
    }
    gains = {name: rows - found["default"] for name, rows in found.items()}
    table = pd.DataFrame({name: rows.mean() for name, rows in gains.items()}).T
    table.loc["default"] = found["default"].mean()
    table.insert(1, "its error", [rows["score"].sem() for rows in gains.values()])
    print(title, table.round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    folder, span = sys.argv[1:] or sys.exit(__doc__)
    first, last = map(int, span.split("-"))
    report(span, [by_year(real_cases(folder, range(first, last + 1)))])
    report("simulated", [by_year(simulated_cases(scenario)) for scenario in SIMULATED])
