"""Barcelona's Cox model with an elastic net, on two clocks."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.linear_model.coxph import BreslowEstimator
from sksurv.metrics import concordance_index_censored, integrated_brier_score
from sksurv.util import Surv

from pipefail_assets.errors import CannotFit
from pipefail_assets.features import catalogue as named
from pipefail_assets.models.history import Floats, History
from pipefail_assets.training.inputs import Inputs
from pipefail_assets.training.recipes import Recipe
from pipefail_assets.training.time_model import FEWEST_EVENTS, TimeModel, findings, lots, pipe_years

_MOST_PIPES = 30_000
_TRAINING_SHARE = 0.7
_L1_RATIO, _LEAST_PENALTY = 0.5, 0.01
_LONGEST_FOLLOW_UP = 10
_PAPERS_WINDOW = 100


class _Cox:
    """One penalty's fit. Past its last failure, the baseline goes on at its late rate."""

    def __init__(self, inputs: Floats, spells: np.ndarray, penalty: float) -> None:
        self._scaler = _scaler().fit(inputs)
        path = _path(self._scaler.transform(inputs), spells, penalty)
        self._coefficients = path.coef_[:, -1]
        baseline = (
            BreslowEstimator()
            .fit(self.risk(inputs), spells["event"], spells["time"])
            .cum_baseline_hazard_
        )
        end = spells["time"][spells["event"]].max()
        times, hazard = baseline.x[baseline.x <= end], baseline(baseline.x[baseline.x <= end])
        late = (hazard[-1] - np.interp(end / 2, times, hazard, left=0)) / (end / 2)
        self._baseline = np.r_[0, times, end + 1000], np.r_[0, hazard, hazard[-1] + 1000 * late]

    def risk(self, inputs: Floats) -> Floats:
        return np.clip(self._scaler.transform(inputs) @ self._coefficients, -10, 10)

    def hazards(self, inputs: Floats, start: Floats, years: Sequence[float]) -> Floats:
        gained = np.interp(np.add.outer(start, years), *self._baseline)
        gained -= np.interp(start, *self._baseline)[:, None]
        return gained * np.exp(self.risk(inputs))[:, None]


def _scaler() -> Pipeline:
    """Bounded, since one stub's aspect ratio can overflow the fit."""
    bounded = FunctionTransformer(np.clip, kw_args={"a_min": -4, "a_max": 4})
    return make_pipeline(StandardScaler(), bounded)


def _path(inputs: Floats, spells: np.ndarray, penalty: float) -> CoxnetSurvivalAnalysis:
    """Down to this share of the penalty that leaves no coefficient. Long steps can overflow."""
    model = CoxnetSurvivalAnalysis(
        l1_ratio=_L1_RATIO, n_alphas=32, alpha_min_ratio=penalty, tol=1e-6
    )
    try:
        return model.fit(inputs, spells)
    except ArithmeticError:
        raise CannotFit("its weights grew without bound") from None


def _concordance(spells: np.ndarray, risk: Floats) -> float:
    return float(concordance_index_censored(spells["event"], spells["time"], risk)[0])


