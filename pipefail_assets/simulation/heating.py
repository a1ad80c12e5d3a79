"""A made-up district-heating network: twin pipes, what lies above them, and their sensor wires."""

from dataclasses import dataclass
from datetime import date

import geopandas
import numpy as np
import pandas as pd
import shapely

from pipefail_assets.network.purposes import RETURN, SUPPLY
from pipefail_assets.simulation.ground import patches
from pipefail_assets.simulation.layout import FIRST_INSTALL_YEAR, lay_out, lines_of, smooth_field
from pipefail_assets.simulation.network import SimulatedNetwork, days_of

_FIRST_LAID, _HALF_TRENCH_M = 1985, 0.4
_RATE_AT_20 = {SUPPLY: 0.14, RETURN: 0.06}  # per km and year
_ENVIRONMENTS = {"road": 1.0, "other": 0.6, "water": 4.0}
_SURFACES = ["road"] * 12 + ["other"] * 7 + ["water"]
_FALSE_ALARMS_A_YEAR, _DISCONNECTED_SHARE, _EXCAVATION_SHARE = 0.004, 0.04, 0.06
_YEARS_WET = 2
_UTM_ZONE = 32635


@dataclass(frozen=True)
class HeatingScenario:
    pipes: int = 8_000
    first_year: int = 2009
    last_year: int = 2024
    seed: int = 0
    warned_share: float = 0.6
    """Of leaks, those before which the insulation gets wet. After any leak it is wet."""


@dataclass(frozen=True)
class HeatingNetwork(SimulatedNetwork):
    surfaces: geopandas.GeoDataFrame
    readings: pd.DataFrame


def simulate_heating(scenario: HeatingScenario) -> HeatingNetwork:
    random, years = (
        np.random.default_rng(scenario.seed),
        range(scenario.first_year, scenario.last_year + 1),
    )
    pipes = _twin_pipes(scenario, random)
    surfaces = patches(pipes, _SURFACES, scenario.seed)
    leaks = _leaks(pipes, surfaces, range(years.start, years.stop + _YEARS_WET), random)
    logged = leaks[leaks["time"] < years.stop].sort_values("time", ignore_index=True)
    of_pipe = pipes.iloc[logged["pipe"]].set_axis(logged.index)
    log = (
        logged[["x", "y"]]
        .round(1)
        .assign(
            failure_id=logged.index + 1,
            pipe_id=of_pipe["pipe_id"].where(random.random(len(logged)) < 0.7),
            purpose=of_pipe["purpose"],
            failure_date=days_of(logged["time"]),
            cause=np.where(logged["is_dug"], "excavation damage", "corrosion"),
        )
    )
    columns = ["pipe_id", "purpose", "diameter_mm", "length_m", "zone", "street_id"]
    inventory = pipes[columns].assign(
        install_date=days_of(pipes["laid"]),
        geometry=f"SRID={_UTM_ZONE};" + pd.Series(shapely.to_wkt(pipes["line"].to_numpy(), 2)),
    )
    return HeatingNetwork(
        pipes=inventory,
        failures=log,
        first_day=date(years.start, 1, 1),
        last_day=date(years[-1], 12, 31),
        true_rates=pd.Series(_rates(pipes, years.stop), pipes["pipe_id"]),
        soil=None,
        surfaces=surfaces.loc[surfaces["class"] != "other", ["class", "geometry"]],
        readings=_readings(pipes, leaks, years, scenario.warned_share, random),
    )


def _twin_pipes(scenario: HeatingScenario, random: np.random.Generator) -> pd.DataFrame:
    trench = lay_out(scenario.pipes // 2, scenario.last_year, random)
    share = (trench["laid"] - FIRST_INSTALL_YEAR) / (scenario.last_year + 1 - FIRST_INSTALL_YEAR)
    trench["laid"] = _FIRST_LAID + share**2 * (scenario.last_year + 1 - _FIRST_LAID)
    damp = smooth_field(trench["x"].to_numpy(), trench["y"].to_numpy(), 400, random)
    twins = [
        trench.assign(
            pipe_id=purpose[0].upper() + (trench.index + 1).astype("str").str.zfill(7),
            purpose=purpose,
            x=trench["x"] + side,
            y=trench["y"] + side,
            rate_at_20=_RATE_AT_20[purpose] * np.exp(damp / 2) * random.gamma(2, 0.5, len(trench)),
        )
        for purpose, side in ((SUPPLY, _HALF_TRENCH_M), (RETURN, -_HALF_TRENCH_M))
    ]
    pipes = pd.concat(twins, ignore_index=True)
    return pipes.assign(line=lines_of(pipes))


def _rates(pipes: pd.DataFrame, year: int) -> np.ndarray:
    """Under a road."""
    return (pipes["rate_at_20"] * ((year - pipes["laid"]).clip(lower=0) / 20) ** 1.3).to_numpy()


def _leaks(
    pipes: pd.DataFrame, surfaces: geopandas.GeoDataFrame, years: range, random: np.random.Generator
) -> pd.DataFrame:
    """Drawn as if all lay in the worst environment, then thinned by the one at each spot."""
    worst, km = max(_ENVIRONMENTS.values()), pipes["length_m"].to_numpy() / 1000
    counts = np.stack([random.poisson(_rates(pipes, year) * km * worst) for year in years])
    year, pipe = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(pipes))
    spots = shapely.line_interpolate_point(
        pipes["line"].to_numpy()[pipe], random.random(len(pipe)), normalized=True
    )
    surface = surfaces["class"].to_numpy()[surfaces.sindex.nearest(spots, return_all=False)[1]]
    leaks = pd.DataFrame(
        {
            "pipe": pipe,
            "time": years.start + year + random.random(len(pipe)),
            "x": shapely.get_x(spots) + random.normal(0, 0.7, len(pipe)),
            "y": shapely.get_y(spots) + random.normal(0, 0.7, len(pipe)),
            "is_dug": random.random(len(pipe)) < _EXCAVATION_SHARE,
        }
    )
    return leaks[random.random(len(pipe)) < pd.Series(surface).map(_ENVIRONMENTS) / worst]


def _readings(
    pipes: pd.DataFrame,
    leaks: pd.DataFrame,
    years: range,
    warned_share: float,
    random: np.random.Generator,
) -> pd.DataFrame:
    """A survey each November, which notes the levels that have changed."""
    is_warned = (random.random(len(leaks)) < warned_share) & ~leaks["is_dug"]
    wet_from = leaks["time"] - is_warned * random.uniform(0.3, _YEARS_WET, len(leaks))
    dry = random.integers(11, 14, len(pipes))
    cut_off = random.uniform(years.start, years.stop, len(pipes))
    cut_off[random.random(len(pipes)) > _DISCONNECTED_SHARE] = np.inf
    surveys, before = [], np.full(len(pipes), "")
    for year in range(years.start - 1, years.stop):
        time = year + 0.87
        is_wet = random.random(len(pipes)) < _FALSE_ALARMS_A_YEAR
        is_wet[leaks["pipe"][(wet_from < time) & (time < leaks["time"] + _YEARS_WET)]] = True
        level = np.where(is_wet, random.integers(1, 6, len(pipes)), dry).astype(str)
        level = np.where(pipes["laid"] > time, "", np.where(cut_off < time, "disconnected", level))
        rows = pipes[["pipe_id"]].assign(date=f"{year}-11-15", level=level)
        surveys.append(rows[level != before])
        before = level
    return pd.concat(surveys, ignore_index=True)
