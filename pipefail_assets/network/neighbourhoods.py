"""Which pipes are each other's neighbours, without ever listing the pairs.

A neighbourhood is a sparse matrix M of pipes by groups, each of whose rows has length 1, or 0 for
a pipe without a place. M M' then holds how near each pipe is to each other, from 0 to 1.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

DISTANCES_M = (150, 400, 1000)
STEPS = (2, 4, 8)
_PARTITIONS = 6

Keys = NDArray[np.integer[Any]]


def neighbourhoods(pipes: pd.DataFrame) -> Iterator[tuple[str, sparse.csr_array]]:
    """Each kind that the pipes' columns allow, one at a time to spare memory."""
    street, zone = pipes["street_id"].to_numpy(), pipes["zone"].to_numpy()
    for name, keys in (("street", street), ("zone", zone)):
        if keys.any():
            yield name, _groups([keys], keys != 0)

    if pipes["lineage"].duplicated().any():
        yield "same pipe", _groups([pipes["lineage"].to_numpy()], np.ones(len(pipes), bool))

    job = pd.util.hash_pandas_object(pipes[["laid", "material", "zone"]], index=False).to_numpy()
    yield "laid together", _groups([job], pipes["laid"].notna().to_numpy())

    if pipes["x"].notna().any():
        for distance in DISTANCES_M:
            yield f"{distance} m", _grid(pipes[["x", "y"]].to_numpy() / distance)
    if pipes["from_node"].any() or pipes["to_node"].any():
        yield from _along_the_network(pipes)


def _groups(
    keys: Sequence[Keys],
    placed: NDArray[np.bool_],
    weights: list[NDArray[np.float64]] | None = None,
) -> sparse.csr_array:
    columns, groups = pd.factorize(np.column_stack(keys).ravel())
    values = np.column_stack(weights) if weights else np.ones((len(placed), len(keys)))
    values *= (placed / np.linalg.norm(values, axis=1))[:, None]
    starts = np.arange(0, values.size + 1, len(keys), dtype=np.int32)
    return sparse.csr_array(
        (values.ravel(), columns.astype(np.int32), starts), shape=(len(placed), len(groups))
    )


def _grid(places: NDArray[np.float64]) -> sparse.csr_array:
    """Share each pipe among the corners of its grid cell. Only occupied corners are kept."""
    placed = ~np.isnan(places[:, 0])
    corner, within = np.divmod(np.clip(np.nan_to_num(places), -(2**30), 2**30), 1)
    corner = corner.astype(np.int64)
    keys, weights = [], []
    for east, north in ((0, 0), (0, 1), (1, 0), (1, 1)):
        keys.append((((corner[:, 0] + east) << 32) + corner[:, 1] + north).view(np.uint64))
        weights.append(np.abs(1 - east - within[:, 0]) * np.abs(1 - north - within[:, 1]))
    return _groups(keys, placed, weights)


def _along_the_network(pipes: pd.DataFrame) -> Iterator[tuple[str, sparse.csr_array]]:
    """Group the pipes by the node of least hash within so many steps, under several hashes.

    Two pipes then share a group about as often as their surroundings overlap.
    """
    ends = pipes[["from_node", "to_node"]].to_numpy().T
    placed = (ends[0] != 0) | (ends[1] != 0)
    ends = np.where(ends == 0, ends[::-1], ends)
    codes, nodes = pd.factorize(ends.ravel())
    one_end, other_end = codes.reshape(2, -1)
    salts = pd.util.hash_array(np.arange(_PARTITIONS))
    labels = [pd.util.hash_array(nodes ^ salt) for salt in salts]
    for step in range(1, STEPS[-1] + 1):
        keys = [np.minimum(label[one_end], label[other_end]) for label in labels]
        if step in STEPS:
            yield f"{step} steps", _groups(keys, placed)
        for label, key in zip(labels, keys, strict=True):
            np.minimum.at(label, one_end, key)
            np.minimum.at(label, other_end, key)
