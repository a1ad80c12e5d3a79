"""One run at a time per study. The system frees the lock of a process that was killed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from pipefail_assets.study.folder import Study


def is_running(study: Study) -> bool:
    try:
        with FileLock(study.state / "run.lock", blocking=False):
            return False
    except Timeout:
        return True


@contextmanager
def run_lock(study: Study, tell: Callable[[str], None]) -> Iterator[None]:
    study.state.mkdir(exist_ok=True)
    # A singleton is re-entrant, so a command can hold the lock across the runs that it starts.
    lock = FileLock(study.state / "run.lock", is_singleton=True)
    try:
        lock.acquire(timeout=0.5)  # `status` and the sensor take it for an instant
    except Timeout:
        tell("Waiting for another run of this study to finish")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
