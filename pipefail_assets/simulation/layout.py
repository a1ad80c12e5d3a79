"""A made-up town: a street grid that grew outwards, era by era, on ground that nobody mapped."""

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

FIRST_INSTALL_YEAR = 1915
_BLOCK_M = 240
_PIPES_PER_STREET = 4
_STREETS_PER_ZONE_SIDE = 8
_ORIGIN_M = (500_000, 5_000_000)

# The last year of each era, with its materials and their shares.
_ERAS = (
    (1965, ("CI", "AC"), (0.85, 0.15)),
    (1985, ("DI", "AC", "PVC"), (0.75, 0.1, 0.15)),
    (9999, ("PVC", "PE", "DI"), (0.6, 0.25, 0.15)),
)
_DIAMETERS_MM, _DIAMETER_SHARES = (100, 150, 200, 300, 450), (0.15, 0.42, 0.23, 0.15, 0.05)


def lay_out(count: int, last_year: int, random: np.random.Generator) -> pd.DataFrame:
    """Each street joins two crossings, was laid at once, and is cut into pipes at random."""
    streets = -(-count // _PIPES_PER_STREET)
    side = int(np.ceil(np.sqrt(streets / 2)))
    crossing, runs_north = np.divmod(np.arange(streets), 2)
    row, column = np.divmod(crossing, side)
    x, y = column * _BLOCK_M, row * _BLOCK_M

    remoteness = np.hypot(column - column.mean(), row - row.mean()) / side
    lateness = remoteness + 0.1 * smooth_field(x, y, 900, random) + random.normal(0, 0.05, streets)
    order = (lateness.argsort().argsort() + 0.5) / streets
    laid = FIRST_INSTALL_YEAR + order**0.65 * (last_year + 0.9 - FIRST_INSTALL_YEAR)
    material = choose_materials(laid, random)
    diameter = random.choice(_DIAMETERS_MM, streets, p=_DIAMETER_SHARES)
    zone = row // _STREETS_PER_ZONE_SIDE * side + column // _STREETS_PER_ZONE_SIDE

    street, place = np.divmod(np.arange(count), _PIPES_PER_STREET)
    shares = random.dirichlet([0.8] * _PIPES_PER_STREET, streets)
    along = ((shares.cumsum(axis=1) - shares / 2) * _BLOCK_M).ravel()[:count]
    first_crossing = row * (side + 1) + column
    last_crossing = first_crossing + np.where(runs_north, side + 1, 1)
    joint = (side + 2) ** 2 + np.arange(count)
    return pd.DataFrame(
        {
            "material": material[street],
            "diameter_mm": diameter[street],
            "length_m": np.maximum(shares.ravel()[:count] * _BLOCK_M, 0.5).round(1),
            "laid": laid[street],
            "zone": zone[street] + 1,
            "street_id": street + 1,
            "x": (_ORIGIN_M[0] + x[street] + along * (1 - runs_north[street])).round(1),
            "y": (_ORIGIN_M[1] + y[street] + along * runs_north[street]).round(1),
            "from_node": np.where(place == 0, first_crossing[street], joint - 1) + 1,
            "to_node": np.where(place == _PIPES_PER_STREET - 1, last_crossing[street], joint) + 1,
        }
    )


def lines_of(pipes: pd.DataFrame) -> NDArray[np.object_]:
    """Each pipe as a straight line through its middle, along its street."""
    runs_north = (pipes["street_id"].to_numpy() - 1) % 2
    half = np.column_stack([1 - runs_north, runs_north]) * pipes[["length_m"]].to_numpy() / 2
    middles = pipes[["x", "y"]].to_numpy()
    return shapely.linestrings(np.stack([middles - half, middles + half], axis=1))


def choose_materials(laid: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.str_]:
    materials = np.empty(len(laid), "U3")
    for last_year, codes, shares in reversed(_ERAS):
        era = laid < last_year + 1
        materials[era] = random.choice(codes, era.sum(), p=shares)
    return materials


def smooth_field(
    x: NDArray[np.float64] | NDArray[np.int64],
    y: NDArray[np.float64] | NDArray[np.int64],
    reach_m: float,
    random: np.random.Generator,
) -> NDArray[np.float64]:
    """A random field of variance 1 that changes over about this distance."""
    waves = 32
    field = np.zeros(len(x))
    for east, north in random.normal(0, 1 / reach_m, (waves, 2)):
        field += np.cos(east * x + north * y + random.uniform(0, 2 * np.pi))
    return field * np.sqrt(2 / waves)
