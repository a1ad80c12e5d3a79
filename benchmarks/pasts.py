"""A simulated network's past and future, read without a study, for trials on many networks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipefail_assets.models.forecast import HORIZONS
from pipefail_assets.models.history import History
from pipefail_assets.simulation.network import SimulatedNetwork

_QUIET_ROWS = 60_000


@dataclass(frozen=True)
class Past:
    history: History
    training: pd.DataFrame
    later: np.ndarray
    """The failures of each pipe of the snapshot, with a column for each year from then on."""


def _times(days: pd.Series) -> pd.Series:
    return days.dt.year + (days.dt.dayofyear - 0.5) / 366


def past_of(network: SimulatedNetwork, year: int) -> Past:
    start, end = network.first_day.year, network.last_day.year + 1
    listed = network.pipes[network.pipes["install_date"].dt.year < year].reset_index(drop=True)
    retired = _times(listed["retired_date"]).where(lambda time: time < year)
    places = ["zone", "street_id", "from_node", "to_node"]
    pipes = listed.astype({"material": "category", "diameter_mm": float}).assign(
        **{name: pd.util.hash_array(listed[name].to_numpy()) for name in places},
        id_hash=pd.util.hash_array(np.arange(len(listed))),
        lineage=np.arange(len(listed)),
        generation="",
        install_year=listed["install_date"].dt.year.astype(float),
        laid=_times(listed["install_date"]),
        retired=retired,
        formed=np.nan,
        first_year=np.maximum(listed["install_date"].dt.year + 1, start),
        last_year=retired.fillna(year).astype(int),
        years_watched=lambda p: np.minimum(p["last_year"] + 1, year) - p["first_year"],
    )
    days = network.failures["failure_date"]
    pipe = pd.Index(listed["pipe_id"]).get_indexer(network.failures["pipe_id"])
    log = pd.DataFrame({"pipe": pipe, "year": days.dt.year, "time": _times(days)})[pipe >= 0]
    counts = np.zeros((len(pipes), end - start + 1), int)
    np.add.at(counts, (log["pipe"], log["year"] + 1 - start), 1)
    before = counts.cumsum(axis=1)
    latest = np.maximum.accumulate(np.where(counts > 0, np.arange(counts.shape[1]), 0), axis=1)

    years = np.arange(start, year + 1)
    pipe, nth = np.nonzero(
        (pipes[["first_year"]].to_numpy() <= years) & (years <= pipes[["last_year"]].to_numpy())
    )
    rows = pd.DataFrame({"pipe": pipe, "year": start + nth, "past_failures": before[pipe, nth]})
    rows["years_since_failure"] = np.where(before[pipe, nth], nth + 1 - latest[pipe, nth], np.nan)
    for h in HORIZONS:
        within = before[pipe, np.minimum(nth + h, year - start)] - before[pipe, nth]
        rows[f"failures_{h}"] = np.where(start + nth + h <= year, within, np.nan)
    snapshot, training = rows[rows["year"] == year], rows[rows["year"] < year]
    chance = np.where(training["failures_1"] > 0, 1, min(1, _QUIET_ROWS / len(training)))
    drawn = np.random.default_rng(0).random(len(training)) < chance
    watched = pd.Series(1.0, range(start, year))
    return Past(
        History(year, pipes, {}, snapshot.reset_index(), log[log["year"] < year], watched),
        training.assign(weight=1 / chance)[drawn].reset_index(),
        counts[snapshot["pipe"], year - start + 1 :],
    )
