"""The findings of `pipefail check` as a workbook, for whoever keeps the source systems."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.findings import NO_FAULT_OF_THE_ROW
from pipefail_assets.intake.record_period import bulk_days
from pipefail_assets.report.check_lines import failures_per_year, remarks
from pipefail_assets.report.workbook import write_workbook
from pipefail_assets.warehouse.store import Warehouse

MOST_ROWS = 30_000
_ROWS = """
    select file_name, row_number, row_id, if(used, 'used', 'set aside') as outcome,
        coalesce(reason, note) as remark
    from input_rows where {} order by used, role != 'pipes', role, file_name, remark, row_number
"""
_TO_FIX = f"(note is not null or not regexp_full_match(reason, '{NO_FAULT_OF_THE_ROW}'))"
_QUERIES = {
    "Rows to fix": _ROWS.format(f"{_TO_FIX} and role != 'earlier pipes'"),
    "Other rows set aside": _ROWS.format(f"not used and not {_TO_FIX} and role != 'side table'"),
    "Imputed": """
        select pipe_id, material, material_imputed, diameter_mm, diameter_imputed, install_year,
            install_year_imputed, round(length_m, 1) as length_m, length_assumed
        from latest_pipes
        where material_imputed or diameter_imputed or install_year_imputed or length_assumed
        order by pipe_key
    """,
    "Matched": """
        select file_name, row_number, failure_id, failure_date, pipe_id, match_method,
            round(match_distance_m, 1) as distance_m, rival_pipe_id
        from failures where match_method != 'id'
        order by rival_pipe_id is null, distance_m desc, row_number
    """,
    "Materials": """
        select material_code, material, generation, count(*) as pipes,
            round(sum(length_m) / 1000, 1) as km
        from latest_pipes where not material_imputed group by all
        order by km desc, material_code, generation
    """,
    "Changes between exports": "from pipe_changes order by export_date, change, pipe_id, detail",
}


def write_check_workbook(warehouse: Warehouse, path: Path) -> None:
    partial = path.with_name(f".{path.name}")
    write_workbook(partial, _sheets(warehouse), MOST_ROWS, "A run publishes them all.")
    try:
        partial.replace(path)
    except PermissionError:
        partial.unlink()
        raise StudyError(f"Cannot replace {path}. Close it, and check again.") from None


def _sheets(warehouse: Warehouse) -> Iterator[tuple[str, pd.DataFrame]]:
    yield (
        "Findings",
        warehouse.frame(
            "select role as file, if(passed, 'ok', 'LOOK') as verdict, message, finding "
            "from findings"
        ),
    )
    yield "Counts", remarks(warehouse)
    days = warehouse.frame("select failure_date from failures where not date_is_partial")
    bulk = bulk_days(days["failure_date"])
    years = failures_per_year(warehouse)
    in_bulk = years["year"].map(bulk.groupby(pd.DatetimeIndex(bulk.index).year).sum())
    yield "Failures per year", years.assign(on_bulk_edit_days=in_bulk.fillna(0))
    for title, query in _QUERIES.items():
        yield title, warehouse.frame(f"{query} limit {MOST_ROWS + 1}")
