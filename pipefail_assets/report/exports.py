"""The files of `out` beside the database. They read the attached publication."""

from contextlib import ExitStack
from pathlib import Path

from pipefail_assets.report import comparison_plots, survival_plots
from pipefail_assets.report.geopackage import write_geopackage
from pipefail_assets.report.page import write_report
from pipefail_assets.report.plan_workbook import writing_plan_workbook
from pipefail_assets.report.shown import make_shown
from pipefail_assets.study.folder import GEOPACKAGE, REPORT, WORKBOOK, Study
from pipefail_assets.study.measures import Measures
from pipefail_assets.warehouse.columns import COLUMNS
from pipefail_assets.warehouse.comparison_tables import COMPARISON
from pipefail_assets.warehouse.plan_tables import REASONS, RENEWAL_PLAN
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.table import Table
from pipefail_assets.warehouse.tables import RISK_RANKINGS, UNIT_RANKINGS

_STARTS_A_FORMULA = r"^[=+\-@\t\r]"
_NEAREST_TO_THE_HEADLINE_YEAR = """
    where forecast_year = (
        select arg_min(own.forecast_year, abs(own.forecast_year - headline.forecast_year))
        from (select distinct forecast_year from published.{}) as own,
            (from published.forecast_years where is_headline) as headline
    )
"""
_AS_CSV = (RISK_RANKINGS, UNIT_RANKINGS, COMPARISON, RENEWAL_PLAN)
OPTIONAL_FILES = (
    *(f"{table.name}.csv" for table in _AS_CSV),
    *comparison_plots.FILES,
    *survival_plots.FILES,
    REPORT,
    WORKBOOK,
    GEOPACKAGE,
)


def write_exports(study: Study, warehouse: Warehouse, folder: Path) -> None:
    with ExitStack() as aside:
        if warehouse.row("select count(*) from published.plan_totals")[0]:
            make_shown(warehouse)
            measures = Measures.of(study.settings)
            aside.enter_context(writing_plan_workbook(warehouse, measures, folder / WORKBOOK))
            write_geopackage(warehouse, folder / GEOPACKAGE)
            write_report(study, warehouse, folder / REPORT)
        for table in _AS_CSV:
            if warehouse.row(f"select count(*) from published.{table.name}")[0]:
                _write_csv(warehouse, table, folder / f"{table.name}.csv")
        comparison_plots.write_comparison_plots(warehouse, folder)
        survival_plots.write_survival_plots(warehouse, folder)


def _write_csv(warehouse: Warehouse, table: Table, path: Path) -> None:
    """Text that a spreadsheet would run gets a leading quote."""
    reasons = [n for n in REASONS.columns if n.startswith("reason") and table == RISK_RANKINGS]
    source = " left join published.reasons using (forecast_year, pipe_id)" * bool(reasons)
    columns = ", ".join(
        f"if(regexp_matches({name}, $formula) and not regexp_full_match({name}, '-\\d+'), "
        f"'''' || {name}, {name}) as {name}"
        if COLUMNS[name].sql_type == "varchar"
        else f'"{name}"'
        for name in (*table.columns, *reasons)
    )
    rows = (
        f"published.{table.name}{source} "
        f"{_NEAREST_TO_THE_HEADLINE_YEAR.format(table.name) * table.is_yearly}"
    )
    order = "order by rank" * ("rank" in table.columns)
    warehouse.db.execute(
        f"copy (select {columns} from {rows} {order}) to $path (format csv, header)",
        {"formula": _STARTS_A_FORMULA, "path": str(path)},
    )
