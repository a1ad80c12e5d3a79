"""The sensor on the inbox and the yearly schedule. Both start what `pipefail run` does."""

import time
from datetime import UTC, date, datetime

import dagster as dg

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import fingerprint
from pipefail_assets.intake.waiting import waiting_in
from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import UNSETTLED
from pipefail_assets.study.record import LAST_RUN, Record
from pipefail_assets.warehouse.lock import is_running

UPDATE_JOB = "update"
_LOOK_EVERY_S, _RETRY_EVERY_S = 10, 600
_STARTING_S = 120


class Update(dg.Config):
    issue_on: str | None = None
    """The day of the schedule's tick, if the year's forecast is to be issued."""


def unattended_definitions(loaded: Study) -> dg.Definitions:
    folder, schedule = loaded.folder, loaded.settings.schedule
    month, day = map(int, schedule.day.split("-"))

    @dg.op
    def take_in_and_publish(context: dg.OpExecutionContext, config: Update) -> None:
        """Starts the jobs intake and forecast, since the records settle which years to build."""
        issue_on = date.fromisoformat(config.issue_on) if config.issue_on else None
        try:
            context.log.info(run_study(Study.open(folder), issue_on=issue_on))
        except StudyError as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    @dg.job(name=UPDATE_JOB, executor_def=dg.in_process_executor)
    def update() -> None:
        """Take in what is in the inbox, rebuild what is outdated, and publish."""
        take_in_and_publish()

    @dg.sensor(
        job=update,
        minimum_interval_seconds=_LOOK_EVERY_S,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def inbox(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Failure batches, inventories and lists of works, once they have stopped changing."""
        study = Study.open(folder)
        record = Record(study)
        whole = [file.signature for file in waiting_in(study, record) if not file.unsettled_s]
        if not whole and not record.fact(UNSETTLED):
            return dg.SkipReason("Nothing new and whole is in the inbox.")
        starting = dg.RunsFilter(
            job_name=UPDATE_JOB,
            statuses=[dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING],
            created_after=datetime.fromtimestamp(time.time() - _STARTING_S, UTC),
        )
        if is_running(study) or context.instance.get_runs_count(starting):
            return dg.SkipReason("A run is under way.")
        last = record.fact(LAST_RUN)
        ended = last if last and last["outcome"] != "running" else None
        # The ledger says what is left to do. The key only spaces out the tries after a crash.
        return dg.RunRequest(fingerprint(whole, ended, time.time() // _RETRY_EVERY_S))

    @dg.schedule(
        job=update,
        cron_schedule=f"0 6 {day} {month} *",
        execution_timezone=schedule.time_zone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def yearly_forecast(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        """Issue the forecast for the coming year."""
        today = Update(issue_on=str(context.scheduled_execution_time.date()))
        return dg.RunRequest(run_config=dg.RunConfig({take_in_and_publish.name: today}))

    return dg.Definitions(jobs=[update], sensors=[inbox], schedules=[yearly_forecast])
