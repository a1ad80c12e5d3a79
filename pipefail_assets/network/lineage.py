"""Which pipes of an export are which pipes of the one before it."""

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.network.matching import SAME_TRENCH_M
from pipefail_assets.network.nearby import nearest_pairs
from pipefail_assets.network.purposes import circuits

_YEAR = pd.Timedelta(days=366)
_SAME_LINE_M = 1.5
_MOVED_M = 200
MOST_STRANGERS = 1 / 3
_RESURVEYED_M = 30.0
_LENGTH_TOLERANCE = 0.1
_MOST_CANDIDATES = 24


def link_exports(old: pd.DataFrame, new: pd.DataFrame, previous_day: pd.Timestamp) -> pd.DataFrame:
    """Pairs of `old` and `new` positions, which are the same pipe unless it was `replaced`."""

    def judged(pairs: pd.DataFrame) -> pd.DataFrame:
        before, after = _sides(pairs, old, new)
        return pairs[["old", "new"]].assign(replaced=_is_replacement(before, after, previous_day))

    links = judged(_same_ids(old, new))
    # A few ids may have passed to other pipes. If many have, the caller refuses the export.
    strangers = are_strangers(*_sides(links, old, new))
    links = links if strangers.mean() > MOST_STRANGERS else links[~strangers | links["replaced"]]
    before, after = _sides(links, old, new)
    kept_m = after["length_m"].fillna(before["length_m"]).where(~links["replaced"], np.inf)
    lost_m = old["length_m"].sub(kept_m.set_axis(pd.Index(links["old"])), fill_value=0)
    live = old.assign(lost_m=lost_m)[old["retired_date"].isna()]
    grown = links["new"][~links["replaced"] & (kept_m > before["length_m"] + _SAME_LINE_M)]

    for find in (_by_former_id, _alike_but_for_the_id, _along_lines, _by_length):
        givers = live[~live.index.isin(links["old"]) | (live["lost_m"] > 0.2)]
        takers = new[
            ~new.index.isin(links["new"]) | (new.index.isin(grown) & (find is _along_lines))
        ]
        if find is _by_former_id:
            givers = live
        if len(givers) and len(takers):
            found = judged(find(givers, takers).reset_index(drop=True))
            found = found[~found["replaced"]]
            taken_m = new["length_m"].iloc[found["new"]].groupby(found["old"].to_numpy()).sum()
            live["lost_m"] -= taken_m.reindex(live.index, fill_value=0)
            links = pd.concat([links, found], ignore_index=True).drop_duplicates(["old", "new"])
    return links.reset_index(drop=True)


