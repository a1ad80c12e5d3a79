"""What the gate compares: a study's inputs and newest rankings at one moment."""

import json
from dataclasses import dataclass, fields, replace
from datetime import date
from pathlib import Path
from typing import Any, Self

import pandas as pd

from pipefail_assets.features.catalogue import PRESSURE
from pipefail_assets.fingerprints import fingerprint
from pipefail_assets.study.ledger import PIPES, Batch
from pipefail_assets.study.period import Period
from pipefail_assets.study.record import whole_folder
from pipefail_assets.study.settings import Settings
from pipefail_assets.warehouse.store import Warehouse

ATTRIBUTES = {
    "material": "a material",
    "diameter_mm": "a diameter",
    "length_m": "a length",
    "install_date": "an install date",
}
EVERY_YEAR = 9999
_FRAMES = ("pipes", "failures", "rankings")


@dataclass(frozen=True)
class Profile:
    pipes: pd.DataFrame
    """Those in service, with their `former_id` if they were renumbered or split."""
    failures: pd.DataFrame
    """With a `pipe_id` only for those that are charged to a pipe."""
    rankings: pd.DataFrame
    first_day: str
    last_day: str
    missing: dict[str, float]
    """The share of pipes without a place, each feature and, in the export, each attribute."""
    stated_end: str | None
    recipe: list[Any]
    batches: dict[str, str]
    """A fingerprint of each batch that went into it, by number."""
    named: str
    """A fingerprint of the named files, and of the settings that they are read with."""
    implausible: str | None
    """Why the newest inventory of the inbox was left out, if it cannot be right."""
    judged_before: int = EVERY_YEAR
    """In a study that has only ranked earlier years, the later failures are judged when it gets
    there: they reach none of its forecasts."""

    def as_judged(self) -> Self:
        if self.judged_before > self.period.end.year:
            return self
        earlier = self.failures[self.failures["failure_date"].dt.year < self.judged_before]
        return replace(self, failures=earlier, last_day=f"{self.judged_before - 1}-12-31")

    @property
    def period(self) -> Period:
        return Period(date.fromisoformat(self.first_day), date.fromisoformat(self.last_day))

    def ranking(self, year: int) -> pd.DataFrame:
        return self.rankings[self.rankings["forecast_year"] == year]

    @property
    def years(self) -> list[int]:
        return sorted(self.rankings["forecast_year"].unique().tolist())

    def save(self, folder: Path) -> None:
        with whole_folder(folder) as partial:
            for name in _FRAMES:
                getattr(self, name).to_parquet(partial / f"{name}.parquet", index=False)
            rest = {f.name: getattr(self, f.name) for f in fields(self) if f.name not in _FRAMES}
            (partial / "facts.json").write_text(json.dumps(rest), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        frames: dict[str, Any] = {
            name: pd.read_parquet(folder / f"{name}.parquet") for name in _FRAMES
        }
        return cls(**frames, **json.loads((folder / "facts.json").read_text(encoding="utf-8")))


def read_profile(
    warehouse: Warehouse, settings: Settings, named: str, batches: list[Batch], years: list[int]
) -> Profile:
    pipes = warehouse.frame(
        """
        select pipe_id, length_m, if(material_imputed, null, material) as material,
            if(diameter_imputed, null, diameter_mm) as diameter_mm,
            year(install_date)::double as install_year, former_id
        from latest_pipes left join (
            select pipe_id, arg_max(former_id, export_date) as former_id from pipe_changes
            where former_id != pipe_id group by pipe_id
        ) using (pipe_id)
        where retired_date is null order by pipe_key
        """
    ).drop_duplicates("pipe_id")
    failures = warehouse.frame(
        "select failure_date, date_is_partial, if(pipe_key is null, null, pipe_id) as pipe_id "
        "from failures where is_deterioration order by all"
    )
    rankings = warehouse.frame(
        "select forecast_year, pipe_id, length_m, length_share, failures_per_km_year, "
        "expected_failures from risk_rankings where list_contains($years::integer[], "
        "forecast_year) "
        "order by forecast_year, rank",
        years=years,
    )
    shares = ", ".join(
        f"avg(regexp_matches(coalesce(note, ''), '(no|impossible) {name}')::int)"
        for name in ATTRIBUTES
    )
    missing = warehouse.row(f"select {shares} from input_rows where role = 'pipes' and used")
    count, placed = warehouse.row("select count(*), count(x) from latest_pipes")
    given = warehouse.frame(
        "select name, count(*) from pipe_attributes semi join latest_pipes using (pipe_key) "
        "group by name"
    )
    filled = (
        dict.fromkeys(settings.pipes.features, 0) | dict(given.to_numpy()) | {"a place": placed}
    )
    layers = settings.named_layers
    known = dict(warehouse.frame("select feature, known_share from declared_features").to_numpy())
    of_layers = [*(layer.features()[0].name for layer in layers), PRESSURE.name]
    further = [layer.name for layer in layers] + [str(settings.units)] * bool(settings.units)
    further += [
        str(settings.recipes[m]) for m in [settings.forecast.model] if m in settings.recipes
    ]
    in_force = [batch for batch in batches if batch.kind and batch.withdrawn is None]
    newest = [batch for batch in in_force if batch.kind == PIPES and not batch.unreadable][-1:]
    period = warehouse.period()
    return Profile(
        pipes=pipes,
        failures=failures,
        rankings=rankings,
        first_day=str(period.start),
        last_day=str(period.end),
        missing={name: 1 - n / count for name, n in filled.items()}
        | {name: 1 - known[name] for name in of_layers if name in known}
        | dict(zip(ATTRIBUTES.values(), missing, strict=True)),
        stated_end=str(settings.records.end) if settings.records.end else None,
        recipe=[
            *(settings.forecast.model, settings.pipes.features, str(settings.records.start)),
            *further,
        ],
        batches={
            str(batch.number): fingerprint(batch.sha256, batch.declared) for batch in in_force
        },
        named=named,
        implausible=next(
            (f"Batch {b.number}: {b.fault}" for b in newest if b.is_implausible), None
        ),
    )
