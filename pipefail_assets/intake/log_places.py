"""Bringing the failures' places onto the network's plane, if that is where they are."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyproj

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.places import in_metres
from pipefail_assets.network.coordinates import DEGREES, Places, spoken
from pipefail_assets.network.nearby import nearest_pairs

_NEAR_M = 2_000
_LEAST_SHARE_NEAR = 0.02  # a city's log may serve the study of one district
_SAMPLE = 5_000


@dataclass(frozen=True)
class Network:
    """The pipes' `x`, `y` and `length_m` on their plane, and the CRS that their file had."""

    pipes: pd.DataFrame
    crs: pyproj.CRS | None
    file_crs: pyproj.CRS | None

    @classmethod
    def of(cls, pipes: pd.DataFrame, exports: pd.DataFrame) -> Self:
        """`file_crs` is that of the earliest export with one, which no later export can change."""
        plane, file_crs = (
            pyproj.CRS(known.iloc[0]) if len(known := exports[name].dropna()) else None
            for name in ("crs", "file_crs")
        )
        return cls(pipes[["x", "y", "length_m"]], plane, file_crs)

    def distances_m(self, places: Places) -> pd.Series:
        """Of a sample, to the nearest pipe as far as its middle and its length can tell."""
        points = pd.DataFrame({"x": places.x, "y": places.y}).dropna().sort_values(["x", "y"])
        pairs = nearest_pairs(points[:: len(points) // _SAMPLE + 1], self.pipes, 1)
        half_m = self.pipes["length_m"].loc[pairs["other"]].to_numpy() / 2
        return (pairs["distance"] - np.nan_to_num(half_m)).clip(lower=0)

    def holds(self, places: Places) -> bool:
        return bool((self.distances_m(self.plane_of(places)) < _NEAR_M).mean() > _LEAST_SHARE_NEAR)

    def plane_of(self, places: Places) -> Places:
        return places.to(self.crs) if places.crs and self.crs else places


def onto_network(places: Places, name: str, network: Network) -> tuple[Places, Places]:
    """The places on the network's plane, and on earth. Raises if they are nowhere near it."""
    places = places.points()
    if not places.placed.any():
        return places, replace(places, crs=None)
    if not network.pipes["x"].count():
        degrees = not places.crs and places.look_like_degrees()
        own = in_metres(replace(places, crs=pyproj.CRS(DEGREES)) if degrees else places, name)
        return own, own
    if not network.holds(places):
        raise StudyError(_why_elsewhere(places, name, network))
    on_plane = network.plane_of(places).without_strays()
    return on_plane, places.only(on_plane.placed)


def _why_elsewhere(places: Places, name: str, network: Network) -> str:
    x, y = places.centre
    start = f"The {places.placed.sum():,} placed failures of {name} lie nowhere near the network"
    if network.holds(places.swapped()):
        axes = "latitude and longitude" if places.crs and places.crs.is_geographic else "x and y"
        return (
            f"{start}, but would with {axes} swapped: x is about {x:,.2f} and y {y:,.2f}. x must "
            "run east. Swap x and y in pipefail.toml, for this file or for the pipes."
        )
    if places.look_like_degrees() and not (places.crs and places.crs.is_geographic):
        needs = "this file" if network.crs else "this file, and the pipes' crs too,"
        return (
            f'{start}: they look like longitude and latitude. Set crs = "{DEGREES}" for {needs} '
            "in pipefail.toml."
        )
    if places.crs and not network.crs:
        return f"{start}, whose coordinates have no CRS. Set crs under [pipes] in pipefail.toml."
    here = Places(network.pipes["x"], network.pipes["y"], None, network.crs)
    if places.crs and places.is_inhabited():
        return (
            f"{start}: they are around {spoken(*places.centre_on_earth())}, and the pipes around "
            f"{spoken(*here.centre_on_earth())}. Check that the files belong together, and the crs "
            "of each in pipefail.toml."
        )
    return (
        f"{start}: x is about {x:,.0f} and y {y:,.0f}, which is another coordinate system than "
        "the pipes'. Set crs for this file in pipefail.toml."
    )
