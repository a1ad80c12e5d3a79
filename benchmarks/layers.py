"""Time topology and three overlays on a large network, and a large heating study.

uv run python benchmarks/layers.py overlays 1000000
uv run python benchmarks/layers.py heating 174000
"""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas
import numpy as np
import shapely
from measuring import PIPEFAIL, measure

from pipefail_assets.simulation.ground import patches
from pipefail_assets.simulation.layout import lines_of
from pipefail_assets.simulation.network import Scenario, simulate

UTM = "EPSG:32635"
OVERLAYS = {
    "soil": 'take = "class"\ncolumn = "class"',
    "sidewalk": 'take = "share"',
    "traffic": 'take = "nearest"\ncolumn = "vehicles"\nwithin_m = 30',
}


def write_files(folder: Path, count: int) -> None:
    """Soil in patches of 200 m, a sidewalk over a part of each street, and a road beside it."""
    network, random = simulate(Scenario(pipes=count)), np.random.default_rng(0)
    pipes = network.pipes.drop(columns=["from_node", "to_node"])
    first = pipes.drop_duplicates("street_id")
    roads = lines_of(first.assign(length_m=400, x=first["x"] + 3, y=first["y"] + 3))
    sidewalks = shapely.buffer(lines_of(first.assign(length_m=150)), 1.5, quad_segs=2)
    layers = {
        "pipes": geopandas.GeoDataFrame(pipes.drop(columns=["x", "y"]), geometry=lines_of(pipes)),
        "soil": patches(pipes, list("abcdef"), 0),
        "sidewalk": geopandas.GeoDataFrame(geometry=sidewalks),
        "traffic": geopandas.GeoDataFrame(
            {"vehicles": random.integers(50, 20_000, len(roads))}, geometry=roads
        ),
    }
    for name, layer in layers.items():
        layer.set_crs(UTM).to_file(folder / f"{name}.gpkg")
    network.failures.to_csv(folder / "failures.csv", index=False)


def timed(label: str, *arguments: object) -> None:
    progress = measure(label, [*PIPEFAIL, *map(str, arguments)]).progress
    steps = dict(
        reversed([(n, s) for s, n in re.findall(r"(\d+) s\] (?:Building )?(\w+)", progress)])
    )
    print("    began:", ", ".join(f"{name} {steps[name]} s" for name in reversed(steps)))


def overlays(folder: Path, count: int) -> None:
    with ProcessPoolExecutor(1) as pool:  # which gives its memory back
        pool.submit(write_files, folder, count).result()
    log = folder / "failures.csv"
    timed("init", "init", folder, "--pipes", folder / "pipes.gpkg", "--failures", log)
    with (folder / "pipefail.toml").open("a") as settings:
        for name, how in OVERLAYS.items():
            settings.write(f'[[overlays]]\nname = "{name}"\nfile = "{name}.gpkg"\n{how}\n')
    timed("check", "check", folder)
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:-10]))
    timed("check with other failures", "check", folder)
    timed("run", "run", folder)


def heating(folder: Path, count: int) -> None:
    timed("demo", "demo", folder, "--kind", "heating", "--pipes", count)
    print(len((folder / "out" / "unit_rankings.csv").read_text().splitlines()) - 1, "units")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        {"overlays": overlays, "heating": heating}[sys.argv[1]](Path(scratch), int(sys.argv[2]))
