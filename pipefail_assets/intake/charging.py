"""Charging each failure to the pipe of one inventory that had it."""

from collections import Counter

import numpy as np
import pandas as pd

from pipefail_assets.intake.other_ids import FORMER_ID, LATER_ID
from pipefail_assets.intake.sheet import UNLISTED
from pipefail_assets.network.imputation import IMPUTED, as_recorded
from pipefail_assets.network.lines import with_lines
from pipefail_assets.network.matching import distances, match_by_place

BY_ID, BY_PLACE = "id", "place"
NO_PIPE = "names no pipe"
PILED = "lies on a point that many failures share"
_PILE = 25  # a geocoder puts every address that it cannot find on one point
REPEAT = "repeats a pipe and day"
_OF_A_PIPE = ["install_date", "laid_by", "retired_date", "length_m", "x", "y", "line"]
_RETIRED_PART_YIELDS_M = 1.0  # it has the whole of its parent's line


def charge(
    log: pd.DataFrame,
    pipes: pd.DataFrame,
    abandoned: pd.DataFrame,
    other_ids: pd.DataFrame,
    within_m: float,
) -> pd.DataFrame:
    """Row for row with the log: `pipe_key` and how it was found, or the `reason` for none."""
    # A guessed attribute is no evidence of where a failure was.
    pipes = pipes.assign(**as_recorded(pipes), abandoned=False).set_index("pipe_key")
    is_named = log["pipe_id"].notna()
    placeable = log[~is_named & log["x"].notna() & bool(pipes["x"].count())]
    is_piled = placeable.groupby(["x", "y"])["x"].transform("size") >= _PILE
    piled, placeable = placeable.index[is_piled], placeable[~is_piled]
    found = [_by_id(log[is_named], pipes, other_ids[other_ids["pipe_key"].isin(pipes.index)])]
    if len(placeable):
        found.append(_by_place(placeable, pipes, abandoned, within_m))
    charges = pd.concat(found).reindex(index=log.index).astype({"pipe_key": "Int32"})
    charged = charges["pipe_key"].notna()
    charges["reason"] = charges["reason"].mask(charges.index.isin(piled), PILED)
    charges["reason"] = charges["reason"].mask(~charged & charges["reason"].isna(), NO_PIPE)

    # A row that names its pipe stands before one that was placed on it.
    days = charges[["pipe_key"]].join(log["failure_date"])[charged & ~log["date_is_partial"]]
    days = days.loc[is_named[days.index].sort_values(ascending=False, kind="stable").index]
    repeats = charges.index.isin(days.index[days.duplicated()])
    return charges.assign(
        pipe_key=charges["pipe_key"].mask(repeats), reason=charges["reason"].mask(repeats, REPEAT)
    )


def _by_place(
    log: pd.DataFrame, pipes: pd.DataFrame, abandoned: pd.DataFrame, within_m: float
) -> pd.DataFrame:
    candidates = pipes[[*_OF_A_PIPE, *IMPUTED, "purpose", "abandoned"]]
    if len(abandoned):
        unkeyed = abandoned.drop(columns="inventory").set_axis(-1 - pd.RangeIndex(len(abandoned)))
        usual_m = {"length_m": pipes["length_m"].median()}
        candidates = pd.concat([candidates, unkeyed.fillna(usual_m).assign(abandoned=True)])
    matches = match_by_place(log, with_lines(candidates), within_m)
    return pd.DataFrame(
        {
            "pipe_key": matches["pipe"],
            "match_method": pd.Series(BY_PLACE, log.index).where(matches["pipe"].notna()),
            "match_distance_m": matches["distance"],
            "rival_pipe_id": matches["rival"].map(pipes["pipe_id"]).astype("str"),
            "reason": matches["reason"],
        }
    )


def _by_id(log: pd.DataFrame, pipes: pd.DataFrame, other_ids: pd.DataFrame) -> pd.DataFrame:
    own = pipes[["pipe_id"]].reset_index().assign(kind=BY_ID)
    names = pd.concat([own, other_ids], ignore_index=True) if len(other_ids) else own
    pairs = log[["pipe_id", "failure_date"]].reset_index(names="row").merge(names, on="pipe_id")
    # A later export may only explain an id that means nothing in this one.
    is_later = pairs["kind"] == LATER_ID
    pairs = pairs[~is_later | is_later.groupby(pairs["row"]).transform("all")]
    if "until" in pairs:
        pairs = pairs[~(pairs["failure_date"] > pairs["until"])]
    is_listed = log.index.isin(pairs["row"])

    pairs = pairs.join(pipes[_OF_A_PIPE], on="pipe_key")
    pairs = pairs[~(pairs["laid_by"] > pairs["failure_date"])]
    was_laid = log.index.isin(pairs["row"])
    pairs = pairs[~(pairs["retired_date"] < pairs["failure_date"])]
    # A former id speaks for all the heirs, the one that kept the id among them.
    is_former = pairs["kind"] == FORMER_ID
    pairs = pairs[is_former | ~is_former.groupby(pairs["row"]).transform("any")]
    pairs = pairs.sort_values(["failure_date", "row", "pipe_key"]).drop_duplicates(
        ["row", "pipe_key"]
    )
    pairs["match_distance_m"] = distances(log.loc[pairs["row"]], with_lines(pairs))

    is_shared = (pairs["kind"] != BY_ID) & pairs["row"].duplicated(keep=False)
    # While a pipe and its successor are both in service, it is the old one that failed.
    chosen = pairs[~is_shared].drop_duplicates("row").rename(columns={"kind": "match_method"})
    if is_shared.any():
        chosen = pd.concat([chosen, _among_heirs(pairs[is_shared])])
    chosen = chosen.set_index("row").reindex(log.index)
    reason = np.select(
        [~is_listed, ~was_laid],
        [UNLISTED, "predates the pipe that now has its id"],
        "after its pipe was retired",
    )
    return chosen[["pipe_key", "match_method", "match_distance_m"]].assign(
        rival_pipe_id=pd.Series(dtype="str"),
        reason=pd.Series(reason, log.index, "str").where(chosen["pipe_key"].isna()),
    )


def _among_heirs(pairs: pd.DataFrame) -> pd.DataFrame:
    """The nearest part of a split pipe or, where the place cannot tell, a share by length."""
    pairs = pairs.reset_index(drop=True)
    apart = pairs["match_distance_m"] + pairs["retired_date"].notna() * _RETIRED_PART_YIELDS_M
    # A part that is known by its middle reaches half its length from there.
    off = apart - pairs["line"].isna() * pairs["length_m"] / 2
    by_row = pairs["match_distance_m"].groupby(pairs["row"])
    one_spot = pairs["line"].isna() & (by_row.transform("max") - by_row.transform("min") < 0.01)
    can_tell = (off.notna() & ~one_spot).groupby(pairs["row"]).transform("all")
    nearest = pairs.loc[off[can_tell].groupby(pairs["row"]).idxmin()]

    # Highest averages: a later failure never moves an earlier one.
    given: Counter[int] = Counter()
    shared = []
    for _, heirs in pairs[~can_tell].groupby("row", sort=False):
        counts = np.array([given[key] for key in heirs["pipe_key"]])
        shared.append((heirs["length_m"] / (2 * counts + 1)).idxmax())
        given[pairs["pipe_key"][shared[-1]]] += 1
    by_length = pairs.loc[shared].assign(match_method="split, by length")
    return pd.concat([nearest.assign(match_method="split, by place"), by_length])
