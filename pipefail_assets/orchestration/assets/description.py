"""What the records before the headline year say of each factor."""

from pipefail_assets.evaluation.rates import failure_rates
from pipefail_assets.features.screening import screen
from pipefail_assets.orchestration.assets.forecast import training_sets
from pipefail_assets.orchestration.steps import Built, step
from pipefail_assets.report.facts import description_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.warehouse import tables
from pipefail_assets.warehouse.past import read_history, read_months_and_causes, read_training_set
from pipefail_assets.warehouse.store import Warehouse


@step(
    "evidence",
    [tables.SCREENING, tables.FAILURE_RATES],
    deps=[training_sets],
    sees_years=0,
    only_headline=True,
)
def screening(study: Study, warehouse: Warehouse, year: int) -> Built:
    history = read_history(warehouse, year)
    training = read_training_set(warehouse, history)
    tests = screen(history.features(training), training["failures_1"] > 0, training["weight"])
    whole = warehouse.period().whole_years
    years = range(whole.start, min(whole.stop, year))
    rates = failure_rates(history, years, read_months_and_causes(warehouse, years))
    rates = rates.assign(first_year=years.start, last_year=years.stop - 1)
    rows = {tables.SCREENING: tests, tables.FAILURE_RATES: rates}
    return Built(rows, description_facts(tests, rates))
