"""Fitting on the Dask cluster of the settings."""

import pickle
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import code_version, run_if_same_code
from pipefail_assets.orchestration.workers import Job, Workers

_PATIENCE_S = 10
_WITHOUT_WORKERS_S = 60


class Cluster(Workers):
    """It connects when there is first something to fit."""

    def __init__(self, address: str) -> None:
        self._address = address

    @cached_property
    def _client(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise StudyError(
                "The settings name a cluster, which needs pipefail's extra `dask`. Install that, "
                "or take cluster out of [machine]."
            ) from None
        with self._explained():
            return Client(self._address, timeout=_PATIENCE_S, set_as_default=False)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            yield
        except (OSError, ValueError, CancelledError) as error:
            if isinstance(error, ValueError) and "_client" in vars(self):
                raise
            raise StudyError(
                f"Cannot reach the Dask cluster at {self._address}. Start it, correct the address, "
                "or take cluster out of [machine] to fit on this machine."
            ) from None
        except KilledWorker:
            raise StudyError(
                f"The workers of {self._address} keep dying on one fit. Give them more memory."
            ) from None

    @property
    def count(self) -> int:
        client = self._client
        with self._explained():
            return len(client.nthreads())

    def start(self, job: Job) -> Job:
        # Sent with its task and not scattered, so that it outlives a worker that stops.
        client = self._client
        with self._explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future = client.submit(run_if_same_code, code_version(), pickle.dumps(job), pure=False)
        return partial(self._result, future)

    def _result(self, future: Any) -> Any:
        last_worker_seen = time.monotonic()
        while time.monotonic() - last_worker_seen < _WITHOUT_WORKERS_S:
            with self._explained(), suppress(TimeoutError):
                return future.result(timeout=_PATIENCE_S)
            last_worker_seen = time.monotonic() if self.count else last_worker_seen
        raise StudyError(f"The Dask cluster at {self._address} has no workers. Start some.")

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()
