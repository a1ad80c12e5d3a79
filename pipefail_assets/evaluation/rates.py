"""Failures per 100 km and year, in the whole years of a history."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from pipefail_assets.features import catalogue
from pipefail_assets.models.history import Floats, History

UNKNOWN = "(unknown)"
_MOST_CLASSES = 1000
_TREATMENTS = {
    "lining": catalogue.YEARS_SINCE_LINING,
    "protection": catalogue.YEARS_SINCE_PROTECTION,
}


def failure_rates(history: History, whole_years: range, log: pd.DataFrame) -> pd.DataFrame:
    """By `factor` and `class`. `log` has the `month` and `cause` of those years' failures.

    Every month and cause has the whole network's exposure, so their rates add up.
    """
    first = np.maximum(history.pipes["first_year"].to_numpy(), whole_years.start)
    last = np.minimum(history.pipes["last_year"].to_numpy(), whole_years.stop - 1)
    by_pipe = _between(history, first, last)
    tables = [
        by_pipe.groupby(classes, dropna=False).sum().assign(factor=factor)
        for factor, classes in _factors(history)
    ]
    km_years = by_pipe["km_years"].sum()
    months = log["month"][log["is_deterioration"]].value_counts(dropna=False)
    counts = {"month": months.reindex(months.index.union(pd.RangeIndex(1, 13)), fill_value=0)}
    if log["cause"].count():
        counts["cause"] = log["cause"].value_counts(dropna=False).sort_index()
    tables += [
        count.to_frame("failures").assign(km_years=km_years, factor=factor)
        for factor, count in counts.items()
    ]
    tables += _before_and_after(history, first, last)
    rates = pd.concat(table.assign(**{"class": _spelt(table.index)}) for table in tables)
    rates = rates[rates["km_years"] > 0].reset_index(drop=True)
    exposure, failures = rates["km_years"] / 100, rates["failures"]
    return rates.assign(
        per_100_km_year=failures / exposure,
        low=np.nan_to_num(stats.gamma.ppf(0.025, failures)) / exposure,
        high=stats.gamma.ppf(0.975, failures + 1) / exposure,
    )


def _spelt(classes: pd.Index) -> list[str]:
    return [
        UNKNOWN if pd.isna(c) else f"{c:g}" if isinstance(c, float) else str(c) for c in classes
    ]


def _between(history: History, first: Floats, last: Floats) -> pd.DataFrame:
    """Each pipe's failures and exposure, from its first year to its last."""
    pipe, year = (history.failures[name].to_numpy() for name in ("pipe", "year"))
    inside = history.failures[(year >= first[pipe]) & (year <= last[pipe])]
    years = np.where(last >= first, last - first + 1, 0)
    return pd.DataFrame({"failures": history.count_by_pipe(inside), "km_years": years * history.km})


def _factors(history: History) -> Iterator[tuple[str, pd.Series]]:
    table = history.features(pd.DataFrame({"pipe": history.pipes.index, "year": history.year}))
    yield "network", pd.Series("all", history.pipes.index)
    yield "material", table[catalogue.MATERIAL]
    yield "diameter", table[catalogue.DIAMETER].round()
    yield "vintage", table[catalogue.INSTALL_YEAR] // 10 * 10
    for timeline in history.timelines.values():
        if timeline.feature.is_label and not timeline.changes["from_year"].any():
            classes = table[timeline.feature]
            if classes.nunique() <= _MOST_CLASSES:
                yield timeline.feature.name, classes


def _before_and_after(history: History, first: Floats, last: Floats) -> Iterator[pd.DataFrame]:
    """On the pipes that were treated. The year of the work is in neither."""
    for factor, feature in _TREATMENTS.items():
        if timeline := history.timelines.get(feature.name):
            done = history.year - timeline.at(history.pipes.index, history.year).to_numpy()
            sides = {
                "before": _between(history, first, np.minimum(last, done - 1)),
                "after": _between(history, np.maximum(first, done + 1), last),
            }
            yield pd.DataFrame({s: rows.sum() for s, rows in sides.items()}).T.assign(factor=factor)
