"""Projects for each year's budget, under rules that are the same whatever orders the pipes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipefail_assets.models.history import Floats, Integers
from pipefail_assets.planning.choice import best_of_each, choose
from pipefail_assets.planning.sites import Stretches

NEVER = -1


@dataclass(frozen=True)
class Rules:
    """Money is in hundredths, so that sums are exact. Years count from 0."""

    runs: pd.DataFrame
    least_m: float
    renewal: Integers
    site_cost: int
    is_barred: np.ndarray
    is_required: np.ndarray
    road_works_year: Integers
    road_works_saving: float

    def cost_in(self, year: Integers | int) -> Integers:
        share = 1 - self.road_works_saving * (self.road_works_year == year)
        return np.rint(self.renewal * share).astype(np.int64)

    @property
    def millimetres(self) -> Integers:
        return np.ceil(self.runs["length_m"].to_numpy() * 1000 - 1e-6).astype(np.int64)


@dataclass(frozen=True)
class Budget:
    """For each year: hundredths of money, or millimetres."""

    amount: int
    is_length: bool
    years: int

    def charges(self, rules: Rules, year: int) -> tuple[Integers, int]:
        """What each pipe takes of it, and what a site does."""
        return (rules.millimetres, 0) if self.is_length else (rules.cost_in(year), rules.site_cost)


def programme(rules: Rules, budget: Budget, value_in: Callable[[int], Floats]) -> pd.DataFrame:
    """The `pipe`, `year` and `project` of each pipe that is renewed. The years are filled in turn.

    A pipe waits for road works that fall within the plan, unless their year cannot pay for it.
    """
    stretches = Stretches.of(rules.runs, value_in(0) / rules.millimetres, rules.least_m)
    may_wait = (rules.road_works_year > 0) & (rules.road_works_year < budget.years)
    rows = _filled(stretches, rules, budget, value_in, may_wait)
    is_taken = np.bincount(rows["pipe"], minlength=len(may_wait)) > 0
    if (may_wait & ~is_taken).any():
        return _filled(stretches, rules, budget, value_in, may_wait & is_taken)
    return rows


def _filled(
    stretches: Stretches,
    rules: Rules,
    budget: Budget,
    value_in: Callable[[int], Floats],
    may_wait: np.ndarray,
) -> pd.DataFrame:
    site, years = stretches.site_of_pipe, []
    is_free = ~rules.is_barred | rules.is_required
    for year in range(budget.years):
        charge, fee = budget.charges(rules, year)
        waits = may_wait & (rules.road_works_year > year)
        value, is_open = value_in(year), is_free & ~waits
        forced, left = _required(stretches, is_open & rules.is_required, charge, fee, budget.amount)
        is_open &= forced | ~rules.is_required
        options = stretches.where(stretches.sum(~is_open) == 0)
        shares_a_site = options.sum(forced) > 0
        cost = options.sum(charge * ~forced) + fee * ~shares_a_site
        chosen = choose(options.site, options.sum(value * ~forced), cost, left)
        stretch, pipe = options.where(chosen).pipes()
        # Required pipes are one project for each site, with any stretch that runs into them.
        number = np.where(shares_a_site[chosen][stretch], 2 * site[pipe], 2 * site[pipe] + 1)
        taken = {
            "pipe": np.r_[pipe, np.flatnonzero(forced)],
            "project": np.r_[number, 2 * site[forced]],
        }
        years.append(pd.DataFrame(taken).drop_duplicates("pipe").assign(year=year))
        is_free[taken["pipe"]] = False
    rows = pd.concat(years, ignore_index=True)
    return rows.assign(project=rows.groupby(["year", "project"]).ngroup())


def _required(
    stretches: Stretches, is_due: np.ndarray, charge: Integers, fee: int, budget: int
) -> tuple[np.ndarray, int]:
    """Those that the year can pay for, site by site from the dearest, and what is then left.

    A site is split between years only if no year could pay for all of it.
    """
    due = stretches.order[is_due[stretches.order]]
    sites = np.split(due, np.flatnonzero(np.diff(stretches.site_of_pipe[due])) + 1)
    is_paid, left = np.zeros(len(charge), bool), budget
    for pipes in sorted(filter(len, sites), key=lambda own: -charge[own].sum()):
        costs = fee + charge[pipes].cumsum()
        if costs[-1] <= left or (costs[0] <= left and costs[-1] > budget):
            is_paid[pipes[costs <= left]] = True
            left -= costs[costs <= left][-1]
    return is_paid, left


def cheapest(rules: Rules, budget: Budget) -> int | None:
    """What the cheapest project takes of a budget."""
    charge, fee = budget.charges(rules, 0)
    stretches = Stretches.of(rules.runs, -charge.astype(float), rules.least_m)
    costs = stretches.sum(charge)[stretches.sum(rules.is_barred) == 0]
    return int(costs.min()) + fee if len(costs) else None


def queue(rules: Rules, value: Floats) -> Integers:
    """For decades: the network cut into projects once, and each pipe's place in their order."""
    left = Stretches.of(rules.runs, value / rules.millimetres, rules.least_m)
    ratio = left.sum(value) / np.maximum(left.sum(rules.renewal) + rules.site_cost, 1)
    project, is_gone = np.full(len(value), NEVER), rules.is_barred.copy()
    ratios = np.empty(0)
    while (is_open := (left.sum(is_gone) == 0) & (ratio > 0)).any():
        left, ratio = left.where(is_open), ratio[is_open]
        best = best_of_each(left.site, ratio)
        stretch, pipe = left.where(best).pipes()
        project[pipe], is_gone[pipe] = len(ratios) + stretch, True
        ratios = np.r_[ratios, ratio[best]]
    return np.append(np.argsort(np.argsort(-ratios, kind="stable")), NEVER)[project]
