"""What `pipefail.toml` may say."""

import os
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from pipefail_assets.errors import nearest
from pipefail_assets.features.catalogue import (
    BURIAL_ENVIRONMENT,
    BY_NAME,
    INSULATION_LEVEL,
    TAKEN_NAMES,
)
from pipefail_assets.models.catalogue import MODELS
from pipefail_assets.study.layers import (
    FeatureName,
    Fittings,
    Operations,
    Overlay,
    Pressure,
    Readings,
    Rehabilitation,
    Topology,
    Units,
)
from pipefail_assets.study.planning import Consequence, Costs, Lookup, Plan, lookups
from pipefail_assets.study.sources import (
    UNDECIDED,
    FailureSource,
    PipeSource,
    Section,
    Texts,
    known_time_zone,
    one_of,
)
from pipefail_assets.survival.experts import Weibull
from pipefail_assets.training.recipes import RECIPES, SETS_OF_INPUTS, TIME_RECIPES, Method, Recipe

WATER, HEATING = "water", "heating"
_BUILT_IN = (*MODELS, *RECIPES, *TIME_RECIPES)


def _day_of_year(text: str) -> str:
    try:
        date.fromisoformat(f"2001-{text}")
    except ValueError:
        raise ValueError(f'"{text}" is not a month and day, such as "07-01"') from None
    return text


class Inbox(Section):
    settle_seconds: Annotated[float, Field(ge=0, le=3600)] = 5


class Schedule(Section):
    day: Annotated[str, AfterValidator(_day_of_year)] = "12-15"
    time_zone: Annotated[str, AfterValidator(known_time_zone)] = "UTC"
    stale_after_days: Annotated[int, Field(ge=1)] = 120


class Materials(Section):
    codes: dict[str, str] = {}
    generations: dict[str, dict[str, int]] = {}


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
    model: str = "default"
    peers: list[str] = ["oldest_first", "past_failures", "credibility", "leyp"]

    @property
    def other_models(self) -> list[str]:
        return [name for name in dict.fromkeys(self.peers) if name != self.model]


class OwnRecipe(Section, Recipe):
    based_on: Annotated[str, one_of(tuple(RECIPES))] | None = None

    @model_validator(mode="before")
    @classmethod
    def _starts_from_its_base(cls, given: object) -> object:
        if isinstance(given, dict) and (base := RECIPES.get(str(given.get("based_on")))):
            return base.model_dump(exclude_unset=True) | given
        return given


class Expert(Section):
    shape: Annotated[float, Field(ge=0.2, le=10)] | None = None
    scale_years: Annotated[float, Field(ge=5, le=2000)] | None = None
    failed_by_age: dict[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0, lt=1)]] = {}

    @model_validator(mode="after")
    def _is_one_curve(self) -> Self:
        if self.model_fields_set not in ({"shape", "scale_years"}, {"failed_by_age"}):
            raise ValueError("give either shape and scale_years, or failed_by_age")
        shares = [share for _, share in sorted(self.failed_by_age.items())]
        if not self.shape and (len(shares) < 2 or shares != sorted({*shares})):
            raise ValueError(
                "failed_by_age needs two ages or more, with shares that rise, such as "
                "{ 40 = 0.1, 80 = 0.5 }"
            )
        if not self.shape:
            shape, scale = self.curve
            if not (0.2 <= shape <= 10 and 5 <= scale <= 2000):
                raise ValueError(
                    f"failed_by_age gives a shape of {shape:.2g} and a scale of {scale:.3g} years. "
                    "They must lie from 0.2 to 10, and from 5 to 2,000"
                )
        return self

    @property
    def curve(self) -> Weibull:
        if self.shape and self.scale_years:
            return Weibull(self.shape, self.scale_years)
        return Weibull.through(self.failed_by_age)


class Comparing(Section):
    models: Texts | None = None


class Machine(Section):
    threads: Annotated[int, Field(ge=1)] = min(os.cpu_count() or 1, 4)
    cluster: str | None = None
    database_memory_mb: Annotated[int, Field(ge=250)] = 1000


