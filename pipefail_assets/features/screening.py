"""Each feature on its own against failure in the year that followed."""

import numpy as np
import pandas as pd
from scipy import stats

from pipefail_assets.features.table import FeatureTable

SIGNIFICANT = 0.05
_FEWEST_EXPECTED = 5  # failures in a class, below which chi-square misleads


def screen(table: FeatureTable, failed: pd.Series, weight: pd.Series) -> pd.DataFrame:
    """Pearson's test for numbers and chi-square for classes, over weighted pipe-years."""
    results = []
    for feature in table.features:
        values = table[feature]
        if feature.kept_as == "event":
            values = values.fillna(0)
        rows = pd.DataFrame({"value": values, "failed": failed.array, "weight": weight.array})
        rows = rows.dropna()
        result: dict[str, object] = {
            "feature": feature.name,
            "unit": feature.unit,
            "test": "chi-square" if feature.is_label else "Pearson",
            "pipe_years": round(rows["weight"].sum()),
        }
        if len(rows) > 2 and rows["failed"].nunique() == 2 and rows["value"].nunique() > 1:
            result |= (_chi_square if feature.is_label else _pearson)(rows)
        results.append(result)
    tested = ["correlation", "statistic", "degrees_of_freedom", "p_value"]
    found = pd.DataFrame(results)
    found = found.reindex(columns=[*dict.fromkeys([*found, *tested])])
    return found.assign(is_significant=found["p_value"] < SIGNIFICANT)


def _sampling_effect(rows: pd.DataFrame) -> float:
    """How much more a difference between failed and quiet rows varies for their being sampled."""
    total = rows["weight"].groupby(rows["failed"]).sum()
    squares = (rows["weight"] ** 2).groupby(rows["failed"]).sum()
    return float((squares / total**2).sum() / (1 / total).sum())


def _pearson(rows: pd.DataFrame) -> dict[str, float]:
    spread = np.cov(rows[["value", "failed"]].to_numpy(float).T, aweights=rows["weight"], ddof=0)
    r, freedom = spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1]), rows["weight"].sum() - 2
    t = r * np.sqrt(freedom / max(1 - r**2, 1e-12) / _sampling_effect(rows))
    return {
        "correlation": r,
        "statistic": t,
        "degrees_of_freedom": round(freedom),
        "p_value": 2 * stats.t.sf(abs(t), freedom),
    }


def _chi_square(rows: pd.DataFrame) -> dict[str, float]:
    """Classes that are too rare to test are pooled."""
    counts = rows.groupby(["value", "failed"])["weight"].sum().unstack(fill_value=0).to_numpy()
    is_rare = counts.sum(axis=1) * counts[:, 1].sum() / counts.sum() < _FEWEST_EXPECTED
    counts = np.vstack([counts[~is_rare], *[counts[is_rare].sum(axis=0)] * int(is_rare.any())])
    if len(counts) < 2:
        return {}
    test = stats.chi2_contingency(counts, correction=False)
    statistic = test.statistic / _sampling_effect(rows)
    return {
        "statistic": statistic,
        "degrees_of_freedom": test.dof,
        "p_value": stats.chi2.sf(statistic, test.dof),
    }
