"""The inventories: for each export, the network and its past as they were known on that day."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.export import CleanExport, clean_export
from pipefail_assets.intake.gaps import with_gaps_filled
from pipefail_assets.intake.linings import after_linings
from pipefail_assets.intake.other_ids import other_ids
from pipefail_assets.intake.pipe_fields import FEATURE, PLANNING
from pipefail_assets.intake.spelling import plain_word
from pipefail_assets.intake.succession import succeed
from pipefail_assets.intake.works import account_of, after_works, read_works
from pipefail_assets.network.hashing import row_hashes
from pipefail_assets.network.imputation import pipe_ends
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import NO_ARRIVALS, PIPES, Arrivals, Batch, Faults
from pipefail_assets.study.sources import Export
from pipefail_assets.warehouse.tables import PIPE_CHANGES


@dataclass(frozen=True)
class Inventories:
    """No two inventories share a pipe key, so a later export never changes an earlier one."""

    exports: pd.DataFrame
    pipes: pd.DataFrame
    attributes: pd.DataFrame
    abandoned: pd.DataFrame
    other_ids: pd.DataFrame

    @property
    def latest(self) -> pd.DataFrame:
        return self.pipes[self.pipes["inventory"] == self.exports["inventory"].max()]


@dataclass(frozen=True)
class CleanPipes(Inventories):
    plan_attributes: pd.DataFrame
    changes: pd.DataFrame
    account: pd.DataFrame
    faults: Faults


class _Dated(NamedTuple):
    day: pd.Timestamp
    source: Export
    batch: Batch | None


def clean_pipes(study: Study, arrivals: Arrivals = NO_ARRIVALS) -> CleanPipes:
    works = read_works(study, arrivals)
    exports: list[dict[str, Any]] = []
    inventories: list[pd.DataFrame] = []
    links, changes, abandoned, accounts, faults = [], [], [], [], dict(works.faults)
    known: pd.DataFrame | None = None
    placed = None
    for day, source, batch in _in_order(study, arrivals):
        try:
            export = _read(study, source, batch, placed)
            step = (
                None if known is None else succeed(known, export, exports[-1]["export_date"], day)
            )
            listed = step.pipes if step else _as_first_listed(export.pipes)
            renewing = study.settings.rehabilitation.renewing_linings
            renewed = after_linings(*after_works(listed, works), renewing)
            keyed = _keyed(*renewed, sum(map(len, inventories)))
            inventory = _completed(keyed, export.name, study)
        except StudyError as error:
            if not batch:
                raise
            faults[batch.number] = error
            continue
        if step and known is not None:
            old, new = (
                known["pipe_key"].loc[step.links["old"]],
                keyed["pipe_key"].loc[step.links["new"]],
            )
            links.append(pd.DataFrame({"old": old.to_numpy(), "new": new.to_numpy()}))
            changes.append(step.changes)
        # The next export is compared with this one as it was listed, whatever works followed.
        known = listed.assign(pipe_key=keyed["pipe_key"]).sort_values("pipe_key", ignore_index=True)
        number = len(exports)
        inventories.append(inventory.assign(inventory=number))
        abandoned.append(_storable(export.abandoned).assign(inventory=number))
        accounts.append(export.account)
        crs, file_crs = (c and c.to_string() for c in (export.crs, export.file_crs))
        exports.append({"inventory": number, "export_date": day, "crs": crs, "file_crs": file_crs})
        placed = export if export.pipes["x"].count() else placed

    table = pd.DataFrame(exports).astype({"export_date": "datetime64[s]"})
    earlier = [rows.replace({"role": {"pipes": "earlier pipes"}}) for rows in accounts[-2::-1]]
    return CleanPipes(
        exports=table,
        pipes=pd.concat(inventories, ignore_index=True),
        attributes=pd.concat((_long_form(own, FEATURE) for own in inventories), ignore_index=True),
        plan_attributes=pd.concat(_long_form(own, PLANNING) for own in inventories),
        abandoned=pd.concat(abandoned, ignore_index=True),
        other_ids=other_ids(inventories, links, table["export_date"]),
        changes=(pd.concat(changes) if changes else pd.DataFrame()).reindex(
            columns=PIPE_CHANGES.columns
        ),
        account=pd.concat(
            [accounts[-1], *earlier, account_of(works, inventories[-1])], ignore_index=True
        ),
        faults=faults,
    )


def _in_order(study: Study, arrivals: Arrivals) -> list[_Dated]:
    """Of two exports of one day, the one that came first counts as a day older."""
    dated = [
        _Dated(
            pd.Timestamp(source.export_date or arrivals.named_export_date or pd.NaT), source, None
        )
        for source in study.settings.pipes.exports
    ] + [
        _Dated(
            pd.Timestamp(batch.export_date or pd.NaT), Export.model_validate(batch.source), batch
        )
        for batch in arrivals.of(PIPES)
    ]
    dated.sort(key=lambda export: export.day)
    for i in reversed(range(len(dated) - 1)):
        dated[i] = dated[i]._replace(day=min(dated[i].day, dated[i + 1].day - pd.Timedelta(days=1)))
    return dated


def _read(
    study: Study, source: Export, batch: Batch | None, placed_before: CleanExport | None
) -> CleanExport:
    """On the plane of the exports before it, and with its features named as in the settings."""
    label = batch.label if batch else None if source is study.settings.pipes else source.export_date
    plane, wanted = placed_before.crs if placed_before else None, study.settings.pipes.plan_columns
    export = None
    if batch and wanted != source.plan_columns:
        # The settings may have named these since the batch came, and it may lack them.
        with suppress(StudyError):
            export = clean_export(
                study, source.model_copy(update={"plan_columns": wanted}), plane, label
            )
    export = export or clean_export(study, source, plane, label)
    if placed_before and export.pipes["x"].count() and export.crs != placed_before.crs:
        raise StudyError(
            f"Only one of {placed_before.name} and {export.name} has a CRS, so their places cannot "
            "be compared. Set crs for the other."
        )
    # A Shapefile cuts a name at ten letters.
    spelt = {
        plain_word(kind + spelling): kind + name
        for kind, names in (
            (FEATURE, study.settings.pipes.features),
            (PLANNING, study.settings.pipes.plan_columns),
        )
        for name in names
        for spelling in (name[:10], name)
    }
    pipes = export.pipes.rename(columns=lambda name: spelt.get(plain_word(name), name))
    return replace(export, pipes=pipes)


def _as_first_listed(pipes: pd.DataFrame) -> pd.DataFrame:
    return pipes.assign(original_length_m=pipes["length_m"], origin_id=pipes["pipe_id"])


def _keyed(pipes: pd.DataFrame, successors: pd.DataFrame, first_key: int) -> pd.DataFrame:
    """Keys follow the ids, so that the order of the rows in the file changes nothing.

    The successors of works come last, so that a new list of works moves no other key.
    """
    pipes = pipes.sort_values(["pipe_id", "install_date", "retired_date"], na_position="first")
    pipes = pd.concat([pipes, successors]) if len(successors) else pipes
    return pipes.assign(pipe_key=first_key + np.arange(len(pipes)))


def _completed(pipes: pd.DataFrame, name: str, study: Study) -> pd.DataFrame:
    lengths = pipes["length_m"].dropna()
    if lengths.empty:
        raise StudyError(
            f"No pipe has a length: {name} has no lines, and no length above zero in the column "
            "that pipefail.toml names."
        )
    # Taken from the pipes that predate the records, so that no later pipe shapes a forecast.
    early = lengths[pipes["install_date"] < pd.Timestamp(study.settings.records.start)]
    length_m = pipes["length_m"].fillna(float((early if len(early) else lengths).median()))
    pipes = pipes.join(pipe_ends(pipes)).assign(
        length_assumed=pipes["length_m"].isna(),
        length_m=length_m,
        original_length_m=pipes["original_length_m"].fillna(length_m),
        install_year=pipes["install_date"].dt.year.astype(float),
        retired_year=pipes["retired_date"].dt.year.astype(float),
    )
    pipes["lineage"] = row_hashes(pipes[["origin_id", "install_year"]])
    return _storable(with_gaps_filled(pipes, study.settings.materials))


def _storable(pipes: pd.DataFrame) -> pd.DataFrame:
    return pipes.assign(line=shapely.to_wkb(pipes["line"].to_numpy()))


def _long_form(pipes: pd.DataFrame, kind: str) -> pd.DataFrame:
    parts = [
        pd.DataFrame(
            {
                "pipe_key": pipes["pipe_key"],
                "name": str(name).removeprefix(kind),
                "number" if column.dtype == float else "label": column,
            }
        )[column.notna()]
        for name, column in pipes.items()
        if str(name).startswith(kind)
    ]
    table = pd.concat(parts) if parts else pd.DataFrame()
    return table.reindex(columns=["pipe_key", "name", "number", "label"]).astype({"label": "str"})
