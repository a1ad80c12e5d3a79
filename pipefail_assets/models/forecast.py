"""The interface of every model, and the step from a rate to real probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipefail_assets.errors import CannotFit
from pipefail_assets.features.catalogue import Feature
from pipefail_assets.models.history import Floats, History

HORIZONS = (1, 2, 3, 4)
PROBABILITIES = {horizon: f"probability_{horizon}y" for horizon in HORIZONS}
COHORT, OWN_RECORD = "its cohort", "its record"
FEWEST_FAILURES = 100
"""With fewer, a fit of many parameters learns more noise than signal."""


@dataclass(frozen=True)
class Forecast:
    """A row for each pipe of the snapshot, and a column for each horizon."""

    failures_per_km_year: Floats
    expected_failures: Floats
    probability: Floats
    flagged: Mapping[int, NDArray[np.bool_]] = field(default_factory=dict)
    """By horizon, the pipes that pass a classifier's threshold."""

    @classmethod
    def from_rate(cls, history: History, rate: Floats, shape: Floats | float = np.inf) -> Self:
        """A steady rate per km, known as well as a gamma distribution of this shape allows."""
        expected = np.outer(rate * history.km[history.in_service], HORIZONS)
        return cls(rate, expected, at_least_one(expected, np.reshape(shape, (-1, 1))))

    def columns(self) -> pd.DataFrame:
        """As a ranking has them."""
        return pd.DataFrame(
            {
                "failures_per_km_year": self.failures_per_km_year,
                "expected_failures": self.expected_failures[:, 0],
                **dict(zip(PROBABILITIES.values(), self.probability.T, strict=True)),
            }
        )


def at_least_one(expected: Floats, shape: Floats | float) -> Floats:
    """The negative binomial's chance of any failure. An infinite shape makes it Poisson's."""
    shape = np.minimum(shape, 1e12)
    probability: Floats = -np.expm1(-shape * np.log1p(expected / shape))
    return probability


class Model(ABC):
    caveat: str | None = None
    """Set by `fit` when the model had to do less than its name says."""
    unfitted_because: str | None = None
    """Set by a recipe's `fit` when another model stands in for it."""
    features_used: Sequence[Feature] = ()
    """Set by `fit`: those of the history's timelines that it needs to predict."""

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def stand_in(self, cause: CannotFit) -> None:
        self.unfitted_because, self.features_used = str(cause), ()
        self.caveat = f"The recipe cannot be fitted, as {cause}. The credibility table stands in."

    @abstractmethod
    def fit(self, history: History, training: pd.DataFrame) -> Self: ...

    @abstractmethod
    def predict(self, history: History) -> Forecast:
        """Forecast the snapshot of the history that the model was fitted on."""

    @abstractmethod
    def contributions(self, history: History) -> pd.DataFrame:
        """What each topic adds to the log of each pipe's rate per km, apart from a constant.

        A topic is `COHORT`, `OWN_RECORD`, a neighbourhood, or the name of a feature.
        """
