"""The failures of groups of pipes, year by year, if none is renewed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse, stats

from pipefail_assets.models.history import Floats
from pipefail_assets.survival.ageing import YEARS
from pipefail_assets.survival.prospects import Prospects

NETWORK = "network"
_MOST_CLASSES = 5_000


def outlook(
    prospects: Prospects, factors: Mapping[str, pd.Series], years: int = YEARS, level: float = 0.9
) -> pd.DataFrame:
    """For the network and each class of each factor. The ranges allow for chance, the weather,
    a drifting level, frail pipes, and the doubt about each cohort's rate and ageing."""
    ageing, count = prospects.ageing, len(prospects.pipes)
    groups, members = _groups({NETWORK: pd.Series("all", range(count), "category"), **factors})
    cohorts, shape_of_all = (prospects.cohort, np.arange(count + 1)), (count, len(ageing.cohorts))

    def by_cohort(values: Floats) -> sparse.csr_array:
        return members @ sparse.csr_array((values, *cohorts), shape_of_all)

    first, scale, shape = map(prospects.column, ("expected_failures", "scale", "shape"))
    of_ranking, of_ageing = (by_cohort(of).toarray() for of in (first, scale))
    sums = of_ranking.sum(axis=1), of_ageing
    squares = [by_cohort(one * other / shape) for one, other in _pairs(first, scale)]
    of_zone = members @ (1 / prospects.column("zone_failures")) / members.sum(axis=1)
    ground = np.where(groups["factor"] == "zone", of_zone, 0)

    def with_range(name: str, futures: Floats, fading: float, gained: Floats) -> dict[str, Floats]:
        mean = fading * sums[0] + sums[1] @ gained
        weights = _pairs(np.full(len(gained), fading), gained)
        frail = sum(
            n * s @ (a * b) for n, s, (a, b) in zip((1, 2, 1), squares, weights, strict=True)
        )
        size = mean**2 / (futures.var(axis=1) + frail + ground * mean**2)
        return {name: mean, f"{name} size": size}

    rows, so_far = [], np.zeros(1, np.float32)
    faded, gained = prospects.fading.cumsum(), prospects.gained.cumsum(axis=1)
    for year, swings in zip(range(years), ageing.swings(), strict=False):
        expected = of_ranking * prospects.fading[year] + of_ageing * prospects.gained[:, year]
        futures = expected.astype(np.float32) @ swings
        so_far = so_far + futures
        is_unseen = ageing.year + year - ageing.cohorts.install_year > ageing.oldest_seen
        rows.append(
            {
                **with_range(
                    "failures", futures, prospects.fading[year], prospects.gained[:, year]
                ),
                **with_range("total", so_far, faded[year], gained[:, year]),
                "unseen": expected @ is_unseen,
            }
        )
    found = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    table = groups.iloc[np.tile(groups.index, years)].assign(
        year=np.repeat(ageing.year + np.arange(years), len(groups)),
        unseen_age_share=found["unseen"] / found["failures"],
    )
    for name, column in (("failures", "expected_failures"), ("total", "total_failures")):
        mean, size = found[name], found[f"{name} size"]
        low, high = stats.nbinom.interval(level, size, size / (size + mean))
        table = table.assign(**{column: mean, f"{column}_low": low, f"{column}_high": high})
    return table.sort_index(kind="stable").reset_index(drop=True)


def _pairs(one: Floats, other: Floats) -> list[tuple[Floats, Floats]]:
    return [(one, one), (one, other), (other, other)]


def _groups(factors: Mapping[str, pd.Series]) -> tuple[pd.DataFrame, sparse.csr_array]:
    """Each `factor` and `class`, and a row of its members."""
    names, members = [], []
    for factor, values in factors.items():
        if values.nunique() > _MOST_CLASSES:
            values = values.where(values.isin(values.value_counts().index[:_MOST_CLASSES]))
        codes, classes = pd.factorize(values, sort=True)
        known = np.flatnonzero(codes >= 0)
        where, shape = (codes[known], known), (len(classes), len(codes))
        members.append(sparse.csr_array((np.ones(len(known)), where), shape))
        names.append(pd.DataFrame({"factor": factor, "class": classes.astype("str")}))
    return pd.concat(names, ignore_index=True), sparse.vstack(members, format="csr")


def ageing_by_material(prospects: Prospects) -> pd.DataFrame:
    ageing, rows = prospects.ageing, []
    for material, own in prospects.pipes[["material", "cohort", "size"]].groupby("material"):
        cohorts = own["cohort"].to_numpy()
        power, error = ageing.powers(cohorts, own["size"].to_numpy())
        low, high = stats.norm.interval(0.95, power, error)
        rows.append((material, power, low, high, ageing.oldest_seen[cohorts].max()))
    return pd.DataFrame(rows, columns=["material", "power", "low", "high", "oldest_age_seen"])
