"""The likelihood of repeated failures on pipes that were watched for a part of their lives.

A pipe fails at its cohort's rate times its size and a frailty of its own, which is gamma with shape
k. With n failures at rates r_j, and L expected in the years in which it was watched, its term is

    sum_j ln r_j + lnGamma(k + n) - lnGamma(k) + k ln k - (k + n) ln(k + L)

The years before the records and after retirement are not in L: that is late entry and censoring.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import gammaln

from pipefail_assets.models.history import Floats, History
from pipefail_assets.network.lines import counting_up
from pipefail_assets.survival.cohorts import USUAL_POWER, Cohorts, log_age, youth

_USUAL_SHAPE, _LOG_SHAPE_BOUNDS = 2.0, (-2.0, 5.0)
_SIZE_STEP = 0.25


class Likelihood:
    """Like pipes are counted together, so a million fit almost as fast as a town's."""

    def __init__(self, history: History, cohorts: Cohorts, size: Floats) -> None:
        start, years = history.watched.index[0], len(history.watched)
        first = np.clip(history.pipes["first_year"].to_numpy() - start, 0, years)
        stop = np.clip(history.pipes["last_year"].to_numpy() + 1 - start, first, years)
        grid = len(cohorts), years + 1, years + 1
        self._span_of_pipe, keys = pd.factorize(
            np.ravel_multi_index((cohorts.of_pipe, first, stop), grid), sort=True
        )
        cohort, first, stop = np.unravel_index(keys, grid)
        span, nth = counting_up(stop - first)
        row, rows = pd.factorize(cohort[span] * years + first[span] + nth, sort=True)
        self._spans = sparse.csr_array((np.ones(len(row)), (span, row)), (len(keys), len(rows)))

        self.cohort, year = np.divmod(rows, years)
        self.age = np.maximum(start + year - cohorts.install_year[self.cohort], 1)
        age = log_age(start + year, cohorts.install_year[self.cohort])
        self._design = cohorts.part("ageing")[self.cohort] * age[:, None]
        self._design += cohorts.part("youth")[self.cohort] * youth(age)[:, None]
        self._design += cohorts.part("steady")[self.cohort] + cohorts.part("period")[year]
        self._offset = USUAL_POWER * age + np.log(history.watched.to_numpy()[year])
        self._offset += np.log(history.network_rate)
        self.km = np.bincount(self._span_of_pipe, history.km, len(keys)) @ self._spans

        log = history.watched_failures
        cells = cohorts.of_pipe[log["pipe"]] * years + log["year"].to_numpy() - start
        self._failures = np.bincount(cells, minlength=len(cohorts) * years)[rows]
        self._count_like_pipes(size, history.count_by_pipe(log))

    def _count_like_pipes(self, size: Floats, failures: Floats) -> None:
        steps = np.rint(np.log(size) / _SIZE_STEP).astype(np.int64) % 1000
        like, keys = pd.factorize(
            (self._span_of_pipe * 1000 + steps) * 10_000 + np.minimum(failures, 9999).astype(int),
            sort=True,
        )
        self._span, self._n = keys // 10_000_000, keys % 10_000
        self._count = np.bincount(like, minlength=len(keys))
        self._size = np.bincount(like, size, len(keys)) / self._count

    def _rates(self, coefficients: Floats) -> Floats:
        return np.exp(np.minimum(self._offset + self._design @ coefficients, 50))

    def expected_per_size(self, coefficients: Floats) -> Floats:
        """For each pipe, over the years in which it was watched."""
        return (self._spans @ self._rates(coefficients))[self._span_of_pipe]

    def _expected(self, coefficients: Floats) -> Floats:
        return self._size * (self._spans @ self._rates(coefficients))[self._span]

    def value(self, coefficients: Floats, shape: float) -> float:
        quiet = (shape + self._n) * np.log1p(self._expected(coefficients) / shape)
        return float(self._failures @ (self._design @ coefficients) - self._count @ quiet)

    def slope_and_information(self, coefficients: Floats, shape: float) -> tuple[Floats, Floats]:
        rates, spans = self._rates(coefficients), self._spans.shape[0]
        share = self._size / (shape + self._expected(coefficients))
        pull = self._count * (shape + self._n) * share
        due = rates * (np.bincount(self._span, pull, spans) @ self._spans)
        by_span = (self._spans * rates) @ self._design
        by_span *= np.sqrt(np.bincount(self._span, pull * share, spans))[:, None]
        by_row = self._design * np.sqrt(due)[:, None]
        return (self._failures - due) @ self._design, by_row.T @ by_row - by_span.T @ by_span

    def best_shape(self, coefficients: Floats) -> float:
        expected, pipes_with = self._expected(coefficients), np.bincount(self._n, self._count)
        n = np.arange(len(pipes_with))

        def loss(log_shape: float) -> float:
            k = np.exp(log_shape)
            value = pipes_with @ (gammaln(k + n) - gammaln(k) - n * log_shape)
            value -= self._count @ ((k + self._n) * np.log1p(expected / k))
            return float((log_shape - np.log(_USUAL_SHAPE)) ** 2 / 2 - value)

        best = minimize_scalar(loss, bounds=_LOG_SHAPE_BOUNDS, options={"xatol": 0.01})
        return float(np.exp(best.x))
