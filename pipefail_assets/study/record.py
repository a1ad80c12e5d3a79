"""The part of a study's state that cannot be rebuilt: its inputs, and the years it published."""

import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import file_hash
from pipefail_assets.study.folder import Study

# Script n takes the record from format n to format n + 1. Released scripts never change.
_MIGRATIONS = (
    """
    create table inputs (role text primary key, file_name text not null, sha256 text not null);
    create table published_years (forecast_year integer primary key);
    """,
)
FORMAT_VERSION = len(_MIGRATIONS)


class Record:
    def __init__(self, study: Study) -> None:
        self._folder = study.state / "record"
        self._copies = self._folder / "inputs"
        self._copies.mkdir(parents=True, exist_ok=True)
        with self._transaction() as db:
            (stored,) = db.execute("pragma user_version").fetchone()
            if stored > FORMAT_VERSION:
                raise StudyError(f"{study.folder} was stored by a newer pipefail. Upgrade it here.")
            for version, script in enumerate(_MIGRATIONS[stored:], start=stored + 1):
                db.executescript(f"begin; {script} pragma user_version = {version}; commit;")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._folder / "record.sqlite")) as db, db:
            yield db

    def keep_inputs(self, files: Mapping[str, Path], replacing: Iterable[str] = ()) -> None:
        """Keep a copy of the file in each role, in place of that role's earlier copy.

        Roles that start with one of `replacing` and are no longer filled are forgotten.
        """
        rows = [(role, path.name, self._copy(path)) for role, path in files.items()]
        with self._transaction() as db:
            db.executemany("delete from inputs where role like ? || '%'", zip(replacing))
            db.executemany("insert or replace into inputs values (?, ?, ?)", rows)
            kept = {sha256 for (sha256,) in db.execute("select sha256 from inputs")}
        for copy in self._copies.iterdir():
            if copy.name not in kept:
                copy.unlink()

    def _copy(self, path: Path) -> str:
        partial = Path(shutil.copyfile(path, self._copies / "partial"))
        return partial.replace(self._copies / file_hash(partial)).name

    def published_years(self) -> list[int]:
        with self._transaction() as db:
            return [year for (year,) in db.execute("select * from published_years order by 1")]

    def set_published_years(self, years: Iterable[int]) -> None:
        with self._transaction() as db:
            db.execute("delete from published_years")
            db.executemany("insert into published_years values (?)", zip(years))
