"""How unevenly failures fall on pipes with one forecast."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from pipefail_assets.models.forecast import HORIZONS, at_least_one
from pipefail_assets.models.history import Floats

_LOG_SHAPE_BOUNDS = (-1.0, 5.0)


def fit_shape(training: pd.DataFrame, failures_a_year: Floats) -> float:
    """The shape of a gamma factor on each rate, from the longest known horizon."""
    horizon = max(h for h in HORIZONS if training[f"failures_{h}"].notna().any())
    known = training[f"failures_{horizon}"].notna().to_numpy()
    failures, weight = training.loc[known, [f"failures_{horizon}", "weight"]].to_numpy().T
    expected = failures_a_year[known]
    expected = expected * (weight @ failures) / (weight @ expected)

    def log_loss(log_shape: float) -> float:
        chance = at_least_one(expected, np.exp(log_shape))
        likelihood = np.where(failures > 0, chance, 1 - chance)
        return float(-weight @ np.log(np.maximum(likelihood, 1e-12)))

    best = minimize_scalar(log_loss, bounds=_LOG_SHAPE_BOUNDS, options={"xatol": 0.02})
    return float(np.exp(best.x))
