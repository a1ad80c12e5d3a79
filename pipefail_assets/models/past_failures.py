"""The rule that renews whatever has failed most."""

from typing import Self

import numpy as np
import pandas as pd

from pipefail_assets.models.forecast import OWN_RECORD, Forecast, Model
from pipefail_assets.models.history import History


class PastFailures(Model):
    """Orders by past failures per km. Pipes that never failed are tied.

    Of the failures to come, the share that were repeats so far goes to the pipes that have failed,
    by their count. The rest is spread by length.
    """

    def fit(self, history: History, training: pd.DataFrame) -> Self:
        failures = training["failures_1"] * training["weight"]
        repeats = failures[training["past_failures"] > 0].sum()
        self._repeat_share = (repeats + 0.5) / (failures.sum() + 5)
        return self

    def predict(self, history: History) -> Forecast:
        km, past = history.km[history.in_service], history.snapshot["past_failures"].to_numpy(float)
        relative = past / km * km.sum() / max(past.sum(), 1)
        share = self._repeat_share * bool(past.any())
        yearly_failures = (past.sum() + 0.5) / max(history.watched.sum(), 0.1)
        mean_rate = yearly_failures / max(km.sum(), 1)
        return Forecast.from_rate(history, mean_rate * (1 - share + share * relative))

    def contributions(self, history: History) -> pd.DataFrame:
        return pd.DataFrame({OWN_RECORD: np.log(self.predict(history).failures_per_km_year)})
