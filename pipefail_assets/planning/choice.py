"""The most value for a budget, with at most one project on each site."""

import numpy as np

from pipefail_assets.models.history import Floats, Integers

_CLOSE_CALLS = 300
_MOST_WAYS = 20_000


def best_of_each(site: Integers, score: Floats) -> Integers:
    """The position of each site's highest score. The sites are sorted."""
    is_first = np.diff(site, prepend=-1) > 0
    highest = np.maximum.reduceat(score, np.flatnonzero(is_first))[is_first.cumsum() - 1]
    ties = np.flatnonzero(score == highest)
    return ties[np.diff(site[ties], prepend=-1) > 0]


def choose(site: Integers, value: Floats, cost: Integers, budget: int) -> Integers:
    """A price on money settles most sites. A search settles those where the call is close."""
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
    return open_to[better if value[better].sum() >= value[taken].sum() else taken]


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


def _solve(site: Integers, value: Floats, cost: Integers, budget: int) -> Integers:
    """Site by site, keep each way of spending that no cheaper one beats.

    SciPy's integer solver would do, but it prints its own notes to the terminal.
    """
    spent, gained, steps = np.zeros(1, np.int64), np.zeros(1), []
    for options in np.split(np.arange(len(site)), np.flatnonzero(np.diff(site)) + 1):
        costs = np.add.outer(np.r_[0, cost[options]], spent).ravel()
        values = np.add.outer(np.r_[0, value[options]], gained).ravel()
        kept = np.argsort(costs, kind="stable")[: (costs <= budget).sum()]
        kept = kept[np.diff(np.maximum.accumulate(values[kept]), prepend=-1) > 0]
        if len(kept) > _MOST_WAYS:
            kept = kept[np.diff(costs[kept] // (budget / _MOST_WAYS), append=np.inf) > 0]
        steps.append((options, *np.divmod(kept, len(spent))))
        spent, gained = costs[kept], values[kept]
    chosen, way = [], len(spent) - 1
    for options, option, before in reversed(steps):
        chosen += [options[option[way] - 1]] if option[way] else []
        way = before[way]
    return np.array(chosen, np.int64)
