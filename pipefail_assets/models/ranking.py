"""From a forecast to the order of renewal, and to what a reader should know about it."""

import numpy as np
import pandas as pd

from pipefail_assets.models.forecast import FEWEST_FAILURES, PROBABILITIES, Forecast, Model
from pipefail_assets.models.history import History
from pipefail_assets.models.level import Levels


def rank_pipes(ranking: pd.DataFrame) -> pd.DataFrame:
    """Pipes with the columns of their forecast, in order. Their ids break ties."""
    if not ranking["pipe_id"].is_monotonic_increasing:
        ranking = ranking.sort_values("pipe_id")
    ranking = ranking.sort_values("failures_per_km_year", ascending=False, kind="stable")
    return ranking.assign(
        rank=np.arange(1, len(ranking) + 1),
        length_share=ranking["length_m"].cumsum() / ranking["length_m"].sum(),
    )


def of_whole_pipes(units: pd.DataFrame, parts: pd.DataFrame) -> pd.DataFrame:
    """The units' forecasts by `pipe_key`. A part has a `unit`'s position and its `length_m`.

    The parts of a pipe are taken to fail independently of each other.
    """
    of_unit = units.iloc[parts["unit"]].set_axis(parts.index)
    chances = of_unit[list(PROBABILITIES.values())].clip(upper=1 - 1e-15)
    hazards = pd.DataFrame(-np.log1p(-chances)).join(of_unit["expected_failures"])
    sums = hazards.mul(parts["length_m"] / of_unit["length_m"], axis="index")
    sums = sums.join(parts["length_m"]).groupby(parts["pipe_key"]).sum()
    longest = parts.groupby("pipe_key")["length_m"].idxmax()
    return (
        of_unit.loc[longest]
        .set_axis(sums.index)
        .assign(
            **{name: -np.expm1(-sums[name]) for name in chances.columns},
            expected_failures=sums["expected_failures"],
            failures_per_km_year=sums["expected_failures"] / sums["length_m"] * 1000,
        )
    )


def forecast_totals(history: History, model: Model, forecast: Forecast) -> dict[str, object]:
    expected = float(forecast.expected_failures[:, 0].sum())
    low, high = Levels(history, history.km * history.network_rate).likely_range(expected)
    count = len(history.failures)
    thin = (
        f"This ranking rests on only {count} failure{'s' * (count != 1)}: take it as a rough "
        "guide, since one more failure can reorder it."
    )
    caveats = [thin if count < FEWEST_FAILURES else None, model.caveat]
    return {
        "length_m": float(history.km[history.in_service].sum() * 1000),
        "expected_failures": expected,
        "expected_failures_low": low,
        "expected_failures_high": high,
        "failures_learnt_from": count,
        "features_used": ", ".join(feature.name for feature in model.features_used) or None,
        "caveat": " ".join(filter(None, caveats)) or None,
    }
