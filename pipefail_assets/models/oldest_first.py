"""The rule that most utilities use today."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from pipefail_assets.features.catalogue import AGE
from pipefail_assets.models.forecast import Forecast, Model
from pipefail_assets.models.history import History

# Always positive, so that the order is by age whatever the records say.
_GROWTH_PER_YEAR = (1e-3, 0.08)


class OldestFirst(Model):
    """A rate that grows exponentially with age gives the rule its probabilities."""

    def fit(self, history: History, training: pd.DataFrame) -> Self:
        age = (history.year - history.install_year).astype(int)
        km_years = np.bincount(age, history.km_years, 1) + 1e-9
        failures = np.bincount(age, history.count_by_pipe(history.watched_failures), 1)
        ages = np.arange(len(km_years))

        def log_mean_growth(growth: float) -> float:
            return float(logsumexp(growth * ages, b=km_years / km_years.sum()))

        self._growth = minimize_scalar(
            lambda growth: failures.sum() * log_mean_growth(growth) - growth * failures @ ages,
            bounds=_GROWTH_PER_YEAR,
        ).x
        self._log_rate_when_new = np.log(history.network_rate) - log_mean_growth(self._growth)
        return self

    def predict(self, history: History) -> Forecast:
        age = history.year - history.install_year[history.in_service]
        return Forecast.from_rate(history, np.exp(self._log_rate_when_new + self._growth * age))

    def contributions(self, history: History) -> pd.DataFrame:
        return pd.DataFrame({AGE.name: np.log(self.predict(history).failures_per_km_year)})
