"""Queries as frames and rows, on the warehouse or on what is published."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.study.folder import Study


class Reader:
    def __init__(self, db: duckdb.DuckDBPyConnection) -> None:
        self.db = db
        db.execute("set enable_progress_bar = false")

    def frame(self, sql: str, **parameters: object) -> pd.DataFrame:
        # Through Arrow, text stays compact instead of becoming a Python object per value.
        rows = self.db.sql(sql, params=parameters).to_arrow_table()
        frame: pd.DataFrame = rows.to_pandas(date_as_object=False, self_destruct=True)
        return frame

    def row(self, sql: str, **parameters: object) -> tuple[Any, ...]:
        (row,) = self.db.execute(sql, parameters).fetchall()
        return row


@contextmanager
def reading_the_publication(study: Study) -> Iterator[Reader]:
    if not study.published_database.exists():
        raise StudyError("Nothing is published yet. Use `pipefail run`.")
    try:
        db = duckdb.connect(study.published_database, read_only=True)
    except duckdb.IOException:
        raise StudyError(
            f"Cannot open {study.published_database}. Close any program that writes to it."
        ) from None
    with db:
        yield Reader(db)
