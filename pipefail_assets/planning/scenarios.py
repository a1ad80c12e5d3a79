"""Thirty years under each way of choosing, and the budget that holds today's failures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pipefail_assets.models.history import Floats, Integers
from pipefail_assets.planning.programme import NEVER, Rules, queue
from pipefail_assets.planning.renewal import PLAN_YEARS, Renewal

OWN, NO_RENEWAL = "pipefail", "no renewal"
_HELD_WITHIN = 1.005


def simple_scores(pipes: pd.DataFrame, year: int) -> dict[str, Floats]:
    """Of the rules that utilities use today. Age breaks the ties of past failures."""
    age = np.maximum(year - pipes["install_year"].to_numpy(float), 1)
    age = np.nan_to_num(age, nan=1)
    per_km = pipes["past_failures"].to_numpy() / pipes["length_m"].to_numpy() * 1000
    return {"oldest first": age, "most past failures": per_km + age * 1e-6}


class _Queue:
    """A project is done in the year by which it has been saved up for."""

    def __init__(self, rules: Rules, value: Floats) -> None:
        self._place = queue(rules, value)
        queued = self._place != NEVER
        costs = np.bincount(self._place[queued], rules.renewal[queued]) + rules.site_cost
        self.spent = costs.cumsum() / 100

    def years(self, budget: float) -> Integers:
        years = np.clip(np.ceil(self.spent / budget) - 1, 0, PLAN_YEARS).astype(np.int64)
        return np.append(years, PLAN_YEARS)[self._place]


def scenarios(
    renewal: Renewal, rules: Rules, budgets: Sequence[float]
) -> tuple[pd.DataFrame, float | None]:
    pipes, first = renewal.prospects.pipes, renewal.prospects.ageing.year
    values = {name: score * rules.renewal for name, score in simple_scores(pipes, first).items()}
    queues = {
        name: _Queue(rules, v) for name, v in {**values, OWN: renewal.risk_avoided(0)}.items()
    }

    def rows(rule: str, budget: float, years: Integers) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "rule": rule,
                "budget": budget,
                "year": first + np.arange(PLAN_YEARS),
                "expected_failures": renewal.by_year(years),
                "risk": renewal.by_year(years, renewal.consequence),
                "length_m": np.bincount(years, pipes["length_m"], PLAN_YEARS)[:PLAN_YEARS],
            }
        )

    found = [rows(NO_RENEWAL, 0, np.full(len(pipes), PLAN_YEARS))]
    found += [rows(rule, b, own.years(b)) for b in budgets for rule, own in queues.items()]
    return pd.concat(found), _holding_budget(renewal, queues[OWN])


def _holding_budget(renewal: Renewal, own: _Queue) -> float | None:
    """The least at which neither the average year nor the last has more failures than the first."""

    def holds(budget: float) -> bool:
        failures = renewal.by_year(own.years(budget))
        return bool(max(failures.mean(), failures[-1]) <= failures[0] * _HELD_WITHIN)

    if holds(1e-9):
        return 0
    # More is not always better: what is all renewed at once has aged by the last year.
    whole = float(own.spent.max(initial=1))
    high = next(filter(holds, whole * 0.5 ** np.arange(16, -1, -1)), None)
    if high is None:
        return None
    low = high / 2
    while high > low * 1.02:
        middle = np.sqrt(low * high)
        low, high = (low, middle) if holds(middle) else (middle, high)
    step = 10.0 ** (np.floor(np.log10(high)) - 1)
    return float(np.ceil(high / step) * step)
