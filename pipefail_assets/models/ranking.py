"""From a forecast to the order of renewal, and to what a reader should know about it."""

import numpy as np
import pandas as pd

from pipefail_assets.models.forecast import FEWEST_FAILURES, Forecast, Model
from pipefail_assets.models.history import History
from pipefail_assets.models.level import Levels


def rank_pipes(pipes: pd.DataFrame, forecast: Forecast) -> pd.DataFrame:
    """`pipes` are the snapshot's. Their ids break ties."""
    ranking = pipes.join(forecast.columns())
    if not ranking["pipe_id"].is_monotonic_increasing:
        ranking = ranking.sort_values("pipe_id")
    ranking = ranking.sort_values("failures_per_km_year", ascending=False, kind="stable")
    return ranking.assign(
        rank=np.arange(1, len(ranking) + 1),
        length_share=ranking["length_m"].cumsum() / ranking["length_m"].sum(),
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
        "pipe_count": len(history.snapshot),
        "length_m": float(history.km[history.in_service].sum() * 1000),
        "expected_failures": expected,
        "expected_failures_low": low,
        "expected_failures_high": high,
        "failures_learnt_from": count,
        "caveat": " ".join(filter(None, caveats)) or None,
    }
