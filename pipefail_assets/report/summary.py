"""The few plain lines that end a run. They read the attached publication."""

from collections.abc import Iterator

import pandas as pd

from pipefail_assets.evaluation.pooling import FEWEST_FAILURES_TO_JUDGE
from pipefail_assets.features.catalogue import title_of
from pipefail_assets.intake.findings import counted
from pipefail_assets.models.catalogue import title_of_model
from pipefail_assets.report.check_lines import warnings_for_a_run, what_was_read
from pipefail_assets.report.plan_lines import plan_lines
from pipefail_assets.report.survival import outlook_lines
from pipefail_assets.study.folder import GEOPACKAGE, REPORT, WORKBOOK, Study
from pipefail_assets.study.measures import Measures
from pipefail_assets.study.period import span
from pipefail_assets.warehouse.store import Warehouse

_HEADLINE_PERCENT = 10
_HEADLINE_MEASURE = f"capture_{_HEADLINE_PERCENT}"


def summary_lines(study: Study, warehouse: Warehouse, withdrawn: list[int]) -> Iterator[str]:
    years, measures = warehouse.frame("from published.forecast_years"), Measures.of(study.settings)
    yield from what_was_read(warehouse, measures)
    yield from warnings_for_a_run(warehouse)
    yield from backtest_lines(warehouse, study.settings.forecast.model)
    yield from _issued(warehouse)
    if withdrawn:
        yield f"No longer published, as the records do not allow it: {span(withdrawn)}."
    if len(years):
        yield from _forecast(years)
        yield from outlook_lines(
            warehouse, int(years["forecast_year"][years["is_headline"]].item())
        )
        if of_the_plan := list(plan_lines(warehouse, measures)):
            yield from of_the_plan
            yield f"Report: {study.out / REPORT}"
            yield f"Plan: {study.out / WORKBOOK}, and for the GIS {GEOPACKAGE}"
        yield f"Ranking: {study.published_ranking}"
        if study.settings.units:
            yield f"Ranking of basic units: {study.published_unit_ranking}"
    yield f"All results: {study.published_database}"


def backtest_lines(warehouse: Warehouse, model: str) -> Iterator[str]:
    summary = warehouse.frame("from published.backtest_summary")
    if summary.empty:
        return
    scored = warehouse.frame("from published.backtest_years")
    years = span(scored["forecast_year"])
    own = summary[summary["model"] == model].set_index("measure")
    observed, expected = (float(own["value"][name]) for name in ("observed", "expected"))
    if observed < FEWEST_FAILURES_TO_JUDGE:
        yield (
            f"Backtest {years}: it expected {expected:,.0f} failures on the ranked pipes and saw "
            f"{observed:,.0f}, which is too few to judge the ranking by."
        )
        return
    value, low, high = (own[name][_HEADLINE_MEASURE] for name in ("value", "low", "high"))
    logged = scored["failures_logged"].sum()
    yield (
        f"Backtest {years}: the top {_HEADLINE_PERCENT}% of length caught {value:.0%} of the next "
        f"year's failures (95% interval {low:.0%} to {high:.0%}). It expected {expected:,.0f} on "
        f"the ranked pipes and saw {observed:,.0f}, of {logged:,} logged."
    )
    peers = warehouse.frame(
        """
        select peer, value, lead, is_clear from published.backtest_leads as leads
        join published.backtest_summary as summary on summary.model = peer
            and summary.measure = leads.measure
        where leads.measure = $measure order by value, peer
        """,
        measure=_HEADLINE_MEASURE,
    )
    for names, rows in scored.groupby("stand_ins"):
        yield f"  The credibility table stood in for {names} in {span(rows['forecast_year'])}."
    verdicts = {
        "Clearly ahead of": peers["is_clear"] & (peers["lead"] > 0),
        "Too close to call against": ~peers["is_clear"],
        "Clearly behind": peers["is_clear"] & (peers["lead"] < 0),
    }
    for verdict, chosen in verdicts.items():
        if chosen.any():
            scores = zip(peers["peer"][chosen], peers["value"][chosen], strict=True)
            yield f"  {verdict}: {', '.join(f'{title_of_model(p)} {v:.0%}' for p, v in scores)}."


def _issued(warehouse: Warehouse) -> Iterator[str]:
    scored = "from published.issued_forecasts where failures_scored > 0 order by forecast_year desc"
    for row in warehouse.frame(f"{scored} limit 1").to_dict("records"):
        yield (
            f"The forecast issued for {row['forecast_year']} expected "
            f"{row['expected_failures']:,.0f} "
            f"failures in the year. Of the {row['failures_scored']:,} up to "
            f"{row['scored_until']:%Y-%m-%d}, its top {_HEADLINE_PERCENT}% of length caught "
            f"{row[_HEADLINE_MEASURE]:.0%}."
        )


def forecast_line(headline: pd.Series) -> str:
    provisional = f" (provisional until {headline.forecast_year - 1} is fully recorded)"
    return (
        f"Forecast for {headline.forecast_year}{provisional * bool(headline.provisional)}: "
        f"{headline.expected_failures:,.{int(headline.expected_failures < 10)}f} failures on "
        f"{counted(headline.pipe_count, 'pipe')} (90% range {headline.expected_failures_low:,.0f} "
        f"to {headline.expected_failures_high:,.0f})."
    )


def _forecast(years: pd.DataFrame) -> Iterator[str]:
    headline = years[years["is_headline"]].iloc[0]
    yield forecast_line(headline)
    if pd.notna(headline.features_used):
        names = ", ".join(map(title_of, headline.features_used.split(", ")))
        is_default = headline.model == "default"
        yield f"{'Further features that helped' if is_default else 'Its inputs'}: {names}."
    if pd.notna(headline.caveat):
        yield headline.caveat
    outdated = years.loc[~years["is_current"], "forecast_year"]
    if len(outdated):
        yield (
            f"Kept from an earlier run, and not rebuilt from today's files: {span(outdated)}. "
            "A run without --years renews them."
        )
