"""From a recipe's scores to expected failures, by the real failures of later years."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from pipefail_assets.features.catalogue import LENGTH
from pipefail_assets.models.cohort import CohortRate
from pipefail_assets.models.history import Floats, History
from pipefail_assets.models.level import Levels
from pipefail_assets.models.poisson import fit_ridge_poisson
from pipefail_assets.training.inputs import Inputs
from pipefail_assets.training.rows import Rows

_RIDGE = 1.0
_LEAST_SLOPE = 1e-3  # so that a score which showed no skill still gives the order


class Calibration:
    """A Poisson regression on the score and on length, which a score may or may not reflect.

    The model that is fitted last has another scale than those of the folds, so a score is carried
    over by its quantile.
    """

    def __init__(
        self, scores: Sequence[Floats], validations: Sequence[Rows], threshold: float
    ) -> None:
        score = np.concatenate(scores)
        failures, weight, km, exposure = (
            np.concatenate([getattr(rows, name) for rows in validations])
            for name in ("failures", "weight", "km", "exposure")
        )
        shares = np.linspace(0.0005, 0.9995, 1000)
        self._scale = shares, np.quantile(score, shares, weights=weight, method="inverted_cdf")
        self._flagged_share = np.average(score >= threshold, weights=weight)
        design = np.column_stack([np.clip(score, *self._scale[1][[0, -1]]), _log_length(km)])
        usual = exposure * (failures @ weight) / exposure.sum()
        regression = fit_ridge_poisson(design, failures * weight, usual, _RIDGE)
        self._slopes = regression.coef_ if regression.coef_[0] > _LEAST_SLOPE else [_LEAST_SLOPE, 0]

    def shares_per_km(self, scores: Floats, km: Floats) -> Floats:
        """Of a snapshot's failures."""
        rates = np.exp(self._slopes[0] * self._carried(scores) + self._slopes[1] * _log_length(km))
        return rates / (rates @ km)

    def _carried(self, scores: Floats) -> Floats:
        return np.interp(_quantiles(scores), *self._scale)

    def contributions(
        self, history: History, inputs: Inputs, score: Callable[[Floats], Floats]
    ) -> pd.DataFrame:
        """Of the snapshot, on the scale of the log rate."""
        table, km = history.features(history.snapshot), history.km[history.in_service]
        scores = np.sort(score(inputs.matrix(table)))
        carried = self._slopes[0] * self._carried(scores)
        found = inputs.contributions(
            table, lambda matrix: np.interp(score(matrix), scores, carried)
        )
        return found.add(
            pd.DataFrame({LENGTH.name: self._slopes[1] * _log_length(km)}), fill_value=0
        )

    def flags(self, scores: Floats) -> np.ndarray:
        """As large a share of a snapshot as reached the threshold in the folds."""
        return _quantiles(scores) > 1 - self._flagged_share


def next_years_failures(history: History) -> float:
    """The scores share the failures out; recent years say how many there will be."""
    steady = history.km * CohortRate(history).per_km_year
    return Levels(history, steady).next_year * float(steady[history.in_service].sum())


def _quantiles(scores: Floats) -> Floats:
    return (rankdata(scores) - 0.5) / max(len(scores), 1)


def _log_length(km: Floats) -> Floats:
    return np.log(np.clip(km, 0.001, 1) / 0.1)
