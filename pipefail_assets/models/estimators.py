"""The papers' classifiers and regressions, behind one interface."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import lightgbm
import numpy as np
import pandas as pd
import statsmodels.api as sm
import xgboost
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPRegressor
from sklearn.svm import LinearSVC

from pipefail_assets.models.history import Floats

SEED = 42
_LANDMARKS = 200
_ROWS_FOR_THREADS = 100_000
_SHAP_ROWS = 5_000
_LEAST_RATE = 0.05  # of the mean


class Range(NamedTuple):
    """Of a parameter that is searched on the log scale."""

    usual: float
    low: float
    high: float


class Estimator(ABC):
    SPACE: ClassVar[Mapping[str, Range]] = {}
    note: str | None = None

    def __init__(self, parameters: Mapping[str, Any], threads: int) -> None:
        self.parameters = {name: span.usual for name, span in self.SPACE.items()} | dict(parameters)
        self.threads = threads

    def fit(self, inputs: Floats, target: Floats, weight: Floats) -> Self:
        # On a busy machine, threads make a small fit many times slower.
        self.threads = self.threads if len(inputs) >= _ROWS_FOR_THREADS else 1
        # A fixed number of rounds is part of each recipe.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._fit(inputs, target, weight / weight.mean())
        return self

    @abstractmethod
    def _fit(self, inputs: Floats, target: Floats, weight: Floats) -> None: ...

    @abstractmethod
    def score(self, inputs: Floats) -> Floats:
        """Log odds, a margin or the log of a rate. A classifier's own threshold is 0."""

    def importance(self, inputs: Floats) -> pd.DataFrame:
        """A row for each input, and a column for each way of weighing it."""
        return pd.DataFrame(index=range(inputs.shape[1]))


class RandomForest(Estimator):
    SPACE = {"min_samples_leaf": Range(20, 2, 200), "max_features": Range(0.4, 0.1, 1.0)}

    def _fit(self, inputs: Floats, target: Floats, weight: Floats) -> None:
        forest = RandomForestClassifier(60, random_state=SEED, n_jobs=self.threads)
        self._forest = forest.set_params(**self.parameters).fit(inputs, target, weight)
        # Threads would add the trees up in any order.
        self._forest.set_params(n_jobs=1)

    def score(self, inputs: Floats) -> Floats:
        return logit(0.001 + 0.998 * self._forest.predict_proba(inputs)[:, 1])

    def importance(self, inputs: Floats) -> pd.DataFrame:
        return pd.DataFrame({"gain": self._forest.feature_importances_})


class SupportVectorMachine(Estimator):
    SPACE = {"C": Range(1.0, 0.01, 100.0), "gamma": Range(1.0, 0.1, 10.0)}
    note = f"Its radial kernel is approximated on {_LANDMARKS} rows, as the exact one cannot scale."

    def _fit(self, inputs: Floats, target: Floats, weight: Floats) -> None:
        gamma, landmarks = self.parameters["gamma"] / inputs.shape[1], min(_LANDMARKS, len(inputs))
        self._kernel = Nystroem(gamma=gamma, n_components=landmarks, random_state=SEED)
        machine = LinearSVC(C=self.parameters["C"], dual=False, tol=1e-3)
        self._machine = machine.fit(self._kernel.fit_transform(inputs), target, weight)

    def score(self, inputs: Floats) -> Floats:
        return self._machine.decision_function(self._kernel.transform(inputs))


class Logistic(Estimator):
    SPACE = {"C": Range(0.5, 0.001, 10.0)}

    def _fit(self, inputs: Floats, target: Floats, weight: Floats) -> None:
        # saga takes a steady time on inputs that repeat each other, but diverges on heavy weights.
        solver = "saga" if weight.max() < 5 else "liblinear"
        lasso = LogisticRegression(
            l1_ratio=1, solver=solver, tol=1e-2, max_iter=20, random_state=SEED
        )
        self._lasso = lasso.set_params(**self.parameters).fit(inputs, target, weight)

    def score(self, inputs: Floats) -> Floats:
        return self._lasso.decision_function(inputs)

    def importance(self, inputs: Floats) -> pd.DataFrame:
        return pd.DataFrame({"coefficient": self._lasso.coef_[0]})


