"""What `pipefail.toml` may say."""

import codecs
import os
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from pipefail_assets.errors import nearest
from pipefail_assets.models.catalogue import MODELS

METRES = {"m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344}
MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}

UNDECIDED = "?"

DateOrder = Literal["day_first", "month_first"]
DecimalMark = Literal[".", ","]


def _one_of(valid: tuple[str, ...]) -> AfterValidator:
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


def _day_of_year(text: str) -> str:
    try:
        date.fromisoformat(f"2001-{text}")
    except ValueError:
        raise ValueError(f'"{text}" is not a month and day, such as "07-01"') from None
    return text


Texts = Annotated[list[str], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]
ModelName = Annotated[str, _one_of(tuple(MODELS))]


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
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8"
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    unknown: Texts = []
    unknown_in: dict[str, Texts] = {}
    keep: dict[str, Texts] = {}
    drop: dict[str, Texts] = {}


class Join(Source):
    """A side table that lends columns to the pipes."""

    on: str
    key: str
    columns: Texts


class Columns(Section):
    """The file's header for each of pipefail's fields."""

    x: Texts = []
    y: Texts = []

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
    material: str = "material"
    diameter: str = "diameter_mm"
    length: str = "length_m"
    install_date: str = "install_date"
    retired_date: str | None = None
    zone: str | None = None
    street_id: str | None = None
    from_node: str | None = None
    to_node: str | None = None


class FailureColumns(Columns):
    failure_date: str = "failure_date"
    pipe_id: str = "pipe_id"
    failure_id: str | None = None


class PipeSource(Source):
    columns: PipeColumns = PipeColumns()
    length_unit: Annotated[str, _one_of(tuple(METRES))] = "m"
    diameter_unit: Annotated[str, _one_of(tuple(MILLIMETRES))] = "mm"
    crs: str | None = None
    features: Texts = []
    joins: list[Join] = []


class FailureSource(Source):
    columns: FailureColumns = FailureColumns()


class Records(Section):
    start: Annotated[date, Field(ge=date(1900, 1, 1))]
    end: date | None = None
    next_year_from: Annotated[str, AfterValidator(_day_of_year)] = "07-01"

    @model_validator(mode="after")
    def _lies_in_the_past_and_in_order(self) -> Self:
        if max(self.start, self.end or self.start) > date.today():
            raise ValueError("start and end cannot lie in the future")
        if self.end and self.end < self.start:
            raise ValueError(f"end ({self.end}) is before start ({self.start})")
        return self


class Forecasting(Section):
    model: ModelName = "default"
    peers: list[ModelName] = ["oldest_first", "past_failures", "credibility", "leyp"]

    @property
    def other_models(self) -> list[str]:
        return [name for name in dict.fromkeys(self.peers) if name != self.model]


class Machine(Section):
    threads: Annotated[int, Field(ge=1)] = min(os.cpu_count() or 1, 4)
    database_memory_mb: Annotated[int, Field(ge=250)] = 1000


class Settings(Section):
    pipes: PipeSource
    failures: FailureSource
    records: Records
    forecast: Forecasting = Forecasting()
    machine: Machine = Machine()
