"""A made-up utility: its pipes fail year by year, at rates that are known but never exported."""

from dataclasses import dataclass
from datetime import date

import geopandas
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipefail_assets.simulation.ground import PROTECTED_RATE, with_mapped_ground
from pipefail_assets.simulation.layout import choose_materials, lay_out, smooth_field

# Failures per km and year of a 150 mm pipe aged 50, in ordinary ground.
_RATES = {"CI": 0.16, "AC": 0.11, "DI": 0.07, "PVC": 0.03, "PE": 0.02}
_SOIL_EFFECT = {"CI": 1.0, "AC": 0.7, "DI": 1.0, "PVC": 0.4, "PE": 0.4}
_UNRECORDED_YEARS = 15
_WINTER_SHARE, _MIDWINTER, _WINTER_SPREAD = 0.45, 0.07, 0.08  # the last two in years


@dataclass(frozen=True)
class Scenario:
    pipes: int = 8_000
    first_year: int = 2007
    """Records start here, long after the pipes began to fail."""
    last_year: int = 2024
    seed: int = 0
    severity: float = 1.0
    """Multiplies every rate."""
    ageing: float = 0.7
    """Rates grow as age to this power."""
    soil_spread: float = 0.8
    """The standard deviation of hidden soil, on the log of an iron pipe's rate."""
    soil_reach_m: float = 350
    frailty_shape: float = 1.5
    """Of a gamma factor for each pipe. The smaller it is, the more pipes are simply bad."""
    repeat_boost: float = 1.0
    """A repair adds this share to the pipe's rate in the next year. The effect halves yearly."""
    winter_spread: float = 0.2
    """The standard deviation of the log of each year's hardness."""
    renewal_chance: float = 0.03
    """A pipe's yearly chance of being renewed, for each of its failures after the first."""
    last_renewal_year: int = 9999
    keeps_retired_pipes: bool = True
    """If not, the inventory holds survivors only, while the log still names the others."""
    has_mapped_ground: bool = False
    """Whether mapped soil, pressure and cathodic protection drive the failures too."""


@dataclass(frozen=True)
class SimulatedNetwork:
    pipes: pd.DataFrame
    failures: pd.DataFrame
    first_day: date
    last_day: date
    true_rates: pd.Series
    """Failures per km in the year after the records, if its winter is average, by pipe id."""
    soil: geopandas.GeoDataFrame | None


def simulate(scenario: Scenario) -> SimulatedNetwork:
    """The inventory and the failure log in the plain form, with the truth behind them."""
    random = np.random.default_rng(scenario.seed)
    pipes = lay_out(scenario.pipes, scenario.last_year, random)
    soil = smooth_field(pipes["x"].to_numpy(), pipes["y"].to_numpy(), scenario.soil_reach_m, random)
    pipes, soil_map = pipes.assign(soil=soil, ground=1.0, protected=np.nan), None
    if scenario.has_mapped_ground:
        years = range(scenario.first_year, scenario.last_year + 1)
        pipes, soil_map = with_mapped_ground(pipes, years, scenario.seed)
    pipes = _as_new(pipes, 1, scenario, random)
    retired, failures, next_id = [], [], len(pipes) + 1

    for year in range(scenario.first_year - _UNRECORDED_YEARS, scenario.last_year + 1):
        hardness = random.lognormal(-(scenario.winter_spread**2) / 2, scenario.winter_spread)
        rates = _rates(pipes, year, scenario) * hardness
        counts = random.poisson(rates * pipes["length_m"].to_numpy() / 1000)
        pipes["failures"] += counts
        pipes["recent"] = np.maximum(pipes["recent"] / 2, counts > 0)
        renewed = random.random(len(pipes)) < scenario.renewal_chance * (pipes["failures"] - 1)
        renewed &= year <= scenario.last_renewal_year
        renewal_time = year + 364.5 / 365
        if year >= scenario.first_year:
            failed = pipes.iloc[np.repeat(np.arange(len(pipes)), counts)][["pipe_id", "x", "y"]]
            failures.append(failed.assign(time=year + _times_of_year(len(failed), random)))
            retired.append(pipes[renewed].assign(retired=renewal_time))

        successors = pipes[renewed].assign(laid=renewal_time)
        successors["material"] = choose_materials(successors["laid"].to_numpy(), random)
        pipes.loc[renewed] = _as_new(successors, next_id, scenario, random)
        next_id += len(successors)

    truth = pd.Series(_rates(pipes, scenario.last_year + 1, scenario), _ids(pipes["pipe_id"]))
    listed = pd.concat([pipes, *retired]) if scenario.keeps_retired_pipes else pipes
    days = date(scenario.first_year, 1, 1), date(scenario.last_year, 12, 31)
    return SimulatedNetwork(_inventory(listed), _log(pd.concat(failures)), *days, truth, soil_map)


