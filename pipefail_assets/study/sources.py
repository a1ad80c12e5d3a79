"""What `pipefail.toml`, or the file beside a batch, may say of pipes, failures and works."""

import codecs
from datetime import date
from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from pipefail_assets.errors import nearest

METRES = {"m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344}
MIXED = "mixed"
"""Inches for the sizes that pipes have in inches, and else millimetres."""
MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, MIXED: 1.0}

METRES_OF_WATER = {"m": 1.0, "ft": METRES["ft"], "bar": 10.1972, "kPa": 0.101972, "psi": 0.70307}

LANGUAGES = ("en", "fr", "de", "es")

UNDECIDED = "?"
PLANE = "plane"
"""In place of a CRS: metres on a plane that is nowhere on earth."""

DateOrder = Literal["day_first", "month_first"]
DecimalMark = Literal[".", ","]


def one_of(valid: tuple[str, ...]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in valid:
            choices = ", ".join(valid)
            raise ValueError(
                f'"{value}" is not known. Did you mean "{nearest(value, valid)}"? '
                f"The choices are {choices}"
            )
        return value

    return AfterValidator(check)


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f'"{name}" is not an encoding; try "utf-8" or "cp1252"') from None


def known_time_zone(name: str) -> str:
    if name not in (zones := available_timezones()):
        raise ValueError(f'"{name}" is not a time zone. Did you mean "{nearest(name, zones)}"?')
    return name


def _not_in_the_future(day: date) -> date:
    if day > date.today():
        raise ValueError(f"{day} lies in the future")
    return day


Texts = Annotated[list[str], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]
Header = Annotated[str | None, AfterValidator(lambda header: header or None)]
"""A column, or "" where the file has none."""


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_and_open_keys(cls, given: object) -> object:
        for key, value in given.items() if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(
                    f'"{key}" is not a setting. Did you mean "{nearest(key, cls.model_fields)}"?'
                )
            if value == UNDECIDED:
                raise ValueError(f'{key} is still "{UNDECIDED}". Fill it in, as its comment asks')
        return given


class Source(Section):
    """A file, and how to read its values."""

    file: str
    sheet: str | None = None
    layer: str | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    time_zone: Annotated[str, AfterValidator(known_time_zone)] | None = None
    unknown: Texts = []
    unknown_in: dict[str, Texts] = {}
    keep: dict[str, Texts] = {}
    drop: dict[str, Texts] = {}

    @property
    def part(self) -> str | None:
        """The sheet or layer, in a file that has several."""
        return self.sheet or self.layer


class Join(Source):
    """A side table that lends columns to the pipes."""

    on: str
    key: str
    columns: Texts


class Columns(Section):
    """The file's header for each of pipefail's fields."""

    x: Texts = []
    y: Texts = []
    geometry: Header = None

    @model_validator(mode="after")
    def _coordinates_come_in_pairs(self) -> Self:
        if len(self.x) != len(self.y):
            raise ValueError("x and y must name the same number of columns")
        return self

    def headers(self) -> list[str]:
        singles = self.model_dump(exclude={"x", "y"}, exclude_none=True).values()
        return [*singles, *self.x, *self.y]


class PipeColumns(Columns):
    pipe_id: str = "pipe_id"
    material: Header = "material"
    diameter: Header = "diameter_mm"
    length: Header = "length_m"
    install_date: Header = "install_date"
    retired_date: Header = None
    zone: Header = None
    street_id: Header = None
    from_node: Header = None
    to_node: Header = None
    former_id: Header = None
    purpose: Header = None
    burial_environment: Header = None
    lining: Header = None
    lining_date: Header = None
    protection_date: Header = None
    pressure: Header = None
    pressure_range: Header = None
    pressure_rises: Header = None
    elevation: Header = None


class FailureColumns(Columns):
    failure_date: str = "failure_date"
    pipe_id: Header = "pipe_id"
    failure_id: Header = None
    material: Header = None
    diameter: Header = None
    install_date: Header = None
    purpose: Header = None
    cause: Header = None


class NetworkSource(Source):
    """A file whose rows describe pipes and their places."""

    crs: str | None = None
    language: Annotated[str, one_of(LANGUAGES)] = "en"
    diameter_unit: Annotated[str, one_of(tuple(MILLIMETRES))] = "mm"


class Export(NetworkSource):
    """The inventory as it stood on one day."""

    export_date: date | None = None
    columns: PipeColumns = PipeColumns()
    length_unit: Annotated[str, one_of(tuple(METRES))] = "m"
    pressure_unit: Annotated[str, one_of(tuple(METRES_OF_WATER))] = "m"
    elevation_unit: Literal["m", "ft"] = "m"
    abandoned: dict[str, Texts] = {}
    features: Texts = []
    plan_columns: Texts = []
    joins: list[Join] = []


class PipeSource(Export):
    earlier: list[Export] = []

    @model_validator(mode="after")
    def _exports_can_be_put_in_order(self) -> Self:
        days = [export.export_date for export in self.earlier]
        if days and not (self.export_date and all(days)):
            raise ValueError("with several exports, each needs its export_date")
        if len({*days}) < len(days):
            raise ValueError("two exports have the same export_date")
        if any(day and self.export_date and day >= self.export_date for day in days):
            raise ValueError("[pipes] must be the latest export, and pipes.earlier the others")
        return self

    @property
    def exports(self) -> list[Export]:
        """Oldest first. An earlier one has the latest's features and joins, unless it says."""
        shared = {"features": self.features, "joins": self.joins}
        earlier = [
            export.model_copy(
                update={key: v for key, v in shared.items() if key not in export.model_fields_set}
            )
            for export in self.earlier
        ]
        return [*sorted(earlier, key=lambda export: str(export.export_date)), self]


class FailureSource(NetworkSource):
    columns: FailureColumns = FailureColumns()
    match_within_m: Annotated[float, Field(ge=0, le=200)] = 30
    not_deterioration: Texts = []


class WorksColumns(Section):
    pipe_id: str = "pipe_id"
    work_date: str = "work_date"
    work: Header = None
    new_id: Header = None
    material: Header = None
    diameter: Header = None

    def headers(self) -> list[str]:
        return list(self.model_dump(exclude_none=True).values())


class WorksSource(NetworkSource):
    """A list of pipes that were renewed or abandoned."""

    columns: WorksColumns = WorksColumns()
    work: Literal["renewed", "abandoned"] | None = None


class Declaration(Section):
    """What a file beside a batch may say, apart from how to read it."""

    kind: Literal["failures", "pipes", "works"] | None = None
    full: bool = False
    export_date: Annotated[date, AfterValidator(_not_in_the_future)] | None = None
