"""Missing attributes, from the pipes that were probably laid in the same job."""

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.network.hashing import row_hashes
from pipefail_assets.network.nearby import nearest_pairs

IMPUTED = {
    "material": "material_imputed",
    "diameter_mm": "diameter_imputed",
    "install_year": "install_year_imputed",
}
"""Each attribute that is imputed, with the column that marks it."""
_NEAREST = 12
_NEAR_M = 40.0  # a pipe this far away has a quarter of the say of one on the spot
_SAY = {"connected": 4.0, "street": 1.0, "cohort": 0.002}
_SAY_IF_OTHER = {"material": 0.01, "diameter_mm": 0.3}
_YEARS_OF_A_JOB, _YEARS_OF_AN_ERA = 3.0, 25


def pipe_ends(pipes: pd.DataFrame) -> pd.DataFrame:
    """A hash for each end, from its node or else its line, which connected pipes share."""
    ends, lines = {}, pipes["line"].to_numpy()
    for name, node, share in (("one_end", "from_node", 0), ("other_end", "to_node", 1)):
        point = shapely.line_interpolate_point(lines, share, normalized=True)
        place = np.rint(shapely.get_x(point) * 5) + np.rint(shapely.get_y(point) * 5) * 1j
        hashes = row_hashes(pipes[[node]]).where(pipes[node].notna(), 0)
        by_place = ~np.isnan(place) & pipes[node].isna()
        ends[name] = hashes.mask(by_place, pd.Series(pd.util.hash_array(place), pipes.index))
    return pd.DataFrame(ends)


def as_recorded(pipes: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns `IMPUTED`, blank again wherever they are marked."""
    return {field: pipes[field].mask(pipes[mark]) for field, mark in IMPUTED.items()}


def impute(pipes: pd.DataFrame) -> pd.DataFrame:
    """The columns `IMPUTED`, filled wherever any pipe in service has a value.

    It also reads `zone`, `street_id`, `x`, `y`, the ends and `retired_year`. No filled value
    informs another.
    """
    filled = pipes[list(IMPUTED)].copy()
    if not filled.isna().any(axis=None):
        return filled
    codes, materials = pd.factorize(pipes["material"], sort=True)
    known = pipes.assign(material=np.where(codes < 0, np.nan, codes))
    for field in IMPUTED:
        donors = known[known[field].notna() & known["retired_year"].isna()]
        gaps = known[known[field].isna()]
        if len(donors) and len(gaps):
            values = _vote(field, gaps, donors)
            filled.loc[gaps.index, field] = (
                materials[values.to_numpy(int)] if field == "material" else values
            )
    guessed_too_late = filled["install_year"] > pipes["retired_year"]
    filled["install_year"] = filled["install_year"].mask(guessed_too_late, pipes["retired_year"])
    return filled


def _vote(field: str, gaps: pd.DataFrame, donors: pd.DataFrame) -> pd.Series:
    pairs = pd.concat(_neighbours(gaps, donors, by_material=field != "material"), ignore_index=True)
    row = gaps.index.get_indexer(pd.Index(pairs["row"]))
    donor = donors.index.get_indexer(pd.Index(pairs["other"]))
    say = pairs["say"].to_numpy(float, copy=True)
    for other in (name for name in IMPUTED if name != field):
        apart = np.abs(gaps[other].to_numpy()[row] - donors[other].to_numpy()[donor])
        if other == "install_year":
            say *= 1 / (1 + np.nan_to_num(apart, nan=_YEARS_OF_A_JOB) / _YEARS_OF_A_JOB) ** 2
            say *= ~(apart > _YEARS_OF_AN_ERA)
        else:
            say *= np.where(apart > 0, _SAY_IF_OTHER[other], 1)
    votes = pd.DataFrame(
        {
            "row": np.r_[row, np.arange(len(gaps))],
            "value": np.r_[donors[field].to_numpy()[donor], _of_the_cohort(field, gaps, donors)],
            "say": np.r_[say, np.full(len(gaps), _SAY["cohort"])],
        }
    )
    votes = votes.groupby(["row", "value"], as_index=False).sum()
    by_row = votes.groupby("row")["say"]
    if field == "install_year":
        chosen = votes[by_row.cumsum() >= by_row.transform("sum") / 2].drop_duplicates("row")
    else:
        chosen = votes.loc[by_row.idxmax()]
    return chosen["value"].set_axis(gaps.index)


def _neighbours(gaps: pd.DataFrame, donors: pd.DataFrame, by_material: bool) -> list[pd.DataFrame]:
    groups = [(gaps, donors)]
    if by_material:
        places = donors[["material", "x", "y"]].groupby("material")
        shared = [(code, rows) for code, rows in gaps.groupby("material") if code in places.indices]
        groups += [(rows, places.get_group(code)) for code, rows in shared]
    near = [nearest_pairs(rows, others, _NEAREST) for rows, others in groups]
    found = [pairs.assign(say=1 / (1 + pairs["distance"] / _NEAR_M) ** 2) for pairs in near]

    def sharing(columns: list[str], unknown: object) -> pd.DataFrame:
        rows, others = (
            pd.concat(table[c] for c in columns).dropna().rename("key").rename_axis(name)
            for table, name in ((gaps, "row"), (donors, "other"))
        )
        others = others[others.isin(rows) & (others != unknown)]
        few = others.groupby(others.to_numpy()).head(_NEAREST)
        return rows.reset_index().merge(few.reset_index(), on="key")[["row", "other"]]

    return [
        *found,
        sharing(["one_end", "other_end"], 0).assign(say=_SAY["connected"]),
        sharing(["street_id"], "").assign(say=_SAY["street"]),
    ]


def _of_the_cohort(field: str, gaps: pd.DataFrame, donors: pd.DataFrame) -> pd.Series:
    """What is usual for the material (for a material, the decade) in the zone, or else at all."""
    latest = donors["install_year"].max()
    gaps = gaps.assign(install_year=gaps["install_year"].clip(upper=latest))
    gaps, donors = (
        table[[field, "zone"]].assign(
            kind=table["install_year"] // 10 if field == "material" else table["material"], any=0
        )
        for table in (gaps, donors)
    )
    usual = pd.Series(np.nan, gaps.index)
    for keys in (["kind", "zone"], ["kind"], ["zone"], ["any"]):
        if not usual.hasnans:
            break
        if field == "material":
            counts = donors.groupby([*keys, field]).size().sort_values(kind="stable").reset_index()
            table = counts.drop_duplicates(keys, keep="last")[[*keys, field]]
        else:
            table = donors.groupby(keys)[field].quantile(0.5, "lower").reset_index()
        usual = usual.fillna(gaps[keys].merge(table, how="left")[field].set_axis(gaps.index))
    return usual
