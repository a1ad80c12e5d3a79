"""When a failure log was really kept: its start, its end, its gaps and its bulk edits."""

from datetime import date

import numpy as np
import pandas as pd

from pipefail_assets.study.period import Period

# A silence in which this many failures were due means that nobody was recording.
_FAILURES_DUE_IN_A_GAP = 20
_SHORTEST_GAP_DAYS = 240  # a quiet summer is not a gap
_FEWEST_IN_BULK, _DAYS_AROUND = 12, 14


def proposed_start(days: pd.Series) -> date:
    """The first year that is not far below the usual count, from when it was being recorded."""
    days = days[days <= pd.Timestamp(last_plausible_day(days))]
    days = days[days >= _first_plausible(days.sort_values())]
    per_year = days.dt.year.value_counts().sort_index()
    per_year = per_year[per_year.index >= _last_step_up(per_year)]
    usual = per_year.median()
    year = int(per_year.index[~_far_below(per_year, usual)][0])
    first = days[days.dt.year == year].min()
    due_before_first = usual * (first.dayofyear - 1) / 365
    return date(year, first.month if due_before_first > 5 else 1, 1)


def quiet_years(days: pd.Series, period: Period) -> list[int]:
    """Whole years with so few failures that the log was probably not being kept."""
    per_year = days.dt.year.value_counts().reindex(period.whole_years, fill_value=0)
    return per_year.index[_far_below(per_year, per_year.quantile(0.75))].tolist()


def _far_below(counts: pd.Series, usual: "pd.Series | float") -> pd.Series:
    """Counts vary by chance too, so in a small network no year is too quiet to count."""
    return counts < np.minimum(usual / 4, usual - 3 * np.sqrt(usual))


def _last_step_up(per_year: pd.Series) -> int:
    """The year after the last two or more that are far below the three which follow them."""
    counts = per_year.reindex(range(per_year.index[0], per_year.index[-1] + 1), fill_value=0)
    following = counts[::-1].rolling(3, min_periods=2).median()[::-1]
    steps = _far_below(counts.rolling(2).max().shift(), following) & ~_far_below(counts, following)
    return int(counts.index[steps].max() if steps.any() else counts.index[0])


def last_plausible_day(days: pd.Series) -> date:
    """The last failure that is neither in the future nor far beyond all the others."""
    past = days[days <= pd.Timestamp.today()]
    return _first_plausible((past if len(past) else days).sort_values(ascending=False)).date()


def _first_plausible(ordered: pd.Series) -> pd.Timestamp:
    """Skip the few leading days that a long silence parts from the bulk."""
    distance = (ordered - ordered.iloc[0]).dt.days.abs().to_numpy()
    quartiles = np.quantile(distance, [0.25, 0.75])
    per_day = len(distance) / 2 / max(quartiles[1] - quartiles[0], 1)
    gaps = np.diff(distance[: max(2, len(distance) // 100 + 1)])
    silences = np.flatnonzero(
        (gaps > _SHORTEST_GAP_DAYS) & (gaps * per_day > _FAILURES_DUE_IN_A_GAP)
    )
    first: pd.Timestamp = ordered.iloc[silences[-1] + 1 if len(silences) else 0]
    return first


def silences(days: pd.Series, period: Period) -> list[tuple[pd.Period, pd.Period]]:
    """The first and last month of each empty stretch in which the season made many failures due."""
    months = pd.period_range(period.start, period.end, freq="M")
    # Days with a failure, so that a bulk edit makes nothing due.
    counts = days.drop_duplicates().dt.to_period("M").value_counts().reindex(months, fill_value=0)
    due = counts.groupby(months.month).transform("mean")[counts == 0]
    stretches = due.groupby((counts > 0).cumsum()[counts == 0])
    return [
        (stretch.index[0], stretch.index[-1])
        for _, stretch in stretches
        if stretch.sum() > _FAILURES_DUE_IN_A_GAP
    ]


def bulk_days(days: pd.Series) -> pd.Series:
    """The count of each day with far more failures than any cold spell around it explains."""
    counts = days.value_counts().sort_index()
    if counts.empty:
        return counts
    daily = counts.asfreq("D", fill_value=0)
    around = (
        daily.rolling(_DAYS_AROUND + 1, min_periods=1, center=True).sum() - daily
    ) / _DAYS_AROUND
    return daily[(daily >= _FEWEST_IN_BULK) & (daily > 8 * around + 4)]
