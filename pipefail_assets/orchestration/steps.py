"""How an asset is made, and whether what is stored of it still follows from its inputs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import code_version, fingerprint
from pipefail_assets.study.folder import Study
from pipefail_assets.warehouse.seen import Seen
from pipefail_assets.warehouse.store import Facts, Warehouse
from pipefail_assets.warehouse.table import Table
from pipefail_assets.warehouse.tables import DIGESTS


@dataclass(frozen=True)
class Built:
    rows: Mapping[Table, pd.DataFrame]
    facts: Facts


@dataclass(frozen=True)
class Fitting:
    """What is left to do once the warehouse has been read. The jobs may run on other machines."""

    jobs: Sequence[Callable[[], Any]]
    finish: Callable[[Iterator[Any]], Built]
    """Takes their results, in order."""


Build = Callable[..., Built | Fitting]


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    group: str
    description: str
    deps: tuple["Step", ...] = ()
    reads: Callable[[Study], object] = lambda _: None
    """The settings and files that it reads itself."""
    sees_years: int | None = None
    """How far past 1 January of its year it reads the records. None if it has no years."""
    tables: tuple[Table, ...] = ()
    build: Build | None = field(default=None, repr=False)
    """Takes the study, the warehouse and, if it has years, the year. dbt's steps have none."""
    checks: Mapping[str, str] = field(default_factory=dict)
    """The description of each finding that it makes, by name. Its last table holds them."""
    only_headline: bool = False
    """Of a range of years, it builds only the one nearest to the headline year."""
    fits_at_once: Callable[[Study, Warehouse], int] = lambda *_: 1
    """On this machine. Further processes pay only for fits that take many seconds."""

    @property
    def is_yearly(self) -> bool:
        return self.sees_years is not None

    @cached_property
    def upstream(self) -> list["Step"]:
        """Everything that it stands on, sources first."""
        steps = (step for dep in self.deps for step in (*dep.upstream, dep))
        return list(dict.fromkeys(steps))


def step(
    group: str,
    tables: Iterable[Table],
    deps: Iterable[Step] = (),
    reads: Callable[[Study], object] = Step.reads,
    sees_years: int | None = None,
    checks: Mapping[str, str] | None = None,
    only_headline: bool = False,
) -> Callable[[Build], Step]:
    """Declare an asset. It takes the name and the description of its first table."""

    def declare(build: Build) -> Step:
        own = tuple(tables)
        name, description = own[0].name, own[0].description
        return Step(
            *(name, group, description, tuple(deps), reads, sees_years, own, build),
            checks=checks or {},
            only_headline=only_headline,
        )

    return declare


class Freshness:
    """Compares stored fingerprints with those that the files and settings now call for."""

    def __init__(self, study: Study, warehouse: Warehouse) -> None:
        self._stored = warehouse.versions()
        self._seen = cache(lambda: Seen(warehouse))
        self._reads = cache(lambda step: step.reads(study))

    def wanted(self, step: Step, year: int | None) -> str:
        # A year depends on the files only through what it can see of them.
        chain = [s for s in (*step.upstream, step) if s.is_yearly == step.is_yearly]
        sources = {s.name for s in step.upstream if DIGESTS in s.tables}
        seen = None if year is None else self._seen().by(year, step.sees_years or 0, sources)
        return fingerprint(step.name, code_version(), [self._reads(s) for s in chain], year, seen)

    def is_current(self, step: Step, year: int | None) -> bool:
        year = year if step.is_yearly else None
        return self._stored.get((step.name, year)) == self.wanted(step, year)

    def current_years(self, step: Step, years: Iterable[int]) -> list[int]:
        return [y for y in years if (step.name, y) in self._stored and self.is_current(step, y)]

    def require(self, steps: Iterable[Step], year: int | None) -> None:
        for step in steps:
            if not self.is_current(step, year):
                which = f"{step.name} for {year}" if step.is_yearly else step.name
                raise StudyError(
                    f"The asset {which} is missing or out of date. Materialise it too, or use "
                    "`pipefail run`."
                )
