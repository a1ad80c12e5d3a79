"""What followed a snapshot. Only the backtest reads this."""

import pandas as pd

from pipefail_assets.evaluation.backtest import Outcome
from pipefail_assets.models.history import Floats, History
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
