"""The features of pipe-years. Each is worked out when it is asked for."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from pipefail_assets.features import catalogue as named
from pipefail_assets.features.catalogue import Feature
from pipefail_assets.features.timelines import ALWAYS, NEVER, Timeline, tallies

_FIRST_OF_EACH_CATEGORY = (1, 2, 5, 10)


def _together(one: pd.Series, other: pd.Series) -> pd.Series:
    codes, values = pd.factorize(one)
    spelt = pd.array([f"{v:g}" if isinstance(v, float) else v for v in values], "str")
    return pd.Series(spelt.take(codes, allow_fill=True)) + ", " + other.astype("str")


_FORMULAS: dict[Feature, tuple[Callable[..., pd.Series], *tuple[Feature, ...]]] = {
    named.ASPECT_RATIO: (lambda mm, m: mm / 1000 / m, named.DIAMETER, named.LENGTH),
    named.BREAK_CATEGORY: (
        lambda count: pd.Series(np.digitize(count, _FIRST_OF_EACH_CATEGORY), dtype=float),
        named.PAST_FAILURES,
    ),
    named.CONNECTED_AGE_RATIO: (pd.Series.div, named.CONNECTED_AGE, named.AGE),
    named.FITTING_AGE_RATIO: (pd.Series.div, named.FITTING_AGE, named.AGE),
    named.DIAMETER_BY_ENVIRONMENT: (_together, named.DIAMETER, named.BURIAL_ENVIRONMENT),
    named.INSULATION_BY_ENVIRONMENT: (_together, named.INSULATION_LEVEL, named.BURIAL_ENVIRONMENT),
    named.PURPOSE_BY_ENVIRONMENT: (_together, named.PURPOSE, named.BURIAL_ENVIRONMENT),
}
_OF_THE_PIPE = (named.MATERIAL, named.DIAMETER, named.LENGTH, named.INSTALL_YEAR)
_OF_THE_ROW = (named.PAST_FAILURES, named.YEARS_SINCE_FAILURE)


def made_from(feature: Feature) -> list[str]:
    _, *inputs = _FORMULAS.get(feature, (None, feature))
    return [each.name for each in inputs]


class FeatureTable:
    """The arguments are those of a `History`, and the rows of its snapshot or a training set."""

    def __init__(
        self,
        pipes: pd.DataFrame,
        failures: pd.DataFrame,
        timelines: Mapping[str, Timeline],
        rows: pd.DataFrame,
    ) -> None:
        self._pipes, self._failures, self._timelines, self._rows = pipes, failures, timelines, rows
        self._pipe, self._year = rows["pipe"].to_numpy(), rows["year"].to_numpy()
        basic = (*_OF_THE_PIPE, named.AGE, *_OF_THE_ROW, named.FAILURE_HISTORY, named.LENGTH_RATIO)
        known = {feature.name: feature for feature in basic}
        known |= {name: timeline.feature for name, timeline in timelines.items()}
        for feature, (_, *inputs) in _FORMULAS.items():
            if all(each.name in known for each in inputs):
                known[feature.name] = feature
        self.features = [known.pop(name) for name in named.BY_NAME if name in known]
        self.features += known.values()

    def __getitem__(self, feature: Feature) -> pd.Series:
        if feature.name in self._timelines:
            return self._timelines[feature.name].at(self._pipe, self._year)
        if feature in _FORMULAS:
            formula, *inputs = _FORMULAS[feature]
            return formula(*(self[each] for each in inputs))
        if feature in _OF_THE_PIPE:
            values = pd.Series(self._pipes[feature.name].array.take(self._pipe))
            return values.astype("str").mask(values == "") if feature.is_label else values
        if feature in _OF_THE_ROW:
            return pd.Series(self._rows[feature.name].to_numpy(float))
        if feature == named.AGE:
            # An imputed install year may lie after an early snapshot.
            return (self._year - self[named.INSTALL_YEAR]).clip(lower=1)
        if feature == named.FAILURE_HISTORY:
            return self._failure_history()
        return pd.Series(feature.otherwise, range(len(self._pipe)), float)

    def _failure_history(self) -> pd.Series:
        lineages = pd.factorize(self._pipes["lineage"])[0]
        failures = pd.DataFrame(
            {
                "pipe": lineages[self._failures["pipe"].to_numpy()],
                "first_year": self._failures["year"].to_numpy() + 1,
                "last_year": NEVER,
                "install_year": float(ALWAYS),
            }
        )
        counts = Timeline.of(named.FAILURE_HISTORY, tallies(failures)[0])
        return counts.at(lineages[self._pipe], self._year).fillna(0)
