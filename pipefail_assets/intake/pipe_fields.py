"""The inventory's columns as typed fields, in metres and millimetres."""

from dataclasses import dataclass

import pandas as pd

from pipefail_assets.intake.ids import plain_label
from pipefail_assets.intake.joins import side_rows
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.study.folder import Study
from pipefail_assets.study.settings import METRES, MILLIMETRES, PipeSource

_LABELS = ("material", "zone", "street_id", "from_node", "to_node")


@dataclass(frozen=True)
class PipeFields:
    """A row for each row of the inventory, not yet cleaned."""

    sheet: Sheet
    side_sheets: list[Sheet]
    pipes: pd.DataFrame
    features: pd.DataFrame


def read_pipe_fields(study: Study) -> PipeFields:
    source, columns = study.settings.pipes, study.settings.pipes.columns
    lent = {header for join in source.joins for header in join.columns}
    own = [header for header in [*columns.headers(), *source.features] if header not in lent]
    keys = [columns.pipe_id, *(join.on for join in source.joins)]
    sheet = Sheet(study.path_of(source), source, [*keys, *own])
    values = _typed(sheet, own, source)
    side_sheets = []
    for join in source.joins:
        side = Sheet(study.path_of(join), join, [join.key, *join.columns])
        rows = side_rows(sheet, side, join)
        for header, column in _typed(side, join.columns, source).items():
            values[header] = column.reindex(rows).set_axis(rows.index)
        side_sheets.append(side)

    blank = sheet.text(None)
    pipes = pd.DataFrame(
        {
            "pipe_id": sheet.text(columns.pipe_id),
            "diameter_mm": values[columns.diameter] * MILLIMETRES[source.diameter_unit],
            "length_m": values[columns.length] * METRES[source.length_unit],
            "install_date": values[columns.install_date],
            "retired_date": values.get(columns.retired_date or "", blank.astype("datetime64[s]")),
            **{name: values.get(getattr(columns, name), blank) for name in _LABELS},
            "x": mean_coordinate([values[header] for header in columns.x]),
            "y": mean_coordinate([values[header] for header in columns.y]),
        }
    )
    features = pd.DataFrame({header: values[header] for header in source.features}, pipes.index)
    return PipeFields(sheet, side_sheets, pipes, features)


def mean_coordinate(columns: list[pd.Series]) -> pd.Series | float:
    """The mean of the known coordinates. Systems write 0 for a place that they do not know."""
    if not columns:
        return float("nan")
    table = pd.concat(columns, axis="columns")
    return table.mask(table == 0).mean(axis="columns")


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
    return values | {h: plain_label(sheet.text(h)) for h in headers if h not in values}
