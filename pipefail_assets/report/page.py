"""`report.html`: one file that needs no network. It reads the attached publication."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from pipefail_assets.evaluation.comparison import HEADLINE
from pipefail_assets.evaluation.pooling import FEWEST_FAILURES_TO_JUDGE
from pipefail_assets.intake.findings import counted
from pipefail_assets.planning.renewal import PLAN_YEARS
from pipefail_assets.planning.scenarios import OWN
from pipefail_assets.report import charts
from pipefail_assets.report.check_lines import ordered_findings, what_was_read
from pipefail_assets.report.comparison import comparison_table
from pipefail_assets.report.map_data import FAILURE_YEARS, MOST_DESCRIBED, MOST_DRAWN, map_data
from pipefail_assets.report.plan_lines import (
    about,
    assumed_terms,
    backtest_of_the_plan,
    holding_line,
    over_its_years,
    plan_years,
    worth_line,
)
from pipefail_assets.report.shown import BANDS, PLAN_YEAR, PROJECT_COLOUR
from pipefail_assets.report.summary import backtest_lines, forecast_line
from pipefail_assets.report.survival import outlook_lines, survival_table
from pipefail_assets.report.templates import rendered
from pipefail_assets.study.folder import Study
from pipefail_assets.study.measures import Measures
from pipefail_assets.study.period import span
from pipefail_assets.warehouse.store import Warehouse

_MOST_PROJECTS = 15
_CROWDED = 50_000
_WORDS = ("Street", "Mainly", "Rule", "", "Finding", "Term", "Figures", "Source", "model")
_LOOK, _ASSUMED = "look", "assumed"
_SIMPLE_RULES = {
    "oldest_first": "The oldest tenth",
    "past_failures": "The tenth with most past failures per km",
}


def write_report(study: Study, warehouse: Warehouse, path: Path) -> None:
    measures, model = Measures.of(study.settings), study.settings.forecast.model
    plan = warehouse.frame("from published.plan_totals").astype(object).iloc[0]
    forecast = warehouse.frame(
        f"from published.forecast_years where forecast_year = {PLAN_YEAR}"
    ).iloc[0]
    count, placed = warehouse.row("select count(*), count(x) from shown")
    basis = warehouse.frame("from published.plan_basis")
    page = rendered(
        "report.html",
        study=study.folder.name,
        version=version("pipefail"),
        years=plan_years(plan),
        read=next(what_was_read(warehouse, measures)),
        figures=_key_figures(plan, measures) if plan.project_count else [],
        answer=[forecast_line(forecast), *_against_simple_rules(warehouse, model)],
        caveats=[text for text in (plan.caveat, forecast.caveat) if pd.notna(text)],
        counts_repairs_alone=not study.settings.consequences,
        worth=worth_line(plan),
        assumed=assumed_terms(warehouse),
        projects=_projects(warehouse, measures),
        more_projects=f"These are the first {_MOST_PROJECTS} of {plan.project_count:,}. "
        * (plan.project_count > _MOST_PROJECTS)
        + "renewal_plan.xlsx has every project with its pipes.",
        holding=holding_line(plan, measures),
        scenarios=_scenarios(warehouse, measures),
        has_map=placed > 0,
        bands=BANDS,
        project_colour=PROJECT_COLOUR,
        shows_failures=count < _CROWDED,
        failures_since=plan.forecast_year - FAILURE_YEARS,
        not_described=(
            f"Of {count:,} pipes, this file describes {MOST_DESCRIBED:,}: the plan's, and the top "
            "of the ranking. For any other, use pipefail explain or pipefail.gpkg."
        )
        * (count > MOST_DESCRIBED),
        not_drawn=f"{counted(count - placed, 'pipe')} without coordinates cannot be drawn. "
        * (0 < placed < count)
        + f"Only the top {MOST_DRAWN:,} pipes are drawn." * (placed > MOST_DRAWN),
        map_data=map_data(warehouse, measures),
        evidence=list(backtest_lines(warehouse, model)) or ["No past year has been scored."],
        outlook=list(outlook_lines(warehouse, plan.forecast_year)),
        pictures={
            "budgets": list(charts.of_budgets(warehouse, measures)),
            "evidence": list(charts.of_evidence(warehouse, model)),
            "long_range": list(charts.of_the_long_range(warehouse)),
            "rates": list(charts.of_rates(warehouse, measures)),
        },
        findings=_findings(ordered_findings(warehouse)),
        drift=_findings(warehouse.frame("from published.gate_findings")),
        comparisons=list(_comparisons(warehouse)),
        basis=pd.DataFrame(
            {
                "Term": basis["term"],
                "Figures": basis["detail"],
                "Source": basis["is_assumed"].map({True: _ASSUMED, False: "the settings"}),
            }
        ),
        words=_WORDS,
        flags=(_LOOK, _ASSUMED),
    )
    path.write_text(page, encoding="utf-8")


def _key_figures(plan: pd.Series, measures: Measures) -> list[tuple[str, str]]:
    return [
        (
            measures.distance(plan.length_m),
            f"to renew, in {counted(plan.project_count, 'project')}",
        ),
        (measures.money(plan.cost), f"is what that costs{over_its_years(plan)}"),
        (
            f"{about(plan.failures_avoided)} failures",
            f"avoided in {PLAN_YEARS} years, {about(plan.failures_avoided_10y)} in the first ten",
        ),
        (measures.money(plan.risk_avoided), "is what avoiding them is worth today"),
    ]


def _against_simple_rules(warehouse: Warehouse, model: str) -> Iterator[str]:
    scores = warehouse.frame("from published.backtest_summary").set_index(["model", "measure"])
    if (model, "observed") in scores.index:
        failures, first, last = scores[["value", "first_year", "last_year"]].to_numpy()[
            scores.index.get_loc((model, "observed"))
        ]
        years, caught = (
            span(range(int(first), int(last) + 1)),
            scores["value"].xs(HEADLINE, level=1),
        )
        if failures < FEWEST_FAILURES_TO_JUDGE:
            yield f"There were too few failures in {years} to show how well this method chooses."
        else:
            leads = warehouse.frame("from published.backtest_leads where measure = $m", m=HEADLINE)
            is_clear = leads.set_index("peer")["is_clear"]
            yield (
                f"Tried on {years}, the tenth of the network that this method put first had "
                f"{caught[model]:.0%} of the next year's failures."
            ) + "".join(
                f" {words} had {caught[rule]:.0%}"
                + ("." if is_clear[rule] else ", which is too close to call.")
                for rule, words in _SIMPLE_RULES.items()
                if rule in is_clear and pd.notna(caught[rule])
            )
    yield from filter(None, [backtest_of_the_plan(warehouse)])


def _projects(warehouse: Warehouse, measures: Measures) -> pd.DataFrame:
    rows = warehouse.frame(
        f"""
        from published.plan_projects join (
            select project, arg_max(concat_ws(', ', material, install_year), length_m) as kind
            from published.renewal_plan group by all
        ) using (project) order by project limit {_MOST_PROJECTS}
        """
    )
    if rows.empty:
        return rows
    table = pd.DataFrame(
        {
            "Project": rows["project"],
            "Street": rows["streets"].fillna(""),
            "Length": rows["length_m"].map(measures.length),
            "Cost": rows["cost"].map(measures.money),
            "Failures avoided": rows["failures_avoided"].map(about),
            "Worth today": rows["risk_avoided"].map(measures.money),
            "Year": rows["year"],
            "Pipes": rows["pipe_count"],
            "Mainly": rows["kind"],
        }
    )
    return table if rows["streets"].count() else table.drop(columns="Street")


def _scenarios(warehouse: Warehouse, measures: Measures) -> pd.DataFrame:
    rows = warehouse.frame(
        f"""
        select rule, budget, sum(length_m) as length_m, sum(expected_failures) as failures,
            sum(risk) as risk, arg_max(expected_failures, year) as at_the_end,
            max(year) as last_year
        from published.scenarios group by rule, budget order by budget, rule != '{OWN}', rule
        """
    )
    return pd.DataFrame(
        {
            "Rule": rows["rule"],
            "A year": rows["budget"].map(measures.money),
            "Renewed": rows["length_m"].map(measures.distance),
            f"Failures in {PLAN_YEARS} years": rows["failures"].map(about),
            "Their cost": rows["risk"].map(measures.money),
            f"In {rows['last_year'][0]}": rows["at_the_end"].map(about),
        }
    )


def _findings(found: pd.DataFrame) -> pd.DataFrame:
    found = found.sort_values("passed", kind="stable")
    return pd.DataFrame(
        {"": found["passed"].map({True: "ok", False: _LOOK}), "Finding": found["message"]}
    )


def _comparisons(warehouse: Warehouse) -> Iterator[tuple[str, pd.DataFrame]]:
    if len(table := warehouse.frame("from published.comparison")):
        title = "Next year's failures caught in 5% and 10% of the length"
        yield title, comparison_table(table).iloc[:, :-2].fillna("")
    if len(scores := warehouse.frame("from published.survival_scores")):
        years = span(range(scores["forecast_year"][0], scores["last_year"][0] + 1))
        yield (
            f"Survival over {years}: a lower Brier score is better",
            survival_table(scores).fillna(""),
        )
