"""Each pipe's survival, and the network's next fifty years."""

from functools import partial

from pipefail_assets.orchestration.assets.forecast import risk_rankings
from pipefail_assets.orchestration.steps import Built, step
from pipefail_assets.report.facts import survival_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.survival.experts import against_the_records
from pipefail_assets.survival.outlook import NETWORK, ageing_by_material, outlook
from pipefail_assets.threads import side_by_side, with_threads
from pipefail_assets.warehouse import survival_tables as tables
from pipefail_assets.warehouse.past import read_history
from pipefail_assets.warehouse.prospects import read_prospects
from pipefail_assets.warehouse.store import Warehouse

NO_PIPES = Built({}, {"nothing built": "No pipe is in service."})


@step(
    "forecast",
    tables.OF_A_RUN,
    deps=[risk_rankings],
    reads=lambda study: study.settings.expert_curves,
    sees_years=0,
)
def survival_forecasts(study: Study, warehouse: Warehouse, year: int) -> Built:
    history = read_history(warehouse, year, ())
    if not len(history.snapshot):
        return NO_PIPES
    prospects = read_prospects(study, warehouse, history)
    pipes = prospects.pipes
    factors = {"material": pipes["material"], "zone": pipes["zone"]}
    with with_threads(1):
        forecasts, years = side_by_side(
            study.settings.machine.threads,
            prospects.forecasts,
            partial(outlook, prospects, factors),
        )
    forecasts = pipes[["pipe_id"]].join(forecasts)
    # The first year has one range wherever it is shown: the ranking's.
    ends = ["expected_failures_low", "expected_failures_high"]
    first = warehouse.row(
        f"select {', '.join(ends)} from forecast_totals where forecast_year = $year", year=year
    )
    is_first = (years["factor"] == NETWORK) & (years["year"] == year)
    years.loc[is_first, [*ends, "total_failures_low", "total_failures_high"]] = first * 2
    rows = {
        tables.SURVIVAL_FORECASTS: forecasts,
        tables.OUTLOOK: years,
        tables.AGEING: ageing_by_material(prospects),
        tables.EXPERT_CURVES: against_the_records(history, study.settings.expert_curves),
    }
    return Built(rows, survival_facts(forecasts, years[years["factor"] == NETWORK]))
