"""What every format is read into."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipefail_assets.errors import StudyError, nearest
from pipefail_assets.intake.spelling import plain_word

if TYPE_CHECKING:
    from geopandas import GeoSeries

ROWS_SEARCHED_FOR_HEADER = 50
DETECT = "detect"
"""In place of an encoding, for a first look at a file."""
_LARGEST_EXACT_FLOAT = 2**53


@dataclass(frozen=True)
class Request:
    """What to read of a file, and what to call it in a message."""

    name: str
    expected: Collection[str]
    """Headers that tell the header row from a title."""
    everything: bool = False
    """Whether to keep the other columns too."""
    encoding: str | None = None
    part: str | None = None

    @cached_property
    def _names(self) -> set[str]:
        return set(map(plain_word, self.expected))

    def positions(self, headers: Sequence[str]) -> list[int]:
        return [i for i, h in enumerate(headers) if self.everything or plain_word(h) in self._names]

    def header_fit(self, rows: Iterable[Sequence[str]]) -> tuple[int, int, int]:
        """The early row that holds most of the expected names, else most cells: how many names
        and cells, and the negative of its number."""
        filled = (set(map(plain_word, cells)) - {""} for cells in rows)
        fits = (
            (len(cells & self._names), len(cells), -n) for n, cells in enumerate(filled, start=1)
        )
        return max(fits, default=(0, 0, 0))

    def refuse(self, cause: str) -> StudyError:
        return StudyError(f"{self.name} {cause}")

    def damaged(self, kind: str) -> StudyError:
        return self.refuse(
            f"is cut short or damaged: it cannot be read as {kind}. Export it again."
        )


@dataclass(frozen=True)
class RawTable:
    """Columns are labelled by position. Rows are numbered as a spreadsheet or a GIS shows them."""

    name: str
    headers: list[str]
    cells: pd.DataFrame
    stored_numbers: pd.DataFrame | None = None
    """True where the file holds a number rather than text, so that its mark is beyond doubt."""
    shapes: "GeoSeries | None" = None
    comma_separated: bool = False
    encoding: str | None = None

    def position_of(self, wanted: str) -> int:
        """The column with this header; failing that, the one that differs in case or spacing."""
        for spelling in (str.strip, plain_word):
            found = [i for i, name in enumerate(self.headers) if spelling(name) == spelling(wanted)]
            if len(found) > 1:
                raise StudyError(f'{self.name} has {len(found)} columns named "{wanted}".')
            if found:
                return found[0]
        raise StudyError(
            f'{self.name} has no column "{wanted}". The nearest is '
            f'"{nearest(wanted, self.headers or [""])}". Name the right one in pipefail.toml.'
        )

    def column(self, header: str) -> pd.Series:
        return self.cells[self.position_of(header)]

    def is_stored_number(self, header: str) -> pd.Series:
        if self.stored_numbers is None:
            return pd.Series(False, self.cells.index)
        return self.stored_numbers[self.position_of(header)]


def typed_table(
    name: str,
    headers: list[str],
    columns: dict[int, pa.Array],
    rows: int,
    shapes: "GeoSeries | None",
) -> RawTable:
    """From a format whose columns have types."""
    index = pd.RangeIndex(1, rows + 1)
    cells = {i: _as_text(column).set_axis(index) for i, column in columns.items()}
    stored = {i: _is_number(column.type) for i, column in columns.items()}
    return RawTable(
        name,
        headers,
        pd.DataFrame(cells, index),
        pd.DataFrame(stored, index),
        None if shapes is None else shapes.set_axis(index),
    )


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)


def _as_text(column: pa.Array) -> pd.Series:
    if pa.types.is_timestamp(column.type):
        # Arrow's own cast needs a database of time zones that Windows lacks.
        text = pd.Series(column.to_pandas()).astype("str")
    elif pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        text = pd.Series([value and value.hex() for value in column.to_pylist()], dtype="str")
    elif pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        text = pd.Series(index=range(len(column)), dtype="str")
    else:
        spelt = column.cast(pa.large_string())
        if pa.types.is_floating(column.type):
            # An id or a count of milliseconds must not turn into 1.2949632e+12.
            number = column.cast(pa.float64())
            exact = pc.less(pc.abs(number), float(_LARGEST_EXACT_FLOAT))
            whole = pc.and_(pc.equal(pc.floor(number), number), exact)
            digits = number.cast(pa.int64(), safe=False).cast(pa.large_string())
            spelt = pc.if_else(whole, digits, spelt)
        text = pd.Series(spelt, dtype="str")
    return text.fillna("").str.strip()
