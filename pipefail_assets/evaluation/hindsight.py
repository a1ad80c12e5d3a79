"""Columns that know too well which pipes have failed to have been written before they did."""

import numpy as np
import pandas as pd

from pipefail_assets.models.history import Floats

_FEWEST_FAILED_PIPES = 20
_COMMON_VALUES, _RANGES = 12, 6
# Of what material, age and length leave unexplained. Strong soil in a simulation gives under 0.1.
_SUSPECT_SHARE = 0.2


def written_after_failures(
    columns: pd.DataFrame, pipes: pd.DataFrame, failed: pd.Series
) -> list[str]:
    """All three go row for row. `pipes` has `material`, `install_year` and `length_m`."""
    outcome = failed.to_numpy(bool)
    if min(outcome.sum(), (~outcome).sum()) < _FEWEST_FAILED_PIPES:
        return []
    hazard = np.full(len(outcome), outcome.mean())
    cohort = pipes["material"].fillna("") + (pipes["install_year"] // 10).fillna(0).astype(str)
    for levels in (pd.factorize(cohort)[0], _levels(pipes["length_m"].round())) * 2:
        hazard = _adjusted(hazard, levels, outcome)
    before = _deviance(hazard, outcome)
    return [
        str(name)
        for name, column in columns.items()
        if _deviance(_adjusted(hazard, _levels(column), outcome), outcome)
        < (1 - _SUSPECT_SHARE) * before
    ]


def _levels(column: pd.Series) -> np.ndarray:
    """Each common value, blanks, and for numbers a few ranges of the rest."""
    counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    common = counts.index[:_COMMON_VALUES][counts.iloc[:_COMMON_VALUES] >= 5]
    levels = pd.Series(common.get_indexer(pd.Index(column)), column.index)
    rest = (levels < 0) & column.notna()
    ranges = (column[rest].rank(pct=True) * _RANGES) // 1 if column.dtype == float else 0
    return (levels.mask(rest, _COMMON_VALUES + ranges) + 1).to_numpy(int)


def _adjusted(hazard: Floats, levels: np.ndarray, outcome: np.ndarray) -> Floats:
    for _ in range(3):
        expected = np.bincount(levels, -np.expm1(-hazard))
        hazard = hazard * ((np.bincount(levels, outcome) + 1) / (expected + 1))[levels]
    return hazard


def _deviance(hazard: Floats, outcome: np.ndarray) -> float:
    return float(np.where(outcome, -np.log(-np.expm1(-hazard)), hazard).sum())
