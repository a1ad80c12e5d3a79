"""What a layer of shapes says of each pipe. A pipe without a line counts as its point."""

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.network.lines import Positions, Shapes, chunks, middles, within

_MOST_VERTICES, _MOST_HALVINGS = 200, 24
_POLYGON, _LINE = shapely.GeometryType.POLYGON, shapely.GeometryType.LINESTRING


def stretches(
    pipes: pd.DataFrame, shapes: Shapes, classes: Positions, reach_m: float
) -> pd.DataFrame:
    """Where each `pipe` runs inside each `class`, from `start` to `end` in shares of its length.

    Lines and points cover what is within reach. Shapes of a class that overlap count once.
    """
    pieces, shape = _small_pieces(shapes)
    is_thin = shapely.get_type_id(pieces) != _POLYGON
    pieces[is_thin] = shapely.buffer(pieces[is_thin], reach_m, quad_segs=4)
    shapely.prepare(pieces)
    tree, found = shapely.STRtree(pieces), []
    for chunk in chunks(len(pipes)):
        lines = pipes["line"].to_numpy()[chunk]
        lines = np.where(shapely.length(lines) > 0, lines, middles(pipes.iloc[chunk]))
        pipe, piece = tree.query(lines)
        rows = _inside(lines[pipe], pieces[piece])
        pair = rows.pop("pair").to_numpy()
        rows = rows.assign(pipe=pipe[pair] + chunk.start, **{"class": classes[shape[piece[pair]]]})
        found.append(_joined_up(rows))
    return pd.concat(found, ignore_index=True)


def _inside(lines: Shapes, areas: Shapes) -> pd.DataFrame:
    pairs = np.flatnonzero(shapely.intersects(areas, lines))
    is_whole = shapely.covers(areas[pairs], lines[pairs])
    crossing = pairs[~is_whole]
    parts, pair = shapely.get_parts(
        shapely.intersection(lines[crossing], areas[crossing]), return_index=True
    )
    is_line = (shapely.get_type_id(parts) == _LINE) & (shapely.length(parts) > 0)
    parts, pair = parts[is_line], crossing[pair[is_line]]
    middle = shapely.line_interpolate_point(parts, 0.5, normalized=True)
    at = shapely.line_locate_point(lines[pair], middle, normalized=True)
    half = shapely.length(parts) / shapely.length(lines[pair]) / 2
    whole = pd.DataFrame({"pair": pairs[is_whole], "start": 0.0, "end": 1.0})
    partly = pd.DataFrame({"start": at - half, "end": at + half}).clip(0, 1).round(9)
    return pd.concat([whole, partly.assign(pair=pair)], ignore_index=True)


def _joined_up(rows: pd.DataFrame) -> pd.DataFrame:
    keys = ["pipe", "class"]
    rows = rows.sort_values([*keys, "start"], ignore_index=True)
    reached = rows.groupby(keys)["end"].cummax()
    is_new = ~rows.duplicated(keys) | (rows["start"] > reached.shift() + 1e-6)
    return rows[is_new].assign(end=reached[is_new.shift(-1, fill_value=True)].to_numpy())


def shares(found: pd.DataFrame) -> pd.Series:
    """Of stretches, by pipe and class."""
    return (found["end"] - found["start"]).groupby([found["pipe"], found["class"]]).sum().round(6)


def main_classes(found: pd.DataFrame, outside: int | None) -> pd.Series:
    """Of stretches, by pipe. What none covers may be a class too. A tie goes to the first class."""
    if outside is not None:
        covered = shares(_joined_up(found.assign(**{"class": outside})))
        by_class = shares(found).add(1 - covered, fill_value=0)
    else:
        by_class = shares(found)
    rows = by_class.sort_index().sort_values(ascending=False, kind="stable").index.to_frame(False)
    return rows.drop_duplicates("pipe").set_index("pipe")["class"]


def nearest(pipes: pd.DataFrame, shapes: Shapes, reach_m: float | None) -> pd.DataFrame:
    """The `shape` nearest to each pipe's middle, and its `distance`. A tie goes to the first.

    The middle, because a pipe's ends touch the roads that cross it.
    """
    pieces, shape = _small_pieces(shapes)
    tree, found = shapely.STRtree(pieces), []
    for chunk in chunks(len(pipes)):
        (pipe, piece), distance = tree.query_nearest(
            middles(pipes.iloc[chunk]), None if reach_m is None else reach_m + 1e-6, True
        )
        rows = pd.DataFrame({"shape": shape[piece], "distance": distance}, pipe + chunk.start)
        found.append(rows.groupby(level=0).min())
    return pd.concat(found)


def _small_pieces(shapes: Shapes) -> tuple[Shapes, Positions]:
    """Single shapes of few vertices, and whose they are. A river's outline would slow each test."""
    pieces, owner = shapes.copy(), np.arange(len(shapes))
    is_broken = ~shapely.is_valid(pieces)
    pieces[is_broken] = shapely.make_valid(pieces[is_broken], method="structure")
    done = []
    for halvings in range(_MOST_HALVINGS + 1):
        while (shapely.get_type_id(pieces) > _POLYGON).any():
            pieces, part_of = shapely.get_parts(pieces, return_index=True)
            owner = owner[part_of]
        # Cutting an area may leave lines along the cut.
        is_real = ~shapely.is_empty(pieces)
        if halvings:
            is_real &= shapely.get_dimensions(pieces) == shapely.get_dimensions(shapes[owner])
        is_large = shapely.get_num_coordinates(pieces) > _MOST_VERTICES
        is_large &= is_real & (halvings < _MOST_HALVINGS)
        done.append((pieces[is_real & ~is_large], owner[is_real & ~is_large]))
        pieces, owner = _halves(pieces[is_large]), np.tile(owner[is_large], 2)
    return np.concatenate([d[0] for d in done]), np.concatenate([d[1] for d in done])


def _halves(shapes: Shapes) -> Shapes:
    west, south, east, north = (shapely.bounds(shapes) + np.array([-1, -1, 1, 1])).T
    is_wide = east - west > north - south
    x, y = (west + east) / 2, (south + north) / 2
    first = shapely.box(west, south, np.where(is_wide, x, east), np.where(is_wide, north, y))
    second = shapely.box(np.where(is_wide, x, west), np.where(is_wide, south, y), east, north)
    return shapely.intersection(np.tile(shapes, 2), np.r_[first, second])


def alongside(pipes: pd.DataFrame, lines: Shapes, reach_m: float) -> pd.Series:
    """By pipe, the position of the line that it runs closest to over its length."""
    pipe, line = within(middles(pipes), shapely.STRtree(lines), reach_m)
    own = pipes["line"].to_numpy()[pipe]
    points = shapely.line_interpolate_point(own, np.array([[0.1], [0.5], [0.9]]), normalized=True)
    points = np.where(shapely.is_missing(own), middles(pipes)[pipe], points)
    apart = shapely.distance(points, lines[line]).mean(axis=0)
    pairs = pd.DataFrame({"pipe": pipe, "line": line, "apart": apart}).sort_values(
        ["apart", "line"]
    )
    return pairs.drop_duplicates("pipe").set_index("pipe")["line"]
