"""One run at a time per study. The system frees the lock of a process that was killed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from pipefail_assets.study.folder import Study


@contextmanager
def run_lock(study: Study, tell: Callable[[str], None]) -> Iterator[None]:
    study.state.mkdir(exist_ok=True)
    # A singleton is re-entrant, so a command can hold the lock across the runs that it starts.
    lock = FileLock(study.state / "run.lock", is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        tell("Waiting for another run of this study to finish")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
