"""A sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pipefail_assets.intake.files import limits
from pipefail_assets.intake.files.table import ROWS_SEARCHED_FOR_HEADER, RawTable, Request

_CHUNK_ROWS = 50_000
_PLAIN_COLUMNS = 26


def list_sheets(path: Path, request: Request) -> list[str]:
    with _opened(path, request) as book:
        return [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]


def read_sheet(path: Path, request: Request) -> RawTable:
    with _opened(path, request) as book:
        _require_few_cells(path, request)
        sheet = book.get_sheet_by_name(request.part or "", load_merged_cells=False)
    rows = sheet.iter_rows() if sheet.start else iter(())
    early = list(islice(rows, ROWS_SEARCHED_FOR_HEADER))
    _, cells, negative_row = request.header_fit(list(map(_text, row)) for row in early)
    if not cells:
        raise request.refuse("is empty.")
    header_row = -negative_row
    limits.require_rows(sheet.total_height + 1 - header_row, request)
    headers = list(map(_text, early[header_row - 1]))
    positions = request.positions(headers)
    numbered = enumerate(chain(early[header_row:], rows), start=header_row + 1)
    filled = ((number, row) for number, row in numbered if row.count("") < len(row))

    texts: list[pd.DataFrame] = []
    stored = []
    while (chunk := dict(islice(filled, _CHUNK_ROWS))) or not texts:
        columns = {i: [row[i] for row in chunk.values()] for i in positions}
        index = pd.Index(chunk, dtype=int)
        spelt = {i: list(map(_text, column)) for i, column in columns.items()}
        numbers = {i: [type(cell) is float for cell in column] for i, column in columns.items()}
        texts.append(pd.DataFrame(spelt, index, dtype="str"))
        stored.append(pd.DataFrame(numbers, index, dtype=bool))
    return RawTable(request.name, headers, pd.concat(texts), pd.concat(stored))


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


@contextmanager
def _opened(path: Path, request: Request) -> Iterator[CalamineWorkbook]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            limits.require_bytes(unpacked, request, limits.MAX_WORKBOOK_BYTES)
        with closing(CalamineWorkbook.from_path(path)) as book:
            yield book
    except PasswordError:
        raise request.refuse("has a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error):
        raise request.damaged("a workbook") from None


def _require_few_cells(path: Path, request: Request) -> None:
    """A sheet is held as a full rectangle, so one value in a far corner would fill the memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            columns, rows = _PLAIN_COLUMNS, 0
            with archive.open(name) as xml:
                for block in limits.blocks(xml):
                    for letters in {*re.findall(rb'c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>', block)}:
                        columns = max(columns, _column_number(letters))
                    for last in re.findall(rb'c r="[A-Z]+(\d+)"', block[-(2**16) :])[-1:]:
                        rows = max(rows, int(last))
            if rows * columns > limits.MAX_WORKBOOK_CELLS:
                raise request.refuse(
                    f"has a sheet of {rows:,} rows by {columns:,} columns, and the limit is "
                    f"{limits.MAX_WORKBOOK_CELLS:,} cells. Delete any stray value beyond the "
                    "table, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
