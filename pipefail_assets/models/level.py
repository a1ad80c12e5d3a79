"""The network's level: how hard each year was, and how hard the next is likely to be."""

import numpy as np
from scipy import stats

from pipefail_assets.models.history import Floats, History

_HALF_LIFE_YEARS = 4
_PRIOR_FAILURES = 5
_USUAL_TREND = 0.02
_USUAL_SPREAD, _USUAL_SPREAD_YEARS = 0.25, 3


class Levels:
    """Each earlier year's failures against those that steady yearly rates lead one to expect."""

    def __init__(self, history: History, failures_a_year: Floats) -> None:
        start, years = history.watched.index[0], len(history.watched)
        entering, leaving = (
            np.bincount(np.maximum(year - start, 0), failures_a_year, years + 2)
            for year in (history.pipes["first_year"], history.pipes["last_year"] + 1)
        )
        in_service = np.maximum(np.cumsum(entering - leaving)[:years], 0)
        self._expected = in_service * history.watched.to_numpy()
        self._observed = np.bincount(history.watched_failures["year"] - start, minlength=years)
        self._recency = 0.5 ** (np.arange(years)[::-1] / _HALF_LIFE_YEARS)

    @property
    def by_year(self) -> Floats:
        return (self._observed + _PRIOR_FAILURES) / (self._expected + _PRIOR_FAILURES)

    @property
    def recent(self) -> float:
        return float((self._recency @ self._observed + 1) / (self._recency @ self._expected + 1))

    @property
    def next_year(self) -> float:
        """The recent level, carried on along the trend that stands out from the weather."""
        ago = np.arange(len(self._expected), 0, -1)
        due = self._expected * self.recent
        # The last year already weighs most in the level, and may be only a few winter weeks.
        say = due / (1 + due * _USUAL_SPREAD**2) * (ago > 1) + 1e-9
        apart = np.average(ago, weights=say) - ago
        ratios = np.log((self._observed + 0.5) / (due + 0.5))
        trend = (say * apart) @ ratios / (say @ apart**2 + _USUAL_TREND**-2)
        then = self._recency @ (self._expected * np.exp(-trend * ago))
        return float((self._recency @ self._observed + 1) / (then + 1))

    def likely_range(self, expected: float) -> tuple[float, float]:
        """The 90% range of a year's failures: chance, the weather, and doubt about the level."""
        due = self._expected * self.recent
        beyond_chance = self._recency @ ((self._observed - due) ** 2 - due)
        prior = _USUAL_SPREAD_YEARS * max(expected, 1) ** 2
        weather = (max(beyond_chance, 0) + prior * _USUAL_SPREAD**2) / (
            self._recency @ due**2 + prior
        )
        shape = 1 / (weather + 1 / (self._recency @ self._observed + 1))
        low, high = stats.nbinom.interval(0.9, shape, shape / (shape + expected))
        return float(low), float(high)