def _as_new(
    pipes: pd.DataFrame, first_id: int, scenario: Scenario, random: np.random.Generator
) -> pd.DataFrame:
    material = pipes["material"]
    spread = scenario.soil_spread * material.map(_SOIL_EFFECT).astype(float)
    thin_walled = (material == "CI") & pipes["laid"].between(1948, 1966)
    rate = (
        scenario.severity
        * material.map(_RATES).astype(float)
        * np.where(thin_walled, 2.2, 1)
        * pipes["ground"]
        * (150 / pipes["diameter_mm"])
        * np.exp(spread * pipes["soil"] - spread**2 / 2)
        * random.gamma(scenario.frailty_shape, 1 / scenario.frailty_shape, len(pipes))
    )
    ids = first_id + np.arange(len(pipes))
    return pipes.assign(pipe_id=ids, rate_at_50=rate, failures=0, recent=0.0, retired=np.nan)


def _rates(pipes: pd.DataFrame, year: int, scenario: Scenario) -> NDArray[np.float64]:
    age = np.maximum(year - pipes["laid"].to_numpy(), 0)
    boost = 1 + scenario.repeat_boost * pipes["recent"].to_numpy()
    rates: NDArray[np.float64] = pipes["rate_at_50"].to_numpy() * (age / 50) ** scenario.ageing
    is_protected = pipes["protected"].between(pipes["laid"], year).to_numpy()
    return rates * boost * (age > 0) * np.where(is_protected, PROTECTED_RATE, 1)


def _times_of_year(count: int, random: np.random.Generator) -> NDArray[np.float64]:
    winter = random.normal(_MIDWINTER, _WINTER_SPREAD, count) % 1
    return np.where(random.random(count) < _WINTER_SHARE, winter, random.random(count))


def days_of(times: pd.Series) -> pd.Series:
    new_year = pd.to_datetime(pd.DataFrame({"year": times // 1, "month": 1, "day": 1}))
    return new_year + pd.to_timedelta(times % 1 * 365 // 1, unit="D")


def _ids(numbers: pd.Series) -> pd.Series:
    return "P" + numbers.astype("str").str.zfill(7)


def _inventory(pipes: pd.DataFrame) -> pd.DataFrame:
    pipes = pipes.sort_values("pipe_id", ignore_index=True)
    mapped = {}
    if "elevation_m" in pipes:
        protected = days_of(pipes["protected"].dropna())
        mapped = {"elevation_m": pipes["elevation_m"], "protection_date": protected}
    return pd.DataFrame(
        {
            "pipe_id": _ids(pipes["pipe_id"]),
            **{name: pipes[name] for name in ("material", "diameter_mm", "length_m")},
            "install_date": days_of(pipes["laid"]),
            "retired_date": days_of(pipes["retired"].dropna()),
            **{n: pipes[n] for n in ("zone", "street_id", "x", "y", "from_node", "to_node")},
            **mapped,
        }
    )


def _log(failures: pd.DataFrame) -> pd.DataFrame:
    failures = failures.sort_values(["time", "pipe_id"], ignore_index=True)
    return pd.DataFrame(
        {
            "failure_id": failures.index + 1,
            "pipe_id": _ids(failures["pipe_id"]),
            "failure_date": days_of(failures["time"]),
            "x": failures["x"],
            "y": failures["y"],
        }
    )
