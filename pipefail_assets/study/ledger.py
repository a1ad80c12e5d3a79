"""The ledger of batches: every file that came through the inbox, by its content."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from pipefail_assets.errors import Implausible, StudyError
from pipefail_assets.study.folder import SETTINGS_FILE
from pipefail_assets.study.record import Record, now

FAILURES, PIPES, WORKS = KINDS = "failures", "pipes", "works"
UNSETTLED = "unsettled"
"""The fact that the ledger has changed since a run last came to an end."""
NAMED_EXPORT = "named export"
"""The fact of which undated file the settings name for the pipes, and of its assumed date."""

Faults = dict[int, StudyError]
"""What was wrong with some batches, by their numbers."""


@dataclass(frozen=True)
class Batch:
    number: int
    received_at: str
    file_name: str
    """Within the inbox."""
    sha256: str
    part: str
    declared: dict[str, Any]
    """What the user said of it, by its folder, its name and its own settings file."""
    kind: str | None
    reading: dict[str, Any]
    """The settings that it is read with."""
    read_under: str | None
    """A fingerprint of the study's settings when that reading was made."""
    export_date: date | None
    unreadable: str | None
    fault: str | None
    """Why the last cleaning left it out."""
    is_implausible: bool
    withdrawn: str | None
    copy: Path

    @property
    def is_full(self) -> bool:
        return bool(self.declared.get("full"))

    @property
    def label(self) -> str:
        return f"batch {self.number}"

    @property
    def source(self) -> dict[str, Any]:
        return self.reading | {"file": str(self.copy)}

    @property
    def state(self) -> tuple[str, str | None]:
        if self.withdrawn is not None:
            return "withdrawn", self.withdrawn
        reason = self.unreadable or self.fault
        return "set aside" if reason else "taken in", reason

    def explained(self, error: object) -> str:
        """By its name in the inbox, and pointing to its own settings."""
        told = str(error).replace(str(self.copy), self.file_name)
        return told.replace(f"in {SETTINGS_FILE}", f"in {self.file_name}.toml")


@dataclass(frozen=True)
class Arrivals:
    """The batches in force, in the order in which they came."""

    batches: tuple[Batch, ...] = ()
    named_export_date: date | None = None

    def of(self, kind: str) -> list[Batch]:
        return [batch for batch in self.batches if batch.kind == kind]

    def contents(self, *kinds: str) -> list[object]:
        chosen = [batch for kind in kinds for batch in self.of(kind)]
        return [(b.number, b.sha256, b.reading, b.export_date, b.is_full) for b in chosen]


NO_ARRIVALS = Arrivals()


class Ledger:
    def __init__(self, record: Record) -> None:
        self.record, self.copies = record, record.folder / "batches"

    def batches(self) -> list[Batch]:
        return [
            self._batch(dict(row)) for row in self.record.rows("select * from batches order by 1")
        ]

    def _batch(self, row: dict[str, Any]) -> Batch:
        for name in ("declared", "reading"):
            row[name] = json.loads(row[name] or "{}")
        row["export_date"] = row["export_date"] and date.fromisoformat(row["export_date"])
        return Batch(**row, copy=self.copies / row["sha256"] / Path(row["file_name"]).name)

    def arrivals(self) -> Arrivals:
        in_force = tuple(
            b for b in self.batches() if b.kind and b.withdrawn is None and not b.unreadable
        )
        named = self.record.fact(NAMED_EXPORT) if Arrivals(in_force).of(PIPES) else None
        return Arrivals(in_force, date.fromisoformat(named["date"]) if named else None)

    def add(
        self, file_name: str, sha256: str, parts: list[str], declared: Mapping[str, object]
    ) -> None:
        said = json.dumps(declared, sort_keys=True)
        self._change(
            "insert or ignore into batches (received_at, file_name, sha256, part, declared) "
            "values (?, ?, ?, ?, ?)",
            [(now(), file_name, sha256, part, said) for part in parts],
        )

    def update(self, batch: Batch, **fields: object) -> None:
        columns = ", ".join(f"{name} = ?" for name in fields)
        self._change(
            f"update batches set {columns} where number = ?", [(*fields.values(), batch.number)]
        )

    def _change(self, sql: str, rows: list[tuple[object, ...]]) -> None:
        with self.record.transaction() as db:
            if db.executemany(sql, rows).rowcount:
                db.execute("insert or replace into facts values (?, 'true')", [UNSETTLED])

    def set_faults(self, kinds: tuple[str, ...], faults: Faults) -> None:
        rows = [
            (error and batch.explained(error), isinstance(error, Implausible), batch.number)
            for batch in self.batches()
            if batch.kind in kinds
            for error in [faults.get(batch.number)]
        ]
        with self.record.transaction() as db:
            db.executemany(
                "update batches set fault = ?, is_implausible = ? where number = ?", rows
            )

    def find(self, wanted: str) -> Batch:
        """By its number, or by a file name that only one batch has."""
        batches = self.batches()
        found = [batch for batch in batches if str(batch.number) == wanted] or [
            batch for batch in batches if Path(batch.file_name).name == Path(wanted).name
        ]
        if len(found) != 1:
            problem = f"{len(found)} batches are" if found else "No batch is"
            raise StudyError(f'{problem} called "{wanted}". `pipefail status` gives their numbers.')
        return found[0]
