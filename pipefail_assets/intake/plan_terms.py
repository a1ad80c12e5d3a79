"""The settings' costs and rules, applied to each pipe."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from pipefail_assets.errors import StudyError, nearest
from pipefail_assets.intake.findings import counted, first_few
from pipefail_assets.intake.spelling import listed_spelling, plain_label
from pipefail_assets.models.history import Floats, Integers
from pipefail_assets.network.hashing import among
from pipefail_assets.network.lines import with_lines
from pipefail_assets.planning.programme import NEVER, Rules
from pipefail_assets.planning.renewal import Renewal
from pipefail_assets.planning.sites import runs_of
from pipefail_assets.study.folder import Study
from pipefail_assets.study.measures import Measures
from pipefail_assets.survival.prospects import Prospects
from pipefail_assets.warehouse.store import Warehouse

_REPAIR_BY_MM = {100: 6_000, 150: 8_000, 300: 15_000, 600: 40_000, 1200: 100_000}
_RENEWAL_PER_M_BY_MM = {100: 600, 150: 700, 300: 1_100, 600: 2_200, 1200: 5_000}
_SITE_COST, _LEAST_M, _USUAL_MM = 10_000, 50, 150
_RECENT_YEARS = 15


def _labels(texts: Iterable[str]) -> pd.Series:
    return plain_label(pd.Series(list(texts), dtype="str").str.strip())


class Terms:
    """`basis` says what the plan rests on, and `remarks` where the settings found nothing."""

    def __init__(self, study: Study, warehouse: Warehouse, prospects: Prospects) -> None:
        self._settings, self._warehouse, self._pipes = study.settings, warehouse, prospects.pipes
        self._prospects, self.measures = prospects, Measures.of(study.settings)
        self.basis: list[tuple[str, str, bool]] = []
        self.remarks: list[str] = []
        surface, costs = self._surface(), study.settings.costs
        repair = self._by_diameter("repair", costs.repair, _REPAIR_BY_MM)
        self._renewal = self._by_diameter("renewal", costs.renewal, _RENEWAL_PER_M_BY_MM) * surface
        self._pipes["street"] = self._values("street name")["label"].fillna(
            self._pipes["street_id"]
        )
        consequence = repair * surface + self._further_consequences()
        self.renewal = Renewal(prospects, self._new_rates(), consequence, costs.discount_rate)
        self._rests_on(
            "discount rate",
            f"{100 * costs.discount_rate:g}% a year",
            "discount_rate" not in costs.model_fields_set,
        )

    def _rests_on(self, name: str, detail: str, is_assumed: bool) -> None:
        self.basis.append((name, detail, is_assumed))

    def _values(self, name: str) -> pd.DataFrame:
        """Each pipe's `number` and `label`. A number is a label too."""
        source = self._settings.lookups.get(name)
        table, stored = (
            ("plan_layers", name)
            if source and source.file
            else ("plan_attributes", source and source.column)
        )
        rows = self._warehouse.frame(
            "select pipe_key, number, coalesce(label, printf('%.15g', number)) as label from "
            f"{table} "
            "where name = $name",
            name=stored,
        )
        rows = rows.set_index("pipe_key").reindex(self._pipes["pipe_key"]).reset_index(drop=True)
        if source and not rows["label"].count():
            self.remarks.append(f"No pipe has a value for {name}.")
        return rows

    def _numbers(self, name: str) -> Floats:
        values = self._values(name)
        if len(texts := values["label"][values["number"].isna()].dropna()):
            raise StudyError(
                f'The {name} needs numbers, and its column holds text such as "{texts.iloc[0]}".'
            )
        return values["number"].to_numpy(float)

    def _by_class(self, name: str, labels: pd.Series, amounts: Mapping[str, float]) -> pd.Series:
        wanted = _labels(amounts)
        # A column of codes such as 01 is read as numbers.
        as_numbers = pd.to_numeric(wanted, errors="coerce").map("{:.15g}".format)
        wanted = wanted.mask(~among(wanted, labels) & among(as_numbers, labels), as_numbers)
        if len(unseen := wanted[~among(wanted, labels)]):
            self.remarks.append(f"Under {name}, no pipe has {first_few(unseen)}.")
        return labels.map(dict(zip(wanted, amounts.values(), strict=True))).astype(float)

    def _by_diameter(
        self, name: str, given: Mapping[float, float] | None, usual: Mapping[int, int]
    ) -> Floats:
        """On a line between the diameters that have a price, and level beyond them."""
        measures = self.measures
        unit_m, per = (measures.short_m, f" per {measures.short}") if name == "renewal" else (1, "")
        prices = {bore * measures.bore_mm: price / unit_m for bore, price in (given or {}).items()}
        bores, costs = np.array(sorted((prices or usual).items())).T
        spelt = [
            f"{measures.money(cost * unit_m)}{per}"
            + f" at {measures.diameter(bore)}" * (len(bores) > 1)
            for bore, cost in zip(bores, costs, strict=True)
        ]
        if (
            len(bores) > 1
            and not self._pipes["diameter_mm"].between(bores[0], bores[-1]).any()
            and given
        ):
            self.remarks.append(
                f"No pipe is within the diameters of {name}, which are in {measures.bore}."
            )
        self._rests_on(f"{name} cost", "; ".join(spelt), not given)
        return np.interp(self._pipes["diameter_mm"].fillna(_USUAL_MM), bores, costs)

    def _surface(self) -> Floats | float:
        if not (surface := self._settings.costs.surface):
            return 1.0
        self._rests_on(
            "surface", "; ".join(f"{c}: {f:g} times" for c, f in surface.factors.items()), False
        )
        return (
            self._by_class("surface", self._values("surface")["label"], surface.factors)
            .fillna(1)
            .to_numpy()
        )

    def _further_consequences(self) -> Floats:
        total, money = np.zeros(len(self._pipes)), self.measures.money
        for own in self._settings.consequences:
            name = f"consequence {own.name}"
            if own.each is None:
                total += self._by_class(name, self._values(name)["label"], own.classes).fillna(0)
                detail = "; ".join(f"{label}: {money(cost)}" for label, cost in own.classes.items())
            else:
                total += own.each * np.maximum(np.nan_to_num(self._numbers(name)), 0)
                detail = f"{money(own.each)} each"
            self._rests_on(name, detail, False)
        return np.asarray(total)

    def _new_rates(self) -> Floats:
        """By default of the material of which most was laid lately."""
        ageing, pipes, named = self._prospects.ageing, self._pipes, self._settings.plan.new_material
        materials = ageing.cohorts.materials
        if named and (named := named.strip().upper()) not in materials:
            raise StudyError(
                f'new_material is "{named}", of which the records show nothing. Did you mean '
                f'"{nearest(named, materials)}"?'
            )
        laid = ageing.cohorts.install_year[self._prospects.cohort]
        recent = pipes["length_m"] * (laid >= laid.max() - _RECENT_YEARS)
        code = int(np.bincount(ageing.cohorts.material[self._prospects.cohort], recent).argmax())
        code = list(materials).index(named) if named else code
        name = [*materials, ""][code] or "pipe"
        self._rests_on("new pipes", f"fail like the newest {name} in the records", not named)
        return ageing.rates()[ageing.cohorts.new_of_material[code]]

    def rules(self, is_gone: np.ndarray) -> Rules:
        plan, pipes, site = self._settings.plan, self._pipes, self._settings.costs.site
        site_cost = _SITE_COST if site is None else site
        least_m = (
            _LEAST_M if plan.least_length is None else plan.least_length * self.measures.short_m
        )
        self._rests_on(
            "site cost",
            f"{self.measures.money(site_cost)} for each project",
            site is None,
        )
        self._rests_on(
            "least length",
            f"{self.measures.length(least_m)} in a project",
            plan.least_length is None,
        )
        is_barred = is_gone | self._listed("exclude", plan.exclude)
        for header, owners in plan.not_ours.items():
            labels = self._values(f"owner {header}")["label"].fillna("")
            is_barred |= (
                self._by_class("not_ours", labels, dict.fromkeys(owners, 1)).notna().to_numpy()
            )
        if not pipes[["street_id", "from_node", "line"]].count().any():
            self.remarks.append("With no streets, nodes or lines, each project is one pipe.")
        return Rules(
            runs=runs_of(with_lines(pipes), least_m, self._settings.topology.snap_m),
            least_m=least_m,
            renewal=np.maximum(
                np.rint(self._renewal * pipes["length_m"].to_numpy() * 100), 1
            ).astype(np.int64),
            site_cost=round(100 * site_cost),
            is_barred=is_barred,
            is_required=self._listed("include", plan.include) & ~is_gone,
            road_works_year=self._road_works(),
            road_works_saving=plan.road_works.saving,
        )

    def _listed(self, key: str, ids: list[str]) -> np.ndarray:
        if not ids:
            return np.zeros(len(self._pipes), bool)
        given = pd.Series(ids, dtype="str")
        found = listed_spelling(given, self._pipes["pipe_id"])
        if len(lost := given[found.isna()]):
            self.remarks.append(
                f"Of {key}, {counted(len(lost), 'id')} named no pipe in service: {first_few(lost)}."
            )
        return self._pipes["pipe_id"].isin(found.dropna()).to_numpy()

    def _road_works(self) -> Integers:
        works, first = self._settings.plan.road_works, self._prospects.ageing.year
        years = pd.Series(self._numbers("road works") * (works.year or 1))
        if works.streets:
            names = _labels(works.streets)
            streets = self._pipes["street"].where(
                self._pipes["street"].isin(names), self._pipes["street_id"]
            )
            years = self._by_class("road_works.streets", streets, works.streets).fillna(years)
        if len(past := years[years < first].drop_duplicates().sort_values().astype(int)):
            self.remarks.append(f"Road works before {first} are passed over: {first_few(past)}.")
        if years.count():
            detail = f"{works.saving:.0%} of the cost per length"
            self._rests_on("saving from road works", detail, "saving" not in works.model_fields_set)
        return (years - first).where(years >= first, NEVER).to_numpy().astype(np.int64)
