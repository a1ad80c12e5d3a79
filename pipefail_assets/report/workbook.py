"""Tables as the sheets of a workbook."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import xlsxwriter

_OPTIONS = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
_WIDEST = 110


def write_workbook(
    file: Path | BinaryIO,
    sheets: Iterable[tuple[str, pd.DataFrame]],
    most_rows: int,
    the_rest: str,
    number_formats: Mapping[str, str] | None = None,
) -> None:
    """A longer sheet is cut, and says where `the_rest` is. Formats go by a header's start."""
    with xlsxwriter.Workbook(file, _OPTIONS) as book:
        for title, rows in sheets:
            sheet = _write_sheet(book, title, rows.head(most_rows), number_formats or {})
            if len(rows) > most_rows:
                note = f"Only the first {most_rows:,} rows are here. {the_rest}"
                sheet.write(most_rows + 2, 0, note)


def _write_sheet(
    book: xlsxwriter.Workbook, title: str, rows: pd.DataFrame, formats: Mapping[str, str]
) -> xlsxwriter.worksheet.Worksheet:
    sheet, writers = book.add_worksheet(title), []
    for number, (name, column) in enumerate(rows.items()):
        form = next((form for start, form in formats.items() if str(name).startswith(start)), None)
        lengths = [13] if form else column.dropna().head(1000).astype("str").str.len()
        longest = max([len(str(name)) + 3, *lengths])
        style = {"num_format": form} if form else {"text_wrap": longest > _WIDEST, "valign": "top"}
        sheet.set_column(number, number, min(longest + 2, _WIDEST), book.add_format(style))
        writers.append(sheet.write_number if column.dtype.kind in "if" else sheet.write)
    sheet.write_row(0, 0, [str(n).replace("_", " ") for n in rows], book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), rows.shape[1] - 1)
    sheet.add_write_handler(str, _write_text)
    cells = rows.astype(object).where(rows.notna(), None)
    for number, row in enumerate(cells.itertuples(index=False), start=1):
        for place, (write, value) in enumerate(zip(writers, row, strict=True)):
            if value is not None:
                write(number, place, value)
    return sheet


def _write_text(
    sheet: xlsxwriter.worksheet.Worksheet, row: int, column: int, text: str, *_: object
) -> int:
    """As text, however much it looks like a formula, a link or the workbook's own markup."""
    if text.startswith("<r>"):
        return sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    return sheet.write_string(row, column, text)
