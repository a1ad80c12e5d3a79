"""Each pipe's coming years: the ranking's own at first, and then more and more its ageing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from pipefail_assets.models.forecast import HORIZONS, PROBABILITIES
from pipefail_assets.models.history import Floats, Integers
from pipefail_assets.survival.ageing import YEARS, Ageing

SURVIVALS = {years: f"survival_{years}y" for years in (*HORIZONS, 5, 10, 20, 30, YEARS)}
CLASSES = {"within 5 years": 5, "5 to 15 years": 15, "later": np.inf}
RANGE = (0.05, 0.95)
_RANKINGS_HALF_LIFE_YEARS, _LEVELS_HALF_LIFE_YEARS = 10, 2
_DECADE = 10


@dataclass(frozen=True)
class Prospects:
    """A pipe's failures in year t are `fading[t] * expected_failures + scale * gained[cohort, t]`.

    That is the long-range model's rate, plus what the ranking sees beyond it, which fades.
    """

    ageing: Ageing
    pipes: pd.DataFrame
    """With the columns of `Ageing.pipes` and those of a ranking's forecast."""

    @classmethod
    def of(cls, ageing: Ageing, ranking: pd.DataFrame, parts: pd.DataFrame | None = None) -> Self:
        """The ranking is row for row with the snapshot or, given the parts of its units, in the
        order of their `pipe_key`."""
        own = ageing.pipes if parts is None else _of_whole_pipes(ageing.pipes, parts)
        return cls(ageing, ranking.assign(**{name: own[name].to_numpy() for name in own.columns}))

    def watched_for(self, shares: Floats) -> Self:
        """As if each pipe were in service for only this share of the time."""
        scaled = {name: self.pipes[name] * shares for name in ("expected_failures", "scale")}
        return replace(self, pipes=self.pipes.assign(**scaled))

    def column(self, name: str) -> Floats:
        return self.pipes[name].to_numpy()

    @cached_property
    def cohort(self) -> Integers:
        return self.pipes["cohort"].to_numpy()

    @cached_property
    def fading(self) -> Floats:
        return 0.5 ** (np.arange(YEARS) / _RANKINGS_HALF_LIFE_YEARS)

    @cached_property
    def gained(self) -> Floats:
        """The ranking's total follows the last few years, and so it fades sooner than its order."""
        rates = self.ageing.rates()
        own_total = rates[self.cohort, 0] @ self.column("scale")
        excess = self.column("expected_failures").sum() / max(own_total, 1e-12) - 1
        given = 1 + excess * (1 - 0.5 ** (np.arange(YEARS) / _LEVELS_HALF_LIFE_YEARS))
        return np.maximum(rates - self.fading * given * rates[:, :1], 0)

    def weighted(self, weights: Floats) -> Floats:
        """Each pipe's expected failures, summed over the years with these weights."""
        of_ranking, of_cohorts = self.fading @ weights, self.gained @ weights
        return of_ranking * self.column("expected_failures") + of_cohorts[
            self.cohort
        ] * self.column("scale")

    def expected(self, years: int) -> Floats:
        """Within so many years."""
        return self.weighted((np.arange(YEARS) < years).astype(float))

    @cached_property
    def shape(self) -> Floats:
        """Of the doubt about each pipe's rate: its own frailty, and its cohort's next decades."""
        rates = self.ageing.rates()[:, : 2 * _DECADE].T
        swings = zip(rates, self.ageing.swings(), strict=False)
        totals = np.sum([rate[:, None] * swing for rate, swing in swings], axis=0)
        of_cohort = totals.var(axis=1) / totals.mean(axis=1) ** 2
        return 1 / ((1 + 1 / self.column("shape")) * (1 + of_cohort[self.cohort]) - 1)

    @cached_property
    def _ranked(self) -> Floats:
        return 1 - self.pipes[list(PROBABILITIES.values())].to_numpy()

    @cached_property
    def _until_the_ranking_ends(self) -> Floats:
        return self.shape + self.expected(HORIZONS[-1])

    def survival(self, years: int) -> Floats:
        """A pipe that gets through the ranking's years has shown itself a little sounder."""
        if years in HORIZONS:
            return self._ranked[:, years - 1]
        growth = (self.shape + self.expected(years)) / self._until_the_ranking_ends
        return self._ranked[:, -1] * growth**-self.shape

    def _years_until(self, expected: Floats) -> Floats:
        """Infinite beyond the range."""
        years = np.full(len(expected), np.inf)
        pipes = np.flatnonzero(self.expected(YEARS) >= expected)
        faded = np.r_[0, self.fading.cumsum()]
        gained = np.pad(self.gained.cumsum(axis=1), [(0, 0), (1, 0)])
        first, scale = self.column("expected_failures")[pipes], self.column("scale")[pipes]
        cohort, goal = self.cohort[pipes], expected[pipes]

        def by(year: Integers) -> Floats:
            return first * faded[year] + scale * gained[cohort, year]

        low, high = np.zeros(len(pipes), int), np.full(len(pipes), YEARS)
        for _ in range(YEARS.bit_length()):
            middle = (low + high) // 2
            is_reached = by(middle) >= goal
            low, high = np.where(is_reached, low, middle), np.where(is_reached, middle, high)
        years[pipes] = low + (goal - by(low)) / (by(low + 1) - by(low))
        return years

    def median_years(self) -> Floats:
        hazards = -np.log(np.maximum(self._ranked, 1e-300))
        left = np.log(2) - hazards[:, -1]
        later = self._until_the_ranking_ends * np.exp(np.minimum(left / self.shape, 300))
        years, soon = self._years_until(later - self.shape), np.flatnonzero(left <= 0)
        steps = np.diff(hazards[soon], prepend=0)
        shares = (np.log(2) - hazards[soon] + steps) / np.maximum(steps, 1e-300)
        years[soon] = np.clip(shares, 0, 1).sum(axis=1)
        return years

    def forecasts(self) -> pd.DataFrame:
        """As `survival_forecasts` has them."""
        codes, shapes = pd.factorize(np.log(self.shape).round(2))
        shapes = np.exp(shapes)
        low, high = (np.maximum(gammaincinv(shapes, q) / shapes, 1e-12)[codes] for q in RANGE)
        median, decade = self.median_years(), self.expected(_DECADE)
        times = {
            "median_years": median,
            "median_years_low": np.minimum(self._years_until(np.log(2) / high), median),
            "median_years_high": np.maximum(self._years_until(np.log(2) / low), median),
        }
        return pd.DataFrame(
            {
                **{name: self.survival(years) for years, name in SURVIVALS.items()},
                **{name: np.where(np.isinf(t), np.nan, t) for name, t in times.items()},
                "is_beyond_range": np.isinf(median),
                "next_failure": class_of(median),
                "expected_failures_10y": decade,
                "expected_failures_10y_low": decade * low,
                "expected_failures_10y_high": decade * high,
            }
        )


def class_of(years: Floats) -> "pd.Categorical[str]":
    """Geneva's classes of the time to the next failure."""
    codes = np.searchsorted(list(CLASSES.values()), years)
    return pd.Categorical.from_codes(codes, pd.Index(list(CLASSES)))


def _of_whole_pipes(units: pd.DataFrame, parts: pd.DataFrame) -> pd.DataFrame:
    """A pipe has the cohort of its longest part."""
    of_unit, pipe = units.iloc[parts["unit"]].set_axis(parts.index), parts["pipe_key"]
    share = parts["length_m"] / parts.groupby("unit")["length_m"].transform("sum")
    own = of_unit[["size", "scale"]].mul(share, axis="index")
    sums = own.assign(variance=own["scale"] ** 2 / of_unit["shape"]).groupby(pipe).sum()
    longest = of_unit.loc[parts["length_m"].groupby(pipe).idxmax()].set_axis(sums.index)
    return longest.assign(
        size=sums["size"], scale=sums["scale"], shape=sums["scale"] ** 2 / sums["variance"]
    )
