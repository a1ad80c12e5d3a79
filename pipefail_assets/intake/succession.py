"""What is known of the network once another export has come: its pipes, and what became of them."""

from dataclasses import dataclass

import pandas as pd

from pipefail_assets.errors import Implausible
from pipefail_assets.intake.export import CleanExport
from pipefail_assets.intake.pipe_fields import FEATURE
from pipefail_assets.network.lineage import (
    MOST_STRANGERS,
    are_strangers,
    have_moved,
    link_exports,
    renewed_on,
)

# A later export that leaves the first column of a group blank does not undo what was known.
_KEPT_IF_BLANK = (
    ("material", "material_code", "stated_generation"),
    ("install_date", "laid_by"),
    ("x", "y", "longitude", "latitude", "line"),
    ("lining_date", "lining"),
    *((name,) for name in ("diameter_mm", "length_m", "zone", "street_id", "purpose")),
    ("protection_date",),
)
_LEAST_PART_M, _LEAST_PART_SHARE = 2.0, 0.1


@dataclass(frozen=True)
class Succession:
    pipes: pd.DataFrame
    """Those of the new export, then those that are retired and that it no longer lists."""
    links: pd.DataFrame
    """`old` and `new` positions of all that is the same pipe, or a part of it."""
    changes: pd.DataFrame


def succeed(
    old: pd.DataFrame, export: CleanExport, previous_day: pd.Timestamp, day: pd.Timestamp
) -> Succession:
    new = export.pipes.reset_index(drop=True)
    found = link_exports(old, new, previous_day)
    links = found[~found["replaced"]].reset_index(drop=True)
    replaced = found[found["replaced"]]
    before = old.loc[links["old"]].set_axis(links.index)
    after = new.loc[links["new"]].set_axis(links.index)
    _require_lasting_ids(before, after, export.name)

    heirs = links.drop_duplicates("new")
    earlier = before.loc[heirs.index].set_axis(pd.Index(heirs["new"])).reindex(new.index)
    for group in _KEPT_IF_BLANK:
        blank = new[group[0]].isna() & earlier[group[0]].notna()
        new.loc[blank, list(group)] = earlier.loc[blank, list(group)]
    new["original_length_m"] = earlier["original_length_m"].fillna(new["length_m"])
    new["origin_id"] = earlier["origin_id"].fillna(new["pipe_id"])

    # A replacement without a date was there by the day of the export, and perhaps no sooner.
    undated = new.index.isin(replaced["new"]) & new["install_date"].isna()
    new.loc[undated, ["install_date", "laid_by"]] = day

    gone = old[~old.index.isin(links["old"])]
    handover = new["laid_by"].loc[replaced["new"]].set_axis(pd.Index(replaced["old"]))
    remnants = _remnants(old, new, links, previous_day)
    carried = pd.concat([gone, remnants])
    added = new[~new.index.isin(found["new"])]
    leaving = carried[carried["retired_date"].isna() & ~carried.index.isin(replaced["old"])]
    handover = pd.concat([handover, renewed_on(leaving, added[added["laid_by"] > previous_day])])
    ends = [carried["retired_date"], handover.reindex(carried.index), pd.Series(day, carried.index)]
    carried["retired_date"] = pd.concat(ends, axis=1).min(axis=1)
    # Its date may have been a plan, and later than the export that no longer lists it.
    carried["retired_date"] = carried[["retired_date", "install_date"]].max(axis=1)
    stale = [c for c in old if str(c).startswith(FEATURE) and old[c].dtype != new.dtypes.get(c)]

    vanished = gone[gone["retired_date"].isna() & ~gone.index.isin(replaced["old"])]
    changes = [
        _changes_of_pipes_that_stay(links, before, after, remnants),
        _listed(new.loc[replaced["new"]], "replaced"),
        _listed(added, "added"),
        _listed(vanished, "retired"),
        _listed(remnants, "partly retired"),
    ]
    kept = pd.DataFrame({"old": carried.index, "new": len(new) + pd.RangeIndex(len(carried))})
    return Succession(
        pd.concat([new, carried.drop(columns=stale)], ignore_index=True),
        pd.concat([links[["old", "new"]], kept], ignore_index=True),
        pd.concat(changes, ignore_index=True).assign(export_date=day),
    )


