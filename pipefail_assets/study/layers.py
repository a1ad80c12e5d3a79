"""What `pipefail.toml` may say of further sources, and of basic units."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from pipefail_assets.features import catalogue
from pipefail_assets.features.catalogue import Feature
from pipefail_assets.study.sources import Columns, Header, Section, Source, Texts


def _plain_name(name: str) -> str:
    if not re.fullmatch("[a-z][a-z0-9_]*", name):
        raise ValueError(f'"{name}" must be small letters, digits and _, such as "green_zone"')
    return name


FeatureName = Annotated[str, AfterValidator(_plain_name)]
Reach = Annotated[float, Field(ge=0, le=200)]


class Layer(Source):
    """A file whose rows have places."""

    crs: str | None = None
    columns: Columns = Columns()


class Overlay(Layer):
    name: FeatureName
    take: Literal["class", "share", "nearest"]
    column: Header = None
    within_m: Annotated[float, Field(ge=0)] | None = None
    outside: str | None = None

    @model_validator(mode="after")
    def _has_what_it_takes(self) -> Self:
        if self.take == "class" and not self.column:
            raise ValueError(f"{self.name} takes a class, so name the column that holds it")
        if self.take == "share" and self.column:
            raise ValueError(f"{self.name} takes a share, so it has no column. Choose rows by keep")
        if self.outside and self.take != "class":
            raise ValueError(f'{self.name} has a class for outside, so set take = "class"')
        return self

    def features(self, is_label: bool = False) -> list[Feature]:
        if self.name == catalogue.BURIAL_ENVIRONMENT.name and self.column:
            return [catalogue.BURIAL_ENVIRONMENT]
        kinds = {
            "class": [catalogue.MAIN_CLASS],
            "share": [catalogue.SHARE, catalogue.LENGTH_INSIDE, catalogue.IS_INSIDE],
            "nearest": [catalogue.NEAREST_VALUE if self.column else catalogue.DISTANCE],
        }
        return [kind.named(self.name, is_label) for kind in kinds[self.take]]


class ColumnsOnPipes(Columns):
    pipe_id: Header = None
    purpose: Header = None


class OnPipes(Layer):
    """A file whose rows belong to pipes, by id or by place."""

    columns: ColumnsOnPipes = ColumnsOnPipes()
    within_m: Reach = 2


class FittingColumns(ColumnsOnPipes):
    install_date: Header = None
    retired_date: Header = None


class Fittings(OnPipes):
    kind: Literal["valve", "hydrant", "other"] = "other"
    columns: FittingColumns = FittingColumns()


class DatedColumns(ColumnsOnPipes):
    date: str = "date"


class Operations(OnPipes):
    kind: Literal["pipe", "accessory", "other"]
    columns: DatedColumns = DatedColumns()


class ReadingColumns(DatedColumns):
    value: str = "value"
    sensor: Header = None


class Readings(OnPipes):
    name: FeatureName
    columns: ReadingColumns = ReadingColumns()
    disconnected: Texts | None = None

    def features(self, is_label: bool = False) -> list[Feature]:
        is_insulation = self.name == catalogue.INSULATION_LEVEL.name
        kind = catalogue.INSULATION_LEVEL if is_insulation else catalogue.READING
        return [kind.named(self.name, is_label)]


class HydraulicModel(Source):
    crs: str | None = None
    join: Literal["id", "place"] | None = None
    within_m: Reach = 20


class Pressure(Section):
    model: HydraulicModel | None = None
    heads: dict[str, float] = {}


class Topology(Section):
    snap_m: Annotated[float, Field(ge=0, le=10)] = 0.5


class Rehabilitation(Section):
    renewing_linings: Texts = []


class Units(Section):
    shortest_m: Annotated[float, Field(ge=0)] = 1
    longest_m: Annotated[float, Field(ge=2, le=100_000)] = 36
    split_by: Texts | None = None

    @model_validator(mode="after")
    def _halves_are_long_enough(self) -> Self:
        if self.longest_m < 2 * self.shortest_m:
            raise ValueError("longest_m must be at least twice shortest_m")
        return self
