"""A first reading of two files, for `pipefail init` to write down."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import charset_normalizer
import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.csv_file import open_csv, plain_header
from pipefail_assets.intake.dates import DateColumn
from pipefail_assets.intake.numbers import bare_numbers, decimal_evidence
from pipefail_assets.intake.record_period import proposed_start
from pipefail_assets.intake.sheet import ALWAYS_UNKNOWN, clear_reading, holds
from pipefail_assets.study.folder import existing_file
from pipefail_assets.study.settings import METRES, MILLIMETRES, DateOrder, DecimalMark

# Headers by field, likeliest first, without regard to case, spaces or punctuation.
_PLACE = {"x": "x easting longitude lon", "y": "y northing latitude lat"}
PIPE_HEADERS = {
    "pipe_id": "pipe_id asset_id facility_id main_id",
    "material": "material pipe_material",
    "diameter": " ".join(f"diameter_{unit}" for unit in MILLIMETRES) + " diameter pipe_size size",
    "length": " ".join(f"length_{unit}" for unit in METRES) + " length shape_length",
    "install_date": "install_date installation_date date_installed install_year year_installed",
    "retired_date": "retired_date abandoned_date",
    "zone": "zone pressure_zone",
    "street_id": "street_id",
    "from_node": "from_node",
    "to_node": "to_node",
    **_PLACE,
}
FAILURE_HEADERS = {
    "failure_date": "failure_date break_date incident_date date",
    "pipe_id": PIPE_HEADERS["pipe_id"],
    "failure_id": "failure_id break_id incident_id",
    **_PLACE,
}
_UNITS = {"length": METRES, "diameter": MILLIMETRES}
# A few accents among many numbers cannot tell code pages apart, so only the usual one is tried.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NO_ID = (*ALWAYS_UNKNOWN, "0", "-1")
_NUMBERS = ("length", "diameter", "x", "y")


@dataclass
class Proposal:
    """What one file shows of itself. Whatever it does not show is left open."""

    path: Path
    encoding: str
    headers: list[str]
    columns: dict[str, str]
    units: dict[str, str | None] = field(default_factory=dict)
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    date_order_is_open: bool = False
    in_degrees: bool = False
    start: date | None = None


def propose(path: Path, usual_headers: Mapping[str, str]) -> Proposal:
    encoding = _encoding_of(existing_file(path))
    file = open_csv(path, encoding, " ".join(usual_headers.values()).split())
    found = {plain_header(header): header.strip() for header in file.headers}
    columns = {}
    for name, spellings in usual_headers.items():
        matches = [found[key] for key in map(plain_header, spellings.split()) if key in found]
        if matches:
            columns[name] = matches[0]
    if ("x" in columns) != ("y" in columns):
        columns = {name: header for name, header in columns.items() if name not in _PLACE}

    proposal = Proposal(path, encoding, list(found.values()), columns)
    proposal.in_degrees = plain_header(columns.get("x", "")).startswith("lon")
    for name, units in _UNITS.items():
        if name in usual_headers:
            suffix = plain_header(columns.get(name, "")).removeprefix(name)
            proposal.units[name] = suffix if suffix in units else None
    _read_values(proposal, file.read(list(columns.values()) or file.headers[:1]))
    return proposal


def _encoding_of(path: Path) -> str:
    match = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise StudyError(f"{path} is not text in a usual encoding. Save it as CSV UTF-8.")
    return match.encoding.replace("_", "-")


def _read_values(proposal: Proposal, cells: pd.DataFrame) -> None:
    text = {name: cells[header] for name, header in proposal.columns.items()}
    numbers = [bare_numbers(text[name]) for name in _NUMBERS if name in text]
    if numbers and clear_reading(decimal_evidence(numbers)) == ",":
        proposal.decimal = ","
    dates = [column for name, column in text.items() if name.endswith("_date")]
    if not dates:
        return
    column = DateColumn(pd.concat(dates, ignore_index=True), partial="failure_date" not in text)
    proposal.date_order = clear_reading(column.evidence())
    proposal.date_order_is_open = not proposal.date_order and not column.ambiguous().empty
    if "failure_date" in text:
        days = column.values(proposal.date_order or "day_first").dropna()
        if days.empty:
            raise StudyError(
                f"{proposal.path} has no usable failure: the column "
                f'"{proposal.columns["failure_date"]}" holds no readable date.'
            )
        # Years in which failures were not yet tied to pipes would pass for years without any.
        named = (
            days[~holds(text["pipe_id"], _NO_ID).to_numpy()[days.index]]
            if "pipe_id" in text
            else days
        )
        proposal.start = proposed_start(named if len(named) else days)
