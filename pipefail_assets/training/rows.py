"""A recipe's rows, and the ways to split them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from pipefail_assets.errors import CannotFit
from pipefail_assets.evaluation.metrics import Flags
from pipefail_assets.models.history import Floats, History, Integers

_HELD_OUT_SHARE = 0.25
_FEWEST_FAILED = 2


@dataclass(frozen=True)
class Rows:
    inputs: Floats
    failures: Floats
    """Real ones."""
    label: Flags
    """Failed, or relabelled."""
    weight: Floats
    km: Floats
    years: Floats
    """In which those failures fell."""
    snapshot_year: Integers

    @classmethod
    def of(cls, history: History, rows: pd.DataFrame, inputs: Floats, horizon: int) -> Self:
        """Those of a training set whose label for the horizon is complete."""
        failures = rows[f"failures_{horizon}"].to_numpy(float)
        every = cls(
            *(inputs, failures, failures > 0, rows["weight"].to_numpy(float)),
            km=history.km[rows["pipe"].to_numpy()],
            years=np.full(len(rows), float(horizon)),
            snapshot_year=rows["year"].to_numpy(),
        )
        return every[~np.isnan(failures)]

    def __getitem__(self, chosen: Flags | Integers) -> Self:
        return type(self)(*(column[chosen] for column in vars(self).values()))

    def __len__(self) -> int:
        return len(self.label)

    @property
    def rates(self) -> Floats:
        """Per 100 km and year."""
        return 100 * self.failures / (self.km * self.years)

    @property
    def exposure(self) -> Floats:
        return self.weight * self.km * self.years

    def thinned(self, most: int) -> Self:
        """At most so many quiet rows, and half as many others, weighted back."""
        random, weight = np.random.default_rng(0), np.zeros(len(self))
        for side, limit in ((~self.label, most), (self.label, most // 2)):
            kept = random.permutation(np.flatnonzero(side))[:limit]
            weight[kept] = self.weight[kept] * side.sum() / max(len(kept), 1)
        return replace(self, weight=weight)[weight > 0]


class Fold(NamedTuple):
    training: Rows
    validation: Rows


def later_years(rows: Rows, horizon: int, count: int) -> list[Fold]:
    """The last years one by one or, for one fold, the last quarter of them together.

    No label that a fold learns from reaches into a year that it is judged on.
    """
    years = np.unique(rows.snapshot_year)
    held_out = [years[-max(round(len(years) * _HELD_OUT_SHARE), 1) :]]
    folds = [
        Fold(rows[rows.snapshot_year + horizon <= own[0]], rows[np.isin(rows.snapshot_year, own)])
        for own in (held_out if count == 1 else years[-count:, None])
        if len(own)
    ]
    if not any(len(fold.training) for fold in folds):
        raise CannotFit(
            f"it needs {2 * horizon} whole years, to learn from some and choose on others"
        )
    return _usable(folds)


def at_random(rows: Rows, shares: Sequence[float]) -> list[Rows]:
    """Each class is dealt out in these shares."""
    lot, random = np.zeros(len(rows)), np.random.default_rng(0)
    for side in (rows.label, ~rows.label):
        lot[side] = (random.permutation(side.sum()) + 0.5) / max(side.sum(), 1)
    part = np.searchsorted(np.cumsum(shares), lot)
    parts = [rows[part == number] for number in range(len(shares))]
    for other in parts[1:]:
        _usable([Fold(parts[0], other)])
    return parts


def _usable(folds: list[Fold]) -> list[Fold]:
    def has_both(rows: Rows, fewest: int) -> bool:
        return bool(min(rows.label.sum(), (~rows.label).sum()) >= fewest)

    usable = [
        f for f in folds if has_both(f.training, _FEWEST_FAILED) and has_both(f.validation, 1)
    ]
    if not usable:
        raise CannotFit("there are too few failures to learn from some and choose on others")
    return usable
