"""Dagster's own state, kept in the study so that the UI shows the command line's runs."""

from contextlib import suppress
from pathlib import Path

import dagster as dg
import yaml
from sqlalchemy.exc import SQLAlchemyError

from pipefail_assets.orchestration.resource import progress
from pipefail_assets.study.folder import Study
from pipefail_assets.study.record import whole_folder
from pipefail_assets.warehouse.lock import run_lock

OWN_RUN = {"pipefail/holds_the_lock": "true"}
_SETTINGS = "dagster.yaml"
_INSTANCE = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    # The study's lock queues runs. A killed run would hold one of Dagster's slots for ever.
    "concurrency": {"runs": {"max_concurrent_runs": -1}},
    "python_logs": {"managed_python_loggers": [progress.name], "python_log_level": "INFO"},
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    },
}


def dagster_home(study: Study) -> Path:
    home, wanted = study.state / "dagster", yaml.safe_dump(_INSTANCE)
    if not (home / "history").exists():
        # Dagster cannot mend databases that a crash left half made, so they are made aside.
        with run_lock(study, progress.info):
            if not (home / "history").exists():
                with whole_folder(home) as partial:
                    (partial / _SETTINGS).write_text(wanted)
                    with dg.DagsterInstance.from_config(str(partial)) as instance:
                        instance.get_runs_count()
                        instance.all_asset_keys()
                        instance.all_instigator_state()
    # A running UI may be reading it.
    if not (home / _SETTINGS).exists() or (home / _SETTINGS).read_text() != wanted:
        (home / _SETTINGS).write_text(wanted)
    return home


def open_instance(study: Study) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(dagster_home(study)))


def close_killed_runs(instance: dg.DagsterInstance) -> None:
    """With the study's lock held, no run that was started under it can still be alive."""
    unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags=OWN_RUN)):
        # Its own log may be what the crash broke.
        with suppress(SQLAlchemyError):
            instance.report_run_failed(run, "Its process ended before it did.")
