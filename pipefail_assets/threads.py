"""Sharing the cores. NumPy, SciPy and DuckDB let other threads run while they work."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(threads: int, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results are in the items' order, so the number of threads changes none."""
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


@contextmanager
def with_threads(threads: int) -> Iterator[None]:
    """These matrices are too small to gain from threads, and a busy machine makes threads crawl."""
    with threadpool_limits({"blas": 1, "openmp": threads}):
        yield


def side_by_side(threads: int, *jobs: Callable[[], Result]) -> list[Result]:
    return in_threads(threads, lambda job: job(), jobs)
