"""An export's columns as typed fields, in metres and millimetres."""

from dataclasses import dataclass, replace

import pandas as pd

from pipefail_assets.intake.joins import side_rows
from pipefail_assets.intake.materials import read_materials
from pipefail_assets.intake.places import places_in_file, stated_crs
from pipefail_assets.intake.purposes import read_purposes
from pipefail_assets.intake.sheet import FILTERED, Sheet, holds
from pipefail_assets.intake.spelling import REMARK, TOTAL, own_ids, plain_label, plain_word
from pipefail_assets.network.coordinates import Places
from pipefail_assets.study.folder import Study
from pipefail_assets.study.settings import HEATING
from pipefail_assets.study.sources import (
    METRES,
    METRES_OF_WATER,
    MILLIMETRES,
    Export,
    Join,
    PipeColumns,
)

FEATURE = "feature "
"""Starts the name of a further feature column."""
PLANNING = "plan "
"""Likewise, of one that only the plan reads."""
_LABELS = ("material", "zone", "street_id", "from_node", "to_node", "burial_environment", "lining")
_PRESSURES = ("pressure", "pressure_range", "pressure_rises")
_DATES = ("install_date", "retired_date", "lining_date", "protection_date")
_LAST_DAY = "last day of "


@dataclass(frozen=True)
class PipeFields:
    """A row for each row of the export, not yet cleaned."""

    sheet: Sheet
    side_sheets: list[Sheet]
    pipes: pd.DataFrame
    places: Places
    abandoned_by: pd.Series
    """For a pipe that is marked as abandoned, the reason to give if it has no retired date."""


def read_pipe_fields(study: Study, source: Export) -> PipeFields:
    columns = source.columns
    used = [*columns.headers(), *source.features, *source.plan_columns]
    own = [header for header in used if not any(_lends(join, header) for join in source.joins)]
    keys = [columns.pipe_id, *(join.on for join in source.joins)]
    sheet = Sheet.read(study.path_of(source), source, [*keys, *own, *source.abandoned])
    sheet.set_aside(_is_footer(sheet, columns), "a total or a remark, not a pipe")
    values = _typed(sheet, own, source)
    side_sheets = []
    for join in source.joins:
        lent = [header for header in used if _lends(join, header)]
        side = Sheet.read(study.path_of(join), join, [join.key, *join.columns, *lent])
        rows = side_rows(sheet, side, join)
        for header, column in _typed(side, lent, source).items():
            values[header] = column.reindex(rows).set_axis(rows.index)
        side_sheets.append(side)

    def field(header: str | None, dtype: str, prefix: str = "") -> pd.Series:
        return (
            values[prefix + header] if header else pd.Series(index=sheet.in_use.index, dtype=dtype)
        )

    codes, head_m = field(columns.material, "str"), METRES_OF_WATER[source.pressure_unit]
    if study.settings.kind == HEATING and not study.settings.pipes.columns.material:
        codes = codes.fillna("STEEL")
    pipes = pd.DataFrame(
        {
            "pipe_id": own_ids(sheet.text(columns.pipe_id).where(sheet.in_use)),
            "former_id": field(columns.former_id, "str"),
            "material_code": codes,
            "diameter_mm": field(columns.diameter, "float") * MILLIMETRES[source.diameter_unit],
            "length_m": field(columns.length, "float") * METRES[source.length_unit],
            "install_date": field(columns.install_date, "datetime64[s]"),
            "laid_by": field(columns.install_date, "datetime64[s]", _LAST_DAY),
            # A pipe retired "in 2015" may have failed on any day of that year.
            "retired_date": field(columns.retired_date, "datetime64[s]", _LAST_DAY),
            **{name: field(getattr(columns, name), "str") for name in _LABELS[1:]},
            "purpose": read_purposes(field(columns.purpose, "str"), study.settings),
            **{name: field(getattr(columns, name), "datetime64[s]") for name in _DATES[2:]},
            **{f"{name}_m": field(getattr(columns, name), "float") * head_m for name in _PRESSURES},
            "elevation_m": field(columns.elevation, "float") * METRES[source.elevation_unit],
            **{FEATURE + header: values[header] for header in source.features},
            **{PLANNING + header: values[header] for header in source.plan_columns},
        }
    ).join(read_materials(codes, source.language, study.settings.materials))
    places = places_in_file(sheet.table, values, columns)
    places = replace(places, crs=stated_crs(source.crs, places.crs, sheet.name))
    abandoned_by = sheet.text(None)
    for header, marks in source.abandoned.items():
        marked = holds(sheet.table.column(header), marks)
        abandoned_by = abandoned_by.mask(marked, f"{FILTERED} {header}")
    return PipeFields(sheet, side_sheets, pipes, places, abandoned_by)


def _lends(join: Join, header: str) -> bool:
    return plain_word(header) in map(plain_word, join.columns)


def _is_footer(sheet: Sheet, columns: PipeColumns) -> pd.Series:
    """A total or a remark that a report put where an id belongs."""
    ids = sheet.text(columns.pipe_id)
    total = ids.str.fullmatch(TOTAL, case=False, na=False)
    if columns.material in sheet.headers:
        total &= sheet.text(columns.material).isna()
    alone = pd.Series(sheet.table.shapes is None, ids.index)
    for header in {*sheet.headers} - {columns.pipe_id}:
        alone &= sheet.text(header).isna()
    return total | (alone & ids.str.fullmatch(REMARK, na=False))


def _typed(sheet: Sheet, headers: list[str], source: Export) -> dict[str, pd.Series]:
    columns = source.columns
    labels = {getattr(columns, name) for name in (*_LABELS, "purpose")}
    features = [
        h for h in (*source.features, *source.plan_columns) if h in headers and h not in labels
    ]
    units: dict[str | None, str | None] = {
        **dict.fromkeys([*columns.x, *columns.y, *filter(sheet.holds_numbers, features)]),
        **dict.fromkeys(getattr(columns, name) for name in (*_PRESSURES, "elevation")),
        columns.length: source.length_unit,
        columns.diameter: source.diameter_unit,
    }
    values = sheet.numbers({header: units[header] for header in headers if header in units})
    dates = [h for h in headers if h in [getattr(columns, name) for name in _DATES]]
    for header, days in sheet.dates(dates, of_pipes=True).items():
        values |= {header: days.first, _LAST_DAY + header: days.last}
    rest = [header for header in headers if header not in (*values, columns.geometry)]
    return values | {header: plain_label(sheet.text(header)) for header in rest}
