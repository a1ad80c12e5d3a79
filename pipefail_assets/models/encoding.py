"""Labels and further features as numbers."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from pipefail_assets.features.catalogue import Feature
from pipefail_assets.models.history import Floats, Integers

_MOST_LABELS = 20
_EVENT_HALF_LIFE_YEARS = 5


class CommonLabels:
    """The commonest labels of a column. Rarer and unknown ones share the last code."""

    def __init__(self, column: pd.Series) -> None:
        counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        self.labels = pd.Index(counts.index[:_MOST_LABELS], dtype="str")

    def codes(self, column: pd.Series) -> Integers:
        categories = column.astype("category")
        code_of = np.append(self.labels.get_indexer(categories.cat.categories.astype("str")), -1)
        codes: Integers = code_of[categories.cat.codes.to_numpy()] % (len(self.labels) + 1)
        return codes

    def indicators(self, codes: Integers) -> Floats:
        return np.eye(len(self.labels) + 1)[codes]


class Encoder(ABC):
    """An unknown value passes for the usual one. Often only pipes that were later retired lack a
    value, and a model must not learn that."""

    def __init__(self, feature: Feature) -> None:
        self.feature = feature

    @abstractmethod
    def encode(self, values: pd.Series) -> Floats:
        """A row for each value."""

    @property
    def width(self) -> int:
        return self.encode(pd.Series([np.nan])).shape[1]


class _Labels(Encoder):
    def __init__(self, feature: Feature, known: pd.Series) -> None:
        super().__init__(feature)
        self._common = CommonLabels(known)

    def encode(self, values: pd.Series) -> Floats:
        codes = np.where(values.isna(), 0, self._common.codes(values))
        return self._common.indicators(codes)


class _Numbers(Encoder):
    """Its centred quantile and its bounded standard score, which no outlier can distort."""

    def __init__(self, feature: Feature, known: pd.Series) -> None:
        super().__init__(feature)
        self._quantiles = np.quantile(known, np.linspace(0, 1, 101), method="nearest")
        self._spread = self._quantiles[1:-1].std() or np.inf

    def encode(self, values: pd.Series) -> Floats:
        quantiles, usual = self._quantiles, self._quantiles[50]
        numbers = values.fillna(usual).to_numpy(float)
        below = np.searchsorted(quantiles, numbers) + np.searchsorted(quantiles, numbers, "right")
        score = np.clip((numbers - usual) / self._spread, -4, 4) / 2
        return np.column_stack([below / len(quantiles) - 1, score])


class _Event(Encoder):
    """Whether it has happened, and how far its effect has had time to build up or to fade."""

    def encode(self, values: pd.Series) -> Floats:
        since = np.nan_to_num(1 - 0.5 ** (values.to_numpy(float) / _EVENT_HALF_LIFE_YEARS))
        return np.column_stack([values.notna(), since])


def encoder_for(feature: Feature, values: pd.Series) -> Encoder | None:
    """None if the values tell no pipe from another."""
    known = values.dropna()
    if feature.kept_as == "event":
        return _Event(feature) if len(known) else None
    if known.nunique() < 2:
        return None
    return (_Labels if feature.is_label else _Numbers)(feature, known)
