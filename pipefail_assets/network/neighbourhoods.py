"""Which pipes are each other's neighbours, without ever listing the pairs.

A neighbourhood is a sparse matrix M of pipes by groups, each of whose rows has length 1, or 0 for
a pipe without a place. M M' then holds how near each pipe is to each other, from 0 to 1.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

DISTANCES_M = (150, 400, 1000)
STEPS = (2, 4, 8)
_PARTITIONS = 6

Keys = NDArray[np.integer[Any]]
Neighbourhoods = Iterator[tuple[str, sparse.csr_array]]


def neighbourhoods(pipes: pd.DataFrame) -> list[Neighbourhoods]:
    """Each kind that the pipes' columns allow, one at a time to spare memory. The families can be
    worked through side by side."""
    return [_by_label(pipes), _by_distance(pipes), _along_the_network(pipes)]


def _by_label(pipes: pd.DataFrame) -> Neighbourhoods:
    street, zone = pipes["street_id"].to_numpy(), pipes["zone"].to_numpy()
    for name, keys in (("street", street), ("zone", zone)):
        if keys.any():
            yield name, _same(keys, keys != 0)

    if pipes["lineage"].duplicated().any():
        yield "same pipe", _same(pipes["lineage"].to_numpy(), np.ones(len(pipes), bool))

    job = pd.util.hash_pandas_object(pipes[["laid", "material", "zone"]], index=False).to_numpy()
    yield "laid together", _same(job, pipes["laid"].notna().to_numpy())


def _by_distance(pipes: pd.DataFrame) -> Neighbourhoods:
    if pipes["x"].notna().any():
        for distance in DISTANCES_M:
            yield f"{distance} m", _grid(pipes[["x", "y"]].to_numpy() / distance)


def _same(keys: Keys, placed: NDArray[np.bool_]) -> sparse.csr_array:
    return _members(pd.factorize(keys)[0][:, None], placed[:, None].astype(float))


def _members(groups: Keys, weights: NDArray[np.float64]) -> sparse.csr_array:
    """Both have a row for each pipe."""
    starts = np.arange(0, groups.size + 1, groups.shape[1], dtype=np.int32)
    return sparse.csr_array(
        (weights.ravel().astype(np.float32), groups.ravel().astype(np.int32, copy=False), starts),
        shape=(len(groups), groups.max(initial=0) + 1),
    )


def _grid(places: NDArray[np.float64]) -> sparse.csr_array:
    """Share each pipe among the corners of its grid cell. Only occupied corners are kept."""
    placed, places = ~np.isnan(places[:, 0]), np.clip(np.nan_to_num(places), -(2**30), 2**30)
    corner = np.floor(places)
    (east, north), corner = (places - corner).T, corner.astype(np.int64)
    cell, cells = pd.factorize((corner[:, 0] << 32) + corner[:, 1])
    corners = pd.factorize(np.add.outer(cells, [0, 1, 1 << 32, (1 << 32) + 1]).ravel())[0]
    west, south = 1 - east, 1 - north
    weights = np.column_stack([west * south, west * north, east * south, east * north])
    weights *= (placed / np.sqrt((west**2 + east**2) * (south**2 + north**2)))[:, None]
    return _members(corners.astype(np.int32).reshape(-1, 4)[cell], weights)


def _along_the_network(pipes: pd.DataFrame) -> Neighbourhoods:
    """Group the pipes by the node of least hash within so many steps, under several hashes.

    Two pipes then share a group about as often as their surroundings overlap.
    """
    ends = pipes[["from_node", "to_node"]].to_numpy().T
    placed = (ends[0] != 0) | (ends[1] != 0)
    if not placed.any():
        return
    codes, nodes = pd.factorize(np.where(ends == 0, ends[::-1], ends).ravel())
    one_end, other_end = codes.reshape(2, -1)
    groups = {step: np.empty((len(pipes), _PARTITIONS), np.int32) for step in STEPS}
    for partition, salt in enumerate(pd.util.hash_array(np.arange(_PARTITIONS))):
        # The low half of a label says whose it is, which spares a search for each group.
        label = pd.util.hash_array(nodes ^ salt) << 32 | np.arange(len(nodes), dtype=np.uint64)
        for step in range(1, STEPS[-1] + 1):
            key = np.minimum(label[one_end], label[other_end])
            if step in STEPS:
                node, leads = key.astype(np.uint32), np.zeros(len(nodes), bool)
                leads[node] = True
                first = groups[step][:, partition - 1].max() if partition else -1
                groups[step][:, partition] = (first + leads.cumsum(dtype=np.int32))[node]
            if step < STEPS[-1]:
                np.minimum.at(label, one_end, key)
                np.minimum.at(label, other_end, key)
    weights = np.repeat(placed / np.sqrt(_PARTITIONS), _PARTITIONS)
    for step in STEPS:
        yield f"{step} steps", _members(groups.pop(step), weights)
