"""What followed a snapshot. Only scores read this."""

import numpy as np
import pandas as pd

from pipefail_assets.evaluation.backtest import Later, Outcome
from pipefail_assets.models.history import Floats, History
from pipefail_assets.study.period import FOLLOW_UP_YEARS
from pipefail_assets.warehouse.past import decimal_year
from pipefail_assets.warehouse.store import Warehouse


def read_outcome(warehouse: Warehouse, history: History) -> Outcome:
    keys = history.pipes["pipe_key"].to_numpy()[history.in_service]

    def per_pipe(counts: pd.DataFrame) -> Floats:
        return counts.set_index("pipe_key")["failures"].reindex(keys, fill_value=0).to_numpy(float)

    def of_year(table: str) -> pd.DataFrame:
        return warehouse.frame(f"from {table} where forecast_year = $year", year=history.year)

    share, logged = warehouse.row(
        """
        select share::double, (
            select count(*) from failures where year(failure_date) = $year and is_deterioration
        )
        from watched_years where forecast_year = $year + 1 and year = $year
        """,
        year=history.year,
    )
    labels, horizons = of_year("labels"), sorted(of_year("label_windows")["horizon"])
    within = {horizon: per_pipe(labels[labels["horizon"] == horizon]) for horizon in horizons}
    return Outcome(per_pipe(of_year("failure_counts")), share, logged, within)


def read_later_failures(warehouse: Warehouse, keys: pd.Series, year: int, table: str) -> Floats:
    """By pipe, for up to ten whole years from this one."""
    years = range(year, min(year + FOLLOW_UP_YEARS, warehouse.period().whole_years.stop))
    counts = warehouse.frame(
        f"select pipe_key, year(failure_date) as year, count(*) as failures from {table} "
        "where year(failure_date) >= $year group by all",
        year=year,
    ).pivot(index="pipe_key", columns="year", values="failures")
    return counts.reindex(keys, columns=years).fillna(0).to_numpy(float)


def read_later(warehouse: Warehouse, history: History) -> Later:
    keys = history.pipes["pipe_key"].iloc[history.in_service]
    failures = read_later_failures(warehouse, keys, history.year, "segment_failures")
    retired = warehouse.frame(
        f"select pipe_key, {decimal_year('retired_date')} as time from segments "
        "where retired_date is not null"
    ).set_index("pipe_key")["time"]
    return Later(
        failures, np.fmin(retired.reindex(keys).to_numpy() - history.year, failures.shape[1])
    )
