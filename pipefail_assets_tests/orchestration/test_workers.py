import os
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from pipefail_assets.errors import StudyError
from pipefail_assets.orchestration.workers import Processes

A_RUN = """
import functools, os, time
from pipefail_assets.orchestration.workers import Processes
workers = Processes(1)
own = workers.start(os.getpid)()
busy = workers.start(functools.partial(time.sleep, 600))
print(own, flush=True)
busy()
"""


def test_fits_run_in_other_processes_and_their_errors_come_back():
    with closing(Processes(2)) as workers:
        assert workers.start(os.getpid)() != os.getpid()
        with pytest.raises(ValueError, match="invalid literal"):
            workers.start(partial(int, "many"))()


def test_a_process_that_dies_gets_a_clear_message():
    with closing(Processes(2)) as workers, pytest.raises(StudyError, match="threads = 1"):
        workers.start(partial(os._exit, 1))()


def test_closing_ends_a_fit_that_is_under_way():
    with closing(Processes(1)) as workers:
        own = workers.start(os.getpid)()
        workers.start(partial(time.sleep, 600))
    assert not psutil.pid_exists(own)


def test_a_killed_run_leaves_no_process_behind():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", A_RUN], **pipes) as run:
        assert psutil.pid_exists(int(run.stdout.readline()))
        run.kill()
        # The pipes close only when the last process that shares them has ended.
        assert run.communicate(timeout=120)[0] == b""
