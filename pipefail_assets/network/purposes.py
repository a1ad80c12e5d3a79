"""The supply and the return pipe of district heating share a trench, and nothing else."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

SUPPLY, RETURN = "supply", "return"


def circuits(purposes: pd.Series) -> NDArray[np.int8]:
    """Two pipes are twins where the product of these is negative."""
    return (purposes == SUPPLY).to_numpy(np.int8) - (purposes == RETURN).to_numpy(np.int8)
