"""Which pipe had a failure that is known only by its place."""

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.network.nearby import nearest_pairs
from pipefail_assets.network.purposes import circuits

NO_PIPE_NEAR = "no pipe within reach"
PREDECESSOR = "predates the pipe that now has its place"
ABANDONED = "lies on an abandoned pipe"

_SURVEY_ERROR_M = 1.0
# What a disagreement with the log leaves of a pipe's likelihood. All three together weigh as much
# as lying five times as far away.
_IF_OTHER = {"material": 0.25, "diameter_mm": 0.33, "install_year": 0.5}
_ALIKE = {"diameter_mm": 15, "install_year": 2}  # 6 inches is 150 mm
_NEARLY_AS_LIKELY = 0.5
SAME_TRENCH_M = 5.0
_NEAREST_POINTS = 32
_CHUNK = 20_000


def distances(failures: pd.DataFrame, pipes: pd.DataFrame) -> np.ndarray:
    """Row for row, to the pipe's line, or else to its point."""
    x, y = failures["x"].to_numpy(), failures["y"].to_numpy()
    to_point = np.hypot(x - pipes["x"].to_numpy(), y - pipes["y"].to_numpy())
    lines = pipes["line"].where(~np.isnan(x), None).to_numpy()
    to_line = shapely.distance(shapely.points(np.nan_to_num(x), np.nan_to_num(y)), lines)
    return np.where(np.isnan(to_line), to_point, to_line)


def match_by_place(failures: pd.DataFrame, pipes: pd.DataFrame, within_m: float) -> pd.DataFrame:
    """For each failure: `pipe` (a label of `pipes`), `distance`, a `rival` or else a `reason`.

    `pipes` may hold `abandoned` ones, which take no failure but keep theirs from the neighbours.
    """
    has_line = pipes["line"].notna()
    lines, points = pipes.loc[has_line, "line"], pipes.loc[~has_line, ["x", "y"]]
    tree, matches = shapely.STRtree(lines.to_numpy()), []
    for start in range(0, len(failures), _CHUNK):
        chunk = failures.iloc[start : start + _CHUNK]
        row, line = tree.query(shapely.points(chunk[["x", "y"]].to_numpy()), "dwithin", within_m)
        near_points = nearest_pairs(chunk, points, _NEAREST_POINTS)
        rows = np.r_[chunk.index[row], near_points["row"]]
        others = np.r_[lines.index[line], near_points["other"]]
        matches.append(_choose(_weigh(failures.loc[rows], pipes.loc[others], within_m)))
    columns = {"pipe": "float", "distance": "float", "rival": "float", "reason": "str"}
    found = pd.concat(matches) if matches else pd.DataFrame(columns=list(columns))
    found = found.reindex(failures.index).astype(columns)
    unexplained = found["pipe"].isna() & found["reason"].isna()
    return found.assign(reason=found["reason"].mask(unexplained, NO_PIPE_NEAR))


def _weigh(failures: pd.DataFrame, pipes: pd.DataFrame, within_m: float) -> pd.DataFrame:
    """How likely each pair is, by place alone and with what the log says of the pipe."""
    distance, length = distances(failures, pipes), pipes["length_m"].to_numpy()
    # A pipe that is known by one point may run half its length from it, in any direction.
    is_point = pipes["line"].isna().to_numpy()
    gap = np.maximum(distance - is_point * length / 2, 0)
    blurred = distance + _SURVEY_ERROR_M
    nearness = np.where(is_point, 1 / blurred / (gap + 1) ** 2, 1 / blurred**2)
    # At a junction the stub is often nearest, but few failures happen on so little pipe.
    by_place = nearness * length / (length + blurred)

    likelihood = by_place.copy()
    for name, factor in _IF_OTHER.items():
        logged, listed = failures[name].reset_index(drop=True), pipes[name].reset_index(drop=True)
        differs = (logged - listed).abs() > _ALIKE[name] if name in _ALIKE else logged != listed
        likelihood *= np.where(differs & logged.notna() & listed.notna(), factor, 1)

    day = failures["failure_date"].to_numpy()
    pairs = pd.DataFrame(
        {
            "row": failures.index,
            "pipe": pipes.index,
            "distance": distance,
            "by_place": by_place,
            "likelihood": likelihood,
            "laid": pipes["install_date"].to_numpy(),
            "is_later": pipes["laid_by"].to_numpy() > day,
            "is_abandoned": pipes["abandoned"].to_numpy(),
            "retires": pipes["retired_date"].notna().to_numpy(),
        }
    )
    is_twin = circuits(failures["purpose"]) * circuits(pipes["purpose"]) < 0
    pairs = pairs[(gap <= within_m) & ~is_twin & ~(pipes["retired_date"].to_numpy() < day)]
    return pairs.sort_values(["row", "likelihood", "pipe"], ascending=[True, False, True])


def _choose(pairs: pd.DataFrame) -> pd.DataFrame:
    serving = pairs[~pairs["is_later"] & ~pairs["is_abandoned"]]
    places = serving.groupby("row").cumcount()
    rows = pd.Index(pairs["row"].unique())
    best, second = (serving[places == n].set_index("row").reindex(rows) for n in (0, 1))
    has_rival = second["likelihood"] >= _NEARLY_AS_LIKELY * best["likelihood"]

    # A pipe that was laid later stands for its predecessor, unless that is listed beside it. The
    # log's attributes may describe either, so only the place counts.
    listed = serving[serving["retires"]].groupby("row")["distance"].min()
    later = pairs[pairs["is_later"]]
    is_listed = later["row"].map(listed) <= later["distance"] + _SURVEY_ERROR_M
    unlisted = later[~is_listed].groupby("row")["by_place"].max().reindex(rows)
    predates = unlisted >= _NEARLY_AS_LIKELY * best["by_place"].fillna(0)

    old = pairs[pairs["is_abandoned"]].drop_duplicates("row").set_index("row").reindex(rows)
    succeeded = (best["laid"] > old["laid"]) & (best["distance"] < old["distance"] + SAME_TRENCH_M)
    abandoned = (old["by_place"] > best["by_place"].fillna(0)) & ~succeeded

    reason = pd.Series(index=rows, dtype="str").mask(abandoned, ABANDONED)
    reason = reason.mask(predates, PREDECESSOR)
    found = best[["pipe", "distance"]].assign(rival=second["pipe"].where(has_rival))
    return found.where(reason.isna(), axis="index").assign(reason=reason)
