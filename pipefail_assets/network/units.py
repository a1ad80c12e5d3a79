"""Basic units: chains of like pipes, cut into lengths that can be compared.

A later retirement must not shape an earlier unit. So units are cut as if no pipe were retired,
and one that loses a pipe ends on that day. What is left of it goes on as a new unit.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.network.chains import chains
from pipefail_assets.network.lines import Positions, counting_up, cut

_MICRONS = 1_000_000  # whole numbers add up alike, whatever other pipes there are
_STILL_IN_SERVICE = pd.Timestamp("2262-01-01")


class Lengths(NamedTuple):
    shortest_m: float
    longest_m: float
    snap_m: float


class BasicUnits(NamedTuple):
    units: pd.DataFrame
    """`lead` is the position of the pipe with the longest part, whose id the unit's starts with."""
    parts: pd.DataFrame
    """Of each `unit` and `pipe`: `start_m` along the pipe, `length_m`, and its nodes."""


def basic_units(
    pipes: pd.DataFrame, kinds: Positions, changes: pd.DataFrame, lengths: Lengths
) -> BasicUnits:
    """Pipes of one kind may merge. `changes` has a `pipe` and a `share` of it to split at."""
    parts = _with_nodes(
        _cut_up(pipes, chains(pipes, kinds, lengths.snap_m, lengths.shortest_m), changes, lengths),
        pipes,
    )
    parts = _by_generation(parts, pipes)
    by_unit = parts.groupby("unit")
    lead = parts.loc[by_unit["length_m"].idxmax()].set_index("unit")
    first = parts.drop_duplicates("unit").set_index("unit")
    last = parts.drop_duplicates("unit", keep="last").set_index("unit")
    laid = pipes[["install_date", "laid_by"]].iloc[parts["pipe"]].groupby(parts["unit"].to_numpy())
    units = laid.min(skipna=False).assign(
        lead=lead["pipe"],
        unit_id=lead["name"],
        length_m=by_unit["microns"].sum() / _MICRONS,
        formed_date=lead["formed_date"],
        retired_date=lead["until"].where(lead["until"] < _STILL_IN_SERVICE),
        from_node=first["from_node"].mask(first["is_reversed"], first["to_node"]),
        to_node=last["to_node"].mask(last["is_reversed"], last["from_node"]),
        line=_lines(parts, pipes),
    )
    return BasicUnits(units, parts[["unit", "pipe", "start_m", "length_m", "from_node", "to_node"]])


def _cut_up(
    pipes: pd.DataFrame, order: pd.DataFrame, changes: pd.DataFrame, lengths: Lengths
) -> pd.DataFrame:
    """All the chains are laid along one line, and cut at positions on it."""
    pipe, is_reversed = order["pipe"].to_numpy(), order["is_reversed"].to_numpy()
    size = np.maximum(np.rint(pipes["length_m"].to_numpy()[pipe] * _MICRONS), 1).astype(np.int64)
    bounds = np.r_[0, np.cumsum(size)]
    chain_bounds = bounds[np.r_[order["is_first"], True]]

    nth = np.argsort(pipe)[changes["pipe"].to_numpy(np.int64)]
    share = np.where(is_reversed[nth], 1 - changes["share"], changes["share"])
    runs = np.union1d(chain_bounds, bounds[nth] + np.rint(share * size[nth]).astype(np.int64))
    to_the_end = chain_bounds[np.searchsorted(chain_bounds, runs)] - runs
    has_room = np.minimum(np.diff(runs, prepend=0), to_the_end) >= lengths.shortest_m * _MICRONS
    runs = runs[has_room | (to_the_end == 0)]

    counts = -(-np.diff(runs) // round(lengths.longest_m * _MICRONS))
    run, nth = counting_up(counts)
    unit_starts = runs[run] + np.diff(runs)[run] * nth // counts[run]

    cuts = np.union1d(unit_starts, bounds)
    nth = np.searchsorted(bounds, cuts[:-1], "right") - 1
    start = np.where(is_reversed[nth], bounds[nth + 1] - cuts[1:], cuts[:-1] - bounds[nth])
    return pd.DataFrame(
        {
            "unit": np.searchsorted(unit_starts, cuts[:-1], "right") - 1,
            "pipe": pipe[nth],
            "is_reversed": is_reversed[nth],
            "microns": np.diff(cuts),
            "start_m": start / _MICRONS,
            "length_m": np.diff(cuts) / _MICRONS,
            "start": start / size[nth],
            "end": (start + np.diff(cuts)) / size[nth],
        }
    )


def _with_nodes(parts: pd.DataFrame, pipes: pd.DataFrame) -> pd.DataFrame:
    """A cut is named after the part that ends at it. A line may run against its nodes."""
    own = (
        pipes[["pipe_id", "from_node", "to_node", "line"]].iloc[parts["pipe"]].set_axis(parts.index)
    )
    number = parts.groupby("pipe")["start"].rank().astype(int)
    name, before = (own["pipe_id"] + "/" + n.astype("str") for n in (number, number - 1))
    by_nodes = own["line"].isna() & (own["from_node"].notna() | own["to_node"].notna())
    return parts.assign(
        name=name,
        from_node=own["from_node"].where(parts["start"] == 0, before).where(by_nodes),
        to_node=own["to_node"].where(parts["end"] == 1, name).where(by_nodes),
    )


def _by_generation(parts: pd.DataFrame, pipes: pd.DataFrame) -> pd.DataFrame:
    """Each part again for each unit that it belongs to in its life, with units numbered anew."""
    retired = pipes["retired_date"].fillna(_STILL_IN_SERVICE).to_numpy()[parts["pipe"]]
    lives = parts[["unit"]].assign(until=retired).drop_duplicates().sort_values(["unit", "until"])
    lives = lives.assign(formed_date=lives.groupby("unit")["until"].shift(), life=range(len(lives)))
    parts = parts.assign(retired=retired).merge(lives, on="unit")
    parts = parts[parts["retired"] >= parts["until"]].assign(unit=parts["life"])
    return parts.sort_values("unit", kind="stable", ignore_index=True)


def _lines(parts: pd.DataFrame, pipes: pd.DataFrame) -> pd.Series:
    pieces, part = cut(
        pipes["line"].to_numpy(), *(parts[name].to_numpy() for name in ("pipe", "start", "end"))
    )
    unit = parts["unit"].to_numpy()[part]
    lines = np.full(parts["unit"].nunique(), None)
    if len(pieces):
        shapely.multilinestrings(pieces, indices=unit, out=lines)
    lines = shapely.line_merge(lines)
    return pd.Series(np.where(shapely.is_empty(lines), np.array(None), lines))