class Settings(Section):
    kind: Annotated[str, one_of((WATER, HEATING))] = WATER
    costs: Costs = Costs()
    consequences: list[Consequence] = []
    plan: Plan = Plan()
    pipes: PipeSource
    failures: FailureSource
    records: Records
    materials: Materials = Materials()
    purposes: dict[Literal["supply", "return"], Texts] = {}
    rehabilitation: Rehabilitation = Rehabilitation()
    topology: Topology = Topology()
    fittings: list[Fittings] = []
    operations: list[Operations] = []
    overlays: list[Overlay] = []
    readings: list[Readings] = []
    pressure: Pressure = Pressure()
    units: Units | None = None
    forecast: Forecasting = Forecasting()
    recipes: dict[FeatureName, OwnRecipe] = {}
    experts: dict[str, Expert] = {}
    compare: Comparing = Comparing()
    inbox: Inbox = Inbox()
    schedule: Schedule = Schedule()
    machine: Machine = Machine()

    @field_validator("consequences")
    @classmethod
    def _have_their_own_names(cls, given: list[Consequence]) -> list[Consequence]:
        if len({own.name for own in given}) < len(given):
            raise ValueError("two have the same name")
        return given

    @field_validator("pipes")
    @classmethod
    def _brings_what_the_plan_reads(cls, pipes: PipeSource, info: ValidationInfo) -> PipeSource:
        parts = [info.data.get(name) for name in ("costs", "consequences", "plan")]
        named = lookups(*parts).values() if None not in parts else []  # type: ignore[arg-type]
        columns = sorted({own.column for own in named if own.column and not own.file})
        return pipes.model_copy(update={"plan_columns": columns}) if columns else pipes

    @field_validator("purposes")
    @classmethod
    def _are_filled_in(cls, purposes: dict[str, list[str]]) -> dict[str, list[str]]:
        if [UNDECIDED] in purposes.values():
            raise ValueError(f'a purpose is still "{UNDECIDED}". Fill it in, as its comment asks')
        return purposes

    @model_validator(mode="after")
    def _each_name_has_one_meaning(self) -> Self:
        taken = {*TAKEN_NAMES}
        for layer in self.named_layers:
            names = {feature.name for feature in layer.features()}
            is_meant = {*layer.features()} <= {BURIAL_ENVIRONMENT, INSULATION_LEVEL}
            if sum(other.name == layer.name for other in self.named_layers) > 1 or (
                names & taken and not is_meant
            ):
                raise ValueError(f'the name "{layer.name}" is taken. Give that layer another')
            taken |= names
        return self

    @model_validator(mode="after")
    def _has_the_columns_that_it_builds_on(self) -> Self:
        pipes, failures = self.pipes.columns, self.failures.columns
        needs = {
            "pressure.heads": (self.pressure.heads, pipes, "zone elevation"),
            "renewing_linings": (self.rehabilitation.renewing_linings, pipes, "lining lining_date"),
            "not_deterioration": (self.failures.not_deterioration, failures, "cause"),
        }
        for setting, (is_set, columns, names) in needs.items():
            if is_set and not all(getattr(columns, name) for name in names.split()):
                section = "pipes" if columns is pipes else "failures"
                raise ValueError(
                    f"{setting} needs {' and '.join(names.split())} under [{section}.columns]"
                )
        classes = [overlay.name for overlay in self.overlays if overlay.take == "class"]
        for name in (self.units and self.units.split_by) or []:
            if name not in classes:
                raise ValueError(f'units.split_by names "{name}", which is no overlay of classes')
        return self

    @model_validator(mode="after")
    def _names_models_that_exist(self) -> Self:
        for name in self.recipes.keys() & {*_BUILT_IN}:
            raise ValueError(f'the recipe "{name}" is built in. Give yours another name')
        known = [*_BUILT_IN, *self.recipes]
        for name in (self.forecast.model, *self.forecast.peers, *self.compared):
            if name not in known:
                raise ValueError(
                    f'the model "{name}" is not known. Did you mean "{nearest(name, known)}"? '
                    f"The choices are {', '.join(known)}"
                )
        return self

    @model_validator(mode="after")
    def _recipes_name_features(self) -> Self:
        columns = [name + end for name in self.pipes.features for end in ("", " (column)")]
        known = [*SETS_OF_INPUTS, *BY_NAME, *self.names_of_layers, *columns]
        for own, recipe in self.recipes.items():
            for name in (name for name in (*recipe.inputs, *recipe.logged) if name not in known):
                raise ValueError(
                    f'the recipe {own} names "{name}", which is no feature. Did you mean '
                    f'"{nearest(name, known)}"?'
                )
        return self

    @property
    def compared(self) -> list[str]:
        """The default first."""
        every = [n for n in (*_BUILT_IN, *self.recipes) if self.experts or n != "geneva_observed"]
        return list(
            dict.fromkeys(
                ["default", *(every if self.compare.models is None else self.compare.models)]
            )
        )

    def methods(self, names: Iterable[str]) -> dict[str, Method]:
        """A recipe for its name, and any other model's name as it is."""
        recipes: dict[str, Method] = {**RECIPES, **TIME_RECIPES, **self.recipes}
        recipes["geneva"] = TIME_RECIPES["geneva"].model_copy(
            update={"experts": self.expert_curves}
        )
        return {name: recipes.get(name, name) for name in names}

    @property
    def lookups(self) -> dict[str, Lookup]:
        return lookups(self.costs, self.consequences, self.plan)

    @property
    def expert_curves(self) -> dict[str, Weibull]:
        return {name.strip().upper(): expert.curve for name, expert in self.experts.items()}

    @property
    def named_layers(self) -> list[Overlay | Readings]:
        return [*self.overlays, *self.readings]

    @property
    def names_of_layers(self) -> list[str]:
        """Of their features."""
        return [feature.name for layer in self.named_layers for feature in layer.features()]

    @property
    def splitting_overlays(self) -> list[Overlay]:
        """Those at whose changes of class a basic unit ends."""
        if not self.units:
            return []
        names = [BURIAL_ENVIRONMENT.name] if self.units.split_by is None else self.units.split_by
        return [o for o in self.overlays if o.name in names and o.take == "class"]
