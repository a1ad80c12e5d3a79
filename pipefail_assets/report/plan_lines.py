"""The plan in sentences, for the terminal, the report and the workbook."""

from collections.abc import Iterator

import pandas as pd

from pipefail_assets.intake.findings import counted
from pipefail_assets.planning.renewal import PLAN_YEARS
from pipefail_assets.study.measures import Measures
from pipefail_assets.study.period import span
from pipefail_assets.warehouse.store import Warehouse


def about(count: float) -> str:
    return f"{count:,.{int(abs(count) < 10)}f}"


def plan_years(plan: pd.Series) -> str:
    return span(range(plan.forecast_year, plan.forecast_year + plan.years))


def over_its_years(plan: pd.Series) -> str:
    return f" over {plan.years} years" * (plan.years > 1)


def worth_line(plan: pd.Series) -> str | None:
    if plan.risk_avoided >= plan.cost:
        return None
    return (
        "The plan spends its budget although the worth is below the cost. The worth leaves out "
        f"steady leakage, and all that a new pipe gives after {PLAN_YEARS} years."
    )


def assumed_terms(warehouse: Warehouse) -> str | None:
    terms = warehouse.frame("select term from published.plan_basis where is_assumed")["term"]
    names = ", ".join(terms)
    return f"Assumed by pipefail, as the settings do not give them: {names}." if names else None


def holding_line(plan: pd.Series, measures: Measures) -> str:
    goal = f"failures at the level of {plan.forecast_year} for {PLAN_YEARS} years"
    if pd.isna(plan.holding_budget):
        return f"No budget holds {goal}, with the pipes that may be renewed."
    if not plan.holding_budget:
        return f"No renewal is needed to hold {goal}."
    return f"To hold {goal} takes about {measures.money(plan.holding_budget)} a year."


def plan_lines(warehouse: Warehouse, measures: Measures) -> Iterator[str]:
    for _, plan in warehouse.frame("from published.plan_totals").astype(object).iterrows():
        if plan.project_count:
            yield (
                f"Plan for {plan_years(plan)}: renew {measures.distance(plan.length_m)} in "
                f"{counted(plan.project_count, 'project')}, at a cost of "
                f"{measures.money(plan.cost)}{over_its_years(plan)}. That avoids "
                f"{about(plan.failures_avoided)} failures in {PLAN_YEARS} years, which are worth "
                f"{measures.money(plan.risk_avoided)} today."
            )
        if pd.notna(plan.caveat):
            yield plan.caveat
        yield holding_line(plan, measures)
        yield from filter(None, [assumed_terms(warehouse), backtest_of_the_plan(warehouse)])


def backtest_of_the_plan(warehouse: Warehouse) -> str | None:
    scores = warehouse.frame("from published.plan_backtest")
    if scores.empty:
        return None
    years = span(range(scores["forecast_year"][0], scores["last_year"][0] + 1))
    shares = ", ".join(f"{row.rule} {row.failure_share:.1%}" for row in scores.itertuples())
    return f"Of the failures of {years}, each rule's plan would have covered: {shares}."
