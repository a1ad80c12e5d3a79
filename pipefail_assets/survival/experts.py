"""An expert's curve of the ages at which a material first fails."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipefail_assets.models.history import Floats, History


class Weibull(NamedTuple):
    shape: float
    scale: float

    @classmethod
    def through(cls, shares_by_age: Mapping[float, float]) -> Self:
        """The least-squares line on a Weibull plot."""
        ages, shares = np.array([*shares_by_age.items()], float).T
        shape, intercept = np.polyfit(np.log(ages), np.log(-np.log1p(-shares)), 1)
        return cls(float(shape), float(np.exp(-intercept / shape)))

    def cumulative_hazard(self, age: Floats) -> Floats:
        return (age / self.scale) ** self.shape

    def hazard(self, age: float) -> float:
        return self.shape / self.scale * (age / self.scale) ** (self.shape - 1)


Experts = Mapping[str, Weibull]
"""By the name of a material or of a generation."""


def made_of(pipes: pd.DataFrame, name: str) -> NDArray[np.bool_]:
    return ((pipes["material"] == name) | (pipes["generation"] == name)).to_numpy()


def against_the_records(history: History, experts: Experts) -> pd.DataFrame:
    """By material and age: the share failed by the expert's curve, and by the first recorded
    failures of the pipes that were watched at each age."""
    entry, leaving, has_failed = history.first_spells
    curves = []
    for name, curve in experts.items():
        own = made_of(history.pipes, name) & (leaving > entry)
        ages = np.arange(int(max(1.5 * curve.scale, leaving[own].max(initial=0))) + 2.0)[:200]
        first, last = entry[own], leaving[own]
        watched = np.array(
            [np.clip(np.minimum(last, a + 1) - np.maximum(first, a), 0, 1).sum() for a in ages[:-1]]
        )
        failed = np.histogram(last[has_failed[own]], ages)[0]
        hazard = np.cumsum(failed / np.maximum(watched, 1))
        rows = {
            "age_years": ages[1:],
            "expert_share": -np.expm1(-curve.cumulative_hazard(ages[1:])),
            "recorded_share": np.where(watched > 0, -np.expm1(-hazard), np.nan),
            "expected_failed_pipes": watched * np.diff(curve.cumulative_hazard(ages)),
            "failed_pipes": failed,
        }
        curves.append(pd.DataFrame(rows).assign(material=name))
    return pd.concat(curves) if curves else pd.DataFrame()