def _require_lasting_ids(before: pd.DataFrame, after: pd.DataFrame, name: str) -> None:
    same_id = before["pipe_id"] == after["pipe_id"]
    strangers = are_strangers(before, after) | have_moved(before, after)
    if strangers[same_id].sum() > max(same_id.sum() * MOST_STRANGERS, 5):
        raise Implausible(
            f"In {name}, many ids stand for other pipes, or lie elsewhere, than in the export "
            "before it. Check the crs of both, and name as pipe_id a column that lasts from one "
            "export to the next, which a row number such as OBJECTID does not."
        )
    ratios = (after["length_m"] / before["length_m"])[same_id].dropna()
    if len(ratios) > 5 and not 0.5 < ratios.median() < 2:
        raise Implausible(
            f"In {name}, the same pipes are {ratios.median():.3g} times as long as in the export "
            "before it. Feet are 3.28 times metres. Check the length_unit of both."
        )


def _remnants(
    old: pd.DataFrame, new: pd.DataFrame, links: pd.DataFrame, previous_day: pd.Timestamp
) -> pd.DataFrame:
    """The part of a pipe that none of its heirs covers. It keeps its share of the failures."""
    heirs = new.loc[links["new"]].set_axis(pd.Index(links["old"]))
    by_parent = heirs.groupby(level=0)
    parents = old.loc[by_parent.size().index]
    lost_m = parents["length_m"] - by_parent["length_m"].sum()
    # A pipe that is only shorter was measured anew, unless a line or new works say otherwise.
    works = new.loc[~new.index.isin(links["new"]) & (new["laid_by"] >= previous_day), "street_id"]
    was_cut = parents["street_id"].isin(works.dropna()) | (by_parent.size() > 1)
    was_cut |= by_parent["pipe_id"].first() != parents["pipe_id"]
    was_cut |= parents["line"].notna() & (by_parent["line"].count() > 0)
    is_part = lost_m > (_LEAST_PART_SHARE * parents["length_m"]).clip(lower=_LEAST_PART_M)
    return parents.assign(length_m=lost_m)[was_cut & is_part]


def _changes_of_pipes_that_stay(
    links: pd.DataFrame, before: pd.DataFrame, after: pd.DataFrame, remnants: pd.DataFrame
) -> pd.DataFrame:
    is_split, is_merged = (links[side].duplicated(keep=False) for side in ("old", "new"))
    kinds = {
        "split": is_split,
        "merged": is_merged & ~is_split,
        "renumbered": (before["pipe_id"] != after["pipe_id"]) & ~is_split & ~is_merged,
        "retired": before["retired_date"].isna() & after["retired_date"].notna(),
    }
    named = after[["pipe_id"]].assign(former_id=before["pipe_id"])
    changes = [named[rows].assign(change=kind) for kind, rows in kinds.items()]

    is_whole = ~is_split & ~is_merged & ~links["old"].isin(remnants.index)
    was, now = (
        table[["material", "diameter_mm"]].assign(
            install_year=table["install_date"].dt.year, length_m=table["length_m"].where(is_whole)
        )
        for table in (before, after)
    )
    for name in was.columns:
        differs = now[name].notna() & now[name].ne(was[name])
        if name != "material":
            differs &= ~((now[name] - was[name]).abs() < 1)
        spelt = (t.loc[differs, name].map(_spelt).astype("str") for t in (was, now))
        detail = f"{name} from " + next(spelt) + " to " + next(spelt)
        changes.append(named[differs].assign(change="corrected", detail=detail))
    return pd.concat(changes)


def _spelt(value: object) -> str:
    return f"{value:.6g}".replace("nan", "blank") if isinstance(value, float) else str(value)


def _listed(pipes: pd.DataFrame, change: str) -> pd.DataFrame:
    return pipes[["pipe_id"]].assign(change=change)
