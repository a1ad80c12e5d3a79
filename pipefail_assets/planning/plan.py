"""A plan as tables, and how such a plan would have done."""

import numpy as np
import pandas as pd

from pipefail_assets.models.history import Floats
from pipefail_assets.planning.programme import Budget, Rules, programme
from pipefail_assets.planning.renewal import Renewal
from pipefail_assets.planning.scenarios import OWN, simple_scores

SUMS = ["length_m", "cost", "failures_avoided_10y", "failures_avoided", "risk_avoided"]
_MOST_STREETS = 3


def plan_tables(
    renewal: Renewal, rules: Rules, chosen: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pipes and their projects, numbered by year and then by what they avoid for the money."""
    pipe, year = chosen["pipe"].to_numpy(), chosen["year"].to_numpy()
    figures = np.zeros((4, len(chosen)))
    for own in map(int, np.unique(year)):
        of_pipes = rules.cost_in(own) / 100, renewal.avoided(own, 10), renewal.avoided(own)
        for row, values in zip(figures, (*of_pipes, renewal.risk_avoided(own)), strict=True):
            row[year == own] = values[pipe[year == own]]
    pipes = renewal.prospects.pipes.iloc[pipe].assign(
        **dict(zip(SUMS[1:], figures, strict=True)),
        project=chosen["project"].to_numpy(),
        year=year + renewal.prospects.ageing.year,
        is_required=rules.is_required[pipe],
        shares_a_trench=rules.road_works_year[pipe] == year,
    )
    groups = pipes.groupby("project")
    projects = groups[SUMS].sum().join(groups[["year", "is_required", "shares_a_trench"]].max())
    projects = projects.assign(
        cost=(projects["cost"] + rules.site_cost / 100).round(2),
        pipe_count=groups.size(),
        streets=_streets(pipes),
    )
    merit = projects["risk_avoided"] / projects["cost"]
    projects = projects.iloc[np.lexsort([-merit, projects["year"]])]
    projects["project"] = np.arange(1, len(projects) + 1)
    pipes["project"] = pipes["project"].map(projects["project"])
    return pipes.sort_values("project", kind="stable"), projects.reset_index(drop=True)


def _streets(pipes: pd.DataFrame) -> pd.Series:
    """The longest first."""
    streets = pipes.groupby(["project", "street"], as_index=False)[["length_m"]].sum()
    longest = streets.sort_values("length_m", ascending=False, kind="stable")
    return (
        longest.groupby("project").head(_MOST_STREETS).groupby("project")["street"].agg(", ".join)
    )


def plan_backtest(
    renewal: Renewal, rules: Rules, budget: Budget, chosen: pd.DataFrame, failures: Floats
) -> pd.DataFrame:
    """Each rule's plan against the `failures` that came, by pipe and year."""
    pipes, plans = renewal.prospects.pipes, {OWN: chosen}
    charge = budget.charges(rules, 0)[0]
    for rule, score in simple_scores(pipes, renewal.prospects.ageing.year).items():
        plans[rule] = programme(rules, budget, lambda _, value=score * charge: value)  # type: ignore[misc]
    rows = []
    for rule, own in plans.items():
        is_covered = np.arange(failures.shape[1]) >= own[["year"]].to_numpy()
        covered = (failures[own["pipe"]] * is_covered).sum()
        rows.append((rule, pipes["length_m"].to_numpy()[own["pipe"]].sum(), covered))
    table = pd.DataFrame(rows, columns=["rule", "length_m", "failures"])
    return table.assign(failure_share=table["failures"] / failures.sum())
