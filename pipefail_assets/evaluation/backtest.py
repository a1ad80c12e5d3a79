"""One year's forecast against the real failures that followed it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipefail_assets.evaluation.bootstrap import block_weights, street_blocks, with_intervals
from pipefail_assets.evaluation.capture import LENGTH_PERCENTS, Ranked, captures, steps_of
from pipefail_assets.models.forecast import PROBABILITIES
from pipefail_assets.models.history import Floats, History, Integers

EXPECTED_OVER_OBSERVED = "expected_over_observed"
_CURVE_POINTS = np.linspace(0, 1, 101)
_TOP_SHARE = 0.1
_BAND_ENDS = np.array([*LENGTH_PERCENTS, 50, 100]) / 100


@dataclass(frozen=True)
class Outcome:
    """What then happened to each pipe of a snapshot."""

    failures: Floats
    watched_share: float
    failures_logged: int
    within_horizon: dict[int, Floats]
    """Failures by horizon, for those that lie wholly inside the records."""

    def coverage(self) -> dict[str, float]:
        scored = int(self.failures.sum())
        return {
            "watched_share": self.watched_share,
            "failures_logged": self.failures_logged,
            "failures_scored": scored,
            "scored_share": scored / self.failures_logged if self.failures_logged else np.nan,
        }


@dataclass(frozen=True)
class Later:
    """What became of each pipe of a snapshot, in some whole years."""

    failures: Floats
    """A column for each year."""
    years_in_service: Floats

    @property
    def years(self) -> int:
        return self.failures.shape[1]

    def spells(self) -> tuple[Integers, np.ndarray]:
        """The year, from 1, of the first failure or else of the last whole one in service."""
        has_failed = self.failures.sum(axis=1) > 0
        first = (self.failures > 0).argmax(axis=1) + 1
        return np.where(has_failed, first, self.years_in_service // 1).astype(int), has_failed


@dataclass(frozen=True)
class Backtest:
    scores: pd.DataFrame
    probabilities: pd.DataFrame
    curve: pd.DataFrame
    calibration: pd.DataFrame


def backtest(history: History, forecast: pd.DataFrame, outcome: Outcome) -> Backtest:
    """`forecast` has a ranking's columns, row for row with the snapshot."""
    ranked = Ranked(
        step=steps_of(forecast["failures_per_km_year"].to_numpy()),
        length=history.km[history.in_service],
        failures=outcome.failures,
        block=street_blocks(history.pipes)[history.in_service],
    )
    never_failed = ranked.among(history.snapshot["past_failures"].to_numpy() == 0)
    weights = block_weights()
    expected = forecast["expected_failures"].to_numpy() * outcome.watched_share
    totals = {
        name: (values.sum(), weights @ np.bincount(ranked.block, values, weights.shape[1]))
        for name, values in (("expected", expected), ("observed", outcome.failures))
    }
    scores = pd.DataFrame(
        [
            *_capture_rows("", ranked, weights),
            *_capture_rows("never_failed_", never_failed, weights),
            *((name, *figures) for name, figures in totals.items()),
            (EXPECTED_OVER_OBSERVED, *map(ratio, totals["expected"], totals["observed"])),
        ],
        columns=["measure", "value", "resamples"],
    )
    curve = {
        "length_share": _CURVE_POINTS,
        "failure_share": np.interp(_CURVE_POINTS, *ranked.curve()),
    }
    return Backtest(
        with_intervals(scores.astype({"value": float})),
        _probabilities(ranked, forecast, outcome),
        pd.DataFrame(curve),
        _calibration(ranked, expected),
    )


def ratio(expected: Floats, observed: Floats) -> Floats:
    return expected / np.where(observed > 0, observed, np.nan)


def _capture_rows(prefix: str, ranked: Ranked, weights: Floats) -> list[tuple[str, float, Floats]]:
    resamples = pd.DataFrame(captures(*curve) for curve in ranked.resampled_curves(weights))
    return [
        (prefix + measure, value, resamples[measure].to_numpy())
        for measure, value in captures(*ranked.curve()).items()
    ]


def _probabilities(ranked: Ranked, forecast: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    near = np.flatnonzero(ranked.step <= (ranked.curve()[0] <= _TOP_SHARE).sum())
    order = near[np.argsort(ranked.step[near], kind="stable")]
    top = order[ranked.length[order].cumsum() <= _TOP_SHARE * ranked.length.sum()]
    return pd.DataFrame(
        [
            (years, forecast[PROBABILITIES[years]].iloc[top].sum(), (count[top] > 0).sum())
            for years, count in outcome.within_horizon.items()
        ],
        columns=["horizon", "expected_failed_pipes", "failed_pipes"],
    )


def _calibration(ranked: Ranked, expected: Floats) -> pd.DataFrame:
    band = np.searchsorted(_BAND_ENDS[:-1], ranked.curve()[0][1:])[ranked.step]
    sums = (np.bincount(band, of, len(_BAND_ENDS)) for of in (expected, ranked.failures))
    return pd.DataFrame(
        zip(_BAND_ENDS, *sums, strict=True),
        columns=["length_share", "expected_failures", "failures"],
    )
