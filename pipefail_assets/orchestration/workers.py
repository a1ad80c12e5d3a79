"""Fitting on this machine: in this process, or in several."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from threading import Thread
from typing import Any

from pipefail_assets.errors import StudyError

Job = Callable[[], Any]


class Workers:
    """This process alone."""

    @property
    def count(self) -> int:
        return 1

    def start(self, job: Job) -> Job:
        """Returns what waits for its result."""
        return job

    def close(self) -> None:
        """Nothing is open."""


class Processes(Workers):
    """They end with the run, however it ends."""

    def __init__(self, count: int) -> None:
        context, self._count = multiprocessing.get_context("spawn"), count
        theirs, self._lifeline = context.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(count, context, _hold_on_to, (theirs,))

    @property
    def count(self) -> int:
        return self._count

    def start(self, job: Job) -> Job:
        with _explained():
            return _explained()(self._pool.submit(job).result)

    def close(self) -> None:
        self._lifeline.close()
        self._pool.shutdown(cancel_futures=True)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise StudyError(
            "A process that was fitting has died, perhaps for lack of memory. Close other "
            "programs, or set threads = 1 under [machine]."
        ) from None


def _hold_on_to(lifeline: Connection) -> None:
    def end_when_it_closes() -> None:
        wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the run's to answer
    Thread(target=end_when_it_closes, daemon=True).start()