def _sides(
    pairs: pd.DataFrame, old: pd.DataFrame, new: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    return old.loc[pairs["old"]].set_axis(pairs.index), new.loc[pairs["new"]].set_axis(pairs.index)


def _is_replacement(before: pd.DataFrame, after: pd.DataFrame, day: pd.Timestamp) -> pd.Series:
    """A GIS lags behind the works, so a year before the previous export is still around it."""
    is_later = after["install_date"] > before["laid_by"] + _YEAR
    was_blank = before["install_date"].isna() & (after["install_date"] > day)
    other_material = before["material"].ne(after["material"]) & before["material"].notna()
    lost_its_date = before["install_date"].notna() & after["install_date"].isna()
    undated = lost_its_date & other_material & after["material"].notna()
    return (is_later & (after["laid_by"] >= day - _YEAR)) | was_blank | undated


def have_moved(before: pd.DataFrame, after: pd.DataFrame) -> pd.Series:
    apart = ((before["x"] - after["x"]) ** 2 + (before["y"] - after["y"]) ** 2) ** 0.5
    return apart > before["length_m"] + _MOVED_M


def are_strangers(before: pd.DataFrame, after: pd.DataFrame) -> pd.Series:
    """Row for row: so unlike in two ways that no correction explains it."""
    moved, unplaced = have_moved(before, after), (before["x"] + after["x"]).isna()
    change = (before["length_m"] / after["length_m"] - 1).abs()
    other_year = (before["install_date"] - after["install_date"]).abs() > _YEAR
    return (moved & (other_year | (change > 0.05))) | (other_year & (change > 0.5) & unplaced)


def renewed_on(gone: pd.DataFrame, works: pd.DataFrame) -> pd.Series:
    """For the pipes that are gone, the day by which new ones had been laid in their place."""
    old, new = (
        table["line"].where(table["line"].notna(), shapely.points(table[["x", "y"]].fillna(0)))[
            table["x"].notna()
        ]
        for table in (gone, works)
    )
    middles = shapely.points(works.loc[new.index, ["x", "y"]].to_numpy())
    heir, pipe = shapely.STRtree(old.to_numpy()).query(middles, "dwithin", SAME_TRENCH_M)
    return works["laid_by"].loc[new.index[heir]].groupby(old.index[pipe].to_numpy()).max()


def _merged(old: pd.DataFrame, new: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    pairs = old[keys].reset_index(names="old").merge(new[keys].reset_index(names="new"), on=keys)
    return pairs[["old", "new"]]


def _same_ids(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """An id may have had several pipes. Those with equal dates pair off first."""
    keys = ["pipe_id", "install_date"]
    old = old[[*keys, "retired_date"]].sort_values(["retired_date", "install_date"])
    new = new[keys].sort_values("install_date", na_position="first")
    exact = _merged(old.drop_duplicates(keys, keep="last"), new.drop_duplicates(keys), keys)
    old = old.drop(exact["old"]).drop_duplicates("pipe_id", keep="last")
    rest = _merged(old, new.drop(exact["new"]).drop_duplicates("pipe_id"), ["pipe_id"])
    return pd.concat([exact, rest], ignore_index=True)


def _by_former_id(givers: pd.DataFrame, takers: pd.DataFrame) -> pd.DataFrame:
    named = takers[["former_id"]].dropna().rename(columns={"former_id": "pipe_id"})
    return _merged(givers[["pipe_id"]].apply(lambda ids: ids.str.upper()), named, ["pipe_id"])


def _alike_but_for_the_id(givers: pd.DataFrame, takers: pd.DataFrame) -> pd.DataFrame:
    """Alike in all but the id, and unlike any other."""
    keys = ["material", "diameter_mm", "install_date", "street_id", "purpose", "length_m", "x", "y"]
    whole = givers[givers["lost_m"] == givers["length_m"]]
    old, new = (
        table[keys].round({"length_m": 1, "x": 0, "y": 0}).drop_duplicates(keep=False)
        for table in (whole, takers)
    )
    return _merged(old, new, keys)


def _along_lines(givers: pd.DataFrame, takers: pd.DataFrame) -> pd.DataFrame:
    """The shorter line runs along the longer. Of two in one trench, it takes the one most alike."""
    old, new = (table["line"].dropna() for table in (givers, takers))
    taker, giver = shapely.STRtree(old.to_numpy()).query(new.to_numpy(), "dwithin", _SAME_LINE_M)
    pairs = pd.DataFrame({"old": old.index[giver], "new": new.index[taker]})
    before, after = _sides(pairs, givers, takers)
    lines = np.stack([before["line"].to_numpy(), after["line"].to_numpy()])
    lengths = shapely.length(lines)
    is_part = lengths[1] <= lengths[0]
    shorter, longer = np.where(is_part, lines[::-1], lines)
    shares = np.array([[0.2], [0.5], [0.8]])
    points = shapely.line_interpolate_point(shorter, shares, normalized=True)
    apart = shapely.distance(points, longer).max(axis=0, initial=0)
    agreement = sum(before[n].eq(after[n]) * 1 for n in ("material", "install_date"))
    pairs = pairs.assign(
        shorter=pairs["new"].where(is_part, -1 - pairs["old"]),
        unlike=apart - agreement - before["diameter_mm"].eq(after["diameter_mm"]),
    )
    # A stub that only touches a line's end must not pass for a part of it.
    along = (apart <= np.minimum(_SAME_LINE_M, lengths.min(axis=0) / 2)) & (agreement > 0)
    along &= circuits(before["purpose"]) * circuits(after["purpose"]) >= 0
    return pairs[along].sort_values(["unlike", "old", "new"]).drop_duplicates("shorter")


def _by_length(givers: pd.DataFrame, takers: pd.DataFrame) -> pd.DataFrame:
    """Alike, in the same spot, and no longer than what the old pipe has lost."""
    pairs = _in_the_same_spot(givers, takers)
    before, after = _sides(pairs, givers, takers)
    alike = before["material"].fillna("").eq(after["material"].fillna(""))
    alike &= before["install_date"].dt.year.fillna(0).eq(after["install_date"].dt.year.fillna(0))
    alike &= circuits(before["purpose"]) * circuits(after["purpose"]) >= 0
    pairs = pairs.assign(
        length_m=after["length_m"], other_size=before["diameter_mm"].ne(after["diameter_mm"])
    )[alike & after["length_m"].notna()]

    left_m, links = givers["lost_m"].to_dict(), []
    options: dict[tuple[int, float], list[tuple[bool, int]]] = {}
    for new, length, other_size, old in pairs.sort_values(
        ["length_m", "new", "old"], ascending=False
    )[["new", "length_m", "other_size", "old"]].itertuples(index=False):
        options.setdefault((new, length), []).append((other_size, old))
    for (new, length), candidates in options.items():
        fits = [
            (other_size, abs(left_m[old] - length), old)
            for other_size, old in candidates
            if left_m[old] >= length * (1 - _LENGTH_TOLERANCE)
        ]
        if fits:
            old = min(fits)[2]
            left_m[old] -= length
            links.append((old, new))
    found = pd.DataFrame(links, columns=["old", "new"], dtype=int)
    # With no street or place to go by, only lengths that add up are proof.
    parents = givers.loc[found["old"]].set_axis(found.index)
    adds_up = found["old"].map(left_m).abs() <= (parents["lost_m"] / 50).clip(lower=0.5)
    return found[adds_up | parents["street_id"].notna() | parents["x"].notna()]


def _in_the_same_spot(givers: pd.DataFrame, takers: pd.DataFrame) -> pd.DataFrame:
    def few(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        sizes = table.groupby(keys, dropna=False)["length_m"].transform("size")
        return _merged(table[sizes <= _MOST_CANDIDATES], takers, keys)

    near = nearest_pairs(takers, givers, _MOST_CANDIDATES)
    near = near.rename(columns={"row": "new", "other": "old"})
    reach_m = givers["length_m"].loc[near["old"]].to_numpy() / 2 + _RESURVEYED_M
    on_a_street = givers["street_id"].notna()
    nowhere = givers[~on_a_street & givers["x"].isna()]
    found = [
        near.loc[near["distance"] <= reach_m, ["old", "new"]],
        few(givers[on_a_street], ["street_id", "material"]),
        few(nowhere, ["zone", "material", "diameter_mm", "install_date"]),
    ]
    return pd.concat(found).drop_duplicates(ignore_index=True)
