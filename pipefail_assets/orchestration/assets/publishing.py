"""The one asset that writes `out/`."""

from collections.abc import Sequence

import dagster as dg

from pipefail_assets.fingerprints import fingerprint
from pipefail_assets.gate.judging import require_passed
from pipefail_assets.orchestration.assets.comparison import FULL, QUICK
from pipefail_assets.orchestration.assets.description import screening
from pipefail_assets.orchestration.assets.evidence import backtest_scores
from pipefail_assets.orchestration.assets.forecast import risk_rankings
from pipefail_assets.orchestration.assets.gate import current_rankings, drift_gate, verdict_on
from pipefail_assets.orchestration.assets.planning import renewal_plan
from pipefail_assets.orchestration.assets.reasons import reasons
from pipefail_assets.orchestration.assets.relabelling import relabelled_training_sets
from pipefail_assets.orchestration.assets.survival import survival_forecasts
from pipefail_assets.orchestration.assets.survival_comparison import SURVIVAL_JOBS
from pipefail_assets.orchestration.metadata import Results
from pipefail_assets.orchestration.resource import open_warehouse, progress
from pipefail_assets.orchestration.steps import Freshness, Step
from pipefail_assets.orchestration.wiring import nearest_to_headline, years_to_build
from pipefail_assets.report.exports import OPTIONAL_FILES, write_exports
from pipefail_assets.report.facts import publication_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.study.plan_request import AS_OF
from pipefail_assets.study.record import PUBLISHED, Record, now
from pipefail_assets.warehouse.compared import Compared
from pipefail_assets.warehouse.issued import issued_years, publish_issued
from pipefail_assets.warehouse.publication import Contents, restore_rankings, staged_database
from pipefail_assets.warehouse.staging import remove_outdated, staging
from pipefail_assets.warehouse.store import Warehouse

_FILES, _COMPARED, _COMPARED_SURVIVAL = "published files", "compared", "compared survival"

published = Step(
    "published",
    "publishing",
    "The study's `out` folder: a database with the newest results of every year, the report, "
    "and the ranking and the plan for spreadsheets and the GIS.",
    deps=(
        risk_rankings,
        survival_forecasts,
        backtest_scores,
        screening,
        relabelled_training_sets,
        renewal_plan,
        reasons,
        drift_gate,
    ),
    sees_years=0,
)


def publish(context: dg.AssetExecutionContext, study: Study) -> dict[str, Results]:
    with open_warehouse(study) as warehouse:
        freshness, record = Freshness(study, warehouse), Record(study)
        years = years_to_build(context, published, warehouse, freshness)
        require_passed(verdict_on(study, warehouse, freshness))
        _note_a_comparison(context, record, [y for y in years if y <= warehouse.period().end.year])
        earlier, current = record.published_years(), current_rankings(warehouse, freshness)
        kept = restore_rankings(study, warehouse, sorted({*earlier} - {*current}))
        asked = years if years == [record.fact(AS_OF)] else []
        contents = _contents(study, warehouse, freshness, current, kept, asked)
        stored = warehouse.versions()
        last = stored.pop((published.name, None), None)
        version = fingerprint(contents, sorted(stored.values()), study.folder, issued_years(record))
        files = (record.fact(_FILES) or []) if version == last else []
        if not files or not all((study.out / name).exists() for name in files):
            progress.info("Publishing")
            warehouse.forget_versions([published.name])
            withdrawn = sorted({*earlier} - {*warehouse.period().forecast_years})
            with staging(study) as folder, staged_database(study, folder, warehouse, contents):
                publish_issued(record, warehouse)
                write_exports(study, warehouse, folder)
                files = [file.name for file in folder.iterdir() if file.suffix != ".wal"]
                facts = publication_facts(study, warehouse, withdrawn)
                record.set_published_years({*earlier, *contents.rankings} - {*withdrawn})
            remove_outdated(study, {*OPTIONAL_FILES} - {*files})
            record.set_fact(_FILES, files)
            record.set_fact(PUBLISHED, _for_the_status(warehouse, contents))
            warehouse.set_version(published.name, None, version, facts)
        result = version, warehouse.facts(published.name, None)
        return {published.name: dict.fromkeys(years, result)}


def _contents(
    study: Study,
    warehouse: Warehouse,
    freshness: Freshness,
    current: list[int],
    kept: list[int],
    asked: list[int],
) -> Contents:
    rankings = sorted([*current, *kept])

    def newest(step: Step, rather: Sequence[int] = ()) -> int | None:
        built = freshness.current_years(step, rather)
        built = built or freshness.current_years(step, warehouse.period().forecast_years)
        return nearest_to_headline(study, warehouse, built)

    return Contents(
        rankings=rankings,
        current_rankings=current,
        backtests=[year for year in current if freshness.is_current(backtest_scores, year)],
        survivals=freshness.current_years(survival_forecasts, current),
        headline_year=nearest_to_headline(study, warehouse, rankings),
        screened_year=newest(screening),
        relabelled_year=newest(relabelled_training_sets),
        plan_year=newest(renewal_plan, asked),
        reasons_years=sorted(filter(None, {newest(reasons), newest(reasons, asked)})),
        compared=_last_comparison(study, freshness),
        compared_survival=_last_of_survival(study, freshness),
    )


def _note_a_comparison(context: dg.AssetExecutionContext, record: Record, years: list[int]) -> None:
    asked = [(_COMPARED, job, scores) for job, scores, _ in (QUICK, FULL)]
    for fact, job, scores in (
        *asked,
        *((_COMPARED_SURVIVAL, *pair) for pair in SURVIVAL_JOBS.items()),
    ):
        if context.job_name == job or dg.AssetKey(scores.name) in (
            context.run.asset_selection or ()
        ):
            record.set_fact(fact, {"job": job, "years": years})


def _last_comparison(study: Study, freshness: Freshness) -> Compared | None:
    """The one that was last asked for, while all of it is current."""
    asked = Record(study).fact(_COMPARED)
    if not (asked and (years := asked["years"])):
        return None
    _, scores, papers = FULL if asked["job"] == FULL.job else QUICK
    if freshness.current_years(scores, years) != years:
        return None
    described = freshness.current_years(papers, range(years[0], years[-1] + 2))
    return Compared(scores.name, years, papers.name, max(described, default=None))


def _last_of_survival(study: Study, freshness: Freshness) -> tuple[str, int] | None:
    """Of the years that were last asked for, the first that is current."""
    asked = Record(study).fact(_COMPARED_SURVIVAL)
    if not asked:
        return None
    step = SURVIVAL_JOBS[asked["job"]]
    return next(((step.name, y) for y in freshness.current_years(step, asked["years"])), None)


def _for_the_status(warehouse: Warehouse, contents: Contents) -> dict[str, object]:
    (expected,) = warehouse.row(
        "select max(expected_failures) from forecast_totals where forecast_year = $year",
        year=contents.headline_year,
    )
    return {
        "at": now(),
        "headline_year": contents.headline_year,
        "expected_failures": expected,
        "years": contents.rankings,
        "outdated_years": sorted({*contents.rankings} - {*contents.current_rankings}),
        "records_end": warehouse.period().end,
    }