class _Boosting(Estimator):
    SPACE = {
        "rounds": Range(120, 40, 250),
        "learning_rate": Range(0.085, 0.02, 0.3),
        "max_depth": Range(5, 2, 8),
        "min_child_weight": Range(20.0, 1.0, 300.0),
        "reg_lambda": Range(5.0, 0.1, 100.0),
    }

    def _settings(self) -> tuple[dict[str, Any], int]:
        own = {name: value for name, value in self.parameters.items() if name != "rounds"}
        return own | {"seed": SEED, "nthread": self.threads, "max_bin": 63}, self.parameters[
            "rounds"
        ]

    @abstractmethod
    def _contributions(self, inputs: Floats) -> Floats: ...

    @abstractmethod
    def _gains(self) -> Floats: ...

    def importance(self, inputs: Floats) -> pd.DataFrame:
        some = inputs[:: len(inputs) // _SHAP_ROWS + 1]
        shap, gains = self._contributions(some)[:, :-1], self._gains()
        return pd.DataFrame(
            {
                "gain": gains / (gains.sum() or 1),
                "shap": np.abs(shap).mean(axis=0),
                "shap_direction": np.sign(((some - some.mean(axis=0)) * shap).sum(axis=0)),
            }
        )


class XGBoost(_Boosting):
    def _fit(self, inputs: Floats, target: Floats, weight: Floats) -> None:
        settings, rounds = self._settings()
        rows = xgboost.DMatrix(inputs, target, weight=weight, nthread=self.threads)
        self._trees = xgboost.train(settings | {"objective": "binary:logistic"}, rows, rounds)

    def score(self, inputs: Floats) -> Floats:
        return self._trees.inplace_predict(inputs, predict_type="margin").astype(float)

    def _contributions(self, inputs: Floats) -> Floats:
        return self._trees.predict(
            xgboost.DMatrix(inputs, nthread=self.threads), pred_contribs=True
        )

    def _gains(self) -> Floats:
        gains = self._trees.get_score(importance_type="total_gain")
        return np.array([gains.get(f"f{n}", 0) for n in range(self._trees.num_features())], float)


class LightGBM(_Boosting):
    def _fit(self, inputs: Floats, target: Floats, weight: Floats) -> None:
        settings, rounds = self._settings()
        settings |= {"objective": "binary", "deterministic": True, "force_col_wise": True}
        rows = lightgbm.Dataset(inputs, target, weight=weight)
        self._trees = lightgbm.train(settings | {"verbose": -1}, rows, rounds)

    def score(self, inputs: Floats) -> Floats:
        return np.asarray(self._trees.predict(inputs, raw_score=True, num_threads=self.threads))

    def _contributions(self, inputs: Floats) -> Floats:
        return np.asarray(self._trees.predict(inputs, pred_contrib=True, num_threads=self.threads))

    def _gains(self) -> Floats:
        return self._trees.feature_importance("gain")


class Average(Estimator):
    """Of the two boosters' probabilities. Its parameters are theirs, by their names."""

    MEMBERS = ("xgboost", "lightgbm")

    def _fit(self, inputs: Floats, target: Floats, weight: Floats) -> None:
        self._members = [
            ESTIMATORS[name](self.parameters.get(name, {}), self.threads).fit(
                inputs, target, weight
            )
            for name in self.MEMBERS
        ]

    def score(self, inputs: Floats) -> Floats:
        mean = np.mean([expit(member.score(inputs)) for member in self._members], axis=0)
        return logit(np.clip(mean, 1e-12, 1 - 1e-12))

    def importance(self, inputs: Floats) -> pd.DataFrame:
        one, other = (member.importance(inputs) for member in self._members)
        return (one + other) / 2


class RateEstimator(Estimator):
    def fit(self, inputs: Floats, target: Floats, weight: Floats) -> Self:
        self._mean = float(np.average(target, weights=weight))
        return super().fit(inputs, target, weight)

    @abstractmethod
    def rates(self, inputs: Floats) -> Floats: ...

    def score(self, inputs: Floats) -> Floats:
        """A rate may come out below zero. This keeps its order."""
        least = _LEAST_RATE * self._mean
        return np.arcsinh(self.rates(inputs) / least / 2) + np.log(least)


class LinearRegression(RateEstimator):
    def _fit(self, inputs: Floats, target: Floats, weight: Floats) -> None:
        design = np.column_stack([inputs, np.ones(len(inputs))])
        with warnings.catch_warnings(action="ignore"):  # of an input that never varies
            # Rates vary far more where they are high, which the plain errors would ignore.
            found = sm.WLS(target, design, weight).fit(cov_type="HC1")
            self._table = pd.DataFrame({"coefficient": found.params, "p_value": found.pvalues})

    def rates(self, inputs: Floats) -> Floats:
        *slopes, intercept = self._table["coefficient"]
        return inputs @ slopes + intercept

    def importance(self, inputs: Floats) -> pd.DataFrame:
        return self._table.iloc[:-1]


class SigmoidNetwork(RateEstimator):
    def _fit(self, inputs: Floats, target: Floats, weight: Floats) -> None:
        network = MLPRegressor(
            hidden_layer_sizes=[self.parameters.get("hidden_nodes", 3)],
            activation="logistic",
            solver="lbfgs",
            alpha=1.0,
            max_iter=100,
            random_state=SEED,
        )
        self._network = network.fit(inputs, target / self._mean, weight)

    def rates(self, inputs: Floats) -> Floats:
        return self._network.predict(inputs) * self._mean


ESTIMATORS: dict[str, type[Estimator]] = {
    "random_forest": RandomForest,
    "svm": SupportVectorMachine,
    "logistic": Logistic,
    "xgboost": XGBoost,
    "lightgbm": LightGBM,
    "average": Average,
    "linear_regression": LinearRegression,
    "neural_network": SigmoidNetwork,
}
