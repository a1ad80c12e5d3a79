"""The utility's files, cleaned."""

from collections.abc import Mapping

import pandas as pd

from pipefail_assets.fingerprints import file_hash
from pipefail_assets.intake.failures import clean_failures
from pipefail_assets.intake.pipes import clean_pipes
from pipefail_assets.orchestration.steps import Built, step
from pipefail_assets.report.facts import failure_facts, pipe_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.study.record import Record
from pipefail_assets.study.settings import Source
from pipefail_assets.warehouse import tables
from pipefail_assets.warehouse.store import Warehouse


def _inventory_sources(study: Study) -> dict[str, Source]:
    pipes = study.settings.pipes
    return {"pipes": pipes, **{f"side table {i}": join for i, join in enumerate(pipes.joins, 1)}}


def _log_sources(study: Study) -> dict[str, Source]:
    return {"failures": study.settings.failures}


def _contents(study: Study, sources: Mapping[str, Source]) -> list[object]:
    return [(source.model_dump(), file_hash(study.path_of(source))) for source in sources.values()]


def _keep_copies(study: Study, sources: Mapping[str, Source]) -> None:
    Record(study).keep_inputs({role: study.path_of(source) for role, source in sources.items()})


@step(
    "intake",
    [tables.PIPES, tables.PIPE_ATTRIBUTES, tables.PIPE_ROWS],
    reads=lambda study: (_contents(study, _inventory_sources(study)), study.settings.records.start),
)
def pipes(study: Study, warehouse: Warehouse) -> Built:
    inventory = clean_pipes(study)
    _keep_copies(study, _inventory_sources(study))
    rows = {
        tables.PIPES: inventory.pipes,
        tables.PIPE_ATTRIBUTES: inventory.attributes,
        tables.PIPE_ROWS: inventory.account,
    }
    return Built(rows, pipe_facts(inventory.pipes, inventory.account))


@step(
    "intake",
    [tables.FAILURES, tables.RECORD_PERIOD, tables.FAILURE_ROWS],
    deps=[pipes],
    reads=lambda study: (_contents(study, _log_sources(study)), study.settings.records.end),
)
def failures(study: Study, warehouse: Warehouse) -> Built:
    listed = warehouse.frame("select pipe_key, pipe_id, install_date, retired_date from pipes")
    log = clean_failures(study, listed)
    _keep_copies(study, _log_sources(study))
    period = pd.DataFrame({"first_day": [log.period.start], "last_day": [log.period.end]})
    rows = {
        tables.FAILURES: log.failures,
        tables.RECORD_PERIOD: period,
        tables.FAILURE_ROWS: log.account,
    }
    return Built(rows, failure_facts(log.failures, log.account, log.period))
