"""Which pipes meet. Each pair is judged on its own, so no later pipe links two earlier ones."""

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.network.lines import Positions, Shapes, chunks, within
from pipefail_assets.network.purposes import circuits

_MOST_AT_A_NODE = 50  # a node with more is a placeholder


def connections(pipes: pd.DataFrame, joints: pd.DataFrame, snap_m: float) -> pd.DataFrame:
    """The positions `pipe` and `other` of pipes that meet, both ways round.

    `pipes` has `line` and `purpose`. `joints` has a row for each `pipe` and `node` on it.
    """
    by_node = sharing_a_node(joints["node"])
    pairs = [np.stack([joints["pipe"].to_numpy()[side] for side in by_node])]
    if pipes["line"].notna().any():
        pairs += _touching(pipes["line"].to_numpy(), snap_m)
    one, other = np.concatenate(pairs, axis=1).astype(np.int64)
    circuit = circuits(pipes["purpose"])
    meet = (one != other) & (circuit[one] * circuit[other] >= 0)
    low, high = np.minimum(one, other)[meet], np.maximum(one, other)[meet]
    low, high = np.divmod(pd.unique(low * len(pipes) + high), len(pipes))
    return pd.DataFrame({"pipe": np.r_[low, high], "other": np.r_[high, low]})


def sharing_a_node(nodes: pd.Series) -> tuple[Positions, Positions]:
    """Each pair of rows with one node, once."""
    codes = pd.factorize(nodes)[0]
    rows = np.flatnonzero((codes >= 0) & (np.bincount(codes + 1)[codes + 1] <= _MOST_AT_A_NODE))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    codes, pairs, first = np.append(codes[rows], -1), [np.empty((2, 0), int)], np.arange(len(rows))
    for apart in range(1, _MOST_AT_A_NODE):
        first = first[codes[first] == codes[first + apart]]
        pairs.append(np.stack([rows[first], rows[first + apart]]))
    one, other = np.concatenate(pairs, axis=1)
    return one, other


def _touching(lines: Shapes, snap_m: float) -> list[Positions]:
    """An end of one lies on the other: at its end, or anywhere along it as at a T."""
    tree, pairs = shapely.STRtree(lines), []
    for chunk in chunks(len(lines)):
        parts, owner = shapely.get_parts(lines[chunk], return_index=True)
        for end in (0, -1):
            part, other = within(shapely.get_point(parts, end), tree, snap_m)
            pairs.append(np.stack([owner[part] + chunk.start, other]))
    return pairs
