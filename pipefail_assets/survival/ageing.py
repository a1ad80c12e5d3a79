"""The default long-range model: each cohort's rate as a power of age, and the doubt about it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import linalg

from pipefail_assets.models.forecast import FEWEST_FAILURES
from pipefail_assets.models.history import Floats, History, Integers
from pipefail_assets.survival.cohorts import USUAL_POWER, Cohorts, log_age, youth
from pipefail_assets.survival.experts import Experts, made_of
from pipefail_assets.survival.likelihood import Likelihood

YEARS = 50
_DRAWS = 400
_MOST_ROUNDS, _SETTLED = 40, 0.02
_SPREAD_PRIOR_TERMS = 3
_EXPERTS_SPREADS = np.array([1.0, 0.4])  # of the log rate, which is one failure's worth; the power
_EXPERTS_DEGREES = 2
_ZONE_PRIOR_FAILURES = 5
_SEEN_SHARE = 0.998


class Ageing:
    """A Bayesian fit, with a normal approximation at its mode."""

    def __init__(self, history: History, experts: Experts) -> None:
        self.year, self.cohorts = history.year, Cohorts(history, experts)
        self._log_rate = np.log(history.network_rate)
        self._steady, self._youth, self._ageing = map(
            self.cohorts.part, ("steady", "youth", "ageing")
        )
        size = _sizes(history, self.cohorts.of_pipe)
        likelihood = Likelihood(history, self.cohorts, size)
        self._fit(likelihood, *self._opinions(history, experts, size))
        self.oldest_seen = self._oldest_seen(likelihood)
        self.pipes = self._of_pipes(history, size, likelihood.expected_per_size(self._mode))

    def _opinions(self, history: History, experts: Experts, size: Floats) -> tuple[Floats, Floats]:
        """As measurements with an error of 1: what each measures, and what it found.

        A curve has no length, so it is taken to be of the material's average pipe.
        """
        rows, values = [np.empty((0, self._steady.shape[1]))], [np.empty(0)]
        for name, curve in experts.items():
            if (own := made_of(history.pipes, name)).any():
                cohort = np.sort(self.cohorts.of_pipe[own])[own.sum() // 2]
                age = log_age(curve.scale / 2, np.zeros(1))[0]
                rate = np.log(curve.hazard(curve.scale / 2) / size[own].mean()) - self._log_rate
                measured = self._steady[cohort] + age * self._ageing[cohort], self._ageing[cohort]
                found = rate - USUAL_POWER * age, curve.shape - 1 - USUAL_POWER
                rows.append(np.array(measured) / _EXPERTS_SPREADS[:, None])
                values.append(np.array(found) / _EXPERTS_SPREADS)
        return np.vstack(rows), np.concatenate(values)

    def _fit(self, likelihood: Likelihood, measured: Floats, found: Floats) -> None:
        """Newton's steps for the coefficients, between updates of the spreads and the frailty."""
        terms = self.cohorts.terms
        term = np.repeat(np.arange(len(terms)), [t.columns.shape[1] for t in terms])
        usual = variance = np.array([t.spread**2 for t in terms])
        mode, shape = np.zeros(len(term)), 2.0
        for _ in range(_MOST_ROUNDS):
            # Student's t: the further the records are from an expert, the less the expert counts.
            trust = 1 / (1 + (found - measured @ mode) ** 2 / _EXPERTS_DEGREES)
            prior = np.diag(1 / variance[term]) + (measured.T * trust) @ measured
            pull = (trust * found) @ measured
            slope, information = likelihood.slope_and_information(mode, shape)
            slope += pull - prior @ mode
            covariance = linalg.inv(information + prior, assume_a="pos")
            step = covariance @ slope
            gain, before = step @ slope, variance
            start = likelihood.value(mode, shape) + (pull - prior @ mode / 2) @ mode
            for trial in mode + np.outer(0.5 ** np.arange(30), step):
                held = (pull - prior @ trial / 2) @ trial
                if likelihood.value(trial, shape) + held >= start:
                    break
            mode, shape = trial, likelihood.best_shape(trial)
            free = np.bincount(term, 1 - np.diag(covariance) / variance[term])
            learnt = np.bincount(term, mode**2) + _SPREAD_PRIOR_TERMS * usual
            variance = np.where(
                [t.is_learnt for t in terms], learnt / (free + _SPREAD_PRIOR_TERMS), usual
            )
            if gain < _SETTLED and np.allclose(variance, before, _SETTLED):
                break
        self._mode, self._covariance, self.frailty_shape = mode, covariance, shape
        self.spreads = dict(zip((t.name for t in terms), np.sqrt(variance), strict=True))

    def _oldest_seen(self, likelihood: Likelihood) -> Floats:
        """For each cohort, the age below which nearly all of its material's record lies."""
        material, oldest = self.cohorts.material[likelihood.cohort], np.zeros(len(self.cohorts))
        for code in np.unique(material):
            ages, km = likelihood.age[material == code], likelihood.km[material == code]
            oldest[self.cohorts.material == code] = np.quantile(
                ages, _SEEN_SHARE, weights=km, method="inverted_cdf"
            )
        return oldest

    def _of_pipes(self, history: History, size: Floats, per_size: Floats) -> pd.DataFrame:
        """Of the snapshot. A pipe fails at `scale` times its cohort's rate, and that factor is
        known as well as a gamma distribution of its `shape` allows."""
        failures, expected = history.count_by_pipe(history.watched_failures), size * per_size
        zone, zones = pd.factorize(history.pipes["zone"])
        seen, due = (np.bincount(zone, of) + _ZONE_PRIOR_FAILURES for of in (failures, expected))
        ground = (seen / due)[zone] if len(zones) > 1 else np.ones(len(zone))
        shape = self.frailty_shape + failures
        columns = {
            "cohort": self.cohorts.of_pipe,
            "size": size,
            "scale": size * ground * shape / (self.frailty_shape + ground * expected),
            "shape": shape,
            "zone_failures": seen[zone],
        }
        return pd.DataFrame({name: values[history.in_service] for name, values in columns.items()})

    def _log_ages(self) -> Floats:
        return log_age(self.year + np.arange(YEARS + 1), self.cohorts.install_year[:, None])

    def rates(self) -> Floats:
        """Failures per km, for each cohort and coming year. A new cohort's first is a whole one."""
        is_new = (self.cohorts.install_year == self.year)[:, None]
        ages = np.where(is_new, self._log_ages()[:, 1:], self._log_ages()[:, :-1])
        level = self._log_rate + self._steady @ self._mode + self.spreads["weather"] ** 2 / 2
        power, early = USUAL_POWER + self._ageing @ self._mode, self._youth @ self._mode
        return np.exp(level[:, None] + power[:, None] * ages + early[:, None] * youth(ages))

    def powers(self, cohorts: Integers, weights: Floats) -> tuple[float, float]:
        """The mean power of age over these cohorts, and its standard error."""
        mean = np.bincount(cohorts, weights, len(self.cohorts)) @ self._ageing / weights.sum()
        return USUAL_POWER + mean @ self._mode, np.sqrt(mean @ self._covariance @ mean)

    def swings(self) -> Iterator[Floats]:
        """For each coming year, what may multiply the rates: a row for each cohort, with mean 1,
        and a column for each future that the records leave open."""
        random = np.random.default_rng(0)

        def normal(rows: int) -> Floats:
            half = random.standard_normal((rows, _DRAWS // 2), np.float32)
            return np.hstack([half, -half])

        errors = linalg.cholesky(self._covariance, lower=True) @ normal(len(self._mode))
        level, early, power = (
            (part @ errors).astype(np.float32) for part in (self._steady, self._youth, self._ageing)
        )
        drift = np.cumsum(self.spreads["drift"] * normal(YEARS), axis=0)
        years = (self.spreads["weather"] * normal(YEARS) + drift).astype(np.float32)
        for ages, of_year in zip(self._log_ages().T.astype(np.float32), years, strict=False):
            factors = np.exp(level + power * ages[:, None] + early * youth(ages)[:, None] + of_year)
            yield factors / factors.mean(axis=1, keepdims=True)


def _sizes(history: History, cohort: Integers) -> Floats:
    """Each pipe's km, weighed by what its diameter and length add to its cohort's rate."""
    from pipefail_assets.models.cohort import CohortRate  # slow to import

    if len(history.watched_failures) < FEWEST_FAILURES:
        return history.km
    expected = CohortRate(history).per_km_year * history.km
    return (
        expected * np.bincount(cohort, history.km)[cohort] / np.bincount(cohort, expected)[cohort]
    )
