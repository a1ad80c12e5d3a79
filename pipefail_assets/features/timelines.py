"""A feature over the years, kept as the values that it changes to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pipefail_assets.features.catalogue import Feature

ALWAYS, NEVER = 0, 9999


def _stamps(pipes: ArrayLike, years: ArrayLike) -> NDArray[np.int64]:
    return np.asarray(pipes, np.int64) * (NEVER + 1) + np.asarray(years, np.int64)


@dataclass(frozen=True)
class Timeline:
    feature: Feature
    changes: pd.DataFrame
    """`pipe`, `from_year` and `value`, in that order. An empty value makes it unknown again."""

    @classmethod
    def of(cls, feature: Feature, values: pd.DataFrame) -> Self:
        """Of several rows for one pipe and year, the last stands."""
        stamps = _stamps(values["pipe"], values["from_year"])
        order = np.argsort(stamps, kind="stable")
        rows = values.iloc[order[np.diff(stamps[order], append=-1) != 0]].reset_index(drop=True)
        now = rows["value"].astype("str" if feature.is_label else float)
        before = now.shift().mask(rows["pipe"] != rows["pipe"].shift(), feature.otherwise)
        differs = (now != before) & (now.notna() | before.notna())
        return cls(feature, rows[["pipe", "from_year"]].assign(value=now)[differs])

    @classmethod
    def steady(cls, feature: Feature, by_pipe: pd.Series) -> Self:
        rows = {"pipe": by_pipe.index, "from_year": ALWAYS, "value": by_pipe.array}
        return cls.of(feature, pd.DataFrame(rows))

    @cached_property
    def _sorted(self) -> NDArray[np.int64]:
        return _stamps(self.changes["pipe"], self.changes["from_year"])

    def at(self, pipes: ArrayLike, years: ArrayLike) -> pd.Series:
        """Row for row: the value on 1 January of the year."""
        last = np.searchsorted(self._sorted, _stamps(pipes, years), "right") - 1
        is_said = np.append(self.changes["pipe"].to_numpy(), -1)[last] == np.asarray(pipes)
        values = pd.Series(
            self.changes["value"].array.take(np.where(is_said, last, -1), allow_fill=True)
        )
        if self.feature.kept_as != "value":
            return values.rsub(pd.Series(np.broadcast_to(years, len(values))))
        if self.feature.otherwise is None:
            return values
        return values.mask(~is_said, self.feature.otherwise)


def tallies(things: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """How many things each pipe has by year, and their mean install year, for `Timeline.of`.

    A thing has a `pipe` and an `install_year`, and counts from its `first_year` to its `last_year`.
    """
    things = things[things["first_year"] <= things["last_year"]]
    leaving = things[things["last_year"] < NEVER]
    stamps = np.r_[
        _stamps(things["pipe"], things["first_year"]),
        _stamps(leaving["pipe"], leaving["last_year"] + 1),
    ]
    sign = np.r_[np.ones(len(things)), -np.ones(len(leaving))]
    laid = np.r_[things["install_year"], leaving["install_year"]]
    stamps, event = np.unique(stamps, return_inverse=True)
    pipe, year = np.divmod(stamps, NEVER + 1)
    steps = (sign, sign * ~np.isnan(laid), sign * np.nan_to_num(laid))
    count, dated, years = (
        pd.Series(np.bincount(event, step), dtype=float).groupby(pipe).cumsum() for step in steps
    )
    rows = pd.DataFrame({"pipe": pipe, "from_year": year})
    return rows.assign(value=count), rows.assign(value=years / dated.where(dated > 0))
