"""What `pipefail.toml` may say of costs, and of the plan."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from pipefail_assets.study.layers import FeatureName, Layer
from pipefail_assets.study.sources import Header, Section, Texts

MOST_MONEY, MOST_KM, MOST_YEARS = 1e14, 1e6, 20
Money = Annotated[float, Field(ge=0, le=MOST_MONEY)]
Price = Annotated[float, Field(ge=0.01, le=MOST_MONEY / 1e4)]
ByDiameter = Annotated[
    dict[Annotated[float, Field(gt=0)], Price],
    BeforeValidator(lambda given: given if isinstance(given, dict) else {1: given}),
    Field(min_length=1),
]
Year = Annotated[int, Field(ge=1900, le=2200)]


class Lookup(Layer):
    """A value for each pipe: from a column of the inventory or, with a file, from a layer."""

    file: str = ""
    column: Header = None
    within_m: Annotated[float, Field(ge=0, le=10_000)] = 30
    take: Literal["nearest", "sum"] = "nearest"


class Consequence(Lookup):
    name: FeatureName
    each: Money | None = None
    classes: dict[str, Money] = {}

    @model_validator(mode="after")
    def _has_a_source_and_a_price(self) -> Self:
        if not (self.file or self.column):
            raise ValueError(f"{self.name} needs a column of the inventory, or the file of a layer")
        if (self.each is None) == (not self.classes):
            raise ValueError(f"{self.name} needs either each or classes, to say what it costs")
        if self.classes and (not self.column or self.take == "sum"):
            raise ValueError(f"{self.name} has classes, so it needs a column, and takes no sum")
        return self


class Surface(Lookup):
    column: str
    take: Literal["nearest"] = "nearest"
    factors: dict[str, Annotated[float, Field(ge=0.01, le=100)]]


class RoadWorks(Lookup):
    take: Literal["nearest"] = "nearest"
    year: Year | None = None
    streets: dict[str, Year] = {}
    saving: Annotated[float, Field(ge=0, le=0.95)] = 0.3

    @model_validator(mode="after")
    def _says_when(self) -> Self:
        if self.file and not (self.column or self.year):
            raise ValueError("a layer of road works needs the column with their year, or one year")
        if self.year and (self.column or not self.file):
            raise ValueError("year is for a layer whose works are all in one year")
        return self


class Costs(Section):
    currency: Annotated[str, Field(max_length=8)] = ""
    repair: ByDiameter | None = None
    renewal: ByDiameter | None = None
    site: Money | None = None
    surface: Surface | None = None
    discount_rate: Annotated[float, Field(ge=0, le=0.3)] = 0.03


class Request(Section):
    """What a plan may spend."""

    budget: Annotated[float, Field(gt=0, le=MOST_MONEY)] | None = None
    km: Annotated[float, Field(gt=0, le=MOST_KM)] | None = None
    years: Annotated[int, Field(ge=1, le=MOST_YEARS)] = 1

    @model_validator(mode="after")
    def _has_one_limit(self) -> Self:
        if self.budget and self.km:
            raise ValueError("give a budget or km, and not both")
        return self


class Plan(Request):
    least_length: Annotated[float, Field(ge=0, le=100_000)] | None = None
    include: Texts = []
    exclude: Texts = []
    not_ours: dict[str, Texts] = {}
    street_name: Header = None
    new_material: str | None = None
    road_works: RoadWorks = RoadWorks()

    @model_validator(mode="after")
    def _is_not_at_odds(self) -> Self:
        for pipe_id in {*self.include} & {*self.exclude}:
            raise ValueError(f'the pipe "{pipe_id}" is under both include and exclude')
        return self

    @property
    def request(self) -> Request:
        return Request(budget=self.budget, km=self.km, years=self.years)


def lookups(costs: Costs, consequences: list[Consequence], plan: Plan) -> dict[str, Lookup]:
    """By the name under which their values are stored."""
    found: dict[str, Lookup | None] = {
        **{f"consequence {own.name}": own for own in consequences},
        "surface": costs.surface,
        "road works": plan.road_works,
        "street name": Lookup(column=plan.street_name),
        **{f"owner {header}": Lookup(column=header) for header in plan.not_ours},
    }
    return {name: own for name, own in found.items() if own and (own.file or own.column)}
