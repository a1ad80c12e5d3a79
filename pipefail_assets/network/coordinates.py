"""Coordinates as metres on a plane."""

import numpy as np
import pandas as pd

from pipefail_assets.errors import StudyError


def to_metres(
    x: pd.Series, y: pd.Series, length_m: pd.Series, crs: str | None
) -> tuple[pd.Series, pd.Series]:
    """Project to the network's own UTM zone. Without a CRS they must be metres already."""
    placed = x.notna()
    if not placed.any():
        return x, y
    if crs is None:
        if _look_like_degrees(x[placed], y[placed], length_m[placed]):
            raise StudyError(
                "The pipes' x and y look like longitude and latitude. If they are, set "
                'crs = "EPSG:4326" under [pipes] in pipefail.toml. Otherwise they must be metres.'
            )
        return x, y

    import geopandas  # slow to import, and most studies never need it

    try:
        centre = geopandas.GeoSeries.from_xy([x.median()], [y.median()], crs=crs)
        points = geopandas.GeoSeries.from_xy(x[placed], y[placed], crs=crs)
        points = points.to_crs(centre.estimate_utm_crs())
    except (RuntimeError, ValueError):
        raise StudyError(
            f'pipes.crs = "{crs}" is not a coordinate system that holds the pipes\' x and y. '
            'Give its code, such as "EPSG:4326".'
        ) from None
    on_earth = np.isfinite(points.x) & np.isfinite(points.y)
    return points.x[on_earth].reindex(x.index), points.y[on_earth].reindex(y.index)


def _look_like_degrees(x: pd.Series, y: pd.Series, length_m: pd.Series) -> bool:
    """Read as metres, the whole network would fit on a small square."""
    within_range = ((x.abs() <= 180) & (y.abs() <= 180)).mean() > 0.9
    extent = max(axis.quantile(0.95) - axis.quantile(0.05) for axis in (x, y))
    return bool(within_range and 0 < extent < min(5, length_m.sum() / 100))
