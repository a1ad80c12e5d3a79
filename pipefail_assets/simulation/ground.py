"""What a made-up utility has mapped of its ground, its pressure and its cathodic protection."""

import geopandas
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from pipefail_assets.simulation.layout import smooth_field

HEAD_M = 160
_SOILS = {"sand": 0.35, "loam": 0.8, "clay": 2.4}
_PATCH_M, _HILL_M = 200, 120
_PRESSURE_M, _PRESSURE_SPREAD_M, _PER_SPREAD = 55, 12, 0.6
_PROTECTED_SHARE, PROTECTED_RATE = 0.5, 0.25


def patches(pipes: pd.DataFrame, classes: list[str], seed: int) -> geopandas.GeoDataFrame:
    """Polygons with a random `class` over the whole town, each around its `x` and `y`."""
    random, places = np.random.default_rng([seed, 1]), pipes[["x", "y"]].to_numpy()
    low, high = places.min(axis=0) - _PATCH_M, places.max(axis=0) + _PATCH_M
    centres = random.uniform(low, high, (int((high - low).prod() / _PATCH_M**2), 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(centres), ordered=True))
    columns = {"class": random.choice(classes, len(cells)), "x": centres[:, 0], "y": centres[:, 1]}
    return geopandas.GeoDataFrame(columns, geometry=shapely.clip_by_rect(cells, *low, *high))


def with_mapped_ground(
    pipes: pd.DataFrame, years: range, seed: int
) -> tuple[pd.DataFrame, geopandas.GeoDataFrame]:
    """Adds `ground`, a factor on the rate, `elevation_m` and the time it was `protected`."""
    random, soil = np.random.default_rng([seed, 2]), patches(pipes, list(_SOILS), seed)
    patch = KDTree(soil[["x", "y"]].to_numpy()).query(pipes[["x", "y"]].to_numpy())[1]
    lowness = smooth_field(pipes["x"].to_numpy(), pipes["y"].to_numpy(), _HILL_M, random)
    streets = pipes["street_id"].max() + 1
    protected = random.uniform(years.start, years.stop, streets)
    protected[random.random(streets) > _PROTECTED_SHARE] = np.nan
    pipes = pipes.assign(
        ground=soil["class"].map(_SOILS).to_numpy()[patch] * np.exp(_PER_SPREAD * lowness),
        elevation_m=(HEAD_M - _PRESSURE_M - _PRESSURE_SPREAD_M * lowness).round(1),
        protected=protected[pipes["street_id"]],
    )
    return pipes, soil[["class", "geometry"]]
