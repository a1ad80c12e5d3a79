"""The published database: a copy of the results, so that a reader never blocks a run."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pipefail_assets.evaluation.pooling import leads, pool_years
from pipefail_assets.study.folder import Study
from pipefail_assets.warehouse import plan_tables, survival_tables, tables
from pipefail_assets.warehouse.columns import COLUMNS
from pipefail_assets.warehouse.compared import Compared, publish_comparison
from pipefail_assets.warehouse.comparison_tables import RELABELLING_TABLES
from pipefail_assets.warehouse.pipe_features import publish_features
from pipefail_assets.warehouse.store import Warehouse, quoted
from pipefail_assets.warehouse.table import Table

_RESTORED = "restored"
_LATEST_UNITS = f"""
    select {", ".join(tables.LATEST_UNITS.columns)} from (
        select *, pipe_key as unit_key, pipe_id as unit_id, coalesce(charged, 0) as failures
        from units left join (
            select pipe_key, count(*) as charged from unit_failures group by all
        ) using (pipe_key)
        where inventory = (select max(inventory) from inventories)
    ) order by unit_key
"""
_UNIT_PIPES = """
    select unit_key, unit_id, pipe_key, pipe_id, start_m, parts.length_m
    from unit_parts as parts join published.units using (unit_key) join pipes using (pipe_key)
    order by pipe_key, start_m, unit_key
"""


@dataclass(frozen=True)
class Contents:
    """The years to publish. An outdated ranking stays, marked, until a newer one replaces it."""

    rankings: list[int]
    current_rankings: list[int]
    backtests: list[int]
    survivals: list[int]
    headline_year: int | None
    screened_year: int | None
    relabelled_year: int | None
    plan_year: int | None
    reasons_years: list[int]
    compared: Compared | None
    compared_survival: tuple[str, int] | None
    """The asset and the year."""


@contextmanager
def staged_database(
    study: Study, folder: Path, warehouse: Warehouse, contents: Contents
) -> Iterator[None]:
    """Write the database in the folder. Within the block it is attached as `published`."""
    with warehouse.attached(folder / study.published_database.name, "published"):
        with warehouse.transaction():
            _declare_tables(warehouse)
            _copy_results(warehouse, contents)
            _pool_backtests(warehouse, contents, study.settings.forecast.model)
            if contents.compared:
                publish_comparison(warehouse, contents.compared)
            if year := contents.screened_year:
                publish_features(warehouse, year, "unit_id" if study.settings.units else "pipe_id")
        yield


def _declare_tables(warehouse: Warehouse) -> None:
    statements = []
    for table in tables.PUBLISHED_TABLES:
        name = f"published.{table.name}"
        statements += [
            table.create("published"),
            f"comment on table {name} is {quoted(table.description)}",
            *(
                f'comment on column {name}."{column}" is {quoted(COLUMNS[column].meaning)}'
                for column in table.columns
            ),
        ]
    warehouse.db.execute(";".join(statements))


def _copy_results(warehouse: Warehouse, contents: Contents) -> None:
    def copy(table: Table, query: str, **parameters: object) -> None:
        columns = ", ".join(quoted(name, '"') for name in table.columns)
        warehouse.db.execute(
            f"insert into published.{table.name} select {columns} from ({query})", parameters
        )

    copy(tables.LATEST_PIPES, "from latest_pipes")
    copy(tables.PIPE_ATTRIBUTES, "from pipe_attributes semi join latest_pipes using (pipe_key)")
    whole = tables.INVENTORIES, tables.PIPE_CHANGES, tables.FAILURES, tables.RECORD_PERIOD
    for table in (*whole, tables.INPUT_ROWS, tables.FINDINGS, tables.GATE_FINDINGS):
        copy(table, f"from {table.name}")
    copy(tables.LATEST_UNITS, _LATEST_UNITS)
    copy(tables.UNIT_PIPES, _UNIT_PIPES)
    of_years: dict[Table, Sequence[int | None]] = {
        **dict.fromkeys(tables.DESCRIPTION_TABLES, (contents.screened_year,)),
        **dict.fromkeys(RELABELLING_TABLES, (contents.relabelled_year,)),
        **dict.fromkeys(plan_tables.OF_THE_PLAN, (contents.plan_year,)),
        **dict.fromkeys(tables.BACKTEST_TABLES, contents.backtests),
        **dict.fromkeys(survival_tables.OF_A_RUN, contents.survivals),
        plan_tables.REASONS: contents.reasons_years,
    }
    for table, years in of_years.items():
        for year in years:
            copy(table, f"from {table.name} where forecast_year = $year", year=year)
    if contents.compared_survival:
        asset, year = contents.compared_survival
        for table in survival_tables.OF_A_COMPARISON:
            rows = f"from {table.name} where forecast_year = $year and asset = $asset"
            copy(table, rows, year=year, asset=asset)
    for year in contents.rankings:
        copy(tables.RISK_RANKINGS, "from risk_rankings where forecast_year = $year", year=year)
        of_units = "from unit_rankings where forecast_year = $year and exists (from units)"
        copy(tables.UNIT_RANKINGS, of_units, year=year)
        copy(
            tables.FORECAST_YEARS,
            "select *, $headline as is_headline, $current as is_current "
            "from forecast_totals where forecast_year = $year",
            year=year,
            headline=year == contents.headline_year,
            current=year in contents.current_rankings,
        )


def _pool_backtests(warehouse: Warehouse, contents: Contents, model: str) -> None:
    scores = warehouse.frame(
        """
        select scores.*, watched_share
        from backtest_resamples as scores join backtest_years using (forecast_year)
        where list_contains($years, forecast_year)
        order by forecast_year, scores.rowid
        """,
        years=contents.backtests,
    )
    if len(scores):
        summary = pool_years(scores)
        for table, rows in (
            (tables.BACKTEST_SUMMARY, summary),
            (tables.BACKTEST_LEADS, leads(summary, model)),
        ):
            warehouse.insert(f"published.{table.name}", table, rows)


def restore_rankings(study: Study, warehouse: Warehouse, outdated: list[int]) -> list[int]:
    """Take back these years as they were published, and return those that there are.

    The cache may lack them, or hold rankings from files that never passed the gate.
    """
    asset, allowed = tables.RISK_RANKINGS.name, warehouse.period().forecast_years
    years, stored = [year for year in outdated if year in allowed], warehouse.versions()
    missing = [year for year in years if stored.get((asset, year)) != _RESTORED]
    if missing and study.published_database.exists():
        copy = Path(shutil.copyfile(study.published_database, study.cache / "earlier.duckdb"))
        with warehouse.attached(copy, "published"), warehouse.transaction():
            for year in missing:
                _restore(warehouse, year)
        copy.unlink()
    stored = warehouse.versions()
    return [year for year in years if stored.get((asset, year)) == _RESTORED]


def _restore(warehouse: Warehouse, year: int) -> None:
    listed = warehouse.frame(
        "select table_name from duckdb_tables() where database_name = 'published'"
    )
    ranking, of_units, totals = (
        warehouse.frame(f"from published.{source.name} where forecast_year = $year", year=year)
        if source.name in listed["table_name"].array
        else pd.DataFrame()
        for source in (tables.RISK_RANKINGS, tables.UNIT_RANKINGS, tables.FORECAST_YEARS)
    )
    if len(totals):
        for table, rows in zip(tables.RANKING_TABLES, (ranking, of_units, totals), strict=True):
            warehouse.replace(table, year, rows.reindex(columns=table.columns))
        warehouse.set_version(tables.RISK_RANKINGS.name, year, _RESTORED, {})
