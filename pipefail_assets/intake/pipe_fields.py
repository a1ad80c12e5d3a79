"""The inventory's columns as typed fields, in metres and millimetres."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipefail_assets.intake.csv_file import plain_header
from pipefail_assets.intake.joins import side_rows
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.intake.spelling import own_ids, plain_label
from pipefail_assets.study.folder import Study
from pipefail_assets.study.settings import (
    METRES,
    MILLIMETRES,
    Columns,
    Join,
    PipeColumns,
    PipeSource,
)

_LABELS = ("material", "zone", "street_id", "from_node", "to_node")
_TOTAL = r"(grand |sub ?)?(totals?|sum|summe|gesamt|somme|suma)( [^0-9]*)?:?"
_NOT_AN_ID = r"\S+(\s+\S+){2,}|[-=*_`#]+"  # several words, or none


@dataclass(frozen=True)
class PipeFields:
    """A row for each row of the inventory, not yet cleaned."""

    sheet: Sheet
    side_sheets: list[Sheet]
    pipes: pd.DataFrame
    features: pd.DataFrame


def read_pipe_fields(study: Study) -> PipeFields:
    source, columns = study.settings.pipes, study.settings.pipes.columns
    used = [*columns.headers(), *source.features]
    own = [header for header in used if not any(_lends(join, header) for join in source.joins)]
    keys = [columns.pipe_id, *(join.on for join in source.joins)]
    sheet = Sheet(study.path_of(source), source, [*keys, *own])
    sheet.set_aside(_is_footer(sheet, columns), "a total or a remark, not a pipe")
    values = _typed(sheet, own, source)
    side_sheets = []
    for join in source.joins:
        lent = [header for header in used if _lends(join, header)]
        side = Sheet(study.path_of(join), join, [join.key, *join.columns, *lent])
        rows = side_rows(sheet, side, join)
        for header, column in _typed(side, lent, source).items():
            values[header] = column.reindex(rows).set_axis(rows.index)
        side_sheets.append(side)

    blank = sheet.text(None)
    pipes = pd.DataFrame(
        {
            "pipe_id": own_ids(sheet.text(columns.pipe_id).where(sheet.in_use)),
            "diameter_mm": values[columns.diameter] * MILLIMETRES[source.diameter_unit],
            "length_m": values[columns.length] * METRES[source.length_unit],
            "install_date": values[columns.install_date],
            "retired_date": values.get(columns.retired_date or "", blank.astype("datetime64[s]")),
            **{name: values.get(getattr(columns, name), blank) for name in _LABELS},
            **mean_place(values, columns),
        }
    )
    features = pd.DataFrame({header: values[header] for header in source.features}, pipes.index)
    return PipeFields(sheet, side_sheets, pipes, features)


def _lends(join: Join, header: str) -> bool:
    return plain_header(header) in map(plain_header, join.columns)


def mean_place(values: Mapping[str, pd.Series], columns: Columns) -> dict[str, pd.Series | float]:
    """The mean of a row's known points. Systems write 0, 0 for a place that they do not know."""
    if not columns.x:
        return {"x": np.nan, "y": np.nan}
    x, y = (
        pd.DataFrame(dict(enumerate(values[header] for header in headers)))
        for headers in (columns.x, columns.y)
    )
    known = x.notna() & y.notna() & ((x != 0) | (y != 0))
    return {"x": x[known].mean(axis="columns"), "y": y[known].mean(axis="columns")}


def _is_footer(sheet: Sheet, columns: PipeColumns) -> pd.Series:
    """A total or a remark that a report put where an id belongs."""
    ids = sheet.text(columns.pipe_id)
    total = ids.str.fullmatch(_TOTAL, case=False, na=False)
    if columns.material in sheet.headers:
        total &= sheet.text(columns.material).isna()
    others = [sheet.text(h).notna() for h in sheet.headers if h != columns.pipe_id]
    alone = ~pd.concat(others, axis="columns").any(axis="columns")
    return total | (alone & ids.str.fullmatch(_NOT_AN_ID, na=False))


def _typed(sheet: Sheet, headers: list[str], source: PipeSource) -> dict[str, pd.Series]:
    columns = source.columns
    labels = {getattr(columns, name) for name in _LABELS}
    features = [h for h in source.features if h in headers and h not in labels]
    units: dict[str, str | None] = {
        **dict.fromkeys([*columns.x, *columns.y, *filter(sheet.holds_numbers, features)]),
        columns.length: source.length_unit,
        columns.diameter: source.diameter_unit,
    }
    values = sheet.numbers({header: unit for header, unit in units.items() if header in headers})
    dates = [h for h in headers if h in (columns.install_date, columns.retired_date)]
    if dates:
        values |= sheet.dates(dates, of_pipes=True)
    if (retired := columns.retired_date) and retired in dates:
        # A pipe retired "in 2015" may have failed on any day of that year.
        year_alone = plain_label(sheet.text(retired)).str.fullmatch(r"\d{4}", na=False)
        values[retired] = values[retired].mask(year_alone, values[retired] + pd.offsets.YearEnd(0))
    return values | {h: plain_label(sheet.text(h)) for h in headers if h not in values}
