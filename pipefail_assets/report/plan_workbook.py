"""The plan and the top of the ranking as a workbook. It reads the attached publication."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import pandas as pd

from pipefail_assets.report.aside import writing_aside
from pipefail_assets.report.plan_lines import plan_lines
from pipefail_assets.report.shown import PLACES, in_users_units
from pipefail_assets.report.workbook import write_workbook
from pipefail_assets.study.measures import Measures
from pipefail_assets.warehouse.store import Warehouse

MOST_ROWS = 50_000
_THE_REST = "All are in pipefail.duckdb, and every pipe is in pipefail.gpkg and risk_rankings.csv."
_RANK_AND_PLAN = (
    "Top pipes is in the order of failures per length, so a short pipe that has failed ranks high. "
    "Projects go by what they avoid for the money, and may take in sound pipes to be long enough."
)
_FORMATS = {
    "risk_band": "@",
    **dict.fromkeys(["cost", "risk", "budget", "consequence"], "#,##0"),
    **dict.fromkeys(["failures", "expected"], "#,##0.000"),
    **dict.fromkeys(["probability", "survival"], "0.0%"),
    **dict.fromkeys(["length", "median"], "#,##0.0"),
    "effect": "0.00",
}
_QUERIES = {
    "Projects": "select * exclude (forecast_year) from published.plan_projects order by project",
    "Pipes to renew": """
        select plan.* exclude (forecast_year), rank, reason_1, reason_2, reason_3
        from published.renewal_plan as plan join shown using (pipe_id) order by plan.project, rank
    """,
    "Top pipes": f"select * exclude ({PLACES}) from shown order by rank",
    "Scenarios": "select * exclude (forecast_year) from published.scenarios",
    "Basis": """
        select term, detail, if(is_assumed, 'ASSUMED by pipefail', 'the settings') as source
        from published.plan_basis
    """,
}


def writing_plan_workbook(
    warehouse: Warehouse, measures: Measures, path: Path
) -> AbstractContextManager[None]:
    sheets = list(_sheets(warehouse, measures))
    return writing_aside(
        path,
        partial(
            write_workbook,
            sheets=sheets,
            most_rows=MOST_ROWS,
            the_rest=_THE_REST,
            number_formats=_FORMATS,
        ),
    )


def _sheets(warehouse: Warehouse, measures: Measures) -> Iterator[tuple[str, pd.DataFrame]]:
    lines, (count,) = (
        list(plan_lines(warehouse, measures)),
        warehouse.row("select count(*) from shown"),
    )
    lines.append(_RANK_AND_PLAN)
    if count > MOST_ROWS:
        lines.append(
            f"Top pipes leaves out the last {count - MOST_ROWS:,} of {count:,}. {_THE_REST}"
        )
    yield "Summary", pd.DataFrame({"The renewal plan": lines})
    for title, query in _QUERIES.items():
        yield title, in_users_units(warehouse.frame(f"{query} limit {MOST_ROWS + 1}"), measures)
