import numpy as np
import pytest
from sksurv.metrics import brier_score, concordance_index_censored
from sksurv.util import Surv

from pipefail_assets.evaluation.backtest import Later
from pipefail_assets.evaluation.survival import brier_terms, concordance
from pipefail_assets.models.perceptron import ACTIVATIONS, ALGORITHMS, SCALINGS, Design, Perceptron


@pytest.fixture(scope="module")
def followed():
    """Ten years, in which a third of the pipes are retired."""
    random = np.random.default_rng(0)
    rate, retired = random.gamma(1, 0.08, 1500), np.minimum(random.uniform(1, 30, 1500), 10)
    failures = random.poisson(rate[:, None] * (np.arange(1, 11) <= retired[:, None]))
    return np.exp(-np.outer(rate, np.arange(1, 11))), Later(failures, retired)


def test_concordance_is_scikit_survivals(followed):
    (survival, later), alone = followed, np.ones((1, 1))
    (time, has_failed), risk = later.spells(), 1 - survival[:, -1]
    assert concordance(risk, later, np.zeros(len(risk), int), alone)[0] == pytest.approx(
        concordance_index_censored(has_failed, time, risk)[0]
    )


def test_the_brier_score_is_scikit_survivals(followed):
    """A pipe that is retired after its nth year was still watched when that year ended."""
    survival, later = followed
    time, has_failed = later.spells()
    spells = Surv.from_arrays(has_failed, time + 0.5 * ~has_failed)
    _, theirs = brier_score(spells, spells, survival[:, 1:], np.arange(2, 11))
    np.testing.assert_allclose(brier_terms(survival, later).mean(axis=0)[1:], theirs)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("scaling", "activation"), list(zip(SCALINGS, ACTIVATIONS, strict=True)))
def test_the_network_learns_a_curve_and_which_input_matters(algorithm, scaling, activation):
    inputs = np.random.default_rng(0).uniform(0, 3, (400, 2))
    target = 40 + 10 * inputs[:, 0] ** 2
    parts = (inputs[:300], target[:300]), (inputs[300:], target[300:])
    network = Perceptron(Design(4, 0, scaling, activation, algorithm), *parts)
    assert np.mean((network.predict(inputs) - target) ** 2) < 0.01 * target.var()
    matters, noise = network.connection_weights()
    assert matters > 5 * noise
