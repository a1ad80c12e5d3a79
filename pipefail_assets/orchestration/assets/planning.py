"""The renewal plan, with its scenarios."""

import numpy as np
import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.findings import counted
from pipefail_assets.intake.plan_terms import Terms
from pipefail_assets.orchestration.assets.plan_layers import plan_layers
from pipefail_assets.orchestration.assets.survival import NO_PIPES, survival_forecasts
from pipefail_assets.orchestration.steps import Built, step
from pipefail_assets.planning.plan import SUMS, plan_backtest, plan_tables
from pipefail_assets.planning.programme import Budget, Rules, cheapest, programme
from pipefail_assets.planning.scenarios import scenarios
from pipefail_assets.report.facts import ROW_COUNT, preview
from pipefail_assets.study.folder import Study
from pipefail_assets.study.measures import Measures
from pipefail_assets.study.period import FOLLOW_UP_YEARS
from pipefail_assets.study.plan_request import request_in_force
from pipefail_assets.threads import with_threads
from pipefail_assets.warehouse import plan_tables as tables
from pipefail_assets.warehouse.outcomes import read_later_failures
from pipefail_assets.warehouse.past import read_history
from pipefail_assets.warehouse.prospects import read_prospects
from pipefail_assets.warehouse.store import Warehouse

_USUAL_SHARE = 0.01
_SCENARIO_BUDGETS = (0.5, 1, 2)
_FOR_A_PLAN = (
    "ranked.diameter_mm, ranked.install_year, past_failures, ranked.purpose, street_id, from_node, "
    "to_node, x, y, line, retired_date"
)


def _of_the_plan(study: Study) -> object:
    settings = study.settings
    terms = settings.costs, settings.consequences, settings.plan, settings.topology
    return [*terms, request_in_force(study), Measures.of(settings), settings.records]


@step(
    "planning",
    tables.OF_THE_PLAN,
    deps=[survival_forecasts, plan_layers],
    reads=_of_the_plan,
    sees_years=FOLLOW_UP_YEARS,
    only_headline=True,
)
def renewal_plan(study: Study, warehouse: Warehouse, year: int) -> Built:
    history = read_history(warehouse, year, ())
    if not len(history.snapshot):
        return NO_PIPES
    prospects = read_prospects(study, warehouse, history, _FOR_A_PLAN)
    terms, own = Terms(study, warehouse, prospects), prospects.pipes
    # A plan as of a past year cannot know which pipes were retired since.
    is_for_real = year >= warehouse.period().headline_year(study.settings.records.next_year_from)
    rules = terms.rules(own["retired_date"].notna().to_numpy() & is_for_real)
    budget, renewal = _budget(study, terms, rules), terms.renewal
    with with_threads(1):
        chosen = programme(rules, budget, renewal.risk_avoided)
        shortfalls = _shortfalls(rules, budget, chosen, terms.measures)
        planned, projects = plan_tables(renewal, rules, chosen)
        yearly = _money_a_year(rules, budget, projects)
        futures, holding = scenarios(renewal, rules, [yearly * n for n in _SCENARIO_BUDGETS])
    totals = {
        **projects[[*SUMS, "pipe_count"]].sum(),
        "years": budget.years,
        "budget": None if budget.is_length else budget.amount / 100,
        "budget_length_m": budget.amount / 1000 if budget.is_length else None,
        "project_count": len(projects),
        "holding_budget": holding,
        "currency": terms.measures.currency or None,
        "caveat": " ".join([*shortfalls, *terms.remarks]) or None,
    }
    risks = {"consequence": renewal.consequence, "cost": rules.renewal / 100}
    rows = {
        tables.RENEWAL_PLAN: planned,
        tables.PLAN_PROJECTS: projects,
        tables.PLAN_TOTALS: pd.DataFrame([totals]),
        tables.PLAN_BASIS: pd.DataFrame(terms.basis, columns=["term", "detail", "is_assumed"]),
        tables.PIPE_RISKS: own.assign(**risks, risk=own["expected_failures"] * renewal.consequence),
        tables.SCENARIOS: futures,
    }
    later = read_later_failures(warehouse, own["pipe_key"], year, "charges")
    if later.any():
        scores = plan_backtest(renewal, rules, budget, chosen, later)
        rows[tables.PLAN_BACKTEST] = scores.assign(last_year=year + later.shape[1] - 1)
    facts = {"totals": preview(rows[tables.PLAN_TOTALS]), "projects": preview(projects)}
    return Built(
        rows, {ROW_COUNT: len(planned), **facts, "basis": preview(rows[tables.PLAN_BASIS], 50)}
    )


def _budget(study: Study, terms: Terms, rules: Rules) -> Budget:
    request, of_settings = request_in_force(study), study.settings.plan.request
    if request != of_settings and (of_settings.budget or of_settings.km):
        terms.remarks.append(
            "The budget is that of the last `pipefail plan`, and not the settings'."
        )
    if request.budget:
        return Budget(int(round(request.budget * 100, 3)), False, request.years)
    if request.km:
        return Budget(int(round(request.km * 1e6, 3)), True, request.years)
    terms.basis.insert(0, ("budget", f"{_USUAL_SHARE:.0%} of the length a year", True))
    return Budget(
        int(_USUAL_SHARE * rules.millimetres[~rules.is_barred].sum()), True, request.years
    )


def _money_a_year(rules: Rules, budget: Budget, projects: pd.DataFrame) -> float:
    if projects.empty:
        return _USUAL_SHARE * rules.renewal.sum() / 100
    if budget.is_length:
        return float(f"{projects['cost'].sum() / budget.years:.2g}")
    return budget.amount / 100


def _shortfalls(
    rules: Rules, budget: Budget, chosen: pd.DataFrame, measures: Measures
) -> list[str]:
    def spelt(amount: int) -> str:
        return (
            measures.length(amount / 1000)
            if budget.is_length
            else measures.money(np.ceil(amount / 100))
        )

    if lacking := rules.is_required.sum() - rules.is_required[chosen["pipe"]].sum():
        need = budget.charges(rules, 0)[0][rules.is_required].sum()
        raise StudyError(
            f"The budget leaves out {counted(lacking, 'pipe')} of include. Without their sites, "
            f"those of include take {spelt(need)}. Raise the budget, or include fewer."
        )
    if len(chosen):
        return []
    if (least := cheapest(rules, budget)) is None:
        return ["No pipes that may be renewed adjoin for the least length of a project."]
    if least <= budget.amount:
        return ["No project within the budget avoids more failures than its new pipes would have."]
    return [f"The budget is too small for any project: the cheapest takes {spelt(least)}."]
