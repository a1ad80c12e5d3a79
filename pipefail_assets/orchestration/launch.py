"""Running a study's jobs in this process."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from pipefail_assets.errors import StudyError, nearest
from pipefail_assets.orchestration.assets.publishing import published
from pipefail_assets.orchestration.code_location import FORECAST_JOB, INTAKE_JOB, build_definitions
from pipefail_assets.orchestration.home import dagster_home
from pipefail_assets.orchestration.resource import open_warehouse, progress
from pipefail_assets.report.check_lines import check_lines
from pipefail_assets.report.check_workbook import write_check_workbook
from pipefail_assets.report.facts import SUMMARY
from pipefail_assets.study.folder import Study
from pipefail_assets.study.record import Record
from pipefail_assets.warehouse.lock import run_lock
from pipefail_assets.warehouse.staging import finish_publishing

_NO_CONSOLE_LOG = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@contextmanager
def _after_intake(study: Study) -> Iterator[tuple[dg.Definitions, dg.DagsterInstance]]:
    """Hold the study, with its files read and cleaned."""
    definitions = build_definitions(study)
    with (
        run_lock(study, progress.info),
        dg.DagsterInstance.from_config(str(dagster_home(study))) as instance,
    ):
        # A run does these too, but Dagster would wrap their messages in a traceback.
        finish_publishing(study)
        Record(study)
        try:
            definitions.resolve_job_def(INTAKE_JOB).execute_in_process(_NO_CONSOLE_LOG, instance)
            yield definitions, instance
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None


def check_study(study: Study) -> str:
    """Reads and cleans, and writes the workbook. Returns the lines that say what was found."""
    with _after_intake(study), open_warehouse(study) as warehouse:
        write_check_workbook(warehouse, study.check_workbook)
        return "\n".join(check_lines(study, warehouse))


def run_study(study: Study, years: range | None = None, up_to: str | None = None) -> str:
    """The main job. Returns the lines that say what was read, found and published."""
    selection = _selection(up_to) if up_to else None
    with _after_intake(study) as (definitions, instance):
        years = _years(study, years, Record(study).published_years())
        result = definitions.resolve_job_def(FORECAST_JOB).execute_in_process(
            _NO_CONSOLE_LOG,
            instance,
            asset_selection=selection,
            tags={
                "dagster/asset_partition_range_start": str(years[0]),
                "dagster/asset_partition_range_end": str(years[-1]),
            },
        )
    return str(result.asset_materializations_for_node(published.name)[0].metadata[SUMMARY].value)


def _selection(up_to: str) -> list[dg.AssetKey]:
    steps = {step.name: step for step in (*published.upstream(), published)}
    if up_to not in steps:
        raise StudyError(
            f'There is no asset "{up_to}". Did you mean "{nearest(up_to, steps)}"? '
            f"The assets are {', '.join(steps)}."
        )
    names = {up_to, published.name, *(step.name for step in steps[up_to].upstream())}
    return [dg.AssetKey(name) for name in sorted(names)]


def _years(study: Study, asked: range | None, published_years: list[int]) -> range:
    """By default the headline year with its evidence, and any year that was published before."""
    with open_warehouse(study) as warehouse:
        period = warehouse.period()
    if asked:
        period.require(asked)
        return asked
    usual = period.default_years(study.settings.records.next_year_from)
    earlier = [year for year in published_years if year in period.forecast_years]
    return range(min([usual.start, *earlier]), usual.stop)
