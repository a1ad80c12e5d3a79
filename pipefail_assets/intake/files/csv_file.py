"""A CSV file, wherever its header is and whatever separates its values."""

import codecs
import csv
import re
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import filterfalse, islice
from pathlib import Path

import chardet
import pandas as pd

from pipefail_assets.intake.files.limits import require_few_marks, require_rows
from pipefail_assets.intake.files.table import DETECT, ROWS_SEARCHED_FOR_HEADER, RawTable, Request
from pipefail_assets.intake.spelling import REMARK, TOTAL

_SEPARATORS = ",;\t|"
_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "cp1252",
    "cp1250",
    "cp1251",
    "cp1253",
    "cp932",
    "cp949",
)
_WESTERN = "Windows-1252"
_CHUNK_ROWS = 100_000
csv.field_size_limit(2**30)  # a line's WKT is one cell


@dataclass(frozen=True)
class _Layout:
    separator: str
    header_row: int
    headers: list[str]
    rows_are_full: bool
    """Some programs leave out a row's last cells when they are empty."""


def read_csv(path: Path, request: Request) -> RawTable:
    require_few_marks(path, b"\n", request, header=True)
    encoding = _encoding_of(path) if request.encoding == DETECT else request.encoding or "utf-8"
    parts = []
    with _readable(request, encoding):
        layout = _find_layout(path, encoding, request)
        with _chunks(path, encoding, layout) as chunks:
            for chunk in chunks:
                require_rows(chunk.index[-1] + 1 if len(chunk) else 0, request)
                chunk.index += layout.header_row + 1
                _refuse_swallowed_rows(chunk, layout, request)
                cells = chunk.apply(lambda column: column.str.strip())
                parts.append(
                    cells.loc[(cells != "").any(axis=1), request.positions(layout.headers)]
                )
        table = RawTable(
            request.name,
            layout.headers,
            pd.concat(parts),
            comma_separated=layout.separator == ",",
            encoding=encoding,
        )
        if layout.rows_are_full and len(table.cells):
            _refuse_a_cut_row(path, encoding, layout, table.cells.index[-1], request)
    return table


def _encoding_of(path: Path) -> str:
    """From the lines with accents and without their digits, which would drown the evidence."""
    with path.open("rb") as file:
        lines = islice(filterfalse(bytes.isascii, file), 1000)
        words = b"".join(dict.fromkeys(line.translate(None, b"0123456789") for line in lines))
    guesses = chardet.detect_all(words, ignore_threshold=True, include_encodings=_ENCODINGS)
    # A few accents fit several code pages about equally, and the western one is the commonest.
    best = max(guesses, key=lambda g: g["confidence"] * (2 if g["encoding"] == _WESTERN else 1))
    return codecs.lookup(best["encoding"] or "utf-8").name.removesuffix("-sig")


def _find_layout(path: Path, encoding: str, request: Request) -> _Layout:
    with path.open(encoding=encoding, newline="") as file:
        lines = [line.lstrip("\ufeff") for line in islice(file, ROWS_SEARCHED_FOR_HEADER)]
    if any("\0" in line for line in lines):
        raise UnicodeError
    split = {s: list(csv.reader(lines, delimiter=s, skipinitialspace=True)) for s in _SEPARATORS}
    separator = max(split, key=lambda separator: request.header_fit(split[separator]))
    rows = split[separator]
    _, cells, negative_row = request.header_fit(rows)
    if not cells:
        raise request.refuse("is empty.")
    header_row = -negative_row
    headers, body = rows[header_row - 1], [row for row in rows[header_row:] if any(row)]
    # Some systems end every row with a separator. On a single row it would mean a stray one.
    closed = bool(body) and all(row[len(headers) :] == [""] for row in body)
    full = len(body) > 1 and all(len(row) >= len(headers) for row in body[:-1])
    return _Layout(separator, header_row, headers + [""] * closed, full and bool(headers[-1]))


def _chunks(path: Path, encoding: str, layout: _Layout) -> "pd.io.parsers.TextFileReader":
    return pd.read_csv(
        path,
        encoding=encoding,
        sep=layout.separator,
        skiprows=layout.header_row,
        names=range(len(layout.headers)),
        index_col=False,
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=_CHUNK_ROWS,
    )


def _refuse_swallowed_rows(chunk: pd.DataFrame, layout: _Layout, request: Request) -> None:
    """Two stray quotes make valid CSV, in which one cell holds all the rows between them."""
    for _, column in chunk.items():
        cells = column[column.str.contains("\n", regex=False)]
        separators, per_row = cells.str.count(re.escape(layout.separator)), len(layout.headers) - 1
        # A quote that closes in another column leaves part of a row more, or less.
        leeway = per_row * (separators > 2 * per_row)
        like_rows = (separators - per_row * cells.str.count("\n")).abs() <= leeway
        if (swallowing := like_rows & (separators >= 4)).any():
            raise request.refuse(
                f"has a stray quote in row {swallowing.idxmax()}: a quote opens and takes in the "
                "rows after it. Remove it."
            )


def _refuse_a_cut_row(
    path: Path, encoding: str, layout: _Layout, row: int, request: Request
) -> None:
    """A whole last row has a line break after it, or all of its cells."""
    with path.open(encoding=encoding) as file:
        (line,) = deque(file, maxlen=1)
    # An odd number of quotes closes a cell that began on an earlier line.
    if line.endswith("\n") or not line.strip(layout.separator + " \x1a") or line.count('"') % 2:
        return
    (cells,) = csv.reader([line], delimiter=layout.separator)
    is_footer = re.fullmatch(f"{TOTAL}|{REMARK}", cells[0].strip(), re.IGNORECASE)
    if len(cells) < len(list(filter(None, layout.headers))) and not is_footer:
        raise request.refuse(
            f"is cut short: it ends in the middle of row {row}, after {len(cells)} of its "
            f"{len(layout.headers)} columns. Export or copy it again."
        )


@contextmanager
def _readable(request: Request, encoding: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            yield
    except UnicodeError as error:
        if re.search("unexpected end|truncated", str(error)):
            raise request.damaged("CSV") from None
        raise request.refuse(
            f"is not CSV text in the encoding {encoding}. Save it as CSV UTF-8, or set "
            'its encoding in pipefail.toml, such as encoding = "cp1252".'
        ) from None
    except (csv.Error, pd.errors.ParserError, pd.errors.ParserWarning) as error:
        detail = str(error).partition("C error: ")[2].strip() or "among the first rows"
        raise request.refuse(
            f"has a row that does not fit its header ({detail}). Look for a separator inside a "
            "value that has no quotes, a quote that is never closed, or a file that is cut short."
        ) from None
