"""One input file as typed values, with an account of what became of every row."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from pipefail_assets.errors import StudyError, nearest
from pipefail_assets.intake.dates import DateColumn
from pipefail_assets.intake.files.formats import read_table
from pipefail_assets.intake.files.table import RawTable, Request
from pipefail_assets.intake.numbers import (
    ambiguous_numbers,
    bare_numbers,
    decimal_evidence,
    in_unit,
    parse_numbers,
)
from pipefail_assets.intake.spelling import plain_label
from pipefail_assets.study.sources import DateOrder, DecimalMark, Source

ALWAYS_UNKNOWN = (
    *("", "-", "?", "NA", "N/A", "#N/A", "NAN", "NAT", "NULL", "<NULL>"),
    *("UNKNOWN", "INCONNU", "INCONNUE", "UNBEKANNT", "DESCONOCIDO", "DESCONOCIDA"),
)
FILTERED = "left out by the filter on"
UNLISTED = "names a pipe that is not listed"
_PROOF_AGAINST_PIN = 3  # fewer are slips of the hand, and only those values are unreadable

Reading = TypeVar("Reading", DateOrder, DecimalMark)


class Days(NamedTuple):
    """The first and the last day that each value can stand for. They differ for a year alone."""

    first: pd.Series
    last: pd.Series


class Sheet:
    """The named columns of a file, after its filters and with its unknown values blank."""

    def __init__(self, table: RawTable, source: Source, headers: Sequence[str]) -> None:
        self.name, self.table, self._source = table.name, table, source
        self.headers = wanted = _wanted(source, headers)
        self._cells = pd.DataFrame({h: table.column(h) for h in wanted}, table.cells.index)
        self._reasons = pd.Series(index=self._cells.index, dtype="str")
        self._notes = pd.Series("", index=self._cells.index, dtype="str")
        for header in wanted[:1]:
            again = table.headers[table.position_of(header)].strip()
            self.set_aside(self._cells[header] == again, "repeats the header")
        self._filter()
        for header in wanted:
            own = [
                value
                for name, values in source.unknown_in.items()
                if table.position_of(name) == table.position_of(header)
                for value in values
            ]
            unknown = holds(self._cells[header], [*ALWAYS_UNKNOWN, *source.unknown, *own])
            self._cells[header] = self._cells[header].mask(unknown)

    @classmethod
    def read(cls, path: Path, source: Source, headers: Sequence[str]) -> Self:
        request = Request(str(path), _wanted(source, headers), False, source.encoding, source.part)
        return cls(read_table(path, request), source, headers)

    def _filter(self) -> None:
        for keep, filters in ((True, self._source.keep), (False, self._source.drop)):
            for header, values in filters.items():
                left_out = holds(self._cells[header], values) != keep
                self.set_aside(left_out, f"{FILTERED} {header}")

    @property
    def in_use(self) -> pd.Series:
        return self._reasons.isna()

    def set_aside(self, rows: pd.Series, reason: str) -> None:
        """A row keeps the first reason that it is given."""
        self._reasons = self._reasons.mask(self._aligned(rows) & self.in_use, reason)

    def note(self, rows: pd.Series, note: str) -> None:
        chosen = self._aligned(rows)
        if chosen.any():
            self._notes = self._notes.mask(chosen, self._notes + f"; {note}")

    def _aligned(self, rows: pd.Series) -> pd.Series:
        return rows.reindex(self._cells.index, fill_value=False)

    def reasons(self) -> str:
        return counted_reasons(self._reasons)

    def require_a_usable(self, thing: str) -> None:
        if not self.in_use.any():
            raise StudyError(f"{self.name} has no usable {thing} ({self.reasons()}).")

    def account(self, role: str, id_header: str | None, label: object = None) -> pd.DataFrame:
        """A row for each row of the file: used, or set aside and why.

        Exports and batches often share a file name, so their `label` is added to it.
        """
        which = ", ".join(map(str, filter(None, [self._source.part, label])))
        return pd.DataFrame(
            {
                "role": role,
                "file_name": Path(self.name).name + f" ({which})" * bool(which),
                "row_number": self._cells.index,
                "row_id": self.text(id_header),
                "used": self.in_use,
                "reason": self._reasons,
                "note": self._notes.str[2:].where(self.in_use & (self._notes != "")),
            }
        )

    def text(self, header: str | None) -> pd.Series:
        if header is None:
            return pd.Series(index=self._cells.index, dtype="str")
        return self._cells[header]

    def holds_numbers(self, header: str) -> bool:
        return _share_of_numbers(self.text(header)[self.in_use]) >= 0.9

    def forget(self, header: str, rows: pd.Series) -> None:
        self._cells[header] = self._cells[header].mask(rows)

    def numbers_or_labels(self, header: str, judged_by: pd.Series | None = None) -> pd.Series:
        """Numbers if half of these rows have one. A row with anything else is then set aside."""
        text = self.text(header)
        if _share_of_numbers(text[self.in_use if judged_by is None else judged_by]) < 0.5:
            return plain_label(text)
        numbers = self.numbers({header: None})[header]
        self.set_aside(numbers.isna() & text.notna(), f"{header} is no number")
        return numbers

    def unmatched_filters(self) -> list[str]:
        return [
            fault
            for header, values in self._source.keep.items()
            for fault in unmatched(f"keep for {self.name}", values, self.table.column(header))
        ]

    def numbers(self, units: Mapping[str, str | None]) -> dict[str, pd.Series]:
        """Columns of numbers, by header. They are read together, to share their decimal mark."""
        if not units:
            return {}
        bare = {
            header: bare_numbers(self.text(header), bool(unit)) for header, unit in units.items()
        }
        stored = {header: self.table.is_stored_number(header) for header in bare}
        spelt = [text[self.in_use & ~stored[header]] for header, text in bare.items()]
        unclear = ambiguous_numbers(spelt, self.table.comma_separated)
        mark = self._choose("decimal", self._source.decimal, decimal_evidence(spelt), unclear)
        if mark == ",":
            bare = {h: text.mask(stored[h], text.str.replace(".", ",")) for h, text in bare.items()}
        values = {
            header: self._mostly_read(header, parse_numbers(text, mark or "."), "numbers")
            for header, text in bare.items()
        }
        return values | {h: in_unit(values[h], self.text(h), u) for h, u in units.items() if u}

    def dates(self, headers: Sequence[str], *, of_pipes: bool) -> dict[str, Days]:
        """Columns of dates, by header. They are read together, to share their order."""
        text = {header: self.text(header).where(self.in_use) for header in headers}
        columns = {header: DateColumn(values) for header, values in text.items()}
        if not columns:
            return {}
        for column in columns.values():
            self._refuse_doubtful_dates(column, of_pipes)
        evidence, ambiguous = date_order_evidence(list(columns.values()))
        order = self._choose("date_order", self._source.date_order, evidence, ambiguous)
        days = {}
        for header, column in columns.items():
            self._cells[header] = self._cells[header].where(column.given | ~self.in_use)
            first = column.values(order or "day_first", self._source.time_zone)
            days[header] = Days(self._mostly_read(header, first, "dates"), column.last_days(first))
        return days

    def _refuse_doubtful_dates(self, column: DateColumn, of_pipes: bool) -> None:
        # A pipe of 20 may be from either century. A failure of 28 to 31 suggests year-month-day.
        doubtful = (2000, 2099) if of_pipes else (1900, 1949)
        if len(short := column.with_two_digit_years(*doubtful)):
            raise StudyError(
                f"{self._where(short)} has a two-digit year, which can be read in more than one "
                "way. Export the dates with four-digit years."
            )
        if len(swapped := column.half_converted()):
            raise StudyError(
                f"{self._where(swapped)} and its like seem to have day and month swapped: a "
                "spreadsheet has turned only the days up to 12 into dates. Export the file again, "
                "and do not open it in between."
            )
        if not self._source.time_zone and len(late := column.eastern_midnights()):
            raise StudyError(
                f"{self._where(late)} and its like seem to be midnights east of Greenwich, which "
                'UTC puts on the day before. Set time_zone for this file, such as "Europe/Paris" '
                'or "UTC".'
            )

    def _choose(
        self,
        setting: str,
        pinned: Reading | None,
        evidence: Mapping[Reading, pd.Series],
        ambiguous: pd.Series,
    ) -> Reading | None:
        """The reading that the settings pin or the values prove. It is never a guess."""
        proven = clear_reading(evidence)
        if pinned and proven and proven != pinned and len(evidence[proven]) >= _PROOF_AGAINST_PIN:
            raise StudyError(
                f'{self._where(evidence[proven])} contradicts {setting} = "{pinned}". If the '
                f'file is right, set {setting} = "{proven}" in pipefail.toml.'
            )
        if pinned or proven:
            return pinned or proven
        if all(map(len, evidence.values())):
            one, other = evidence.values()
            raise StudyError(
                f'{self._where(one)} and "{other.iloc[0]}" in row {other.index[0]} are written '
                f"in opposite ways. Spell them alike, or set {setting} in pipefail.toml."
            )
        if len(ambiguous):
            choices = " or ".join(f'{setting} = "{reading}"' for reading in evidence)
            raise StudyError(
                f"{self._where(ambiguous)} can be read in two ways. Set {choices} for this file "
                "in pipefail.toml."
            )
        return None

    def _mostly_read(self, header: str, values: pd.Series, kind: str) -> pd.Series:
        given = self.text(header)[self.in_use].dropna()
        unreadable = given[values[given.index].isna()]
        if len(unreadable) > len(given) / 2:
            raise StudyError(
                f'{self._where(unreadable)} cannot be read, like most of the column "{header}", '
                f"which should hold {kind}. If it means unknown, list it under unknown_in."
            )
        self.note(unreadable.notna(), f"unreadable {header}")
        return values

    def _where(self, values: pd.Series) -> str:
        return f'{self.name}, row {values.index[0]}: "{values.iloc[0]}"'


def _share_of_numbers(text: pd.Series) -> float:
    bare = bare_numbers(text.dropna())
    readable = parse_numbers(bare, ".").notna() | parse_numbers(bare, ",").notna()
    return float(readable.mean()) if len(bare) else 0


def unmatched(setting: str, values: Sequence[str], column: pd.Series) -> list[str]:
    """A sentence for each value that no row has."""
    found = list(map(str, column.dropna().unique()[:1000])) if values else []
    return [
        f'{setting} names "{value}", which no row has. '
        f'The nearest is "{nearest(value, found or [""])}".'
        for value in values
        if not holds(column, [value]).any()
    ]


def counted_reasons(reasons: pd.Series) -> str:
    return "; ".join(f"{reason}: {count:,}" for reason, count in reasons.value_counts().items())


def _wanted(source: Source, headers: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*headers, *source.keep, *source.drop, *source.unknown_in]))


def date_order_evidence(
    columns: Sequence[DateColumn],
) -> tuple[dict[DateOrder, pd.Series], pd.Series]:
    """The values that only one order can read, and those that the two read differently."""
    each = [column.evidence() for column in columns]
    evidence = {order: pd.concat([found[order] for found in each]) for order in each[0]}
    return evidence, pd.concat([column.ambiguous() for column in columns])


def clear_reading(evidence: Mapping[Reading, pd.Series]) -> Reading | None:
    """The reading that the values prove, allowing for a rare slip of the hand."""
    fewer, more = sorted(evidence, key=lambda reading: len(evidence[reading]))
    return more if len(evidence[more]) > 20 * len(evidence[fewer]) else None


def holds(text: pd.Series, values: Sequence[str]) -> pd.Series:
    wanted = plain_label(pd.Series(values, dtype="str").str.strip())
    if wanted.str.contains("[0-9]").any():
        return plain_label(text).isin(wanted)
    # Most cells of a large file have a digit, and then need no closer look.
    may_hold = ~text.str.contains("[0-9]", na=True)
    found = np.zeros(len(text), bool)
    found[may_hold] = plain_label(text[may_hold]).isin(wanted)
    return pd.Series(found, text.index)
