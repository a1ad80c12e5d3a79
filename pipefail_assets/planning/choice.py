"""The most value for a budget, with at most one project on each site."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from pipefail_assets.models.history import Floats, Integers

_CLOSE_CALLS = 300
_SOLVER = {"mip_rel_gap": 0.002, "node_limit": 500}


def best_of_each(site: Integers, score: Floats) -> Integers:
    """The position of each site's highest score. The sites are sorted."""
    is_first = np.diff(site, prepend=-1) > 0
    highest = np.maximum.reduceat(score, np.flatnonzero(is_first))[is_first.cumsum() - 1]
    ties = np.flatnonzero(score == highest)
    return ties[np.diff(site[ties], prepend=-1) > 0]


def choose(site: Integers, value: Floats, cost: Integers, budget: int) -> Integers:
    """A price on money settles most sites. A solver settles those where the call is close."""
    open_to = np.flatnonzero((value > 0) & (cost <= budget))
    if not len(open_to):
        return open_to
    site, value, cost = site[open_to], value[open_to], cost[open_to]
    price = _price(site, value, cost, budget)
    gain = value - price * cost
    taken = _gainful(site, gain)
    best = np.zeros(site[-1] + 1)
    best[site[taken]] = gain[taken]
    regret = best[site] - gain
    regret[taken] = gain[taken]  # of leaving it out
    close = np.argsort(regret, kind="stable")[:_CLOSE_CALLS]
    settled = taken[~np.isin(site[taken], site[close])]
    free = np.union1d(close, np.setdiff1d(taken, settled))
    solved = free[_solve(site[free], value[free], cost[free], budget - cost[settled].sum())]
    better = np.union1d(settled, solved)
    is_better = cost[better].sum() <= budget and value[better].sum() >= value[taken].sum()
    return open_to[better if is_better else taken]


def _gainful(site: Integers, gain: Floats) -> Integers:
    gaining = np.flatnonzero(gain > 0)
    return gaining[best_of_each(site[gaining], gain[gaining])]


def _price(site: Integers, value: Floats, cost: Integers, budget: int) -> float:
    """The lowest at which all that is worth its cost can be paid for."""
    ratio = value / np.maximum(cost, 0.5)
    low, high = ratio.min() / 2, ratio.max() * 2
    while high > low * 1.0001:
        price = np.sqrt(low * high)
        if cost[_gainful(site, value - price * cost)].sum() <= budget:
            high = price
        else:
            low, kept = price, ratio > price
            site, value, cost, ratio = site[kept], value[kept], cost[kept], ratio[kept]
    return float(high)


def _solve(site: Integers, value: Floats, cost: Integers, budget: int) -> np.ndarray:
    codes = pd.factorize(site)[0]
    one_each = sparse.csr_array((np.ones(len(site)), (codes, np.arange(len(site)))))
    unit = max(budget, 1) / 1e4
    found = milp(
        -value / value.max(),
        integrality=1,
        bounds=Bounds(0, 1),
        constraints=[
            LinearConstraint(one_each, ub=1),
            LinearConstraint(cost / unit, ub=budget / unit),
        ],
        options=dict(_SOLVER),
    )
    return np.zeros(len(site), bool) if found.x is None else found.x > 0.5
