"""When a failure log really starts and ends, despite its stray dates."""

from datetime import date

import numpy as np
import pandas as pd

# A silence in which this many failures were due means that nobody was recording.
_FAILURES_DUE_IN_A_GAP = 20
_SHORTEST_GAP_DAYS = 240  # a quiet summer is not a gap


def proposed_start(days: pd.Series) -> date:
    """The first year that is not far below the usual count, from when it was being recorded."""
    days = days[days <= pd.Timestamp(last_plausible_day(days))]
    days = days[days >= _first_plausible(days.sort_values())]
    per_year = days.dt.year.value_counts().sort_index()
    usual = per_year.median()
    # Counts vary by chance too, so in a small network no year is too quiet to count.
    enough = per_year[per_year >= min(usual / 4, usual - 3 * np.sqrt(usual))]
    year = int(enough.index[0])
    first = days[days.dt.year == year].min()
    due_before_first = usual * (first.dayofyear - 1) / 365
    return date(year, first.month if due_before_first > 5 else 1, 1)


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
