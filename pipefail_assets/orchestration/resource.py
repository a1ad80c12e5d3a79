"""A run's hold on its study."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

import dagster as dg
from dagster_duckdb import DuckDBResource
from pydantic import PrivateAttr

from pipefail_assets.intake.named_files import restore_missing_files
from pipefail_assets.study.folder import Study
from pipefail_assets.warehouse.lock import run_lock
from pipefail_assets.warehouse.staging import finish_publishing
from pipefail_assets.warehouse.store import Warehouse, connection_config, prepare_cache

progress = logging.getLogger("pipefail.progress")
"""Shown by the command line, and in a run's log in the UI."""


def prepare(study: Study) -> None:
    """With the lock held: finish what the last run left undone."""
    finish_publishing(study)
    prepare_cache(study)
    restore_missing_files(study)


class StudyResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The study, locked for the whole run, with its settings as they were at the start."""

    folder: str
    _study: Study = PrivateAttr()

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        self._study = Study.open(Path(self.folder))
        with run_lock(self._study, progress.info):
            prepare(self._study)
            yield self

    def get(self) -> Study:
        return self._study


@contextmanager
def open_warehouse(study: Study) -> Iterator[Warehouse]:
    resource = DuckDBResource(
        database=str(study.warehouse_file), connection_config=connection_config(study)
    )
    # The resource leaves its connection open when the block raises.
    with resource.get_connection() as db, closing(db):
        yield Warehouse(db)
