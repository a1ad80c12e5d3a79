"""The one asset that writes `out/`."""

import dagster as dg

from pipefail_assets.fingerprints import fingerprint
from pipefail_assets.orchestration.assets.evidence import backtest_scores
from pipefail_assets.orchestration.assets.forecast import risk_rankings
from pipefail_assets.orchestration.assets.intake import failures
from pipefail_assets.orchestration.metadata import Results
from pipefail_assets.orchestration.resource import open_warehouse, progress
from pipefail_assets.orchestration.steps import Freshness, Step
from pipefail_assets.orchestration.wiring import years_to_build
from pipefail_assets.report.exports import write_ranking_csv
from pipefail_assets.report.facts import publication_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.study.record import Record
from pipefail_assets.warehouse.publication import Contents, restore_rankings, staged_database
from pipefail_assets.warehouse.staging import staging
from pipefail_assets.warehouse.store import Warehouse

published = Step(
    "published",
    "publishing",
    "The study's `out` folder: a database with the newest results of every year, and the "
    "headline ranking as CSV.",
    deps=(failures, risk_rankings, backtest_scores),
    sees_years=0,
)


def publish(context: dg.AssetExecutionContext, study: Study) -> dict[str, Results]:
    with open_warehouse(study) as warehouse:
        freshness, record = Freshness(study, warehouse), Record(study)
        years = years_to_build(context, published, warehouse, freshness)
        earlier = record.published_years()
        restore_rankings(study, warehouse, earlier)
        contents = _contents(study, warehouse, freshness)
        stored = warehouse.versions()
        last = stored.pop((published.name, None), None)
        version = fingerprint(contents, sorted(stored.values()), study.folder)
        files = study.published_database, study.published_ranking
        if version != last or not all(file.exists() for file in files):
            progress.info("Publishing")
            withdrawn = sorted({*earlier} - {*warehouse.period().forecast_years})
            with staging(study) as folder, staged_database(study, folder, warehouse, contents):
                write_ranking_csv(warehouse, folder / study.published_ranking.name)
                facts = publication_facts(study, warehouse, withdrawn)
                record.set_published_years({*earlier, *contents.rankings} - {*withdrawn})
            warehouse.set_version(published.name, None, version, facts)
        result = version, warehouse.facts(published.name, None)
        return {published.name: dict.fromkeys(years, result)}


def _contents(study: Study, warehouse: Warehouse, freshness: Freshness) -> Contents:
    period, stored = warehouse.period(), warehouse.versions()
    rankings = [year for year in period.forecast_years if (risk_rankings.name, year) in stored]
    current = [year for year in rankings if freshness.is_current(risk_rankings, year)]
    wanted = period.headline_year(study.settings.records.next_year_from)
    return Contents(
        rankings=rankings,
        current_rankings=current,
        backtests=[year for year in current if freshness.is_current(backtest_scores, year)],
        headline_year=min(rankings, key=lambda year: abs(year - wanted), default=None),
    )
