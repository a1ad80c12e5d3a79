"""The credibility table: a cohort's rate, corrected by the pipe's own record."""

from typing import Self

import numpy as np
import pandas as pd

from pipefail_assets.models.forecast import COHORT, OWN_RECORD, Forecast, Model
from pipefail_assets.models.history import Floats, History

OWN_PRIOR_FAILURES = 0.7
_COHORT_PRIOR_FAILURES = 1.0


class CredibilityTable(Model):
    """The rate of the material and decade, times (own failures + 0.7) / (expected + 0.7).

    A cohort with little evidence leans on its material, and a material on the network, so that
    no rate is zero.
    """

    def fit(self, history: History, training: pd.DataFrame) -> Self:
        return self

    def predict(self, history: History) -> Forecast:
        rate, own, shape = self._parts(history)
        return Forecast.from_rate(history, rate * own, shape)

    def contributions(self, history: History) -> pd.DataFrame:
        rate, own, _ = self._parts(history)
        return pd.DataFrame({COHORT: np.log(rate), OWN_RECORD: np.log(own)})

    def _parts(self, history: History) -> tuple[Floats, Floats, Floats]:
        """The cohort's rate, the pipe's own factor, and that factor's shape."""
        watched_failures = history.count_by_pipe(history.watched_failures)
        material = history.pipes["material"].cat.codes.to_numpy(np.int64)
        decade = (history.install_year // 10).astype(np.int64)
        rate: Floats = np.full(len(material), history.network_rate)
        for cohort in (material, material * 1000 + decade):
            observed = np.bincount(cohort, watched_failures) + _COHORT_PRIOR_FAILURES
            expected = np.bincount(cohort, rate * history.km_years) + _COHORT_PRIOR_FAILURES
            rate = rate * (observed / expected)[cohort]

        shape = history.snapshot["past_failures"].to_numpy(float) + OWN_PRIOR_FAILURES
        expected = (rate * history.km_years)[history.in_service] + OWN_PRIOR_FAILURES
        return rate[history.in_service], shape / expected, shape
