"""The backtest over several years, and who leads whom."""

import numpy as np
import pandas as pd

from pipefail_assets.evaluation.backtest import EXPECTED_OVER_OBSERVED, ratio
from pipefail_assets.evaluation.bootstrap import with_intervals
from pipefail_assets.models.history import Floats

_TOTALS = ("expected", "observed")
# Resampling a handful of failures cannot show how else they might have fallen.
FEWEST_FAILURES_TO_JUDGE = 20


def pool_years(scores: pd.DataFrame) -> pd.DataFrame:
    """Captures are means over the years, a part year counting by its share; counts are totals."""
    rows = []
    for model, of_model in scores.groupby("model", sort=False):
        pooled = {
            str(measure): _pool(years, is_total=measure in _TOTALS)
            for measure, years in of_model.groupby("measure", sort=False)
        }
        pooled[EXPECTED_OVER_OBSERVED] = ratio(pooled["expected"], pooled["observed"])
        rows += [(model, measure, row[0], row[1:]) for measure, row in pooled.items()]
    summary = pd.DataFrame(rows, columns=["model", "measure", "value", "resamples"])
    years = scores["forecast_year"]
    return with_intervals(summary).assign(first_year=years.min(), last_year=years.max())


def _pool(years: pd.DataFrame, *, is_total: bool) -> Floats:
    """The figure, followed by its resamples."""
    figures = np.column_stack([years["value"], np.array(years["resamples"].to_list(), float)])
    known = ~np.isnan(figures[:, 0])
    if is_total or not known.any():
        total: Floats = figures.sum(axis=0)
        return total
    return np.average(figures[known], axis=0, weights=years["watched_share"][known])


def leads(summary: pd.DataFrame, model: str) -> pd.DataFrame:
    """The model's captures less each peer's, resample by resample."""
    failures = summary.loc[summary["measure"] == "observed", "value"].max()
    shares = summary[~summary["measure"].isin([*_TOTALS, EXPECTED_OVER_OBSERVED])]
    own = shares["model"] == model
    pairs = shares[own].merge(shares[~own], on="measure", suffixes=("", "_of_peer"))
    table = with_intervals(
        pairs.assign(
            peer=pairs["model_of_peer"],
            lead=pairs["value"] - pairs["value_of_peer"],
            resamples=pairs["resamples"] - pairs["resamples_of_peer"],
        )
    )
    excludes_zero = (table["low"] > 0) | (table["high"] < 0)
    return table.assign(is_clear=excludes_zero & (failures >= FEWEST_FAILURES_TO_JUDGE))
