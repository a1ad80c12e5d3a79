"""The default forecaster: a cohort rate, corrected by how the pipe and its neighbours have done."""

from typing import Self

import lightgbm
import numpy as np
import pandas as pd

from pipefail_assets.features.catalogue import DIAMETER, LENGTH
from pipefail_assets.models.cohort import CohortRate
from pipefail_assets.models.credibility import CredibilityTable
from pipefail_assets.models.dispersion import fit_shape
from pipefail_assets.models.forecast import COHORT, FEWEST_FAILURES, OWN_RECORD, Forecast, Model
from pipefail_assets.models.history import Floats, History
from pipefail_assets.models.level import Levels
from pipefail_assets.models.poisson import fit_ridge_poisson
from pipefail_assets.models.selection import helpful_features
from pipefail_assets.models.surprise import surprises, topic_of
from pipefail_assets.models.tree_paths import path_contributions

_RIDGE = 10.0
_TREES = 100
_SAY = {"ridge": 0.52, "trees": 0.28, "credibility": 0.2}
_TRAINING_HALF_LIFE_YEARS = 10
_BOOSTING = {
    "objective": "poisson",
    "learning_rate": 0.1,
    "num_leaves": 6,
    "min_sum_hessian_in_leaf": 15,
    "lambda_l2": 20,
    "feature_fraction": 0.6,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "seed": 0,
    "verbose": -1,
}
_TOPICS = {
    **dict.fromkeys(["cohort rate", "age"], COHORT),
    **dict.fromkeys(["recent failure", "own by length", "own by cohort"], OWN_RECORD),
    **{"length": LENGTH.name, "diameter": DIAMETER.name},
}


class DefaultForecaster(Model):
    _is_fitted = False

    def fit(self, history: History, training: pd.DataFrame) -> Self:
        failures, weight = training["failures_1"].to_numpy(), training["weight"].to_numpy()
        self._credibility = CredibilityTable(self.threads).fit(history, training)
        if failures.sum() < FEWEST_FAILURES:
            self.caveat = (
                f"The default forecaster needs {FEWEST_FAILURES} failures in whole years, so the "
                "credibility table stands in: material, decade and each pipe's own record."
            )
            return self

        self._cohort = CohortRate(history)
        features, cohort, levels = self._describe(history, training)
        offset = cohort * levels.by_year[training["year"] - history.watched.index[0]]
        design = features.to_numpy()
        recency = 0.5 ** ((history.year - training["year"].to_numpy()) / _TRAINING_HALF_LIFE_YEARS)
        weight = weight * recency / np.average(recency, weights=failures)
        self._ridge = fit_ridge_poisson(design, failures * weight, offset * weight, _RIDGE)
        expected, table = offset * self._ridge.predict(design), history.features(training)
        self._further = helpful_features(table, training.assign(weight=weight), design, expected)
        self.features_used = [encoder.feature for encoder in self._further]
        self._first_further = design.shape[1]
        if self._further:
            design = self._with_further(design, history, training)
            self._ridge = fit_ridge_poisson(design, failures * weight, offset * weight, _RIDGE)
        rising = np.zeros(design.shape[1], int)
        rising[: self._first_further] = features.columns.str.startswith("surprise")
        start = np.log(offset) + self._of_further(design)
        self._trees = lightgbm.train(
            {**_BOOSTING, "monotone_constraints": rising.tolist(), "num_threads": self.threads},
            lightgbm.Dataset(design, failures, weight=weight, init_score=start),
            _TREES,
        )
        self._shape = fit_shape(training, offset * self._correction(design))
        self._is_fitted = True
        return self

    def predict(self, history: History) -> Forecast:
        if not self._is_fitted:
            return self._credibility.predict(history)
        features, cohort, levels = self._describe(history, history.snapshot)
        design = self._with_further(features.to_numpy(), history, history.snapshot)
        expected = (cohort * self._correction(design)) ** (1 - _SAY["credibility"])
        expected *= (
            self._credibility.predict(history).expected_failures[:, 0] ** _SAY["credibility"]
        )
        # The corrections share the failures out; recent years say how many there will be.
        if len(expected):
            expected *= levels.next_year * cohort.sum() / expected.sum()
        return Forecast.from_rate(history, expected / history.km[history.in_service], self._shape)

    def contributions(self, history: History) -> pd.DataFrame:
        table = self._credibility.contributions(history)
        if not self._is_fitted:
            return table
        features, _, _ = self._describe(history, history.snapshot)
        topics = [_TOPICS.get(name) or topic_of(name) for name in features.columns]
        topics += [e.feature.name for e in self._further for _ in range(e.width)]
        design, slopes = (
            self._with_further(features.to_numpy(), history, history.snapshot),
            self._ridge.coef_,
        )
        of_topic = pd.get_dummies(pd.Series(topics), dtype=float)
        linear = slopes * (
            _SAY["ridge"] + _SAY["trees"] * (np.arange(len(slopes)) >= self._first_further)
        )
        found = design @ (of_topic.to_numpy() * linear[:, None])
        found += _SAY["trees"] * path_contributions(
            self._trees, design, of_topic.to_numpy(), self.threads
        )
        of_cohort = self._cohort.contributions(history) * (1 - _SAY["credibility"])
        own = pd.DataFrame(found, columns=of_topic.columns).add(of_cohort, fill_value=0)
        return own.add(table * _SAY["credibility"], fill_value=0)

    def _describe(
        self, history: History, rows: pd.DataFrame
    ) -> tuple[pd.DataFrame, Floats, Levels]:
        """The features of pipe-years, their cohorts' expected failures, and each year's level."""
        rate = self._cohort.per_km_year(history)
        failures_a_year = rate * history.km
        levels, pipes = Levels(history, failures_a_year), rows["pipe"].to_numpy()
        columns = {
            **surprises(history, failures_a_year, levels.by_year, rows),
            "cohort rate": np.log(rate[pipes] / history.network_rate),
            "length": np.log(np.clip(history.km[pipes], 0.001, 1) / 0.1),
            "diameter": history.log_diameter[pipes],
            "age": np.log(
                np.maximum(rows["year"].to_numpy() - history.install_year[pipes], 1) / 30
            ),
            "recent failure": np.nan_to_num(1 / rows["years_since_failure"].to_numpy(float)),
        }
        # One failure says more of a short pipe, and of one from a sound cohort.
        own = columns["surprise own 30y"]
        columns["own by length"], columns["own by cohort"] = (
            own * columns["length"],
            own * columns["cohort rate"] / 2,
        )
        return pd.DataFrame(columns), failures_a_year[pipes], levels

    def _with_further(self, design: Floats, history: History, rows: pd.DataFrame) -> Floats:
        table = history.features(rows)
        further = [encoder.encode(table[encoder.feature]) for encoder in self._further]
        return np.hstack([design, *further]) if further else design

    def _of_further(self, design: Floats) -> Floats:
        """The trees start from this, as they cannot split off a few flagged pipes."""
        return design[:, self._first_further :] @ self._ridge.coef_[self._first_further :]

    def _correction(self, design: Floats) -> Floats:
        linear = design @ self._ridge.coef_ + self._ridge.intercept_
        boosted = self._trees.predict(design, raw_score=True, num_threads=self.threads)
        both = _SAY["ridge"] * linear + _SAY["trees"] * (boosted + self._of_further(design))
        return np.exp(both / (_SAY["ridge"] + _SAY["trees"]))
