"""The headline ranking as a file that a spreadsheet or a GIS opens."""

from pathlib import Path

from pipefail_assets.study.folder import Study
from pipefail_assets.warehouse.columns import COLUMNS
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.tables import RISK_RANKINGS, UNIT_RANKINGS, Table

_STARTS_A_FORMULA = r"^[=+\-@\t\r]"


def ranking_files(study: Study) -> dict[Table, Path]:
    of_units = {UNIT_RANKINGS: study.published_unit_ranking} if study.settings.units else {}
    return {RISK_RANKINGS: study.published_ranking} | of_units


def write_ranking_csv(warehouse: Warehouse, table: Table, path: Path) -> None:
    """Reads the attached publication. Text that a spreadsheet would run gets a leading quote."""
    columns = ", ".join(
        f"if(regexp_matches({name}, $formula) and not regexp_full_match({name}, '-\\d+'), "
        f"'''' || {name}, {name}) as {name}"
        if COLUMNS[name].sql_type == "varchar"
        else f'"{name}"'
        for name in table.columns
    )
    warehouse.db.execute(
        f"""
        copy (
            select {columns} from published.{table.name}
            semi join (from published.forecast_years where is_headline) using (forecast_year)
            order by rank
        ) to $path (format csv, header)
        """,
        {"formula": _STARTS_A_FORMULA, "path": str(path)},
    )
