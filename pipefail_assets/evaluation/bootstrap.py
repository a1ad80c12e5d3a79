"""Resamples of streets. Every model and year gets the same ones, so differences are paired."""

import numpy as np
import pandas as pd

from pipefail_assets.models.history import Floats, Integers

RESAMPLES = 200
# Streets are dealt into blocks at random, which keeps the cost flat however many there are.
_BLOCKS = 1009


def street_blocks(pipes: pd.DataFrame) -> Integers:
    """A pipe without a street is resampled on its own."""
    street = pipes["street_id"].to_numpy()
    return (np.where(street == 0, pipes["id_hash"].to_numpy(), street) % _BLOCKS).astype(np.int64)


def block_weights() -> Floats:
    """A Bayesian bootstrap: no street's weight is ever zero, so no resample lacks a failure."""
    return np.random.default_rng(0).exponential(size=(RESAMPLES, _BLOCKS))


def with_intervals(scores: pd.DataFrame) -> pd.DataFrame:
    """Add the 95% interval of each row's resamples."""
    resamples = np.array(scores["resamples"].to_list(), float).reshape(-1, RESAMPLES)
    low, high = np.quantile(resamples, [0.025, 0.975], axis=1) if len(scores) else ((), ())
    return scores.assign(low=low, high=high)
