"""Things that happened to a pipe on a day. Each counts from the 1 January after it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pipefail_assets.features import catalogue
from pipefail_assets.features.timelines import Timeline, tallies
from pipefail_assets.intake.findings import counted
from pipefail_assets.intake.layers.attachment import attach, attached
from pipefail_assets.intake.layers.segments import Reading, Segments
from pipefail_assets.intake.log_file import FUTURE, days_of_events
from pipefail_assets.intake.sheet import Sheet, holds
from pipefail_assets.study.folder import Study
from pipefail_assets.study.layers import Operations, Readings

_OPERATIONS = {
    "pipe": catalogue.PIPE_OPERATIONS,
    "accessory": catalogue.ACCESSORY_OPERATIONS,
    "other": catalogue.OTHER_OPERATIONS,
}
_TREATMENTS = {
    "lining_date": catalogue.YEARS_SINCE_LINING,
    "protection_date": catalogue.YEARS_SINCE_PROTECTION,
}
_DISCONNECTED = [
    *("disconnected", "disconnect", "open circuit", "wire break", "broken wire", "no signal"),
    *("offline", "unterbrochen", "Drahtbruch", "déconnecté", "deconnecte", "desconectado"),
]


def read_dated_records(study: Study, segments: Segments) -> Iterator[Reading]:
    for column, feature in _TREATMENTS.items():
        if segments.have(column):
            yield _treated(study, column, feature, segments)
    if study.settings.operations:
        yield from _operations(study, segments)
    for source in study.settings.readings:
        yield from _readings(study, source, segments)


def _treated(study: Study, column: str, feature: catalogue.Feature, segments: Segments) -> Reading:
    """What was done before a pipe was laid was done to its predecessor."""
    pipes = segments.columns(f"{column}, lining")
    renews = holds(pipes["lining"], study.settings.rehabilitation.renewing_linings)
    days = pipes[column].mask(renews & (column == "lining_date"))
    years = days[~(days < segments.lives["install_date"])].dropna().dt.year
    rows = pd.DataFrame({"pipe": years.index, "from_year": years + 1, "value": years})
    timeline = Timeline.of(feature, rows)
    remark = f"{segments.share_with(timeline):.1%} of the length has a {column.replace('_', ' ')}."
    return Reading([timeline], [], [(True, remark)])


def _dated_sheet(study: Study, source: Operations | Readings) -> tuple[Sheet, pd.Series]:
    sheet = Sheet.read(study.path_of(source), source, source.columns.headers())
    days = days_of_events(sheet, source.columns.date).first
    sheet.set_aside(days > pd.Timestamp.today(), FUTURE)
    return sheet, days


def _operations(study: Study, segments: Segments) -> Iterator[Reading]:
    things = []
    for source in study.settings.operations:
        sheet, days = _dated_sheet(study, source)
        pairs = attach(sheet, source, study, segments)
        after = days[pairs["row"]].dt.year.to_numpy() + 1
        things.append(
            pairs.assign(first_year=after, last_year=after, install_year=np.nan, kind=source.kind)
        )
        account = sheet.account("operations", source.columns.pipe_id, source.kind)
        yield attached(sheet, account, "operation")
    timelines = [
        Timeline.of(_OPERATIONS[str(kind)], tallies(rows)[0])
        for kind, rows in pd.concat(things).groupby("kind")
    ]
    yield Reading(timelines, [], [])


def _readings(study: Study, source: Readings, segments: Segments) -> Iterator[Reading]:
    sheet, days = _dated_sheet(study, source)
    columns = source.columns
    marks = _DISCONNECTED if source.disconnected is None else source.disconnected
    is_off = holds(sheet.text(columns.value), marks) | holds(sheet.text(columns.sensor), marks)
    sheet.set_aside(sheet.text(columns.value).isna() & ~is_off, f"no {columns.value}")
    sheet.forget(columns.value, is_off)
    # Every snapshot that sees any reading sees those of the first year.
    years = days.dt.year.where(sheet.in_use & ~is_off)
    values = sheet.numbers_or_labels(columns.value, judged_by=years == years.min())
    is_insulation = source.name == catalogue.INSULATION_LEVEL.name
    if is_insulation and source.disconnected is None and values.dtype == float:
        # Its levels run from 1, and monitors write 0 for a wire that they cannot reach.
        is_off, values = is_off | (values <= 0), values.mask(values <= 0)

    rows = attach(sheet, source, study, segments)
    rows = rows.assign(day=days[rows["row"]].array, value=values[rows["row"]].array)
    rows = rows[~(rows["day"] < segments.lives["install_date"].to_numpy()[rows["pipe"]])]
    # Of one day's readings the lowest stands, whatever their order in the file.
    rows = rows.sort_values(["day", "value"], ascending=[True, False], na_position="first")
    (feature,) = source.features(is_label=values.dtype != float)
    timeline = Timeline.of(feature, rows.assign(from_year=rows["day"].dt.year + 1))

    yield attached(sheet, sheet.account("readings", columns.pipe_id, source.name), "reading")
    count = int((is_off & sheet.in_use).sum())
    remark = f"{counted(count, 'reading')} found the sensor disconnected."
    yield Reading([timeline], [], [(True, remark)] * bool(count))
