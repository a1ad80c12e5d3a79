"""The share of failures that the top of a ranking catches, by length."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pipefail_assets.models.history import Floats, Integers

LENGTH_PERCENTS = (1, 5, 10, 20)
_RESAMPLED_STEPS = 1000


@dataclass(frozen=True)
class Ranked:
    """Pipes in steps of falling score. Tied pipes form one step and share their failures."""

    step: Integers
    length: Floats
    failures: Floats
    block: Integers

    def among(self, chosen: NDArray[np.bool_]) -> "Ranked":
        return Ranked(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def curve(self) -> tuple[Floats, Floats]:
        return self._curve

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        length, failures = (np.bincount(self.step, of) for of in (self.length, self.failures))
        return _shares(length), _shares(failures)

    def resampled_curves(self, block_weights: Floats) -> list[tuple[Floats, Floats]]:
        """The curve under each row of weights, on steps merged to a thousandth of the length."""
        length_share, _ = self.curve()
        # Steps merge only if they start and end alike, so a long tie stays a step of its own.
        marks = np.nan_to_num(length_share) * _RESAMPLED_STEPS // 1
        merged = np.unique(marks[:-1] + marks[1:], return_inverse=True)[1][self.step]
        shape = block_weights.shape[1], merged.max(initial=0) + 1
        lengths, failures = (
            block_weights @ sparse.coo_array((values, (self.block, merged)), shape).toarray()
            for values in (self.length, self.failures)
        )
        return [(_shares(x), _shares(y)) for x, y in zip(lengths, failures, strict=True)]


def steps_of(score: Floats) -> Integers:
    return np.unique(-score, return_inverse=True)[1]


def _shares(amounts: Floats | Integers) -> Floats:
    total = amounts.sum()
    return np.r_[0, amounts.cumsum()] / (total if total > 0 else np.nan)


def captures(length_share: Floats, failure_share: Floats) -> dict[str, float]:
    """All NaN where there was no failure to catch."""
    caught = np.interp(np.divide(LENGTH_PERCENTS, 100), length_share, failure_share)
    measures = {f"capture_{p}": float(c) for p, c in zip(LENGTH_PERCENTS, caught, strict=True)}
    measures["area"] = float(np.trapezoid(failure_share, length_share))
    return dict.fromkeys(measures, np.nan) if np.isnan(failure_share[-1]) else measures
