"""What each input adds to boosted trees' output, along the path that a row takes in each.

LightGBM's own SHAP values add up as well, and take ten times as long.
"""

from collections.abc import Iterator
from typing import Any

import lightgbm
import numpy as np
from scipy import sparse

from pipefail_assets.models.history import Floats
from pipefail_assets.network.lines import chunks


def path_contributions(
    trees: lightgbm.Booster, design: Floats, topics: Floats, threads: int
) -> Floats:
    """By topic. `topics` has a row for each input, which marks its topic."""

    def leaves(node: dict[str, Any], so_far: Floats) -> Iterator[tuple[int, Floats]]:
        if "split_feature" not in node:
            yield node.get("leaf_index", 0), so_far
            return
        for child in (node["left_child"], node["right_child"]):
            step = child.get("internal_value", child.get("leaf_value")) - node["internal_value"]
            yield from leaves(child, so_far + step * topics[node["split_feature"]])

    tables = [
        [sums for _, sums in sorted(leaves(tree["tree_structure"], np.zeros(topics.shape[1])))]
        for tree in trees.dump_model()["tree_info"]
    ]
    firsts = np.cumsum([0, *map(len, tables)], dtype=np.int32)
    found = []
    for rows in chunks(len(design)):
        reached = firsts[:-1] + trees.predict(design[rows], pred_leaf=True, num_threads=threads)
        starts = np.arange(0, reached.size + 1, len(tables), dtype=np.int32)
        paths = np.ones(reached.size), reached.ravel(), starts
        found.append(sparse.csr_array(paths, (len(reached), firsts[-1])) @ np.vstack(tables))
    return np.vstack(found)
