"""Dagster's own state, kept in the study so that the UI shows the command line's runs."""

from pathlib import Path

import yaml

from pipefail_assets.orchestration.resource import progress
from pipefail_assets.study.folder import Study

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
    home = study.state / "dagster"
    home.mkdir(parents=True, exist_ok=True)
    settings, wanted = home / "dagster.yaml", yaml.safe_dump(_INSTANCE)
    # A running UI may be reading it.
    if not settings.exists() or settings.read_text() != wanted:
        settings.write_text(wanted)
    return home
