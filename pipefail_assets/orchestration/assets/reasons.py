"""Why each pipe ranks where it does."""

from pipefail_assets.orchestration.assets.forecast import risk_rankings
from pipefail_assets.orchestration.assets.survival import NO_PIPES
from pipefail_assets.orchestration.steps import Built, step
from pipefail_assets.report.facts import ROW_COUNT, preview
from pipefail_assets.report.reasons import main_reasons
from pipefail_assets.study.folder import Study
from pipefail_assets.study.measures import Measures
from pipefail_assets.threads import with_threads
from pipefail_assets.warehouse import plan_tables as tables
from pipefail_assets.warehouse.fitted_models import read_models, read_past_for
from pipefail_assets.warehouse.past import read_ranked, read_unit_parts
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.tables import MODELS


@step(
    "planning",
    [tables.REASONS],
    deps=[risk_rankings],
    reads=lambda study: (measures := Measures.of(study.settings)).short + measures.bore,
    sees_years=0,
    only_headline=True,
)
def reasons(study: Study, warehouse: Warehouse, year: int) -> Built:
    models = read_models(warehouse, MODELS, year)
    history, (model,) = read_past_for(warehouse, year, models), models.values()
    if not len(history.snapshot):
        return NO_PIPES
    with with_threads(study.settings.machine.threads):
        found = main_reasons(
            history,
            model.contributions(history),
            Measures.of(study.settings),
            bool(study.settings.units),
        )

    if study.settings.units:
        # A pipe has the reasons of the unit that adds most to its failures.
        parts = read_unit_parts(warehouse, year)[0]
        rates = read_ranked(warehouse, year, ["failures_per_km_year"], of_units=True).to_numpy()
        adds = parts["length_m"] * rates[parts["unit"], 0]
        found = found.iloc[parts["unit"][adds.groupby(parts["pipe_key"]).idxmax()]]
    found = found.assign(pipe_id=read_ranked(warehouse, year, ["pipe_id"])["pipe_id"].array)
    return Built({tables.REASONS: found}, {ROW_COUNT: len(found), "preview": preview(found)})
