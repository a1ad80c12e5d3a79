"""Labels and further feature columns as numbers."""

import numpy as np
import pandas as pd

from pipefail_assets.models.history import Floats, Integers

_MOST_LABELS = 20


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


class AttributeEncoder:
    """A number becomes its centred quantile, which no outlier can distort; a label, indicators."""

    def __init__(self, attributes: pd.DataFrame) -> None:
        known = {
            str(name): column.dropna() for name, column in attributes.items() if column.count()
        }
        numbers = {name for name, column in known.items() if column.dtype == float}
        self._labels = {name: CommonLabels(known[name]) for name in known if name not in numbers}
        self._quantiles = {
            name: np.quantile(known[name], np.linspace(0, 1, 101)) for name in sorted(numbers)
        }

    def encode(self, attributes: pd.DataFrame) -> dict[str, Floats]:
        columns = {}
        for name, quantiles in self._quantiles.items():
            values = attributes[name].to_numpy(float)
            below = np.searchsorted(quantiles, values) + np.searchsorted(quantiles, values, "right")
            columns[f"number {name}"] = np.where(np.isnan(values), 0, below / len(quantiles) - 1)
        for name, common in self._labels.items():
            codes = common.codes(attributes[name])
            for code, label in enumerate(common.labels):
                columns[f"label {name} = {label}"] = (codes == code).astype(float)
        return columns
