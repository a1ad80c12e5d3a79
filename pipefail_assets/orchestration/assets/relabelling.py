"""Korea's relabelled training set, for anyone to look at. No score or calibration reads it."""

import numpy as np

from pipefail_assets.errors import CannotFit
from pipefail_assets.orchestration.assets.forecast import training_sets
from pipefail_assets.orchestration.steps import Built, step
from pipefail_assets.report.facts import relabelling_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.threads import with_threads
from pipefail_assets.training.recipes import MOST_NEIGHBOURS, RECIPES
from pipefail_assets.warehouse import comparison_tables as tables
from pipefail_assets.warehouse.fitted_models import Past
from pipefail_assets.warehouse.past import read_segment_ids
from pipefail_assets.warehouse.store import Warehouse


@step("forecast", tables.RELABELLING_TABLES, [training_sets], sees_years=0, only_headline=True)
def relabelled_training_sets(study: Study, warehouse: Warehouse, year: int) -> Built:
    from pipefail_assets.training.inputs import Inputs  # slow to import
    from pipefail_assets.training.relabelling import PAPERS_K, Relabelling
    from pipefail_assets.training.rows import Rows

    recipe = RECIPES["korea"]
    past = Past(warehouse, year, [recipe])
    training = past.training_for(recipe)
    table = past.history.features(training)
    try:
        rows = Rows.of(past.history, training, Inputs(recipe, table, training).matrix(table), 1)
        with with_threads(study.settings.machine.threads):
            relabelling = Relabelling(rows, MOST_NEIGHBOURS)
        is_relabelled = relabelling.chosen(PAPERS_K)
    except CannotFit as cause:
        return Built({}, {"nothing built": f"Nothing is relabelled, as {cause}."})
    labelled = training.assign(
        snapshot_year=training["year"],
        pipe_id=read_segment_ids(warehouse, past.history)[training["pipe"]].array,
        origin=np.where(is_relabelled, "relabelled", "real"),
        is_high_risk=rows.label | is_relabelled,
        distance=relabelling.distances(PAPERS_K),
    )
    by_k = relabelling.table()
    built = {tables.RELABELLED_TRAINING_SETS: labelled, tables.RELABELLING: by_k}
    return Built(built, relabelling_facts(labelled, by_k))
