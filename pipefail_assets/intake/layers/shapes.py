"""A layer's rows as shapes on the network's plane."""

import geopandas
import numpy as np
import pandas as pd
import pyproj
import shapely

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.log_places import Network
from pipefail_assets.intake.places import IMPOSSIBLE_PLACE, shapes_in_file, stated_crs
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.network.coordinates import DEGREES, NO_SHAPE
from pipefail_assets.study.layers import Layer

_NEAR_M = 2_000


def read_shapes(sheet: Sheet, source: Layer, network: Network) -> pd.Series:
    """Row for row, and missing where a row has none. A layer without a CRS has the pipes'."""
    columns = source.columns
    numbers = sheet.numbers(dict.fromkeys([*columns.x, *columns.y]))
    given, own_crs = shapes_in_file(sheet.table, numbers, columns)
    given = given.where(sheet.in_use & ~given.is_empty, None)
    if given.isna().all():
        return given
    crs = stated_crs(source.crs, own_crs or network.file_crs, sheet.name)
    shapes = on_the_network(given, crs, network, sheet.name)
    sheet.note(given.notna() & shapes.isna(), IMPOSSIBLE_PLACE)
    return shapes


def on_the_network(
    given: geopandas.GeoSeries, crs: pyproj.CRS | None, network: Network, name: str
) -> pd.Series:
    """Raises if none is anywhere near it."""
    if not network.pipes["x"].count():
        raise StudyError(f"The pipes have no lines or coordinates, so {name} cannot be placed.")
    shapes = given
    if crs and network.crs:
        shapes = given.set_crs(crs, allow_override=True).to_crs(network.crs)
    with np.errstate(all="ignore"):
        bounds = shapely.bounds(shapes.to_numpy())
        is_finite = np.isfinite(bounds.sum(axis=1) + shapely.length(shapes.to_numpy()))
    places = network.pipes[["x", "y"]]
    low, high = places.min().to_numpy() - _NEAR_M, places.max().to_numpy() + _NEAR_M
    if not (is_finite & (bounds[:, :2] <= high).all(1) & (bounds[:, 2:] >= low).all(1)).any():
        raise StudyError(_why_elsewhere(given, crs, network, name))
    return pd.Series(np.where(is_finite, shapes.to_numpy(), NO_SHAPE), given.index)


def _why_elsewhere(
    given: geopandas.GeoSeries, crs: pyproj.CRS | None, network: Network, name: str
) -> str:
    x, y = given.bounds[["minx", "miny"]].median()
    start = f"{name} lies nowhere near the network: x is about {x:,.2f} and y {y:,.2f}."
    if crs and not network.crs:
        return f"{start} The pipes' coordinates have no CRS: set crs under [pipes]."
    if abs(x) <= 180 and abs(y) <= 180 and not (crs and crs.is_geographic):
        return f'{start} If these are longitude and latitude, set crs = "{DEGREES}" for this file.'
    return f"{start} Check its crs in pipefail.toml, and that x runs east."
