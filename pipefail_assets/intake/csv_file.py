"""A CSV file as text columns, wherever its header is and whatever separates its values."""

import csv
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from pipefail_assets.errors import StudyError, nearest

MAX_ROWS = 3_000_000
_SEPARATORS = ",;\t|"
_ROWS_SEARCHED_FOR_HEADER = 50
_CHUNK_ROWS = 100_000


@dataclass(frozen=True)
class CsvFile:
    path: Path
    encoding: str
    separator: str
    header_row: int
    headers: list[str]

    def position_of(self, wanted: str) -> int:
        """The column with this header; failing that, the one that differs in case or spacing."""
        for spelling in (str.strip, plain_header):
            found = [i for i, name in enumerate(self.headers) if spelling(name) == spelling(wanted)]
            if len(found) > 1:
                raise StudyError(f'{self.path} has {len(found)} columns named "{wanted}".')
            if found:
                return found[0]
        raise StudyError(
            f'{self.path} has no column "{wanted}". The nearest is '
            f'"{nearest(wanted, self.headers)}". Name the right one in pipefail.toml.'
        )

    def read(self, wanted: Sequence[str]) -> pd.DataFrame:
        """The wanted columns of every row that holds anything, indexed as in a spreadsheet."""
        positions = {name: self.position_of(name) for name in wanted}
        parts = []
        with _readable(self.path, self.encoding), self._chunks() as chunks:
            for chunk in chunks:
                chunk.index += self.header_row + 1
                if len(chunk) and chunk.index[-1] > MAX_ROWS + self.header_row:
                    raise StudyError(f"{self.path} has over {MAX_ROWS:,} rows, which is the limit.")
                self._refuse_swallowed_rows(chunk)
                cells = chunk.apply(lambda column: column.str.strip())
                filled = cells[(cells != "").any(axis="columns")]
                parts.append(filled[list(positions.values())].set_axis(list(positions), axis=1))
        if not sum(map(len, parts)):
            raise StudyError(f"{self.path} has a header but no rows.")
        return pd.concat(parts)

    def _refuse_swallowed_rows(self, chunk: pd.DataFrame) -> None:
        """Two stray quotes make valid CSV, in which one cell holds all the rows between them."""
        for _, column in chunk.items():
            cells = column[column.str.contains("\n", regex=False)]
            separators, per_row = cells.str.count(re.escape(self.separator)), len(self.headers) - 1
            # A quote that closes in another column leaves part of a row more, or less.
            leeway = per_row * (separators > 2 * per_row)
            like_rows = (separators - per_row * cells.str.count("\n")).abs() <= leeway
            if (swallowing := like_rows & (separators >= 4)).any():
                raise StudyError(
                    f"{self.path}, row {swallowing.idxmax()}: a quote opens and takes in the rows "
                    "after it. Remove the stray quote."
                )

    def _chunks(self) -> "pd.io.parsers.TextFileReader":
        return pd.read_csv(
            self.path,
            encoding=self.encoding,
            sep=self.separator,
            skiprows=self.header_row,
            names=range(len(self.headers)),
            index_col=False,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            chunksize=_CHUNK_ROWS,
        )


def plain_header(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold())


def open_csv(path: Path, encoding: str, expected: Collection[str]) -> CsvFile:
    """Find the header: the early row that holds most of the expected names, else most cells."""
    names = set(map(plain_header, expected))
    candidates = []
    with _readable(path, encoding), path.open(encoding=encoding, newline="") as file:
        lines = [line.lstrip("\ufeff") for line in islice(file, _ROWS_SEARCHED_FOR_HEADER)]
        if any("\0" in line for line in lines):
            raise UnicodeError
        for separator in _SEPARATORS:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
            for number, cells in enumerate(rows, start=1):
                filled = set(map(plain_header, cells)) - {""}
                candidates.append(((len(filled & names), len(filled), -number), separator, rows))
    if not any(fit[1] for fit, _, _ in candidates):
        raise StudyError(f"{path} is empty.")
    fit, separator, rows = max(candidates, key=lambda candidate: candidate[0])
    header_row = -fit[2]
    headers, body = rows[header_row - 1], [row for row in rows[header_row:] if any(row)]
    # Some systems end every row with a separator. On a single row it would mean a stray one.
    closed = bool(body) and all(row[len(headers) :] == [""] for row in body)
    return CsvFile(path, encoding, separator, header_row, headers + [""] * closed)


@contextmanager
def _readable(path: Path, encoding: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            yield
    except UnicodeError:
        raise StudyError(
            f"{path} is not CSV text in the encoding {encoding}. Save it as CSV UTF-8, or set "
            'its encoding in pipefail.toml, such as encoding = "cp1252".'
        ) from None
    except (csv.Error, pd.errors.ParserError, pd.errors.ParserWarning) as error:
        detail = str(error).partition("C error: ")[2].strip() or "among the first rows"
        raise StudyError(
            f"{path} has a row that does not fit its header ({detail}). Look for a separator "
            "inside a value that has no quotes, or a quote that is never closed."
        ) from None
