"""One small town, and the ways in which a utility might save it."""

import shutil
import warnings

import geopandas
import pandas as pd

from pipefail_assets.simulation.layout import lines_of
from pipefail_assets.simulation.network import Scenario, simulate

UTM = "EPSG:32617"
SUFFIXES = ["csv", "xlsx", "parquet", "shp", "zip", "gpkg", "geojson", "gdb"]


def layers(scenario=Scenario(pipes=400, first_year=2010, severity=6, seed=3)):  # noqa: B008
    network = simulate(scenario)
    pipes, failures = network.pipes, network.failures
    points = geopandas.points_from_xy(failures["x"], failures["y"])
    return (
        geopandas.GeoDataFrame(pipes.drop(columns=["x", "y"]), geometry=lines_of(pipes), crs=UTM),
        geopandas.GeoDataFrame(failures.drop(columns=["x", "y"]), geometry=points, crs=UTM),
    )


def save(layer, path, /, **options):
    """Formats without geometry get it as WKT."""
    with warnings.catch_warnings(action="ignore"):  # that a Shapefile cuts names, and the like
        if path.suffix in (".csv", ".xlsx"):
            table = pd.DataFrame(layer.to_wkt(rounding_precision=-1))
            (table.to_csv if path.suffix == ".csv" else table.to_excel)(path, index=False)
        elif path.suffix == ".parquet":
            layer.to_parquet(path)
        elif path.suffix == ".zip":
            folder = path.with_suffix("")
            folder.mkdir()
            layer.to_file(folder / f"{path.stem}.shp")
            shutil.make_archive(folder, "zip", path.parent, folder.name)
        else:
            layer.to_file(path, driver="OpenFileGDB" if path.suffix == ".gdb" else None, **options)
    return path
