"""All that was known on 1 January of a forecast year. A model sees nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipefail_assets.features.table import FeatureTable
from pipefail_assets.features.timelines import Timeline

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class History:
    """The column `pipe` is a position in `pipes`. Times are years with a fraction."""

    year: int
    pipes: pd.DataFrame
    """Every pipe laid before the year, retired ones too. A pipe is watched in each year from
    `first_year` to `last_year`. Zones, streets, nodes and lineages are hashes, with 0 for
    unknown. In a study with basic units, these are the units."""
    timelines: Mapping[str, Timeline]
    """The features that come from further sources, by name."""
    snapshot: pd.DataFrame
    """The pipes to forecast, with their features. A training set has the same columns, and adds
    `weight` and a label `failures_h` for each horizon, empty where it was not yet known."""
    failures: pd.DataFrame
    """`pipe`, `year` and `time` of each failure on one of `pipes`."""
    watched: pd.Series
    """The share of each earlier year that was recorded."""

    def features(self, rows: pd.DataFrame) -> FeatureTable:
        """Of the snapshot or a training set, each row as of its own 1 January."""
        return FeatureTable(self.pipes, self.failures, self.timelines, rows)

    @cached_property
    def km(self) -> Floats:
        return self.pipes["length_m"].to_numpy(float) / 1000

    @cached_property
    def km_years(self) -> Floats:
        return self.km * self.pipes["years_watched"].to_numpy(float)

    @cached_property
    def in_service(self) -> Integers:
        return self.snapshot["pipe"].to_numpy(np.int64)

    @cached_property
    def watched_failures(self) -> pd.DataFrame:
        """Those that count towards a rate: a pipe is not yet watched in the year of its laying."""
        first_years = self.pipes["first_year"].to_numpy()[self.failures["pipe"].to_numpy()]
        return self.failures[self.failures["year"] >= first_years]

    def count_by_pipe(self, failures: pd.DataFrame) -> Floats:
        return np.bincount(failures["pipe"], minlength=len(self.pipes)).astype(float)

    @cached_property
    def network_rate(self) -> float:
        """Failures per km and year. Half a failure more keeps it above zero with none recorded."""
        return (len(self.watched_failures) + 0.5) / (float(self.km_years.sum()) + 1)

    def filled(self, column: str, default: float) -> Floats:
        """A column with its unknown values at the median of the material, or else of all pipes."""
        values = self.pipes[column]
        if values.hasnans:
            usual = values.groupby(self.pipes["material"], observed=True).transform("median")
            overall = values.median() if values.count() else default
            values = values.fillna(usual).fillna(overall)
        return values.to_numpy(float)

    @cached_property
    def install_year(self) -> Floats:
        return self.filled("install_year", self.watched.index[0] - 30)

    @cached_property
    def laid(self) -> Floats:
        """When each pipe was laid. One of unknown date is older than the records."""
        known = self.pipes["laid"].to_numpy(float)
        assumed = np.minimum(self.install_year, self.watched.index[0] - 1) + 0.5
        return np.where(np.isnan(known), assumed, known)

    @cached_property
    def watch(self) -> tuple[Floats, Floats]:
        """When the watch on each pipe began and ended. A part year at either end of the records
        counts by its share of failures."""
        start = self.watched.index[0] + 1 - self.watched.iloc[0]
        first = np.fmax(np.maximum(start, self.laid), self.pipes["formed"].to_numpy())
        last = np.fmin(start + self.watched.sum(), self.pipes["retired"].to_numpy())
        return first, np.maximum(first, last)

    def first_failures(self, since: float = 0) -> Floats:
        """The time of each pipe's first failure from then on, or infinity."""
        later, times = self.failures[self.failures["time"] >= since], np.full(len(self.km), np.inf)
        np.minimum.at(times, later["pipe"].to_numpy(), later["time"].to_numpy())
        return times

    @cached_property
    def first_spells(self) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """The ages at which the watch on each pipe began and ended, if a failure ends it, and
        whether one did."""
        (first, last), failed = self.watch, self.first_failures()
        return first - self.laid, np.clip(failed, first, last) - self.laid, np.isfinite(failed)

    @cached_property
    def log_diameter(self) -> Floats:
        return np.log(self.filled("diameter_mm", 150) / 150)
