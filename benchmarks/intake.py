"""Time and peak memory of `init` and `check` on lines, with failures that name no pipe.

uv run python benchmarks/intake.py 1000000 gpkg shp parquet geojson csv gdb
"""

import sys
import tempfile
import warnings
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import shapely
from measuring import PIPEFAIL, measure

from pipefail_assets.simulation.layout import lines_of
from pipefail_assets.simulation.network import Scenario, simulate


def made_up(count: int) -> tuple[geopandas.GeoDataFrame, pd.DataFrame]:
    """In degrees, with a vertex every 15 m and a tenth of the dates blank; a failure to 5 pipes."""
    random = np.random.default_rng(0)
    pipes = simulate(Scenario(pipes=count, first_year=2009, keeps_retired_pipes=False)).pipes
    pipes["install_date"] = pipes["install_date"].mask(random.random(count) < 0.1)
    lines = geopandas.GeoSeries(shapely.segmentize(lines_of(pipes), 15), crs="EPSG:32617")
    failed = lines.sample(count // 5, replace=True, weights=lines.length, random_state=0)
    spots = failed.interpolate(random.random(len(failed)), normalized=True).get_coordinates()
    spots += random.normal(0, 2, spots.shape)
    spots = geopandas.GeoSeries.from_xy(spots["x"], spots["y"], crs=lines.crs).to_crs(4326)
    days = random.choice(pd.date_range("2009-01-01", "2024-12-31"), len(spots))
    return (
        geopandas.GeoDataFrame(pipes.drop(columns=["x", "y"]), geometry=lines.to_crs(4326)),
        pd.DataFrame({"date": days, "lon": spots.x.to_numpy(), "lat": spots.y.to_numpy()}),
    )


def save(pipes: geopandas.GeoDataFrame, path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        if path.suffix == ".csv":
            pipes.to_wkt(rounding_precision=8).to_csv(path, index=False)
        elif path.suffix == ".parquet":
            pipes.to_parquet(path)
        else:
            pipes.to_file(path, driver="OpenFileGDB" if path.suffix == ".gdb" else None)


if __name__ == "__main__":
    pipes, failures = made_up(int(sys.argv[1]))
    for suffix in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as scratch:
            mains, log = Path(scratch, f"mains.{suffix}"), Path(scratch, "log.csv")
            save(pipes, mains)
            failures.to_csv(log, index=False)
            files = ["--pipes", str(mains), "--failures", str(log)]
            measure(f"{suffix}: init", [*PIPEFAIL, "init", scratch, *files])
            measure(f"{suffix}: check", [*PIPEFAIL, "check", scratch])
