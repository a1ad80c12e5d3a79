"""Choosing the further features that explain failures which the rest of a model leaves open."""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from pipefail_assets.features.table import FeatureTable
from pipefail_assets.models.encoding import Encoder, encoder_for
from pipefail_assets.models.history import Floats

_BY_CHANCE = 0.005


def helpful_features(
    table: FeatureTable, training: pd.DataFrame, design: Floats, expected: Floats
) -> list[Encoder]:
    """Those that pass a score test against a Poisson fit of `design`, which gave `expected`."""
    offered = [feature for feature in table.features if feature.is_offered]
    weight = training["weight"].to_numpy()
    say, surprise = weight * expected, weight * (training["failures_1"].to_numpy() - expected)
    design = np.column_stack([np.ones(len(design)), design])
    projection = np.linalg.pinv(design.T @ (design * say[:, None]), hermitian=True)
    pipes = pd.factorize(training["pipe"])[0]
    by_pipe = sparse.csr_array((surprise, (pipes, np.arange(len(pipes)))))

    def chance(columns: Floats) -> float:
        news = columns - design @ (projection @ (design.T @ (columns * say[:, None])))
        scores = by_pipe @ news
        # Poisson's spread is too small for pipes that keep failing, and the one that is seen is too
        # small for rare values. A feature must stand out from both.
        spreads = news.T @ (news * say[:, None]), scores.T @ scores
        return max(_p_value(scores.sum(axis=0), spread) for spread in spreads)

    chosen = []
    for feature in offered:
        values = table[feature]
        encoder = encoder_for(feature, values)
        if encoder and chance(encoder.encode(values)) < _BY_CHANCE:
            chosen.append(encoder)
    return chosen


def _p_value(score: Floats, spread: Floats) -> float:
    sizes, directions = np.linalg.eigh(spread)
    real = sizes > 1e-6
    statistic = ((score @ directions[:, real]) ** 2 / sizes[real]).sum()
    return float(stats.chi2.sf(statistic, real.sum())) if real.any() else 1.0
