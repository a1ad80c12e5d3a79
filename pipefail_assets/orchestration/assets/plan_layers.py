"""The layers of costs and road works, which only the plan reads."""

import pandas as pd

from pipefail_assets.intake.digests import attribute_digests
from pipefail_assets.intake.layers.plan_layers import read_plan_layers
from pipefail_assets.intake.layers.segments import Reading, Segments
from pipefail_assets.intake.named_files import contents_of, files_by_role, layer_sources
from pipefail_assets.orchestration.assets.intake import pipes
from pipefail_assets.orchestration.assets.layers import FITS_THE_NETWORK, rows_about
from pipefail_assets.orchestration.steps import Built, step
from pipefail_assets.report.facts import preview
from pipefail_assets.study.folder import Study
from pipefail_assets.study.record import Record
from pipefail_assets.warehouse import plan_tables as tables
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.tables import ALL_FINDINGS, ALL_ROWS, DIGESTS

_ROLES = ("plan layer",)


@step(
    "intake",
    [tables.PLAN_LAYERS, DIGESTS, ALL_ROWS, ALL_FINDINGS],
    deps=[pipes],
    reads=lambda study: contents_of(study, layer_sources(study, _ROLES)),
    checks=FITS_THE_NETWORK,
)
def plan_layers(study: Study, warehouse: Warehouse) -> Built:
    layers = list(read_plan_layers(study, Segments(warehouse, "whole_pipes")))
    Record(study).keep_inputs(files_by_role(study, layer_sources(study, _ROLES)), _ROLES)
    of_columns = warehouse.frame("from plan_attributes")
    values = pd.concat([of_columns, *(rows for rows, _ in layers)], ignore_index=True)
    rows, message = rows_about("plan_layers", Reading.of_all(reading for _, reading in layers))
    rows |= {tables.PLAN_LAYERS: values[len(of_columns) :], DIGESTS: attribute_digests(values)}
    facts = {"found": message, "preview": preview(values[len(of_columns) :])}
    return Built(rows, facts if layers else {"nothing built": "The plan has no layer."})
