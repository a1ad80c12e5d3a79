"""From steps to Dagster assets. Whatever is current is skipped."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from operator import call

import dagster as dg

from pipefail_assets.fingerprints import code_version
from pipefail_assets.orchestration.cluster import Cluster
from pipefail_assets.orchestration.metadata import Results, check_results, materialised
from pipefail_assets.orchestration.resource import StudyResource, open_warehouse, progress
from pipefail_assets.orchestration.steps import Built, Freshness, Step
from pipefail_assets.orchestration.workers import Processes, Workers
from pipefail_assets.study.folder import Study
from pipefail_assets.study.period import span
from pipefail_assets.warehouse.columns import COLUMNS
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.tables import FINDINGS

Partitions = dg.TimeWindowPartitionsDefinition
Update = Callable[[dg.AssetExecutionContext, Study], dict[str, Results]]
"""Brings some assets up to date, and returns their results by name."""


def yearly_partitions(study: Study) -> Partitions:
    return Partitions(
        start=str(study.settings.records.start.year),
        fmt="%Y",
        cron_schedule="0 0 1 1 *",
        end_offset=2,
    )


def assets_of(
    name: str, steps: Sequence[Step], update: Update, partitions: Partitions
) -> dg.AssetsDefinition:
    yearly = steps[0].is_yearly

    @dg.multi_asset(
        name=name,
        specs=[_spec(step, partitions if yearly else None) for step in steps],
        check_specs=[
            dg.AssetCheckSpec(check, asset=step.name, description=description)
            for step in steps
            for check, description in step.checks.items()
        ],
        backfill_policy=dg.BackfillPolicy.single_run(),
        can_subset=len(steps) > 1 or bool(steps[0].checks),
        # Publishing waits for every other step, also for one that it does not read.
        op_tags={"dagster/priority": -(steps[0].group == "publishing")},
    )
    def assets(
        context: dg.AssetExecutionContext, study: StudyResource
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        for asset, results in update(context, study.get()).items():
            if dg.AssetKey(asset) in context.selected_asset_keys:
                yield materialised(context, asset, results)
        if context.selected_asset_check_keys:
            with open_warehouse(study.get()) as warehouse:
                findings = warehouse.frame(
                    f"select {', '.join(FINDINGS.columns)} from {steps[0].tables[-1].name}"
                )
            yield from check_results(context, findings, holds=steps[0].group == "publishing")

    return assets


def _spec(step: Step, partitions: Partitions | None) -> dg.AssetSpec:
    columns = [
        dg.TableColumn(name, COLUMNS[name].sql_type, COLUMNS[name].meaning)
        for table in step.tables[:1]
        for name in table.columns
    ]
    return dg.AssetSpec(
        step.name,
        deps=[dep.name for dep in step.deps],
        description=step.description,
        group_name=step.group,
        kinds={"duckdb", "dbt" if step.group == "features" else "python"},
        code_version=code_version(),
        partitions_def=partitions,
        metadata={"dagster/column_schema": dg.TableSchema(columns)} if columns else None,
    )


def years_to_build(
    context: dg.AssetExecutionContext, step: Step, warehouse: Warehouse, freshness: Freshness
) -> list[int]:
    """The partitions reach further than the records, so a range is cut to what they allow."""
    freshness.require([source for source in step.upstream if not source.is_yearly], None)
    period, asked = warehouse.period(), [int(key) for key in context.partition_keys]
    years = [year for year in asked if year in period.forecast_years]
    if not years:
        period.require(range(asked[0], asked[-1] + 1))
    if years != asked:
        context.log.warning(f"The records allow only {span(period.forecast_years)}.")
    return years


def nearest_to_headline(study: Study, warehouse: Warehouse, years: Sequence[int]) -> int | None:
    wanted = warehouse.period().headline_year(study.settings.records.next_year_from)
    return min(years, key=lambda year: abs(year - wanted), default=None)


def own_years(
    step: Step, asked: Sequence[int], study: Study, warehouse: Warehouse
) -> Sequence[int | None]:
    if not step.is_yearly:
        return [None]
    return [nearest_to_headline(study, warehouse, asked)] if step.only_headline else asked


def stored_asset(step: Step, partitions: Partitions) -> dg.AssetsDefinition:
    def update(context: dg.AssetExecutionContext, study: Study) -> dict[str, Results]:
        with open_warehouse(study) as warehouse:
            freshness = Freshness(study, warehouse)
            asked = years_to_build(context, step, warehouse, freshness) if step.is_yearly else []
            years = own_years(step, asked, study, warehouse)
            outdated = [year for year in years if not freshness.is_current(step, year)]
            for year in outdated:
                freshness.require(step.upstream, year)
            build_step(
                step, {year: freshness.wanted(step, year) for year in outdated}, study, warehouse
            )
            return {step.name: stored_results(step, years, warehouse)}

    return assets_of(step.name, [step], update, partitions)


def stored_results(step: Step, years: Sequence[int | None], warehouse: Warehouse) -> Results:
    versions = warehouse.versions()
    return {year: (versions[step.name, year], warehouse.facts(step.name, year)) for year in years}


def _workers(step: Step, study: Study, warehouse: Warehouse) -> Workers:
    if address := study.settings.machine.cluster:
        return Cluster(address)
    count = step.fits_at_once(study, warehouse)
    return Processes(count) if count > 1 else Workers()


def build_step(
    step: Step, versions: Mapping[int | None, str], study: Study, warehouse: Warehouse
) -> None:
    """For each of these years. As many are fitted at once as there are workers."""
    assert step.build
    started: deque[tuple[int | None, Callable[[], Built]]] = deque()

    def store(year: int | None, built: Built) -> None:
        with warehouse.transaction():
            for table in step.tables:
                warehouse.replace(table, year, built.rows.get(table), step.name)
            warehouse.set_version(step.name, year, versions[year], built.facts)

    def finish(leaving: int) -> None:
        while len(started) > leaving:
            year, result = started.popleft()
            store(year, result())

    with closing(_workers(step, study, warehouse)) as workers:
        for year in versions:
            progress.info(f"Building {step.name}" + (f" for {year}" if year else ""))
            work = step.build(study, warehouse, *([year] if year else []))
            if isinstance(work, Built):
                store(year, work)
            else:
                results = map(call, [workers.start(job) for job in work.jobs])
                started.append((year, partial(work.finish, results)))
                finish(leaving=max(workers.count - 1, 0))
                del results
            del work  # before the next year is read
        finish(leaving=0)
