"""Running a study's jobs in this process."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date

import dagster as dg

from pipefail_assets.errors import Held, StudyError, nearest
from pipefail_assets.intake.inbox import take_in
from pipefail_assets.orchestration.assets.comparison import FULL, QUICK
from pipefail_assets.orchestration.assets.publishing import published
from pipefail_assets.orchestration.assets.survival_comparison import (
    FULL_JOB,
    QUICK_JOB,
    SURVIVAL_JOBS,
)
from pipefail_assets.orchestration.home import OWN_RUN, close_killed_runs, open_instance
from pipefail_assets.orchestration.issuing import issue_if_due, set_due
from pipefail_assets.orchestration.jobs import (
    FORECAST_JOB,
    INTAKE_JOB,
    asset_definitions,
    steps_up_to,
)
from pipefail_assets.orchestration.resource import open_warehouse, prepare, progress
from pipefail_assets.orchestration.steps import Freshness, Step
from pipefail_assets.orchestration.wiring import own_years
from pipefail_assets.report.check_lines import check_lines
from pipefail_assets.report.check_workbook import write_check_workbook
from pipefail_assets.report.facts import COMPARED, SUMMARY
from pipefail_assets.report.inbox_lines import inbox_lines
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import UNSETTLED, Ledger
from pipefail_assets.study.record import LAST_RUN, Record, now
from pipefail_assets.warehouse.dbt import dbt_standing_by
from pipefail_assets.warehouse.lock import run_lock

_NO_CONSOLE_LOG = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class _Jobs:
    def __init__(self, study: Study, instance: dg.DagsterInstance, held: ExitStack) -> None:
        self._study, self._instance, self._definitions = study, instance, asset_definitions(study)
        self._held = held

    def intake(self, forecasts_next: bool = True) -> list[str]:
        """Take in the inbox, then read and clean. Returns what to say of the files."""
        before = Ledger(Record(self._study)).batches()
        unfinished = take_in(self._study)
        if keys := self._to_run([s for s in published.upstream if s.group == "intake"], []):
            if forecasts_next:
                self._held.enter_context(dbt_standing_by(self._study))
            self._execute(INTAKE_JOB, keys, {})
        return list(inbox_lines(self._study, before, unfinished))

    def forecast(
        self, years: range, steps: Sequence[Step], job: str = FORECAST_JOB, told: str = SUMMARY
    ) -> str:
        tags = {
            "dagster/asset_partition_range_start": str(years[0]),
            "dagster/asset_partition_range_end": str(years[-1]),
        }
        result = self._execute(job, self._to_run(steps, years), tags)
        return str(result.asset_materializations_for_node(published.name)[0].metadata[told].value)

    def _to_run(self, steps: Sequence[Step], years: Sequence[int]) -> list[dg.AssetKey]:
        """A current step would skip itself, but Dagster is slow to record that. One that lies
        between outdated steps stays, or Dagster would not know their order."""
        with open_warehouse(self._study) as warehouse:
            freshness = Freshness(self._study, warehouse)
            outdated = {
                step
                for step in steps
                if step.group != "publishing"
                and not all(
                    freshness.is_current(step, y)
                    for y in own_years(step, years, self._study, warehouse)
                )
            }
        needed = {earlier for step in outdated for earlier in step.upstream}
        return [
            dg.AssetKey(step.name)
            for step in steps
            if step in outdated
            or step.group == "publishing"
            or (step in needed and outdated & {*step.upstream})
        ]

    def _execute(
        self, job: str, selection: list[dg.AssetKey], tags: dict[str, str]
    ) -> dg.ExecuteInProcessResult:
        try:
            return self._definitions.resolve_job_def(job).execute_in_process(
                _NO_CONSOLE_LOG, self._instance, asset_selection=selection, tags=tags | OWN_RUN
            )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None


@contextmanager
def _holding(study: Study) -> Iterator[_Jobs]:
    with (
        run_lock(study, progress.info),
        open_instance(study) as instance,
        ExitStack() as held,
    ):
        # A run does this too, but Dagster would wrap its messages in a traceback.
        prepare(study)
        close_killed_runs(instance)
        yield _Jobs(study, instance, held)


@contextmanager
def _on_record(record: Record, settles: bool) -> Iterator[None]:
    """A run that is killed or crashes stays "running", and leaves the ledger unsettled."""

    def note(outcome: str, message: str | None = None) -> None:
        record.set_fact(LAST_RUN, {"at": now(), "outcome": outcome, "message": message})
        if outcome != "running" and settles:
            record.set_fact(UNSETTLED, False)

    note("running")
    try:
        yield
    except StudyError as error:
        note("held" if isinstance(error, Held) else "stopped", str(error))
        raise
    note("published" if settles else "partial")


def check_study(study: Study) -> str:
    """Reads and cleans, and writes the workbook. Returns the lines that say what was found."""
    with _holding(study) as jobs:
        lines = jobs.intake(forecasts_next=False)
        with open_warehouse(study) as warehouse:
            write_check_workbook(warehouse, study.check_workbook)
            return "\n".join([*lines, *check_lines(study, warehouse)])


def run_study(
    study: Study, years: range | None = None, up_to: str | None = None, issue_on: date | None = None
) -> str:
    """The main job. Returns the lines that say what was read, found and published."""
    selection, is_whole = _selection(up_to or published.name), not (years or up_to)
    with _holding(study) as jobs, _on_record(record := Record(study), is_whole):
        if issue_on:
            set_due(study, issue_on)
        lines = jobs.intake()
        years = _years(study, years, record.published_years())
        try:
            summary = jobs.forecast(years, selection)
        except Held as held:
            raise Held("\n".join([str(held), *lines])) from None
        is_new, of_the_issue = issue_if_due(study, issue_on) if is_whole else (False, [])
        if is_new:
            summary = jobs.forecast(years, [published])
    return "\n".join([*lines, summary, *of_the_issue])


def compare_study(study: Study, years: range | None, is_full: bool) -> str:
    """By default on the years that a run backtests. Returns the table, and which model to use."""
    job, _, last = FULL if is_full else QUICK
    with _holding(study) as jobs:
        lines = jobs.intake()
        with open_warehouse(study) as warehouse:
            period = warehouse.period()
        scored = period.scored_years(years, study.settings.records.next_year_from)
        as_of = years[0] if years else period.survival_test_year
        of_survival = FULL_JOB if is_full else QUICK_JOB
        jobs.forecast(range(as_of, as_of + 1), steps_up_to(SURVIVAL_JOBS[of_survival]), of_survival)
        return "\n".join([*lines, jobs.forecast(scored, steps_up_to(last), job, COMPARED)])


def _selection(up_to: str) -> list[Step]:
    steps = {step.name: step for step in (*published.upstream, published)}
    if up_to not in steps:
        raise StudyError(
            f'There is no asset "{up_to}". Did you mean "{nearest(up_to, steps)}"? '
            f"The assets are {', '.join(steps)}."
        )
    return steps_up_to(steps[up_to])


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
