"""A network with one hidden layer and a linear output, trained until a validation set says stop.

scikit-learn's has neither Levenberg-Marquardt nor conjugate gradients.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from pipefail_assets.models.history import Floats

SCALINGS = {"standard": StandardScaler, "min-max": lambda: MinMaxScaler((-1, 1))}
ACTIVATIONS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "tanh": (np.tanh, lambda output: 1 - output**2),
    "logistic": (expit, lambda output: output * (1 - output)),
}
ALGORITHMS = ("conjugate gradient", "Levenberg-Marquardt")
_PATIENCE, _MOST_EPOCHS = 6, 200


class Design(NamedTuple):
    hidden_nodes: int
    start: int
    scaling: str = "standard"
    activation: str = "tanh"
    algorithm: str = ALGORITHMS[0]

    def __str__(self) -> str:
        return "{} nodes, start {}, {} scaling, {}, {}".format(*self)


class Perceptron:
    def __init__(
        self, design: Design, training: tuple[Floats, Floats], validation: tuple[Floats, Floats]
    ) -> None:
        self.design, (inputs, target) = design, training
        self._inputs = SCALINGS[design.scaling]().fit(inputs)
        self._target = SCALINGS[design.scaling]().fit(target[:, None])
        scaled = self._scaled(inputs), self._target.transform(target[:, None])[:, 0]
        count = design.hidden_nodes * (scaled[0].shape[1] + 1) + 1
        random = np.random.default_rng([design.hidden_nodes, design.start])
        self._weights = random.normal(0, scaled[0].shape[1] ** -0.5, count)
        self.validation_error, self._waited = np.inf, 0
        self._checks = self._scaled(validation[0]), validation[1]
        if design.algorithm == ALGORITHMS[0]:
            stops = {"callback": self._check, "options": {"maxiter": _MOST_EPOCHS}}
            minimize(self._loss, self._weights, scaled, "CG", jac=True, **stops)
        else:
            with suppress(StopIteration):
                for weights in self._levenberg_marquardt(self._weights, *scaled):
                    self._check(weights)
        del self._checks

    def _check(self, weights: Floats) -> None:
        """Keep the best weights, and stop when they have stood for a while."""
        inputs, target = self._checks
        error = float(np.mean((self._unscaled(weights, inputs) - target) ** 2))
        self._waited += 1
        if error < self.validation_error:
            self._weights, self.validation_error, self._waited = weights.copy(), error, 0
        if self._waited >= _PATIENCE:
            raise StopIteration

    def _scaled(self, inputs: Floats) -> Floats:
        return np.column_stack([self._inputs.transform(inputs), np.ones(len(inputs))])

    def _layers(self, weights: Floats) -> tuple[Floats, Floats]:
        nodes = self.design.hidden_nodes
        return weights[: -nodes - 1].reshape(-1, nodes), weights[-nodes - 1 : -1]

    def _forward(self, weights: Floats, inputs: Floats) -> tuple[Floats, Floats, Floats]:
        """The output, the hidden nodes' outputs, and the output's slope in each one's input."""
        (first, second), (activate, slope) = (
            self._layers(weights),
            ACTIVATIONS[self.design.activation],
        )
        hidden = activate(inputs @ first)
        return hidden @ second + weights[-1], hidden, slope(hidden) * second

    def _unscaled(self, weights: Floats, inputs: Floats) -> Floats:
        return self._target.inverse_transform(self._forward(weights, inputs)[0][:, None])[:, 0]

    def _loss(self, weights: Floats, inputs: Floats, target: Floats) -> tuple[float, Floats]:
        output, hidden, slopes = self._forward(weights, inputs)
        error = output - target
        gradient = np.r_[
            (inputs.T @ (slopes * error[:, None])).ravel(), error @ hidden, error.sum()
        ]
        return float(error @ error / len(error)), 2 * gradient / len(error)

    def _levenberg_marquardt(
        self, weights: Floats, inputs: Floats, target: Floats
    ) -> Iterator[Floats]:
        damping = 10.0
        for _ in range(_MOST_EPOCHS):
            output, hidden, slopes = self._forward(weights, inputs)
            by_first = (inputs[:, :, None] * slopes[:, None, :]).reshape(len(inputs), -1)
            jacobian = np.column_stack([by_first, hidden, np.ones(len(inputs))])
            curvature, slope = jacobian.T @ jacobian, (output - target) @ jacobian
            while damping < 1e10:
                factor = linalg.cho_factor(curvature + damping * np.eye(len(weights)))
                trial = weights - linalg.cho_solve(factor, slope)
                if self._loss(trial, inputs, target)[0] < np.mean((output - target) ** 2):
                    weights, damping = trial, max(damping / 10, 1e-4)
                    break
                damping *= 10
            yield weights

    def predict(self, inputs: Floats) -> Floats:
        return self._unscaled(self._weights, self._scaled(inputs))

    def connection_weights(self) -> Floats:
        """Olden's importance of each input."""
        first, second = self._layers(self._weights)
        return np.abs(first[:-1] @ second)
