"""Basic units, and the further sources as features. Only the units' failures read the log."""

from collections.abc import Callable, Iterable

import pandas as pd

from pipefail_assets.intake.digests import pipe_digests, timeline_digests
from pipefail_assets.intake.layers.dated import read_dated_records
from pipefail_assets.intake.layers.overlays import read_overlays
from pipefail_assets.intake.layers.own_columns import read_own_columns
from pipefail_assets.intake.layers.pressure import read_pressures
from pipefail_assets.intake.layers.segments import Reading, Segments
from pipefail_assets.intake.layers.topology import read_topology
from pipefail_assets.intake.layers.units import build_units, charge_units
from pipefail_assets.intake.named_files import contents_of, files_by_role, layer_sources
from pipefail_assets.orchestration.assets.intake import failures, pipes
from pipefail_assets.orchestration.steps import Built, Step, step
from pipefail_assets.report.facts import layer_facts, unit_facts, unit_failure_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.study.record import Record
from pipefail_assets.warehouse import tables
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.table import Table
from pipefail_assets.warehouse.timelines import declaration, timeline_rows

_NO_UNITS = Built({}, {"nothing built": "The settings have no [units], so whole pipes are ranked."})
_CHECK = "sources_fit_the_network"
FITS_THE_NETWORK = {_CHECK: "Most rows find a pipe, and most pipes a value."}


def _of_the_units(study: Study) -> object:
    settings = study.settings
    splitting = {overlay.name: overlay for overlay in settings.splitting_overlays}
    return settings.units and [settings.units, settings.topology, contents_of(study, splitting)]


@step("intake", [tables.UNITS, tables.UNIT_PARTS, tables.DIGESTS], [pipes], _of_the_units)
def units(study: Study, warehouse: Warehouse) -> Built:
    if not study.settings.units:
        return _NO_UNITS
    built, parts = build_units(study, study.settings.units, warehouse)
    rows = {tables.UNITS: built, tables.UNIT_PARTS: parts, tables.DIGESTS: pipe_digests(built)}
    return Built(rows, unit_facts(built))


@step("intake", [tables.UNIT_FAILURES], deps=[units, failures])
def unit_failures(study: Study, warehouse: Warehouse) -> Built:
    if not study.settings.units:
        return _NO_UNITS
    rows = charge_units(warehouse)
    return Built({tables.UNIT_FAILURES: rows}, unit_failure_facts(rows))


def rows_about(role: str, found: Reading) -> tuple[dict[Table, pd.DataFrame], str | None]:
    """The finding on some files and the account of their rows, and the finding's message."""
    message = " ".join(remark for _, remark in found.remarks) or None
    is_sound = all(is_well for is_well, _ in found.remarks)
    finding = {"role": role, "finding": _CHECK, "passed": is_sound, "message": message}
    rows = {tables.ALL_FINDINGS: pd.DataFrame([finding])}
    if found.accounts:
        rows[tables.ALL_ROWS] = pd.concat(found.accounts)
    return rows, message


def _layer_step(
    name: str,
    description: str,
    read: Callable[[Study, Segments], Iterable[Reading]],
    roles: tuple[str, ...] = (),
    settings: Callable[[Study], object] = Step.reads,
) -> Step:
    def build(study: Study, warehouse: Warehouse) -> Built:
        segments = Segments(warehouse)
        found = Reading.of_all(read(study, segments))
        Record(study).keep_inputs(files_by_role(study, layer_sources(study, roles)), roles)
        declared = pd.DataFrame(
            [
                (t.feature.name, declaration(t.feature), segments.share_with(t))
                for t in found.timelines
            ],
            columns=["feature", "declaration", "known_share"],
        )
        rows, message = rows_about(name, found)
        rows[tables.DECLARED_FEATURES] = declared
        if found.timelines:
            rows[tables.TIMELINES] = timeline_rows(found.timelines)
            rows[tables.DIGESTS] = timeline_digests(found.timelines, segments.lives)
        return Built(rows, layer_facts(declared, message))

    return Step(
        name,
        "intake",
        description,
        deps=(units,),
        reads=lambda study: [contents_of(study, layer_sources(study, roles)), settings(study)],
        tables=tables.LAYER_TABLES,
        build=build,
        checks=FITS_THE_NETWORK if roles else {},
    )


LAYERS = (
    _layer_step(
        "pipe_columns",
        "The features that the inventory's own columns hold.",
        read_own_columns,
        settings=lambda study: study.settings.names_of_layers,
    ),
    _layer_step(
        "topology",
        "Connected pipes and fittings, year by year.",
        read_topology,
        ("fittings",),
        lambda study: study.settings.topology,
    ),
    _layer_step("overlays", "What each layer says of each pipe.", read_overlays, ("overlay",)),
    _layer_step(
        "pressures",
        "Each pipe's pressure, from a model, from columns or from heads.",
        read_pressures,
        ("hydraulic model",),
        lambda study: study.settings.pressure,
    ),
    _layer_step(
        "dated_records",
        "Lining, protection, operations and readings, year by year.",
        read_dated_records,
        ("operations", "readings"),
    ),
)
