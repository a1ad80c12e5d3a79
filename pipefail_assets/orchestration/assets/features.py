"""dbt's models: snapshots, features and labels. One start of dbt builds them for every year."""

from graphlib import TopologicalSorter

import dagster as dg

from pipefail_assets.models.forecast import HORIZONS
from pipefail_assets.orchestration.assets.intake import failures
from pipefail_assets.orchestration.assets.layers import unit_failures, units
from pipefail_assets.orchestration.metadata import Results
from pipefail_assets.orchestration.resource import open_warehouse, progress
from pipefail_assets.orchestration.steps import Freshness, Step
from pipefail_assets.orchestration.wiring import stored_results, years_to_build
from pipefail_assets.report.facts import ROW_COUNT, preview
from pipefail_assets.study.folder import Study
from pipefail_assets.warehouse.dbt import build_dbt_project, dbt_models
from pipefail_assets.warehouse.store import Warehouse

_YEARS_SEEN = {"nothing": 0, "year": 1, "horizon": HORIZONS[-1]}


def _declare() -> dict[str, Step]:
    models = {model.name: model for model in dbt_models()}
    steps = {table.name: failures for table in failures.tables}
    steps |= {"year_inventories": failures, "segments": units, "segment_failures": unit_failures}
    for name in TopologicalSorter({n: m.reads for n, m in models.items()}).static_order():
        if model := models.get(name):
            deps = tuple(dict.fromkeys(steps[read] for read in model.reads))
            sees = _YEARS_SEEN[model.sees]
            steps[name] = Step(name, "features", model.description, deps, sees_years=sees)
    return {name: step for name, step in steps.items() if name in models}


DBT_STEPS = _declare()


def update_dbt_models(context: dg.AssetExecutionContext, study: Study) -> dict[str, Results]:
    steps = DBT_STEPS.values()
    with open_warehouse(study) as warehouse:
        freshness = Freshness(study, warehouse)
        years = years_to_build(context, DBT_STEPS["features"], warehouse, freshness)
        recorded = warehouse.period().forecast_years
        outdated = not all(freshness.is_current(step, year) for step in steps for year in years)
        if outdated:
            # dbt commits model by model, so none may count as current until all are done.
            warehouse.forget_versions(DBT_STEPS)
    if outdated:
        progress.info("Building snapshots, features and labels with dbt")
        tests_passed = build_dbt_project(study)
    with open_warehouse(study) as warehouse:
        if outdated:
            _mark_current(study, warehouse, recorded, tests_passed)
        return {
            step.name: _described(stored_results(step, years, warehouse), step.name, warehouse)
            for step in steps
        }


def _mark_current(study: Study, warehouse: Warehouse, years: range, tests_passed: int) -> None:
    freshness = Freshness(study, warehouse)
    versions = [
        (step.name, year, freshness.wanted(step, year), {"dbt tests passed": tests_passed})
        for step in DBT_STEPS.values()
        for year in years
    ]
    with warehouse.transaction():
        for version in versions:
            warehouse.set_version(*version)


def _described(results: Results, model: str, warehouse: Warehouse) -> Results:
    """Add each year's count, and the last year's first rows."""
    years = [year for year in results if year]
    counts = dict.fromkeys(years, 0)
    if "forecast_year" in warehouse.db.table(model).columns:
        rows = f"{model} where forecast_year between {years[0]} and {years[-1]}"
        counts |= warehouse.db.sql(
            f"select forecast_year, count(*) from {rows} group by 1"
        ).fetchall()
        rows += f" and forecast_year = {years[-1]}"
    else:
        rows, counts = model, dict.fromkeys(years, *warehouse.row(f"select count(*) from {model}"))
    shown = {years[-1]: {"preview": preview(warehouse.frame(f"from {rows} limit 5"))}}
    return {
        year: (results[year][0], {**results[year][1], ROW_COUNT: count, **shown.get(year, {})})
        for year, count in counts.items()
    }
