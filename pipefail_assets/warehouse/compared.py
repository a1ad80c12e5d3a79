"""Publishing a comparison."""

from dataclasses import dataclass

import pandas as pd

from pipefail_assets.evaluation.comparison import one_table, pooled
from pipefail_assets.warehouse import comparison_tables as tables
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.table import Table


@dataclass(frozen=True)
class Compared:
    """What two assets have that is current."""

    scores_asset: str
    years: list[int]
    papers_asset: str
    last_year: int | None


def publish_comparison(warehouse: Warehouse, compared: Compared) -> None:
    """Into the attached publication."""

    def rows(table: Table, asset: str, years: list[int]) -> pd.DataFrame:
        return warehouse.frame(
            f"select columns(lambda name: name != 'fitted') from {table.name} "
            "where asset = $asset and list_contains($years::integer[], forecast_year) "
            "order by forecast_year, rowid",
            asset=asset,
            years=years,
        )

    fits, scores, trials = (
        rows(t, compared.scores_asset, compared.years) for t in tables.OF_EACH_YEAR
    )
    last = [compared.last_year] if compared.last_year else []
    found = {table: rows(table, compared.papers_asset, last) for table in tables.OF_THE_LAST_YEAR}
    summary, leads = pooled(scores)
    fitted = fits["model"][fits["unfitted_because"].isna()]
    found |= {
        tables.COMPARISON: one_table(fits, summary, leads, found[tables.OWN_PROTOCOL_SCORES]),
        tables.COMPARISON_SCORES: summary[summary["model"].isin(fitted)],
        tables.COMPARISON_LEADS: leads[leads["peer"].isin(fitted)],
        tables.RECIPE_TRIALS: trials,
    }
    for table, published in found.items():
        warehouse.insert(f"published.{table.name}", table, published)
