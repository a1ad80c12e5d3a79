"""Fixed costs of a run that most tests need not pay. dbt and Dagster stay real.

Tests that start `pipefail` as a process take no shortcut.
"""

import multiprocessing
import subprocess
import sys
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import dagster as dg
import pytest

from pipefail_assets.orchestration import home, launch
from pipefail_assets.report import exports
from pipefail_assets.warehouse import dbt

_FOR_PEOPLE = {name: getattr(exports, name) for name in ("write_report", "writing_plan_workbook")}


class _WarmProcess(AbstractContextManager):
    """As `subprocess.Popen`, forked from a server that has imported dbt. It parses once."""

    parsed = None

    def __init__(self, command, env, cwd, **_):
        self.command, self.env, self.cwd = command, env, cwd

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        """It only starts when it is told to build."""

    def communicate(self, told):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(
            ["dbt.cli.main", "dbt.task.build", "dbt.adapters.duckdb", "pandas", "pyarrow.dataset"]
        )
        _, _, script, *arguments = self.command
        parsed = Path(self.cwd, "dbt", "partial_parse.msgpack")
        if _WarmProcess.parsed and not parsed.exists():
            parsed.parent.mkdir(exist_ok=True)
            parsed.write_bytes(_WarmProcess.parsed)
        with TemporaryDirectory() as folder:
            output = Path(folder, "output")
            setup = (
                f"import io, os, sys; os.chdir({str(self.cwd)!r}); os.environ.clear(); "
                f"os.environ.update({self.env!r}); sys.stdin = io.StringIO({told!r});"
                f"sys.argv = {['-c', *arguments]!r}; log = open({str(output)!r}, 'w');"
                "os.dup2(log.fileno(), 1); os.dup2(log.fileno(), 2)\n"
            )
            process = context.Process(target=exec, args=(setup + script, {}))
            process.start()
            process.join()
            self.returncode = process.exitcode
            _WarmProcess.parsed = parsed.read_bytes()
            return output.read_text(), None


def take_shortcuts(patch):
    if sys.platform == "linux":
        patch.setattr(
            dbt, "subprocess", SimpleNamespace(**vars(subprocess) | {"Popen": _WarmProcess})
        )
    patch.setattr(launch, "open_instance", lambda _: dg.DagsterInstance.ephemeral())
    for name in _FOR_PEOPLE:
        patch.setattr(exports, name, lambda *_: nullcontext())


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
