"""The utility's files, cleaned."""

from dataclasses import asdict

import pandas as pd

from pipefail_assets.intake.digests import pipe_digests
from pipefail_assets.intake.failures import clean_failures
from pipefail_assets.intake.findings import (
    OF_FAILURES,
    OF_PIPES,
    ChargedLog,
    descriptions,
    findings,
)
from pipefail_assets.intake.named_files import (
    contents_of,
    files_by_role,
    inventory_sources,
    log_sources,
)
from pipefail_assets.intake.pipes import Inventories, clean_pipes
from pipefail_assets.intake.setting_findings import settings_fit_the_files
from pipefail_assets.orchestration.steps import Built, step
from pipefail_assets.report.facts import failure_facts, pipe_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import FAILURES, PIPES, WORKS, Arrivals, Ledger
from pipefail_assets.study.record import RECORDS, Record
from pipefail_assets.warehouse import tables
from pipefail_assets.warehouse.plan_tables import PLAN_ATTRIBUTES
from pipefail_assets.warehouse.store import Warehouse

_OF_THE_LOG = (*OF_FAILURES, settings_fit_the_files)
_INVENTORY_TABLES = {
    "exports": tables.INVENTORIES,
    "pipes": tables.PIPES,
    "attributes": tables.PIPE_ATTRIBUTES,
    "abandoned": tables.ABANDONED_PIPES,
    "other_ids": tables.OTHER_IDS,
}


def _arrivals(study: Study) -> Arrivals:
    return Ledger(Record(study)).arrivals()


def _of_the_pipes(study: Study) -> list[object]:
    arrivals, settings = _arrivals(study), study.settings
    return [
        *contents_of(study, inventory_sources(study)),
        *(arrivals.contents(PIPES, WORKS), arrivals.named_export_date),
        *(settings.records.start, settings.materials.model_dump()),
        *(settings.kind, settings.purposes, settings.rehabilitation),
    ]


def _of_the_log(study: Study) -> list[object]:
    named = contents_of(study, log_sources(study))
    return [*named, _arrivals(study).contents(FAILURES), study.settings.records.end]


@step(
    "intake",
    [*tables.PIPE_TABLES, tables.ALL_ROWS, tables.ALL_FINDINGS],
    reads=_of_the_pipes,
    checks=descriptions(OF_PIPES),
)
def pipes(study: Study, warehouse: Warehouse) -> Built:
    clean, record = clean_pipes(study, _arrivals(study)), Record(study)
    record.keep_inputs(files_by_role(study, inventory_sources(study)), ["pipes", "side table"])
    Ledger(record).set_faults((PIPES, WORKS), clean.faults)
    rows = {
        **{table: getattr(clean, name) for name, table in _INVENTORY_TABLES.items()},
        tables.DIGESTS: pipe_digests(clean.pipes),
        PLAN_ATTRIBUTES: clean.plan_attributes,
        tables.PIPE_CHANGES: clean.changes,
        tables.ALL_ROWS: clean.account,
        tables.ALL_FINDINGS: findings("pipes", OF_PIPES, clean),
    }
    return Built(rows, pipe_facts(clean.latest, clean.account))


@step(
    "intake",
    [*tables.FAILURE_TABLES, tables.ALL_ROWS, tables.ALL_FINDINGS],
    deps=[pipes],
    reads=_of_the_log,
    checks=descriptions(_OF_THE_LOG),
)
def failures(study: Study, warehouse: Warehouse) -> Built:
    inventories = Inventories(
        **{name: warehouse.frame(f"from {t.name}") for name, t in _INVENTORY_TABLES.items()}
    )
    log, record = clean_failures(study, inventories, _arrivals(study)), Record(study)
    record.keep_inputs(files_by_role(study, log_sources(study)), ["failures"])
    Ledger(record).set_faults((FAILURES,), log.faults)
    record.set_fact(RECORDS, asdict(log.period))
    period = pd.DataFrame({"first_day": [log.period.start], "last_day": [log.period.end]})
    rows = {
        tables.FAILURES: log.failures,
        tables.CHARGES: log.charges,
        tables.RECORD_PERIOD: period,
        tables.ALL_ROWS: log.account,
        tables.ALL_FINDINGS: findings(
            "failures", _OF_THE_LOG, ChargedLog(log, inventories, study.settings)
        ),
    }
    return Built(rows, failure_facts(log.failures, log.account, log.period))
