"""The default forecaster: a cohort rate, corrected by how the pipe and its neighbours have done."""

from typing import NamedTuple, Self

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
_RIDGES_SAY, _TREES_SAY, _CREDIBILITYS_SAY = 0.52, 0.28, 0.2
_TRAINING_HALF_LIFE_YEARS = 10
_BOOSTING = {
    "objective": "poisson",
    "learning_rate": 0.1,
    "num_leaves": 6,
    "min_sum_hessian_in_leaf": 15,
    "lambda_l2": 20,
    "feature_fraction": 0.6,
    "max_bin": 63,
    "bin_construct_sample_cnt": 20_000,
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


class _Described(NamedTuple):
    """Some pipe-years."""

    names: list[str]
    design: Floats
    of_cohort: Floats
    """The failures that their cohorts expect."""
    levels: Levels


class DefaultForecaster(Model):
    _rate: Floats | None = None

    def fit(self, history: History, training: pd.DataFrame) -> Self:
        """It ranks the snapshot too, as finding the neighbours takes longer than the fit."""
        if training["failures_1"].sum() < FEWEST_FAILURES:
            self.caveat = (
                f"The default forecaster needs {FEWEST_FAILURES} failures in whole years, so the "
                "credibility table stands in: material, decade and each pipe's own record."
            )
            return self
        rows, past = pd.concat([training, history.snapshot], join="inner"), len(training)
        names, design, cohort, levels = _describe(history, CohortRate(history), rows, self.threads)
        offset = cohort[:past] * levels.by_year[training["year"] - history.watched.index[0]]
        self._learn(history, training, names, design[:past].astype(float), offset)

        cohort, km = cohort[past:], history.km[history.in_service]
        correction = self._correction(self._with_further(design[past:], history, history.snapshot))
        table = CredibilityTable(self.threads).predict(history).expected_failures[:, 0]
        expected = (cohort * correction) ** (1 - _CREDIBILITYS_SAY) * table**_CREDIBILITYS_SAY
        # The corrections share the failures out; recent years say how many there will be.
        self._rate = expected * levels.next_year * cohort.sum() / (expected.sum() or 1) / km
        return self

    def _learn(
        self,
        history: History,
        training: pd.DataFrame,
        names: list[str],
        design: Floats,
        offset: Floats,
    ) -> None:
        failures, table = training["failures_1"].to_numpy(), history.features(training)
        recency = 0.5 ** ((history.year - training["year"].to_numpy()) / _TRAINING_HALF_LIFE_YEARS)
        weight = training["weight"].to_numpy() * recency / np.average(recency, weights=failures)
        self._ridge = fit_ridge_poisson(design, failures * weight, offset * weight, _RIDGE)
        expected = offset * self._ridge.predict(design)
        self._further = helpful_features(table, training.assign(weight=weight), design, expected)
        self.features_used = [encoder.feature for encoder in self._further]
        if self._further:
            design = self._with_further(design, history, training)
            self._ridge = fit_ridge_poisson(
                design, failures * weight, offset * weight, _RIDGE, self._ridge
            )
        # The trees start from these, as they cannot split off a few flagged pipes.
        self._given = self._ridge.coef_ * (np.arange(design.shape[1]) >= len(names))
        rising = np.zeros(design.shape[1], int)
        rising[: len(names)] = [name.startswith("surprise") for name in names]
        start = np.log(offset) + design @ self._given
        self._trees = lightgbm.train(
            {**_BOOSTING, "monotone_constraints": rising.tolist(), "num_threads": self.threads},
            lightgbm.Dataset(design, failures, weight=weight, init_score=start),
            _TREES,
        )
        self._shape = fit_shape(training, offset * self._correction(design))

    def predict(self, history: History) -> Forecast:
        if self._rate is None:
            return CredibilityTable(self.threads).predict(history)
        return Forecast.from_rate(history, self._rate, self._shape)

    def contributions(self, history: History) -> pd.DataFrame:
        table = CredibilityTable(self.threads).contributions(history)
        if self._rate is None:
            return table
        cohort = CohortRate(history)
        names, design, *_ = _describe(history, cohort, history.snapshot, self.threads)
        design = self._with_further(design, history, history.snapshot)
        topics = [_TOPICS.get(name) or topic_of(name) for name in names]
        topics += [encoder.feature.name for encoder in self._further for _ in range(encoder.width)]
        of_topic = pd.get_dummies(pd.Series(topics), dtype=float)
        marks = of_topic.to_numpy()
        found = design @ (marks * self._slopes[:, None])
        found += _TREES_SAY * path_contributions(self._trees, design, marks, self.threads)
        of_cohort = cohort.contributions(history.in_service) * (1 - _CREDIBILITYS_SAY)
        own = pd.DataFrame(found, columns=of_topic.columns).add(of_cohort, fill_value=0)
        return own.add(table * _CREDIBILITYS_SAY, fill_value=0)

    def _with_further(self, design: Floats, history: History, rows: pd.DataFrame) -> Floats:
        table = history.features(rows)
        further = [
            encoder.encode(table[encoder.feature]).astype(np.float32) for encoder in self._further
        ]
        return np.hstack([design, *further]) if further else design

    @property
    def _slopes(self) -> Floats:
        return _RIDGES_SAY * self._ridge.coef_ + _TREES_SAY * self._given

    def _correction(self, design: Floats) -> Floats:
        if not len(design):
            return np.empty(0)
        boosted = np.asarray(self._trees.predict(design, raw_score=True, num_threads=self.threads))
        both = (
            np.einsum("ij,j", design, self._slopes)
            + _RIDGES_SAY * self._ridge.intercept_
            + _TREES_SAY * boosted
        )
        return np.exp(both / (_RIDGES_SAY + _TREES_SAY))


def _describe(history: History, cohort: CohortRate, rows: pd.DataFrame, threads: int) -> _Described:
    rate, pipes = cohort.per_km_year, rows["pipe"].to_numpy()
    failures_a_year = rate * history.km
    levels, age = (
        Levels(history, failures_a_year),
        rows["year"].to_numpy() - history.install_year[pipes],
    )
    columns = {
        **surprises(history, failures_a_year, levels.by_year, rows, threads),
        "cohort rate": np.log(rate[pipes] / history.network_rate),
        "length": np.log(np.clip(history.km[pipes], 0.001, 1) / 0.1),
        "diameter": history.log_diameter[pipes],
        "age": np.log(np.maximum(age, 1) / 30),
        "recent failure": np.nan_to_num(1 / rows["years_since_failure"].to_numpy(float)),
    }
    # One failure says more of a short pipe, and of one from a sound cohort.
    columns["own by length"] = columns["surprise own 30y"] * columns["length"]
    columns["own by cohort"] = columns["surprise own 30y"] * columns["cohort rate"] / 2
    names, design = list(columns), np.empty((len(rows), len(columns)), np.float32, order="F")
    for number, name in enumerate(names):
        design[:, number] = columns.pop(name)
    return _Described(names, design, failures_a_year[pipes], levels)
