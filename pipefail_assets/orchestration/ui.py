"""Dagster's UI and daemon for one study, on this machine only."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import yaml

from pipefail_assets.errors import StudyError
from pipefail_assets.orchestration.code_location import STUDY_VARIABLE
from pipefail_assets.orchestration.home import dagster_home
from pipefail_assets.orchestration.resource import progress
from pipefail_assets.study.folder import Study

HOST = "127.0.0.1"
_SHUTDOWN_S = 15
_LOCATION = {"module_name": "pipefail_assets.definitions", "location_name": "pipefail"}


def serve(study: Study, port: int) -> int:
    """Blocks until it is interrupted, and returns Dagster's exit code."""
    with socket.socket() as probe:
        if probe.connect_ex((HOST, port)) == 0:
            raise StudyError(f"Port {port} is taken. Choose another with --port.")
    home = dagster_home(study)
    # An installed package has no workspace.yaml of its own.
    workspace = home / "workspace.yaml"
    workspace.write_text(yaml.safe_dump({"load_from": [{"python_module": _LOCATION}]}))
    progress.info(f"Starting the UI at http://{HOST}:{port} (Ctrl+C stops it)")
    command = [
        *(sys.executable, "-m", "dagster", "dev", "--workspace", str(workspace)),
        *("--host", HOST, "--port", str(port), "--log-level", "warning"),
    ]
    environment = os.environ | {
        STUDY_VARIABLE: str(study.folder),
        "DAGSTER_HOME": str(home),
        "PYTHONWARNINGS": "ignore:Function `dev_command`",
    }
    # A job that a script put in the background ignores SIGINT. Dagster would inherit that, and
    # then ignore SIGTERM as well.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, env=environment, cwd=home) as dagster:
        signal.signal(signal.SIGTERM, lambda *_: dagster.terminate())
        try:
            return dagster.wait()
        except KeyboardInterrupt:
            # Ctrl+C has reached Dagster too, and a second signal would cut its shutdown short.
            with suppress(subprocess.TimeoutExpired):
                dagster.wait(_SHUTDOWN_S)
            dagster.terminate()
            return 0
