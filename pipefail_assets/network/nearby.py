"""The nearest rows of another table."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree


def nearest_pairs(rows: pd.DataFrame, others: pd.DataFrame, most: int) -> pd.DataFrame:
    """`row`, `other` and `distance`, by index label, for those that have an `x` and a `y`."""
    rows, others = (table[["x", "y"]].dropna() for table in (rows, others))
    most = min(most, len(others)) if len(rows) else 0
    distances, positions = np.empty(0), np.empty(0, int)
    if most:
        tree = KDTree(others.to_numpy(), balanced_tree=False)
        distances, positions = tree.query(rows.to_numpy(), most)
    return pd.DataFrame(
        {
            "row": rows.index.repeat(most),
            "other": others.index[np.ravel(positions)],
            "distance": np.ravel(distances),
        }
    )
