"""LEYP, the linear extension of the Yule process, as in the commercial tool Casses.

At age t, with covariates Z and N earlier failures, the intensity is (1 + aN) d t^(d-1) exp(Z'b).
With L(t) = t^d exp(Z'b) and m(t) = exp(a L(t)), a pipe watched from age u to v has
D = m(v) - m(u) + 1. Since m explodes with age, everything is worked in logarithms.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import digamma, gammaln

from pipefail_assets.features import catalogue as named
from pipefail_assets.models.encoding import CommonLabels
from pipefail_assets.models.forecast import HORIZONS, OWN_RECORD, Forecast, Model, at_least_one
from pipefail_assets.models.history import Floats, History, Integers

_AGE_UNIT_YEARS = 50  # keeps t^d near 1, so that d and the intercept can be fitted apart
_YOUNGEST = 0.05 / _AGE_UNIT_YEARS
_MOST_PIPES_OF_A_KIND = 40_000  # failed or not; beyond that they are sampled and weighted back
_RIDGE = 0.5
_LOG_A_BOUNDS, _LOG_D_BOUNDS = (-6.0, 3.0), (np.log(0.3), np.log(5.0))
_MOST_EXPECTED_A_YEAR = 50


@dataclass(frozen=True)
class _Watch:
    """Pipes, the ages between which they were watched, and the ages at which they failed."""

    covariates: Floats
    weight: Floats
    first_age: Floats
    last_age: Floats
    failed_pipe: Integers
    failure_age: Floats


class Leyp(Model):
    """The covariates are material, log length and log diameter."""

    def fit(self, history: History, training: pd.DataFrame) -> Self:
        self._materials = CommonLabels(history.pipes["material"])
        watch = self._watch(history, *_sample(history))
        # Weak priors: no memory beyond a = 1, no ageing, and failures in proportion to length.
        prior = np.zeros(2 + watch.covariates.shape[1])
        prior[2:4] = np.log(history.network_rate * 0.1 * _AGE_UNIT_YEARS / 2), 1
        scale = max(1.0, float(watch.weight[watch.failed_pipe].sum()))

        def objective(parameters: Floats) -> tuple[float, Floats]:
            value, gradient = _log_likelihood(parameters, watch)
            away = parameters - prior
            penalty = _RIDGE * float(away @ away) / 2
            return (penalty - value) / scale, (_RIDGE * away - gradient) / scale

        bounds = [_LOG_A_BOUNDS, _LOG_D_BOUNDS, *[(-15.0, 15.0)] * (len(prior) - 2)]
        fitted = minimize(objective, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
        self.a, self.d, self.b = float(np.exp(fitted[0])), float(np.exp(fitted[1])), fitted[2:]
        return self

    def predict(self, history: History) -> Forecast:
        expected, probability = self.within(history, HORIZONS)
        return Forecast(expected[:, 0] / history.km[history.in_service], expected, probability)

    def within(self, history: History, horizons: Sequence[int]) -> tuple[Floats, Floats]:
        """The expected failures, and the probability of any."""
        pipes = history.in_service
        watch = self._watch(history, pipes, np.ones(len(pipes)))
        scale = self.a * np.exp(watch.covariates @ self.b)
        log_d = _log_d(scale * watch.first_age**self.d, scale * watch.last_age**self.d)
        shape = 1 / self.a + np.bincount(watch.failed_pipe, minlength=len(pipes))
        age = _age(history.year, history.laid[pipes])
        expected = np.empty((len(pipes), len(horizons)))
        for column, years in enumerate(horizons):
            start, end = scale * age**self.d, scale * (age + years / _AGE_UNIT_YEARS) ** self.d
            log_mean = np.log(shape) + end + np.log(-np.expm1(start - end)) - log_d
            expected[:, column] = np.exp(
                np.minimum(log_mean, np.log(_MOST_EXPECTED_A_YEAR * years))
            )
        return expected, at_least_one(expected, shape[:, None])

    def contributions(self, history: History) -> pd.DataFrame:
        """Its record has what the covariates and the age leave of the rate."""
        pipes = history.in_service
        terms = self._watch(history, pipes, np.ones(len(pipes))).covariates * self.b
        age = _age(history.year + 0.5, history.laid[pipes])
        table = pd.DataFrame(
            {
                named.MATERIAL.name: terms[:, 3:].sum(axis=1),
                named.LENGTH.name: terms[:, 1] - np.log(history.km[pipes]),
                named.DIAMETER.name: terms[:, 2],
                named.AGE.name: (self.d - 1) * np.log(age),
            }
        )
        rest = np.log(self.predict(history).failures_per_km_year) - table.sum(axis="columns")
        return table.assign(**{OWN_RECORD: rest})

    def _watch(self, history: History, pipes: Integers, weight: Floats) -> _Watch:
        covariates = np.column_stack(
            [
                np.ones(len(pipes)),
                np.log(np.maximum(history.km[pipes], 1e-4) / 0.1),
                history.log_diameter[pipes],
                self._materials.indicators(self._materials.codes(history.pipes["material"])[pipes]),
            ]
        )
        laid = history.laid[pipes]
        first_age, last_age = (_age(time[pipes], laid) for time in history.watch)
        position = pd.Index(pipes).get_indexer(pd.Index(history.failures["pipe"]))
        failed, times = position[position >= 0], history.failures["time"].to_numpy()[position >= 0]
        ages = np.clip(_age(times, laid[failed]), first_age[failed], last_age[failed])
        return _Watch(covariates, weight, first_age, last_age, failed, ages)


def _age(time: Floats | float, laid: Floats) -> Floats:
    return np.maximum((time - laid) / _AGE_UNIT_YEARS, _YOUNGEST)


def _sample(history: History) -> tuple[Integers, Floats]:
    failed = history.count_by_pipe(history.failures) > 0
    of_its_kind = np.where(failed, failed.sum(), (~failed).sum())
    chance = np.minimum(1, _MOST_PIPES_OF_A_KIND / of_its_kind)
    pipes = np.flatnonzero(history.pipes["id_hash"].to_numpy() / 2.0**64 <= chance)
    return pipes, 1 / chance[pipes]


def _log_d(log_m_first: Floats, log_m_last: Floats) -> Floats:
    with np.errstate(divide="ignore"):  # a pipe that was never watched has D = 1
        return np.logaddexp(0, log_m_last + np.log(-np.expm1(log_m_first - log_m_last)))


def _log_likelihood(parameters: Floats, watch: _Watch) -> tuple[float, Floats]:
    """The value and its gradient, for the parameters ln a, ln d and b."""
    a, d = np.exp(parameters[:2])
    linear = watch.covariates @ parameters[2:]
    scale, pipes = a * np.exp(linear), len(linear)
    first, last = scale * watch.first_age**d, scale * watch.last_age**d
    at_failure = scale[watch.failed_pipe] * watch.failure_age**d

    def per_pipe(values: Floats | None) -> Floats:
        return np.bincount(watch.failed_pipe, values, minlength=pipes).astype(float)

    log_age, n, log_d = np.log(watch.failure_age), per_pipe(None), _log_d(first, last)
    shape = 1 / a + n
    value = n * (np.log(a * d) + linear) + gammaln(shape) - gammaln(1 / a) - shape * log_d
    value += per_pipe((d - 1) * log_age + at_failure)

    watched = last > first
    by_first = first * np.exp(np.where(watched, first - log_d, -np.inf))
    by_last = last * np.exp(np.where(watched, last - log_d, -np.inf))
    by_linear = n + per_pipe(at_failure) - shape * (by_last - by_first)
    by_a = by_linear + (log_d - digamma(shape) + digamma(1 / a)) / a
    by_d = n + d * per_pipe(log_age * (1 + at_failure))
    by_d -= d * shape * (by_last * np.log(watch.last_age) - by_first * np.log(watch.first_age))
    by_b = (watch.weight * by_linear) @ watch.covariates
    return float(watch.weight @ value), np.r_[watch.weight @ by_a, watch.weight @ by_d, by_b]
