"""The coordinate system of each file: stated by it, shown by its values, or to be asked for."""

from dataclasses import replace

import pandas as pd
import pyproj
import shapely

from pipefail_assets.intake.log_places import Network
from pipefail_assets.intake.places import in_metres, places_in_file
from pipefail_assets.intake.proposal.draft import Choice
from pipefail_assets.intake.proposal.survey import Survey, loose_numbers
from pipefail_assets.intake.spelling import plain_word
from pipefail_assets.network.coordinates import DEGREES, Places
from pipefail_assets.study.sources import PLANE, Columns

_ON_THE_NETWORK_M, _LEAST_SHARE = 100, 0.1
_WHICH = 'such as "EPSG:26917"'
_ENDS = {"x": ("start_x", "end_x"), "y": ("start_y", "end_y")}


def place_columns(survey: Survey) -> Columns:
    """One source of places is enough. It takes the others out of the survey."""
    found = {
        name: survey.columns.pop(name, None)
        for name in ("geometry", "x", "y", *_ENDS["x"], *_ENDS["y"])
    }
    shapes = survey.table.shapes
    if shapes is not None and shapes.count():
        survey.rivals = {
            name: rivals for name, rivals in survey.rivals.items() if name not in found
        }
        return Columns()
    if found["geometry"]:
        survey.columns["geometry"] = found["geometry"]
        return Columns(geometry=found["geometry"])
    for x, y in ((_ENDS["x"], _ENDS["y"]), (["x"], ["y"])):
        if len(used := {name: h for name in (*x, *y) if (h := found[name])}) == 2 * len(x):
            survey.columns |= used
            return Columns(x=[used[name] for name in x], y=[used[name] for name in y])
    return Columns()


class Whereabouts:
    def __init__(self, survey: Survey) -> None:
        self.survey, self.columns = survey, place_columns(survey)
        values = {h: loose_numbers(survey.text(h)) for h in (*self.columns.x, *self.columns.y)}
        places = places_in_file(survey.table, values, self.columns)
        self.places = places.only((places.x != 0) | (places.y != 0))
        self.is_placed = bool(self.places.placed.any())
        self.is_plain = [plain_word(header) for header in self.columns.x] == ["x"]
        self.crs: Choice | None = None
        if self.is_placed:
            self._read_crs()

    def _read_crs(self) -> None:
        places, (x, y) = self.places, self.places.centre
        is_named = any(plain_word(header).startswith("l") for header in self.columns.x)
        in_range = max(abs(x), abs(y)) <= 360
        if places.crs and (places.is_inhabited() or in_range):
            return
        if in_range and (is_named or places.look_like_degrees()):
            self.crs = Choice(DEGREES, "longitude and latitude")
            self.places = replace(places, crs=pyproj.CRS(DEGREES))
        elif not self.columns.x:
            cause = f"they do not fit {places.crs.name}" if places.crs else "the file does not say"
            if self.survey.path.suffix.lower() in (".shp", ".zip") and not places.crs:
                cause += ", as a Shapefile's .prj part would"
            self.ask(cause)
            self.places = replace(places, crs=None)

    def ask(self, cause: str) -> None:
        x, y = self.places.centre
        self.crs = Choice(
            None,
            f"the CRS of the coordinates, which are about {x:.0f}, {y:.0f}: {cause}. Give its "
            f'code, {_WHICH}, or "{PLANE}" for metres on a plane',
        )

    def in_metres(self) -> Places:
        return in_metres(self.places, self.survey.table.name)


def measured_lengths(pipes: Whereabouts, in_metres: Places) -> pd.Series:
    """Of the lines, where they are surely the pipes' own and in metres."""
    own_lines = in_metres.crs and not (pipes.columns.x and "length" in pipes.survey.columns)
    if in_metres.lines is None or not own_lines:
        return pd.Series(float("nan"), in_metres.x.index)
    return pd.Series(shapely.length(in_metres.lines.to_numpy()), in_metres.x.index)


def relate(pipes: Whereabouts, in_metres: Places, log: Whereabouts, needs_places: bool) -> None:
    """Settle the CRS of a file that has none, where the other file or the matching calls for it."""
    if not log.is_placed or (log.crs and log.crs.value is None):
        return
    has_ids = "pipe_id" in log.survey.columns
    if log.places.crs:
        if needs_places and pipes.is_placed and not pipes.places.crs and not pipes.crs:
            pipes.ask("the failures have one, and some can only be matched by place")
    elif in_metres.crs:
        points = pd.DataFrame({"x": in_metres.x, "y": in_metres.y, "length_m": 0.0})
        if in_metres.lines is not None:
            points["length_m"] = shapely.length(in_metres.lines.to_numpy())
        network = Network(points, in_metres.crs, pipes.places.crs)
        for crs in (network.file_crs, network.crs):
            apart_m = network.distances_m(network.plane_of(replace(log.places, crs=crs)))
            if crs and crs.is_projected and (apart_m < _ON_THE_NETWORK_M).mean() > _LEAST_SHARE:
                code = crs.to_string()
                # Neighbouring datums differ by less than a street, so places alone prove little.
                if has_ids or (log.is_plain and crs is network.file_crs):
                    log.crs = Choice(code, "in this CRS the failures lie on the network")
                else:
                    log.ask(f'the file does not say, but "{code}" puts them near the network')
                return
        log.ask("the file does not say, and they are not the pipes'")
    elif not has_ids and not log.is_plain:
        log.ask("the file does not say")
