"""The inventories: for each export, the network and its past as they were known on that day."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.export import CleanExport, clean_export
from pipefail_assets.intake.gaps import with_gaps_filled
from pipefail_assets.intake.pipe_fields import FEATURE
from pipefail_assets.intake.spelling import plain_word
from pipefail_assets.intake.succession import succeed
from pipefail_assets.network.imputation import pipe_ends
from pipefail_assets.study.folder import Study

FORMER_ID, LATER_ID = "former id", "later id"
_NO_NAMES = pd.DataFrame({"pipe_key": [0], "pipe_id": "", "until": pd.NaT}).iloc[:0]
_NO_NAMES = _NO_NAMES.astype({"until": "datetime64[s]"})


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
    changes: pd.DataFrame
    account: pd.DataFrame


def clean_pipes(study: Study) -> CleanPipes:
    exports, inventories, links, changes, abandoned, accounts = [], [], [], [], [], []
    known = previous = previous_day = None
    for number, source in enumerate(study.settings.pipes.exports):
        export = _read(study, number, previous)
        day = pd.Timestamp(source.export_date or pd.NaT)
        if known is None or previous_day is None:
            known = _keyed(export.pipes.assign(original_length_m=export.pipes["length_m"]), 0)
        else:
            step = succeed(known.reset_index(drop=True), export, previous_day, day)
            old_keys, known = (
                known["pipe_key"].to_numpy(),
                _keyed(step.pipes, sum(map(len, inventories))),
            )
            new_keys = known["pipe_key"].loc[step.links["new"]].to_numpy()
            links.append(pd.DataFrame({"old": old_keys[step.links["old"]], "new": new_keys}))
            changes.append(step.changes)
        inventories.append(_completed(known, export.name, study).assign(inventory=number))
        abandoned.append(_storable(export.abandoned).assign(inventory=number))
        accounts.append(export.account)
        crs, file_crs = (c and c.to_string() for c in (export.crs, export.file_crs))
        exports.append({"inventory": number, "export_date": day, "crs": crs, "file_crs": file_crs})
        previous, previous_day = export if export.pipes["x"].count() else previous, day

    table = pd.DataFrame(exports).astype({"export_date": "datetime64[s]"})
    no_changes = pd.DataFrame(columns=["export_date", "pipe_id", "change", "former_id", "detail"])
    return CleanPipes(
        exports=table,
        pipes=pd.concat(inventories, ignore_index=True),
        attributes=pd.concat(map(_long_form, inventories), ignore_index=True),
        abandoned=pd.concat(abandoned, ignore_index=True),
        other_ids=_other_ids(inventories, links, table["export_date"]),
        changes=pd.concat(changes).reindex(columns=no_changes.columns) if changes else no_changes,
        account=pd.concat(accounts[::-1], ignore_index=True),
    )


def _read(study: Study, number: int, placed_before: CleanExport | None) -> CleanExport:
    """On the plane of the exports before it, and with its features named as in the latest."""
    source = study.settings.pipes
    export = clean_export(
        study, source.exports[number], placed_before.crs if placed_before else None
    )
    if placed_before and export.pipes["x"].count() and export.crs != placed_before.crs:
        raise StudyError(
            f"Only one of {placed_before.name} and {export.name} has a CRS, so their places cannot "
            "be compared. Set crs for the other in pipefail.toml."
        )
    spelt = {plain_word(FEATURE + name): FEATURE + name for name in source.features}
    pipes = export.pipes.rename(columns=lambda name: spelt.get(plain_word(name), name))
    return replace(export, pipes=pipes)


def _keyed(pipes: pd.DataFrame, first_key: int) -> pd.DataFrame:
    """Keys follow the ids, so that the order of the rows in the file changes nothing."""
    pipes = pipes.sort_values(["pipe_id", "install_date", "retired_date"], na_position="first")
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
    return _storable(with_gaps_filled(pipes, study.settings.materials))


def _storable(pipes: pd.DataFrame) -> pd.DataFrame:
    return pipes.assign(line=shapely.to_wkb(pipes["line"].to_numpy()))


def _other_ids(
    inventories: list[pd.DataFrame], links: list[pd.DataFrame], days: pd.Series
) -> pd.DataFrame:
    """The ids under which each inventory's pipes may be found in a log, beside their own."""
    ids = [pipes.set_index("pipe_key")["pipe_id"] for pipes in inventories]

    def passed_on(names: pd.DataFrame, pairs: pd.DataFrame, source: str, heir: str) -> pd.DataFrame:
        inherited = names.merge(pairs, left_on="pipe_key", right_on=source)
        return inherited.assign(pipe_key=inherited[heir])[names.columns]

    def differing(pairs: pd.DataFrame, number: int) -> pd.DataFrame:
        old, new = ids[number].loc[pairs["old"]], ids[number + 1].loc[pairs["new"]]
        pairs = pairs.assign(old_id=old.array, new_id=new.array)
        return pairs[(pairs["old_id"] != pairs["new_id"]) | pairs["old"].duplicated(keep=False)]

    found, former, later = [_NO_NAMES.assign(kind="")], _NO_NAMES, _NO_NAMES
    for number, pairs in enumerate(links):
        own = differing(pairs, number).rename(columns={"new": "pipe_key", "old_id": "pipe_id"})
        former = pd.concat([passed_on(former, pairs, "old", "new"), own[["pipe_key", "pipe_id"]]])
        # Once an id is one live pipe's own, later failures under it are that pipe's alone.
        live = inventories[number + 1].loc[lambda pipes: pipes["retired_date"].isna(), "pipe_id"]
        is_taken = former["until"].isna() & former["pipe_id"].isin(live)
        former["until"] = former["until"].mask(is_taken, days[number + 1])
        found.append(former.assign(kind=FORMER_ID))
    for number, pairs in reversed(list(enumerate(links))):
        own = differing(pairs, number).rename(columns={"old": "pipe_key", "new_id": "pipe_id"})
        later = pd.concat([passed_on(later, pairs, "new", "old"), own[["pipe_key", "pipe_id"]]])
        found.append(later.assign(kind=LATER_ID))
    return pd.concat(found, ignore_index=True).drop_duplicates()


def _long_form(pipes: pd.DataFrame) -> pd.DataFrame:
    parts = [
        pd.DataFrame(
            {
                "pipe_key": pipes["pipe_key"],
                "name": str(name).removeprefix(FEATURE),
                "number" if column.dtype == float else "label": column,
            }
        )[column.notna()]
        for name, column in pipes.items()
        if str(name).startswith(FEATURE)
    ]
    table = pd.concat(parts) if parts else pd.DataFrame()
    return table.reindex(columns=["pipe_key", "name", "number", "label"]).astype({"label": "str"})
