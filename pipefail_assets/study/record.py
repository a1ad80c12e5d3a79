"""The part of a study's state that cannot be rebuilt: its database, and copies of its inputs."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import file_hash
from pipefail_assets.study.folder import Study

# Script n takes the record from format n to format n + 1. Released scripts never change.
_MIGRATIONS = (
    """
    create table inputs (role text primary key, file_name text not null, sha256 text not null);
    create table published_years (forecast_year integer primary key);
    """,
    """
    create table facts (name text primary key, value text not null);
    create table batches (
        number integer primary key, received_at text not null, file_name text not null,
        sha256 text not null, part text not null, declared text not null, kind text,
        reading text, read_under text, export_date text, unreadable text, fault text,
        is_implausible integer not null default 0, withdrawn text, unique (sha256, part)
    );
    create table verdicts (
        number integer primary key, judged_at text not null, state text not null,
        findings text not null, report text, accepted_at text, accepted_because text
    );
    create table issued (
        forecast_year integer primary key, issued_at text not null, last_day text not null,
        model text not null, code_version text not null, settings text not null,
        inputs text not null
    );
    """,
)
FORMAT_VERSION = len(_MIGRATIONS)
# Facts that `status` reads.
RECORDS, PUBLISHED, LAST_RUN, DUE = "records", "published", "last run", "due to be issued"
_WAIT_FOR_A_WRITER_S = 60


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def move_into_place(written: Path, target: Path) -> Path:
    """Rename a file or a folder once all of it is on the disk."""
    for file in filter(Path.is_file, [written, *written.rglob("*")]):
        with file.open("rb+") as handle:
            os.fsync(handle)
    if target.is_dir():
        shutil.rmtree(target)
    return written.replace(target)


@contextmanager
def whole_folder(target: Path) -> Iterator[Path]:
    """An empty folder to fill. It takes the target's place when the block ends without an error."""
    partial = target.with_name("partial")
    if partial.exists():
        shutil.rmtree(partial)
    partial.mkdir(parents=True)
    yield partial
    move_into_place(partial, target)


class Record:
    def __init__(self, study: Study) -> None:
        self.folder = study.state / "record"
        self._copies = self.folder / "inputs"
        self._copies.mkdir(parents=True, exist_ok=True)
        if (stored := self.rows("pragma user_version")[0][0]) > FORMAT_VERSION:
            raise StudyError(f"{study.folder} was stored by a newer pipefail. Upgrade it here.")
        if stored < FORMAT_VERSION:
            self._migrate()

    def _migrate(self) -> None:
        with self.transaction() as db:
            # Another command may have come first.
            db.execute("begin immediate")
            (stored,) = db.execute("pragma user_version").fetchone()
            for statement in "".join(_MIGRATIONS[stored:]).split(";"):
                db.execute(statement)
            db.execute(f"pragma user_version = {FORMAT_VERSION}")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        file = self.folder / "record.sqlite"
        with closing(sqlite3.connect(file, _WAIT_FOR_A_WRITER_S)) as db, db:
            db.row_factory = sqlite3.Row
            yield db

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        with self.transaction() as db:
            return db.execute(sql, parameters).fetchall()

    def fact(self, name: str) -> Any:
        rows = self.rows("select value from facts where name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def set_fact(self, name: str, value: object) -> None:
        self.rows(
            "insert or replace into facts values (?, ?)", name, json.dumps(value, default=str)
        )

    def keep_inputs(self, files: Mapping[str, Path], replacing: Iterable[str] = ()) -> None:
        """Keep a copy of the file in each role, in place of that role's earlier copy.

        Roles that start with one of `replacing` and are no longer filled are forgotten.
        """
        rows = [(role, path.name, self._copy(path)) for role, path in files.items()]
        with self.transaction() as db:
            db.executemany("delete from inputs where role like ? || '%'", zip(replacing))
            db.executemany("insert or replace into inputs values (?, ?, ?)", rows)
            kept = {sha256 for (sha256,) in db.execute("select sha256 from inputs")}
        for copy in self._copies.iterdir():
            if copy.name not in kept:
                copy.unlink()

    def _copy(self, path: Path) -> str:
        if not (self._copies / (sha256 := file_hash(path))).exists():
            partial = Path(shutil.copyfile(path, self._copies / "partial"))
            return move_into_place(partial, self._copies / file_hash(partial)).name
        return sha256

    def inputs(self) -> dict[str, tuple[str, Path]]:
        """By role, each file's name and its copy, which is named by its hash."""
        rows = self.rows("select * from inputs order by role")
        return {role: (name, self._copies / sha256) for role, name, sha256 in rows}

    def published_years(self) -> list[int]:
        return [year for (year,) in self.rows("select * from published_years order by 1")]

    def set_published_years(self, years: Iterable[int]) -> None:
        with self.transaction() as db:
            db.execute("delete from published_years")
            db.executemany("insert into published_years values (?)", zip(years))
