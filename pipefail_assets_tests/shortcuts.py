"""Two fixed costs of a run that most tests need not pay. dbt and Dagster stay real.

Tests that start `pipefail` as a process take neither shortcut.
"""

import multiprocessing
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import dagster as dg
import pytest

from pipefail_assets.orchestration import home, launch
from pipefail_assets.warehouse import dbt


def _run_from_a_warm_process(command, env, cwd, **_):
    """As `subprocess.run`, forked from a server that has imported dbt once."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["dbt.cli.main", "dbt.task.build", "dbt.adapters.duckdb", "pandas", "pyarrow.dataset"]
    )
    _, _, script, *arguments = command
    with TemporaryDirectory() as folder:
        output = Path(folder, "output")
        setup = (
            f"import os, sys; os.chdir({str(cwd)!r}); os.environ.clear(); "
            f"os.environ.update({env!r});"
            f"sys.argv = {['-c', *arguments]!r}; log = open({str(output)!r}, 'w');"
            "os.dup2(log.fileno(), 1); os.dup2(log.fileno(), 2)\n"
        )
        process = context.Process(target=exec, args=(setup + script, {}))
        process.start()
        process.join()
        return subprocess.CompletedProcess(command, process.exitcode, output.read_text(), "")


def take_shortcuts(patch):
    if sys.platform == "linux":
        patch.setattr(dbt, "subprocess", SimpleNamespace(run=_run_from_a_warm_process))
    patch.setattr(launch, "open_instance", lambda _: dg.DagsterInstance.ephemeral())


@contextmanager
def keeping_dagsters_history():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "open_instance", home.open_instance)
        yield