class _CoxNet(TimeModel):
    parts: Recipe
    left_out: tuple[named.Feature, ...] = ()

    @abstractmethod
    def _spells(self, history: History) -> pd.DataFrame:
        """Pipe-years, each with the `time` until a failure or the end, and `failures_1`."""

    def _sample(self, history: History) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """The rows, their spells, and whether each is for training."""
        rows = self._spells(history)
        lot = lots(history, rows["pipe"].to_numpy()) * max(len(rows) / _MOST_PIPES, 1)
        rows, is_training = rows[lot < 1], lot[lot < 1] < _TRAINING_SHARE
        failed = rows["failures_1"].to_numpy(bool)
        if failed.sum() < FEWEST_EVENTS or len({*is_training[failed]}) < 2:
            raise CannotFit(f"it needs {FEWEST_EVENTS} failed pipes in the years that it follows")
        return rows, Surv.from_arrays(failed, rows["time"].clip(lower=0.01)), is_training

    def learn(self, history: History) -> None:
        rows, spells, chosen = self._sample(history)
        self._inputs = Inputs(self.parts, history.features(rows), rows, self.left_out)
        self.features_used, inputs = self._inputs.features, self._matrix(history, rows)
        scaled = _scaler().fit_transform(inputs)
        path = _path(scaled[chosen], spells[chosen], _LEAST_PENALTY)
        scores = [_concordance(spells[~chosen], scaled[~chosen] @ c) for c in path.coef_.T[:0:-4]]
        self._penalty = path.alphas_[:0:-4][np.argmax(scores)] / path.alphas_[0]
        self._cox = _Cox(inputs, spells, self._penalty)

    def _hazards(self, inputs: Floats, clock: Floats, horizons: Sequence[int]) -> Floats:
        return self._cox.hazards(inputs, clock, horizons)

    def as_in_the_paper(self, history: History) -> pd.DataFrame:
        rows, spells, chosen = self._sample(history)
        inputs, test = self._matrix(history, rows), spells[~chosen]
        cox = _Cox(inputs[chosen], spells[chosen], self._penalty)
        # The weights for censoring are known only while some pipe of each part is still watched.
        last = min(test["time"].max(), spells["time"][chosen].max())
        times = np.linspace(test["time"].min(), min(last, _PAPERS_WINDOW), 50, endpoint=False)
        survival = np.exp(-cox.hazards(inputs[~chosen], np.zeros(len(test)), times.tolist()))
        cut = Surv.from_arrays(
            test["event"] & (test["time"] < last), np.minimum(test["time"], last)
        )
        overall = {
            "brier": float(integrated_brier_score(spells[chosen], cut, survival, times)),
            "concordance": _concordance(test, cox.risk(inputs[~chosen])),
        }
        alone = {}
        for name, columns in self._inputs.names().groupby("feature", sort=False).groups.items():
            own = inputs[:, columns]
            risk = _Cox(own[chosen], spells[chosen], _LEAST_PENALTY).risk(own[~chosen])
            alone[str(name)] = {"concordance": _concordance(test, risk)}
        return pd.concat([findings("own protocol", {"test": overall}), findings("alone", alone)])


class CoxNetOnAge(_CoxNet):
    """The paper's form. It takes every pipe as watched since it was laid, and a censored pipe's
    install year gives its age away."""

    parts = Recipe(inputs=["barcelona"])
    left_out = (
        *(named.AGE, named.CONNECTED_AGE, named.CONNECTED_AGE_RATIO),
        *(named.FITTING_AGE, named.FITTING_AGE_RATIO, named.FAILURE_HISTORY),
    )

    def _spells(self, history: History) -> pd.DataFrame:
        entry, leaving, has_failed = history.first_spells
        pipes = np.flatnonzero(leaving > entry)
        years = np.floor(history.laid + leaving).astype(int)[pipes]
        return pipe_years(history, pipes, years).assign(
            time=leaving[pipes], failures_1=has_failed[pipes]
        )

    def _clock(self, history: History, rows: pd.DataFrame) -> Floats:
        return np.maximum(rows["year"].to_numpy() - history.laid[rows["pipe"]], 0)


class CoxNet(_CoxNet):
    """The clock starts at a snapshot inside the records, and age and history are covariates."""

    parts = Recipe(
        inputs=["barcelona", named.BREAK_CATEGORY.name],
        logged=[f.name for f in (named.LENGTH, named.DIAMETER, named.AGE, named.FAILURE_HISTORY)],
    )
    left_out = (named.INSTALL_YEAR,)

    def _spells(self, history: History) -> pd.DataFrame:
        year = history.year - min(_LONGEST_FOLLOW_UP, len(history.watched) // 2)
        lives, end = history.pipes, history.watch[1]
        pipes = np.flatnonzero((lives["first_year"] <= year) & (end > year))
        failed = history.first_failures(year)[pipes]
        return pipe_years(history, pipes, np.full(len(pipes), year)).assign(
            time=np.minimum(failed, end[pipes]) - year, failures_1=np.isfinite(failed)
        )

    def _clock(self, history: History, rows: pd.DataFrame) -> Floats:
        return np.zeros(len(rows))
