"""Where a file's rows lie: from its shapes, a column of shapes, or columns of x and y."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import geopandas
import numpy as np
import pandas as pd
import pyproj
import shapely

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.files.layer import straightened
from pipefail_assets.intake.files.table import RawTable
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.network.coordinates import NO_SHAPE, Places, spoken
from pipefail_assets.study.sources import PLANE, Columns

IMPOSSIBLE_PLACE = "impossible coordinates"
_STRAIGHT = (0.95, 1.3)  # a pipe's length over the distance between its ends


def places_in_file(table: RawTable, values: Mapping[str, pd.Series], columns: Columns) -> Places:
    """As the file has them. Columns that the settings name come before its own shapes."""
    if columns.x:
        return _mean_of_points(values, columns)
    if columns.geometry or table.shapes is not None:
        return Places.of_shapes(*shapes_in_file(table, values, columns))
    nowhere = pd.Series(np.nan, table.cells.index)
    return Places(nowhere, nowhere)


def shapes_in_file(
    table: RawTable, values: Mapping[str, pd.Series], columns: Columns
) -> tuple[geopandas.GeoSeries, pyproj.CRS | None]:
    if columns.x:
        places = _mean_of_points(values, columns)
        points = geopandas.GeoSeries.from_xy(places.x, places.y)
        points = points.where(places.placed & ((places.x != 0) | (places.y != 0)), None)
        return points if places.lines is None else places.lines.where(
            places.lines.notna(), points
        ), None
    if columns.geometry:
        return _parse_shapes(table.column(columns.geometry))
    if (shapes := table.shapes) is None:
        return geopandas.GeoSeries([None] * len(table.cells), table.cells.index), None
    # A GeoPackage has two placeholders for a CRS that is not known.
    known = shapes.crs and not shapes.crs.name.lower().startswith(("undefined", "unknown eng"))
    known = known and (shapes.crs.is_projected or shapes.crs.is_geographic)
    return shapes, shapes.crs if known else None


def _parse_shapes(text: pd.Series) -> tuple[geopandas.GeoSeries, pyproj.CRS | None]:
    """WKT, or WKB in hexadecimal, as databases export them."""
    codes = text[text != ""].head(100).str.extract(r"^SRID=(\d+);")[0].dropna().unique()
    text = text.str.replace(r"^SRID=\d+;", "", regex=True)
    is_hex, values = text.str.match("0[01]").to_numpy(), text.to_numpy(object)
    try:
        with np.errstate(all="ignore"):
            shapes = shapely.from_wkt(np.where(is_hex | (text == ""), NO_SHAPE, values), "ignore")
            shapes[is_hex] = shapely.from_wkb(values[is_hex], "ignore")
    except NotImplementedError:
        shapes = straightened(text)
    crs = None
    with suppress(pyproj.exceptions.CRSError):
        crs = pyproj.CRS.from_epsg(codes[0]) if len(codes) == 1 else None
    return geopandas.GeoSeries(shapely.force_2d(shapes), text.index), crs


def _mean_of_points(values: Mapping[str, pd.Series], columns: Columns) -> Places:
    """Two points also make a line, which `straight_only` may take away again."""
    x, y = (
        pd.DataFrame(dict(enumerate(values[header] for header in headers)))
        for headers in (columns.x, columns.y)
    )
    given = x.notna() & y.notna()
    # Systems write 0, 0 for a place that they do not know. It stays only where a row has no other.
    known = given & ((x != 0) | (y != 0))
    mean_x, mean_y = (axis[known].mean(axis=1).fillna(axis[given].mean(axis=1)) for axis in (x, y))
    lines = None
    if len(columns.x) == 2 and (both := known.all(axis="columns")).any():
        ends = shapely.linestrings(x[both].to_numpy(), y[both].to_numpy())
        lines = geopandas.GeoSeries(ends, x.index[both]).reindex(x.index)
    return Places(mean_x, mean_y, lines)


def straight_only(places: Places, length_m: pd.Series) -> Places:
    """Two points are a pipe's own ends only if its length says so: they may be its road's."""
    if places.lines is None:
        return places
    ratio = length_m / shapely.length(places.lines.to_numpy())
    bent = ratio.notna() & ~ratio.between(*_STRAIGHT)
    lines = None if bent.sum() > ratio.count() / 2 else places.lines.where(~bent, None)
    return replace(places, lines=lines)


def stated_crs(setting: str | None, otherwise: pyproj.CRS | None, name: str) -> pyproj.CRS | None:
    if setting is None or setting == PLANE:
        return None if setting else otherwise
    try:
        crs = pyproj.CRS(setting)
    except pyproj.exceptions.CRSError:
        crs = None
    if not (crs and (crs.is_projected or crs.is_geographic)):
        raise StudyError(
            f'crs = "{setting}", for {name}, is not a coordinate system. Give its code, such as '
            f'"EPSG:4326", or "{PLANE}" for metres on a plane.'
        )
    return crs


def usable(places: Places, sheet: Sheet) -> Places:
    return places.only(sheet.in_use & ((places.x != 0) | (places.y != 0)))


def in_metres(places: Places, name: str, plane: pyproj.CRS | None = None) -> Places:
    """On the given plane or else on their own, and without those that cannot be right."""
    if not places.placed.any():
        return Places(places.x, places.y)
    if not (places.crs and places.crs.is_geographic) and places.look_like_degrees():
        raise StudyError(
            f"The coordinates of {name} look like longitude and latitude. If they are, set "
            'crs = "EPSG:4326" for this file in pipefail.toml.'
        )
    if places.crs is None:
        return places.without_strays()
    if not places.is_inhabited():
        raise StudyError(_not_on_earth(places, name))
    places = places.to(plane or places.local_crs()).without_strays()
    if places.lines is None:
        return places
    # Halfway along in degrees is not halfway along in metres.
    middles = Places.of_shapes(places.lines, places.crs)
    return replace(places, x=middles.x.fillna(places.x), y=middles.y.fillna(places.y))


def _not_on_earth(places: Places, name: str) -> str:
    assert places.crs
    x, y = places.centre
    if places.crs.is_geographic and (swapped := places.swapped()).is_inhabited():
        return (
            f"{name} has latitude and longitude swapped: x is about {x:.2f} and y {y:.2f}. The "
            f"other way round they lie at {spoken(*swapped.centre_on_earth())}. x must be the "
            "longitude: swap x and y in pipefail.toml, or export the file again."
        )
    return (
        f"The coordinates of {name}, about {x:,.0f} and {y:,.0f}, are no place on earth in "
        f"{places.crs.name}. Set the right crs for this file in pipefail.toml."
    )
