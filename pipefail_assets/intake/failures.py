"""Cleaning the failure log."""

from dataclasses import dataclass, replace

import pandas as pd
import pyproj

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.charging import NO_PIPE, REPEAT, charge
from pipefail_assets.intake.log_places import Network, onto_network
from pipefail_assets.intake.materials import read_materials
from pipefail_assets.intake.pipes import Inventories
from pipefail_assets.intake.places import IMPOSSIBLE_PLACE, places_in_file, stated_crs, usable
from pipefail_assets.intake.record_period import last_plausible_day
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.intake.spelling import listed_spelling, own_ids, plain_label
from pipefail_assets.network.coordinates import Places
from pipefail_assets.study.folder import Study
from pipefail_assets.study.period import Period
from pipefail_assets.study.settings import MILLIMETRES, Records


@dataclass(frozen=True)
class FailureLog:
    failures: pd.DataFrame
    """Every real failure within the period, charged in the latest inventory. Those of pipes that
    are gone have no pipe key."""
    charges: pd.DataFrame
    """`pipe_key` and `failure_date`, in every inventory."""
    period: Period
    account: pd.DataFrame
    misplaced: str | None
    """Why the log's coordinates were not used, where no failure needed them."""


def clean_failures(study: Study, inventories: Inventories) -> FailureLog:
    source, pipes = study.settings.failures, inventories.pipes
    sheet = Sheet.read(study.path_of(source), source, source.columns.headers())
    log, places = _read_fields(sheet, study)
    period = _keep_recorded_days(log, sheet, study.settings.records)
    log, misplaced = _placed(log, places, sheet, source.crs, inventories)

    listed = listed_spelling(log["pipe_id"], pipes["pipe_id"])
    log["pipe_id"] = listed.fillna(plain_label(log["pipe_id"]))
    identity = ["failure_date", "pipe_id", "failure_id", "x", "y"]
    log = log[sheet.in_use].sort_values(identity)
    same_day = log.duplicated(identity[:2]) & log["pipe_id"].notna()
    # Two rows that hold nothing but a date, or a pipe and a year, may well be two failures.
    repeats = same_day | (log.duplicated(identity) & (log[identity].count(axis="columns") > 1))
    repeats &= ~log["date_is_partial"] | (log.duplicated(identity) & log["failure_id"].notna())

    charges = []
    for number, inventory in pipes.groupby("inventory"):
        abandoned = inventories.abandoned[inventories.abandoned["inventory"] == number]
        found = charge(log, inventory, abandoned, inventories.other_ids, source.match_within_m)
        charged = found["pipe_key"].notna() & ~repeats
        charges.append(found[["pipe_key"]].join(log["failure_date"])[charged])
    lost_its_place = (found["reason"] == NO_PIPE) & (places.placed & log["x"].isna())
    reasons = found["reason"].mask(lost_its_place, IMPOSSIBLE_PLACE)
    reasons = reasons.mask(repeats & reasons.isna(), REPEAT)
    for reason in reasons.dropna().unique():
        sheet.set_aside(reasons == reason, reason)
    _require_a_failure(sheet)

    named = pipes.set_index("pipe_key")["pipe_id"].reindex(found["pipe_key"]).set_axis(log.index)
    failures = log.join(found).assign(
        row_number=log.index, pipe_id=named.fillna(log["pipe_id"]), not_charged_because=reasons
    )
    account = sheet.account("failures", source.columns.failure_id or source.columns.pipe_id)
    real = failures[~repeats & (reasons != REPEAT)]
    return FailureLog(real, pd.concat(charges), period, account, misplaced)


def _read_fields(sheet: Sheet, study: Study) -> tuple[pd.DataFrame, Places]:
    source = study.settings.failures
    columns = source.columns
    days = sheet.dates([columns.failure_date], of_pipes=False)[columns.failure_date]
    sheet.set_aside(sheet.text(columns.failure_date).isna(), "no date")
    sheet.set_aside(days.first.isna(), "unreadable date")
    sizes = {columns.diameter: source.diameter_unit} if columns.diameter else {}
    numbers = sheet.numbers({**dict.fromkeys([*columns.x, *columns.y]), **sizes})
    codes = plain_label(sheet.text(columns.material))
    log = pd.DataFrame(
        {
            "failure_id": own_ids(sheet.text(columns.failure_id)),
            "pipe_id": sheet.text(columns.pipe_id),
            "failure_date": days.first,
            "date_is_partial": days.last > days.first,
            "material": read_materials(codes, source.language, study.settings.materials)[
                "material"
            ],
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


def _keep_recorded_days(log: pd.DataFrame, sheet: Sheet, records: Records) -> Period:
    days = log["failure_date"]
    sheet.set_aside(days < pd.Timestamp(records.start), "before the records start")
    sheet.set_aside(days > pd.Timestamp.today(), "dated in the future")
    _require_a_failure(sheet)
    end = records.end or last_plausible_day(days[sheet.in_use])
    if not records.end and log["date_is_partial"][days.dt.year == end.year].all():
        raise StudyError(
            f"{sheet.name} dates its last failures by year or month alone, so it does not show "
            "when the records end. Set end under [records] in pipefail.toml."
        )
    sheet.set_aside(days > pd.Timestamp(end), "after the records end")
    _require_a_failure(sheet)
    return Period(records.start, end)


def _placed(
    log: pd.DataFrame, places: Places, sheet: Sheet, crs: str | None, inventories: Inventories
) -> tuple[pd.DataFrame, str | None]:
    """A log that has no CRS has the pipes'."""
    plane, file_crs = (
        pyproj.CRS(known.iloc[-1]) if len(known := inventories.exports[name].dropna()) else None
        for name in ("crs", "file_crs")
    )
    network = Network(inventories.pipes[["x", "y", "length_m"]], plane, file_crs)
    given = replace(usable(places, sheet), crs=stated_crs(crs, places.crs or file_crs, sheet.name))
    try:
        on_plane, on_earth = onto_network(given, sheet.name, network)
    except StudyError as error:
        if (given.placed & log["pipe_id"].isna()).any() and network.pipes["x"].count():
            raise
        nowhere = float("nan")
        return log.assign(x=nowhere, y=nowhere, longitude=nowhere, latitude=nowhere), str(error)
    sheet.note(places.placed & ~on_plane.placed, IMPOSSIBLE_PLACE)
    return log.assign(x=on_plane.x, y=on_plane.y).join(on_earth.on_earth()), None


def _require_a_failure(sheet: Sheet) -> None:
    if not sheet.in_use.any():
        raise StudyError(f"{sheet.name} has no usable failure ({sheet.reasons()}).")
