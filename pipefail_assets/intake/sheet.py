"""One input file as typed values, with an account of what became of every row."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.csv_file import open_csv
from pipefail_assets.intake.dates import DateColumn
from pipefail_assets.intake.numbers import (
    ambiguous_numbers,
    bare_numbers,
    decimal_evidence,
    parse_numbers,
)
from pipefail_assets.intake.spelling import plain_label
from pipefail_assets.study.settings import DateOrder, DecimalMark, Source

ALWAYS_UNKNOWN = ("", "-", "?", "NA", "N/A", "#N/A", "NAN", "NAT", "NULL", "<NULL>", "UNKNOWN")
_PROOF_AGAINST_PIN = 3  # fewer are slips of the hand, and only those values are unreadable

Reading = TypeVar("Reading", DateOrder, DecimalMark)


class Sheet:
    """The named columns of a file, after its filters and with its unknown values blank."""

    def __init__(self, path: Path, source: Source, headers: Sequence[str]) -> None:
        self.path = path
        self._source = source
        wanted = list(dict.fromkeys([*headers, *source.keep, *source.drop, *source.unknown_in]))
        self.headers = wanted
        file = open_csv(path, source.encoding, wanted)
        self._comma_separated = file.separator == ","
        self._cells = file.read(wanted)
        self._reasons = pd.Series(index=self._cells.index, dtype="str")
        self._notes = pd.Series("", index=self._cells.index, dtype="str")
        again = file.headers[file.position_of(wanted[0])].strip()
        self.set_aside(self._cells[wanted[0]] == again, "repeats the header")
        self._filter()
        for header in wanted:
            own = [
                value
                for name, values in source.unknown_in.items()
                if file.position_of(name) == file.position_of(header)
                for value in values
            ]
            unknown = holds(self._cells[header], [*ALWAYS_UNKNOWN, *source.unknown, *own])
            self._cells[header] = self._cells[header].mask(unknown)

    def _filter(self) -> None:
        for keep, filters in ((True, self._source.keep), (False, self._source.drop)):
            for header, values in filters.items():
                left_out = holds(self._cells[header], values) != keep
                self.set_aside(left_out, f"left out by the filter on {header}")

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
        counts = self._reasons.value_counts()
        return "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())

    def account(self, role: str, id_header: str | None) -> pd.DataFrame:
        """A row for each row of the file: used, or set aside and why."""
        return pd.DataFrame(
            {
                "role": role,
                "file_name": self.path.name,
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
        bare = bare_numbers(self.text(header)[self.in_use].dropna())
        readable = parse_numbers(bare, ".").notna() | parse_numbers(bare, ",").notna()
        return bool(readable.mean() >= 0.9)

    def numbers(self, units: Mapping[str, str | None]) -> dict[str, pd.Series]:
        """Columns of numbers, by header. They are read together, to share their decimal mark."""
        if not units:
            return {}
        bare = {header: bare_numbers(self.text(header), unit) for header, unit in units.items()}
        in_use = [text[self.in_use] for text in bare.values()]
        unclear = ambiguous_numbers(pd.concat(in_use))
        if self._comma_separated:
            unclear = unclear[unclear.str.contains(",")]
        evidence = decimal_evidence(in_use)
        mark = self._choose("decimal", self._source.decimal, evidence, unclear) or "."
        return {
            header: self._mostly_read(header, parse_numbers(text, mark), "numbers")
            for header, text in bare.items()
        }

    def dates(self, headers: Sequence[str], *, of_pipes: bool) -> dict[str, pd.Series]:
        """Columns of dates, by header. They are read together, to share their order."""
        text = pd.concat({header: self.text(header).where(self.in_use) for header in headers})
        column = DateColumn(text.reset_index(level=0, drop=True), partial=of_pipes)
        # A pipe of 20 may be from either century. A failure of 28 to 31 suggests year-month-day.
        doubtful = (2000, 2099) if of_pipes else (1900, 1949)
        if len(short := column.with_two_digit_years(*doubtful)):
            raise StudyError(
                f"{self._where(short)} has a two-digit year, which can be read in more than one "
                "way. Export the dates with four-digit years."
            )
        pinned = self._source.date_order
        order = self._choose("date_order", pinned, column.evidence(), column.ambiguous())
        values = column.values(order or "day_first").set_axis(text.index)
        given = column.given.set_axis(text.index)
        for header in headers:
            self._cells[header] = self._cells[header].where(given[header] | ~self.in_use)
        return {header: self._mostly_read(header, values[header], "dates") for header in headers}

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
        return f'{self.path}, row {values.index[0]}: "{values.iloc[0]}"'


def clear_reading(evidence: Mapping[Reading, pd.Series]) -> Reading | None:
    """The reading that the values prove, allowing for a rare slip of the hand."""
    fewer, more = sorted(evidence, key=lambda reading: len(evidence[reading]))
    return more if len(evidence[more]) > 20 * len(evidence[fewer]) else None


def holds(text: pd.Series, values: Sequence[str]) -> pd.Series:
    return plain_label(text).isin(plain_label(pd.Series(values, dtype="str").str.strip()))
