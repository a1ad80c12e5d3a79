"""One file of failures, as typed fields with their places on the network's plane."""

from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.dates import DateColumn
from pipefail_assets.intake.log_places import Network, onto_network
from pipefail_assets.intake.materials import read_materials
from pipefail_assets.intake.places import IMPOSSIBLE_PLACE, places_in_file, stated_crs, usable
from pipefail_assets.intake.purposes import read_purposes
from pipefail_assets.intake.sheet import Days, Sheet
from pipefail_assets.intake.spelling import own_ids, plain_label
from pipefail_assets.network.coordinates import Places
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import Batch
from pipefail_assets.study.sources import MILLIMETRES, FailureSource

NO_DATE, UNREADABLE_DATE, FUTURE = "no date", "unreadable date", "dated in the future"
AFTER_THE_END = "after the records end"


@dataclass(frozen=True)
class LogFile:
    name: str
    rows: pd.DataFrame
    """Each row's fields, beside the columns of its account."""
    stated_end: date | None
    is_full: bool
    misplaced: str | None
    """Why its coordinates were not used, where no failure needed them."""


def read_log_file(study: Study, batch: Batch | None, network: Network) -> LogFile:
    """Without a batch, the file that the settings name."""
    source = FailureSource.model_validate(batch.source) if batch else study.settings.failures
    end = batch.export_date if batch else study.settings.records.end
    sheet = Sheet.read(study.path_of(source), source, source.columns.headers())
    log, places = _read_fields(sheet, source, study)
    days = log["failure_date"]
    sheet.set_aside(days < pd.Timestamp(study.settings.records.start), "before the records start")
    sheet.set_aside(days > pd.Timestamp.today(), FUTURE)
    sheet.set_aside(days > pd.Timestamp(end or pd.NaT), AFTER_THE_END)
    if batch:
        # A row that a filter leaves out may cancel an earlier one of its day.
        left_out = DateColumn(sheet.text(source.columns.failure_date).where(days.isna()))
        log["failure_date"] = days.fillna(
            left_out.values(source.date_order or "day_first", source.time_zone)
        )
    log, misplaced = _placed(log, places, sheet, source.crs, network)
    id_header = source.columns.failure_id or source.columns.pipe_id
    rows = log.join(sheet.account("failures", id_header, batch and batch.label))
    name = batch.file_name if batch else sheet.name
    misplaced = batch.explained(misplaced) if batch and misplaced else misplaced
    return LogFile(name, rows, end, bool(batch and batch.is_full), misplaced)


def days_of_events(sheet: Sheet, header: str) -> Days:
    """A row without a readable one is set aside."""
    days = sheet.dates([header], of_pipes=False)[header]
    sheet.set_aside(sheet.text(header).isna(), NO_DATE)
    sheet.set_aside(days.first.isna(), UNREADABLE_DATE)
    return days


def _read_fields(sheet: Sheet, source: FailureSource, study: Study) -> tuple[pd.DataFrame, Places]:
    columns = source.columns
    days = days_of_events(sheet, columns.failure_date)
    sizes = {columns.diameter: source.diameter_unit} if columns.diameter else {}
    numbers = sheet.numbers({**dict.fromkeys([*columns.x, *columns.y]), **sizes})
    codes = plain_label(sheet.text(columns.material))
    materials = read_materials(codes, source.language, study.settings.materials)
    log = pd.DataFrame(
        {
            "failure_id": own_ids(sheet.text(columns.failure_id)),
            "pipe_id": sheet.text(columns.pipe_id),
            "failure_date": days.first,
            "date_is_partial": days.last > days.first,
            "material": materials["material"],
            "purpose": read_purposes(sheet.text(columns.purpose), study.settings),
            "cause": plain_label(sheet.text(columns.cause)),
            "diameter_mm": float("nan"),
            "install_year": float("nan"),
        }
    )
    if columns.diameter:
        sizes_mm = numbers[columns.diameter] * MILLIMETRES[source.diameter_unit]
        log["diameter_mm"] = sizes_mm.where(sizes_mm > 0)
    if columns.install_date:
        laid = sheet.dates([columns.install_date], of_pipes=True)[columns.install_date]
        log["install_year"] = laid.first.dt.year
    return log, places_in_file(sheet.table, numbers, columns)


def _placed(
    log: pd.DataFrame, places: Places, sheet: Sheet, crs: str | None, network: Network
) -> tuple[pd.DataFrame, str | None]:
    """A log that has no CRS has the pipes'."""
    own_crs = stated_crs(crs, places.crs or network.file_crs, sheet.name)
    given = replace(usable(places, sheet), crs=own_crs)
    try:
        on_plane, on_earth = onto_network(given, sheet.name, network)
    except StudyError as error:
        if (given.placed & log["pipe_id"].isna()).any() and network.pipes["x"].count():
            raise
        nowhere = dict.fromkeys(["x", "y", "longitude", "latitude"], float("nan"))
        return log.assign(**nowhere, lost_its_place=False), str(error)
    lost = places.placed & ~on_plane.placed
    sheet.note(lost, IMPOSSIBLE_PLACE)
    log = log.assign(x=on_plane.x, y=on_plane.y, lost_its_place=lost)
    return log.join(on_earth.on_earth()), None
