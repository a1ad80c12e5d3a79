"""The utility's files, cleaned."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from pipefail_assets.fingerprints import file_hash
from pipefail_assets.intake.failures import clean_failures
from pipefail_assets.intake.files.formats import files_of
from pipefail_assets.intake.findings import (
    OF_FAILURES,
    OF_PIPES,
    ChargedLog,
    descriptions,
    findings,
)
from pipefail_assets.intake.pipes import Inventories, clean_pipes
from pipefail_assets.orchestration.steps import Built, step
from pipefail_assets.report.facts import failure_facts, pipe_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.study.record import Record
from pipefail_assets.study.settings import Source
from pipefail_assets.warehouse import tables
from pipefail_assets.warehouse.store import Warehouse

_INVENTORY_TABLES = {
    "exports": tables.INVENTORIES,
    "pipes": tables.PIPES,
    "attributes": tables.PIPE_ATTRIBUTES,
    "abandoned": tables.ABANDONED_PIPES,
    "other_ids": tables.OTHER_IDS,
}


def _inventory_sources(study: Study) -> dict[str, Source]:
    sources: dict[str, Source] = {}
    for export in study.settings.pipes.exports:
        of_day = "" if export is study.settings.pipes else f" of {export.export_date}"
        sources[f"pipes{of_day}"] = export
        sources |= {f"side table {i}{of_day}": join for i, join in enumerate(export.joins, 1)}
    return sources


def _log_sources(study: Study) -> dict[str, Source]:
    return {"failures": study.settings.failures}


def _files(study: Study, sources: Mapping[str, Source]) -> dict[str, Path]:
    """By role. The further files of a Shapefile or a folder add their names to its role."""
    files = {}
    for role, source in sources.items():
        named = study.path_of(source)
        for file in files_of(named):
            part = file.relative_to(named.parent).as_posix()
            files[role if file == named else f"{role}: {part}"] = file
    return files


def _contents(study: Study, sources: Mapping[str, Source]) -> list[object]:
    hashes = [file_hash(file) for file in _files(study, sources).values()]
    return [[source.model_dump() for source in sources.values()], hashes]


@step(
    "intake",
    [*tables.PIPE_TABLES, tables.PIPE_ROWS, tables.PIPE_FINDINGS],
    reads=lambda study: (
        _contents(study, _inventory_sources(study)),
        study.settings.records.start,
        study.settings.materials.model_dump(),
    ),
    checks=descriptions(OF_PIPES),
)
def pipes(study: Study, warehouse: Warehouse) -> Built:
    clean = clean_pipes(study)
    Record(study).keep_inputs(_files(study, _inventory_sources(study)), ["pipes", "side table"])
    rows = {
        **{table: getattr(clean, name) for name, table in _INVENTORY_TABLES.items()},
        tables.PIPE_CHANGES: clean.changes,
        tables.PIPE_ROWS: clean.account,
        tables.PIPE_FINDINGS: findings("pipes", OF_PIPES, clean),
    }
    return Built(rows, pipe_facts(clean.latest, clean.account))


@step(
    "intake",
    [*tables.FAILURE_TABLES, tables.FAILURE_ROWS, tables.FAILURE_FINDINGS],
    deps=[pipes],
    reads=lambda study: (_contents(study, _log_sources(study)), study.settings.records.end),
    checks=descriptions(OF_FAILURES),
)
def failures(study: Study, warehouse: Warehouse) -> Built:
    inventories = Inventories(
        **{name: warehouse.frame(f"from {t.name}") for name, t in _INVENTORY_TABLES.items()}
    )
    log = clean_failures(study, inventories)
    Record(study).keep_inputs(_files(study, _log_sources(study)), ["failures"])
    period = pd.DataFrame({"first_day": [log.period.start], "last_day": [log.period.end]})
    rows = {
        tables.FAILURES: log.failures,
        tables.CHARGES: log.charges,
        tables.RECORD_PERIOD: period,
        tables.FAILURE_ROWS: log.account,
        tables.FAILURE_FINDINGS: findings("failures", OF_FAILURES, ChargedLog(log, inventories)),
    }
    return Built(rows, failure_facts(log.failures, log.account, log.period))
