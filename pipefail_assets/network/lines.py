"""Working on many lines at once."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

Shapes = NDArray[np.object_]
Positions = NDArray[np.integer[Any]]
Numbers = NDArray[np.floating[Any]]
_CHUNK = 100_000


def from_stored(lines: pd.Series) -> Shapes:
    return shapely.from_wkb(lines.where(lines.notna(), None).to_numpy(object))


def with_lines(pipes: pd.DataFrame) -> pd.DataFrame:
    """Stored lines as shapes. Parts that touch are joined, whatever order they came in."""
    lines = from_stored(pipes["line"])
    has_parts = (shapely.get_num_geometries(lines) > 1) & (shapely.length(lines) > 0)
    lines[has_parts] = shapely.line_merge(lines[has_parts])
    return pipes.assign(line=lines)


def middles(pipes: pd.DataFrame) -> Shapes:
    points = shapely.points(pipes[["x", "y"]].fillna(0).to_numpy())
    return np.where(pipes["x"].notna(), points, np.array(None))


def chunks(count: int) -> Iterator[slice]:
    """At least one, so that there is always a result to join."""
    return (slice(start, start + _CHUNK) for start in range(0, max(count, 1), _CHUNK))


def within(shapes: Shapes, tree: shapely.STRtree, reach_m: float) -> tuple[Positions, Positions]:
    """The positions of each shape and of each of the tree's that is this near to it."""
    found = [
        tree.query(shapes[chunk], "dwithin", reach_m) + np.array([[chunk.start], [0]])
        for chunk in chunks(len(shapes))
    ]
    shape, other = np.concatenate(found, axis=1)
    return shape, other


def counting_up(counts: Positions) -> tuple[Positions, Positions]:
    """Each position as often as its count says, and beside it 0, 1, 2 and so on."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def cut(lines: Shapes, line: Positions, start: Numbers, end: Numbers) -> tuple[Shapes, Positions]:
    """Stretches of lines, between shares of their lengths: straight pieces, and whose they are."""
    parts, owner = shapely.get_parts(lines, return_index=True)
    points, part = shapely.get_coordinates(parts, return_index=True)
    lengths = np.hypot(*np.diff(points, axis=0).T)
    first = np.flatnonzero((part[1:] == part[:-1]) & (lengths > 0))
    owner, by_line = owner[part[first]], pd.Series(lengths[first]).groupby(owner[part[first]])
    reached = (by_line.cumsum() / by_line.cumsum().groupby(owner).transform("last")).to_numpy()
    left = np.where(np.diff(owner, prepend=-1) > 0, 0, np.roll(reached, 1))

    # Complex numbers sort by their real part first.
    low = np.searchsorted(owner + 1j * reached, line + 1j * start, "right")
    high = np.searchsorted(owner + 1j * left, line + 1j * end)
    stretch, nth = counting_up(np.maximum(high - low, 0))
    piece = low[stretch] + nth
    shares = (np.stack([start, end])[:, stretch] - left[piece]) / (reached - left)[piece]
    shares = np.clip(shares, 0, 1).T[:, :, None]
    ends = points[first[piece], None] * (1 - shares) + points[first[piece] + 1, None] * shares
    return shapely.linestrings(ends), stretch
