import numpy as np
import pytest

from pipefail_assets.errors import CannotFit
from pipefail_assets.threads import with_threads
from pipefail_assets.training.recipes import Sampling
from pipefail_assets.training.resampling import resample

# The UK paper's balance, in 2,000 rows: ratios of 0.9765 and 0.0235.
LABEL = np.arange(2000) < 47
INPUTS = np.random.default_rng(0).normal(size=(2000, 3)) + LABEL[:, None]


def sampled(weight=1.0, **parts):
    found = resample(INPUTS, LABEL, np.where(LABEL, 1, weight), Sampling(**parts))
    ratio = found.weight[found.label].mean() / found.weight[~found.label].mean()
    return (~found.label).sum(), found.label.sum(), pytest.approx(ratio)


@pytest.mark.parametrize("under", ["random", "nearmiss_1", "nearmiss_2", "nearmiss_3"])
@pytest.mark.parametrize(("ratio", "count"), [(0.3, 600), ("balanced", 47), (0.001, 2), (2, 1953)])
def test_under_sampling_on_either_side_of_balance(under, ratio, count):
    assert sampled(under=under, majority_ratio=ratio) == (count, 47, 1)


@pytest.mark.parametrize("over", ["random", "smote", "adasyn"])
@pytest.mark.parametrize(
    ("ratio", "count"), [(0.025, 50), (0.15, 300), ("balanced", 1953), (6, 12_000)]
)
def test_over_sampling_on_either_side_of_balance(over, ratio, count):
    assert sampled(over=over, minority_ratio=ratio) == (1953, count, 1)


def test_class_weights_and_combinations():
    both = {"under": "random", "over": "smote"}
    assert sampled(class_weight=8) == (1953, 47, 8)
    assert sampled(class_weight="balanced") == (1953, 47, 1953 / 47)
    assert sampled(**both, majority_ratio=0.2, minority_ratio=0.2) == (400, 400, 1)
    assert sampled(**both, majority_ratio=0.2) == (400, 400, 1)
    assert sampled(**both, majority_ratio=0.3, minority_ratio=0.1, class_weight="balanced") == (
        600,
        200,
        3,
    )


def test_ratios_are_of_the_rows_that_a_sample_stands_for():
    total = 1953 * 10 + 47
    assert sampled(10, under="random", majority_ratio=0.05) == (round(0.05 * total), 47, 1)
    assert sampled(10, under="random", majority_ratio=0.5) == (1953, 47, 1953 / round(total / 2))
    assert sampled(10, over="smote") == (1953, 1953, 1)


def test_tomek_takes_the_quiet_row_of_each_link():
    inputs, label = (
        np.array([[0.0], [0.1], [5], [5.2], [9], [20]]),
        np.array([1, 0, 0, 0, 1, 0], bool),
    )
    found = resample(inputs, label, np.ones(6), Sampling("tomek"))
    assert found.inputs[~found.label].ravel().tolist() == [5, 5.2, 20]


def test_smote_stays_between_failures_and_says_when_they_are_too_few():
    found = resample(INPUTS, LABEL, np.ones(2000), Sampling(over="smote"))
    assert (found.inputs[found.label].max(axis=0) == INPUTS[LABEL].max(axis=0)).all()
    with pytest.raises(CannotFit, match="SMOTE needs 6 failures to learn from, and has 5"):
        resample(INPUTS[42:], LABEL[42:], np.ones(1958), Sampling(over="smote"))


def test_smote_makes_the_same_rows_on_any_number_of_cores():
    random = np.random.default_rng(0)
    inputs = random.integers(0, 2, (6000, 20)).astype(float)  # so that many neighbours tie
    label, made = np.arange(len(inputs)) < 1500, []
    for threads in (1, 2):
        with with_threads(threads):
            made.append(resample(inputs, label, np.ones(len(label)), Sampling(over="smote")).inputs)
    assert np.array_equal(*made)
