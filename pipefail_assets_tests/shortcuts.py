"""Fixed costs of a run that most tests need not pay. dbt and Dagster stay real.

Tests that start `pipefail` as a process take no shortcut.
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
from pipefail_assets.report import exports
from pipefail_assets.warehouse import dbt

_PARSED = {}
_FOR_PEOPLE = {name: getattr(exports, name) for name in ("write_report", "write_plan_workbook")}


def _run_from_a_warm_process(command, env, cwd, **_):
    """As `subprocess.run`, forked from a server that has imported dbt. It parses once."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["dbt.cli.main", "dbt.task.build", "dbt.adapters.duckdb", "pandas", "pyarrow.dataset"]
    )
    _, _, script, *arguments = command
    parsed, variables = Path(cwd, "dbt", "partial_parse.msgpack"), command[-1]
    if variables in _PARSED and not parsed.exists():
        parsed.parent.mkdir(exist_ok=True)
        parsed.write_bytes(_PARSED[variables])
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
        if parsed.exists():
            _PARSED[variables] = parsed.read_bytes()
        return subprocess.CompletedProcess(command, process.exitcode, output.read_text(), "")


def take_shortcuts(patch):
    if sys.platform == "linux":
        patch.setattr(dbt, "subprocess", SimpleNamespace(run=_run_from_a_warm_process))
    patch.setattr(launch, "open_instance", lambda _: dg.DagsterInstance.ephemeral())
    for name in _FOR_PEOPLE:
        patch.setattr(exports, name, lambda *_: None)


@contextmanager
def writing_every_file():
    with pytest.MonkeyPatch.context() as patch:
        for name, write in _FOR_PEOPLE.items():
            patch.setattr(exports, name, write)
        yield


@contextmanager
def keeping_dagsters_history():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "open_instance", home.open_instance)
        yield
