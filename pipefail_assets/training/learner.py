"""One way to learn: scale, resample, and fit an estimator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.preprocessing import StandardScaler

from pipefail_assets.errors import CannotFit
from pipefail_assets.models.estimators import ESTIMATORS, Estimator, RateEstimator
from pipefail_assets.models.history import Floats
from pipefail_assets.training.recipes import OF_RATES, Sampling
from pipefail_assets.training.resampling import resample
from pipefail_assets.training.rows import Rows

_CHUNK = 100_000
_BOUND = 10  # standard deviations, past which a new pipe's value counts no further


class Candidate(NamedTuple):
    estimator: str
    sampling: Sampling
    parameters: Mapping[str, Any]

    def spelt(self) -> str:
        usual = Sampling()._asdict()
        parts = {k: v for k, v in self.sampling._asdict().items() if v != usual[k]}
        return _spelt({"estimator": self.estimator} | parts | dict(self.parameters))


def _spelt(parts: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} ({_spelt(value)})"
        if isinstance(value, dict)
        else f"{name} = {value:{'.3g' * isinstance(value, float)}}"
        for name, value in parts.items()
    )


@dataclass(frozen=True)
class Learner:
    scaler: StandardScaler
    estimator: Estimator
    notes: list[str]

    def scaled(self, inputs: Floats) -> Floats:
        return _scaled(self.scaler, inputs)

    def score(self, inputs: Floats) -> Floats:
        chunks = (inputs[start : start + _CHUNK] for start in range(0, len(inputs), _CHUNK))
        return np.concatenate([[], *(self.estimator.score(self.scaled(c)) for c in chunks)])

    def rates(self, inputs: Floats) -> Floats:
        assert isinstance(self.estimator, RateEstimator)
        return self.estimator.rates(self.scaled(inputs))


def _scaled(scaler: StandardScaler, inputs: Floats) -> Floats:
    return np.clip(scaler.transform(inputs.astype(float)), -_BOUND, _BOUND)


class Lesson:
    """Rows to learn from. The last sampling is kept, since tuning asks for it again and again."""

    def __init__(self, rows: Rows, threads: int) -> None:
        self._rows, self._threads = rows, threads
        self._scaler = StandardScaler().fit(rows.inputs.astype(float), sample_weight=rows.weight)
        self._inputs = _scaled(self._scaler, rows.inputs)
        self._sampling: Sampling | None = None

    def learn(self, candidate: Candidate) -> Learner:
        rows, notes = self._rows, []
        estimator = ESTIMATORS[candidate.estimator](candidate.parameters, self._threads)
        if candidate.estimator in OF_RATES:
            inputs, target, weight = self._inputs, rows.rates, rows.exposure
        else:
            if candidate.sampling != self._sampling:
                self._sampled = resample(self._inputs, rows.label, rows.weight, candidate.sampling)
                self._sampling = candidate.sampling
            inputs, label, weight, note = self._sampled
            target = label.astype(float)
            notes.append(note)
        try:
            estimator.fit(inputs, target, weight)
        except ValueError as error:  # which XGBoost's and NumPy's own errors are
            raise CannotFit(f'{candidate.estimator} says "{str(error).splitlines()[0]}"') from None
        return Learner(self._scaler, estimator, list(filter(None, [*notes, estimator.note])))
