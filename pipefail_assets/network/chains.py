"""Runs of like pipes that follow on from each other, end to end."""

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from pipefail_assets.network.lines import Positions
from pipefail_assets.network.topology import sharing_a_node

_NONE = -1


def chains(
    pipes: pd.DataFrame,
    kinds: Positions,
    snap_m: float,
    stub_m: float,
    groups: Positions | None = None,
) -> pd.DataFrame:
    """Every `pipe` in the order of its chain: whether it `is_first`, and whether `is_reversed`.

    Pipe i has the ends 2i and 2i + 1. A pipe with a line meets by place, and any other by node.
    Only pipes of one kind follow on, and those of one group by preference.
    """
    partners = _partners(pipes, kinds, snap_m, stub_m, kinds if groups is None else groups)
    free_ends = [end for end, partner in enumerate(partners) if partner == _NONE]
    is_seen, entries, firsts = bytearray(len(pipes)), [], []
    # What the free ends do not reach is a ring.
    for end in (*free_ends, *range(0, len(partners), 2)):
        is_first = True
        while end != _NONE and not is_seen[end // 2]:
            is_seen[end // 2] = True
            entries.append(end)
            firsts.append(is_first)
            end, is_first = partners[end ^ 1], False
    pipe, is_reversed = np.divmod(np.array(entries, np.int64), 2)
    return pd.DataFrame({"pipe": pipe, "is_first": firsts, "is_reversed": is_reversed == 1})


def _partners(
    pipes: pd.DataFrame, kinds: Positions, snap_m: float, stub_m: float, groups: Positions
) -> list[int]:
    """For each end, the one that it continues into: a stub's first, and else the nearest."""
    lines, kinds = pipes["line"].to_numpy(), kinds.repeat(2)
    points = shapely.line_interpolate_point(lines[:, None], np.array([0, 1]), normalized=True)
    places = np.column_stack(
        [shapely.get_x(points.ravel()), shapely.get_y(points.ravel()), kinds * (2 * snap_m + 1)]
    )
    placed = np.flatnonzero(~np.isnan(places[:, 0]))
    by_place = KDTree(places[placed], balanced_tree=False).query_pairs(
        snap_m, output_type="ndarray"
    )

    codes = pd.factorize(pd.concat([pipes["from_node"], pipes["to_node"]]))[0].reshape(2, -1)
    codes = np.where(pipes["line"].isna(), codes, _NONE).T.ravel()
    by_node = sharing_a_node(pd.Series(kinds * len(codes) + codes).where(codes != _NONE))

    one, other = np.concatenate([placed[by_place.T], np.stack(by_node)], axis=1)
    gap_cm = np.nan_to_num(np.linalg.norm(places[one] - places[other], axis=1) * 100).round()
    length_m = pipes["length_m"].to_numpy().repeat(2)
    shorter_m = np.minimum(length_m[one], length_m[other])
    order = np.lexsort(
        [other, one, shorter_m, gap_cm, shorter_m >= stub_m, groups[one // 2] != groups[other // 2]]
    )
    partners = [_NONE] * len(kinds)
    for a, b in zip(one[order].tolist(), other[order].tolist(), strict=True):
        if a != b ^ 1 and partners[a] == partners[b] == _NONE:
            partners[a], partners[b] = b, a
    return partners
