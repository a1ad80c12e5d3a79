"""The headline ranking as a file that a spreadsheet or a GIS opens."""

from pathlib import Path

from pipefail_assets.warehouse.columns import COLUMNS
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.tables import RISK_RANKINGS

_STARTS_A_FORMULA = r"^[=+\-@\t\r]"


def write_ranking_csv(warehouse: Warehouse, path: Path) -> None:
    """Reads the attached publication. Text that a spreadsheet would run gets a leading quote."""
    columns = ", ".join(
        f"if(regexp_matches({name}, $formula) and not regexp_full_match({name}, '-\\d+'), "
        f"'''' || {name}, {name}) as {name}"
        if COLUMNS[name].sql_type == "varchar"
        else f'"{name}"'
        for name in RISK_RANKINGS.columns
    )
    warehouse.db.execute(
        f"""
        copy (
            select {columns} from published.risk_rankings
            semi join (from published.forecast_years where is_headline) using (forecast_year)
            order by rank
        ) to $path (format csv, header)
        """,
        {"formula": _STARTS_A_FORMULA, "path": str(path)},
    )
