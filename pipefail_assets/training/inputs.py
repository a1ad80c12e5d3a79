"""The features that a recipe names, as a matrix."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from pipefail_assets.errors import CannotFit
from pipefail_assets.features import catalogue as named
from pipefail_assets.features.catalogue import Feature
from pipefail_assets.features.screening import screen
from pipefail_assets.features.table import FeatureTable
from pipefail_assets.models.encoding import CommonLabels
from pipefail_assets.models.history import Floats
from pipefail_assets.training.recipes import SETS_OF_INPUTS, Recipe

_OF_THE_PIPE = [f.name for f in (named.MATERIAL, named.DIAMETER, named.LENGTH, named.AGE)]
_OF_REHABILITATION = [named.YEARS_SINCE_LINING.name, named.YEARS_SINCE_PROTECTION.name]
_ONLY = {
    "uk": _OF_THE_PIPE,
    "etobicoke": [*_OF_THE_PIPE, named.BREAK_CATEGORY.name, "soil", *_OF_REHABILITATION],
    "geneva": [
        *(f.name for f in (named.MATERIAL, named.DIAMETER, named.LENGTH, named.INSTALL_YEAR)),
        *(named.PAST_FAILURES.name, named.ZONE.name, "zoning", "soil"),
    ],
}
_NOT_BARCELONAS = (
    *(named.PAST_FAILURES, named.BREAK_CATEGORY, named.YEARS_SINCE_FAILURE),
    *(named.DIAMETER_BY_ENVIRONMENT, named.INSULATION_BY_ENVIRONMENT, named.PURPOSE_BY_ENVIRONMENT),
)


class Inputs:
    """Fitted on a training set. An unknown value passes for the usual one."""

    def __init__(
        self,
        recipe: Recipe,
        table: FeatureTable,
        training: pd.DataFrame,
        left_out: Collection[Feature] = (),
    ) -> None:
        if not (training["failures_1"] > 0).any():
            raise CannotFit("it has no failure to learn from")
        self._recipe = recipe
        self._labels: dict[Feature, CommonLabels] = {}
        self._fills: dict[Feature, float] = {}
        self.features: list[Feature] = []
        for feature in (f for f in _chosen(recipe, table, training) if f not in left_out):
            values = table[feature]
            if feature.is_label:
                self._labels[feature] = CommonLabels(values.dropna())
            else:
                self._fills[feature] = _fill(feature, values)
            if np.ptp(self._columns(feature, values), axis=0).sum() > 0:
                self.features.append(feature)
        if not self.features:
            raise CannotFit("none of its inputs tells one pipe from another")

    def names(self) -> pd.DataFrame:
        """The `feature` and the `class` of each column."""
        rows = [(f.name, label) for f in self.features for label in self._classes(f) or [""]]
        return pd.DataFrame(rows, columns=["feature", "class"]).mask(lambda names: names == "")

    def matrix(self, table: FeatureTable) -> Floats:
        return np.hstack([self._columns(f, table[f]).astype(np.float32) for f in self.features])

    def contributions(
        self, table: FeatureTable, log_rate: Callable[[Floats], Floats]
    ) -> pd.DataFrame:
        """What each pipe's rate would lose if one feature had its usual value."""
        matrix, found = self.matrix(table), {}
        whole = log_rate(matrix)
        for name, columns in self.names().groupby("feature", sort=False).groups.items():
            usual = matrix.copy()
            usual[:, columns] = np.median(matrix[:, columns], axis=0)
            found[str(name)] = whole - log_rate(usual)
        return pd.DataFrame(found)

    def _classes(self, feature: Feature) -> list[str]:
        """Those with an indicator. The commonest has none, and is what they are set against."""
        has_indicators = feature.is_label and self._recipe.classes == "indicators"
        return list(self._labels[feature].labels[1:]) if has_indicators else []

    def _columns(self, feature: Feature, values: pd.Series) -> Floats:
        if feature.is_label:
            codes = np.where(values.isna(), 0, self._labels[feature].codes(values))[:, None]
            count = len(self._classes(feature))
            return (codes == np.arange(1, count + 1) if count else codes).astype(np.float32)
        numbers = values.fillna(self._fills[feature]).to_numpy(float)[:, None]
        is_logged = not {"all", feature.name}.isdisjoint(self._recipe.logged)
        return np.sign(numbers) * np.log1p(np.abs(numbers)) if is_logged else numbers


def _fill(feature: Feature, values: pd.Series) -> float:
    if feature.kept_as == "event" or not values.count():
        return 0
    return values.max() + 1 if feature == named.YEARS_SINCE_FAILURE else values.median()


def _chosen(recipe: Recipe, table: FeatureTable, training: pd.DataFrame) -> list[Feature]:
    known, chosen = {feature.name: feature for feature in table.features}, []
    for name in recipe.inputs:
        if name in _ONLY:
            chosen += [known[own] for own in _ONLY[name] if own in known]
        elif name == "significant":
            tests = screen(table, training["failures_1"] > 0, training["weight"])
            if not tests["is_significant"].any():
                raise CannotFit("no factor is significant at p < 0.05")
            chosen += [known[own] for own in tests["feature"][tests["is_significant"]]]
        elif name in SETS_OF_INPUTS:
            chosen += [f for f in table.features if name == "all" or f not in _NOT_BARCELONAS]
        elif name in known:
            chosen.append(known[name])
        else:
            raise CannotFit(f'the study has no source for the feature "{name}"')
    return list(dict.fromkeys(chosen))
