"""Places on earth, as metres on a plane."""

from dataclasses import dataclass, replace
from typing import Self

import geopandas
import numpy as np
import pandas as pd
import pyproj
import shapely

pyproj.network.set_network_enabled(False)  # type: ignore[attr-defined]

DEGREES = "EPSG:4326"
NO_SHAPE = np.array(None)
_LINE_TYPES = (shapely.GeometryType.LINESTRING, shapely.GeometryType.MULTILINESTRING)
_LATITUDES_WITH_TOWNS = (-56, 79)
_FURTHEST_FROM_THE_REST_M = 500_000
_WIDEST_LINE_M = 100_000


@dataclass(frozen=True)
class Places:
    """A point for each row, missing where it has none, and a line for those that have one."""

    x: pd.Series
    y: pd.Series
    lines: geopandas.GeoSeries | None = None
    crs: pyproj.CRS | None = None

    @classmethod
    def of_shapes(cls, shapes: geopandas.GeoSeries, crs: pyproj.CRS | None) -> Self:
        """A line lies halfway along itself, and any other shape at its centroid."""
        geometry = shapes.to_numpy()
        with np.errstate(all="ignore"):
            is_finite = np.isfinite(shapely.bounds(geometry).sum(axis=1) + shapely.length(geometry))
        geometry = np.where(is_finite, geometry, NO_SHAPE)
        is_line = np.isin(shapely.get_type_id(geometry), _LINE_TYPES)
        lines = np.where(is_line, geometry, NO_SHAPE)
        middles = shapely.centroid(np.where(is_line, NO_SHAPE, geometry))
        middles[is_line] = shapely.line_interpolate_point(lines[is_line], 0.5, normalized=True)
        x, y = (pd.Series(axis(middles), shapes.index) for axis in (shapely.get_x, shapely.get_y))
        kept = geopandas.GeoSeries(lines, shapes.index) if is_line.any() else None
        return cls(x, y, kept, crs)

    @property
    def placed(self) -> pd.Series:
        return self.x.notna()

    @property
    def centre(self) -> tuple[float, float]:
        return self.x.median(), self.y.median()

    def only(self, rows: pd.Series) -> Self:
        lines = None if self.lines is None else self.lines.where(rows, None)
        return replace(self, x=self.x.where(rows), y=self.y.where(rows), lines=lines)

    def swapped(self) -> "Places":
        return Places(self.y, self.x, None, self.crs)

    def points(self) -> "Places":
        return replace(self, lines=None)

    def to(self, crs: pyproj.CRS | str) -> "Places":
        """A place that the other CRS cannot hold is lost."""
        crs = pyproj.CRS(crs)
        transform = pyproj.Transformer.from_crs(self.crs, crs, always_xy=True).transform
        x, y = (pd.Series(v, self.x.index) for v in transform(self.x.to_numpy(), self.y.to_numpy()))
        lines = None
        if self.lines is not None:
            lines = self.lines.set_crs(self.crs, allow_override=True).to_crs(crs)
        return Places(x, y, lines, crs).only((x + y).abs() < np.inf)

    def centre_on_earth(self) -> tuple[float, float]:
        """Longitude and latitude, missing if the CRS has no such place."""
        x, y = (pd.Series([value]) for value in self.centre)
        return Places(x, y, None, self.crs).to(DEGREES).centre

    def is_inhabited(self) -> bool:
        longitude, latitude = self.centre_on_earth()
        south, north = _LATITUDES_WITH_TOWNS
        return abs(longitude) <= 360 and south <= latitude <= north

    def local_crs(self) -> pyproj.CRS:
        """The UTM zone of the centre. One network gets one plane, whatever CRS it came in."""
        longitude, latitude = self.centre_on_earth()
        zone = int((longitude + 180) % 360 // 6) + 1
        return pyproj.CRS.from_epsg((32600 if latitude >= 0 else 32700) + zone)

    def without_strays(self) -> Self:
        """Of places in metres, those that one utility's network can reach."""
        x, y = self.centre
        near = ((self.x - x) ** 2 + (self.y - y) ** 2) ** 0.5 <= _FURTHEST_FROM_THE_REST_M
        if self.lines is not None:
            west, south, east, north = shapely.bounds(self.lines.to_numpy()).T
            near &= ~(np.hypot(east - west, north - south) > _WIDEST_LINE_M)
        return self.only(near)

    def look_like_degrees(self) -> bool:
        """Read as metres, the whole network would fit on a small square."""
        x, y = self.x.dropna(), self.y.dropna()
        within_range = ((x.abs() <= 180) & (y.abs() <= 180)).mean() > 0.9
        extent = max(axis.quantile(0.95) - axis.quantile(0.05) for axis in (x, y))
        return bool(within_range and 0 < extent < 5)

    def on_earth(self) -> pd.DataFrame:
        degrees = self.points().to(DEGREES) if self.crs else self.only(self.placed & False)
        return pd.DataFrame({"longitude": degrees.x, "latitude": degrees.y})


def spoken(longitude: float, latitude: float) -> str:
    north, east = "NS"[int(latitude < 0)], "EW"[int(longitude < 0)]
    return f"{abs(latitude):.2f} {north}, {abs(longitude):.2f} {east}"
