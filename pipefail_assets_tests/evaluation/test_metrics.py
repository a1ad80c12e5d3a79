import numpy as np
import pytest

from pipefail_assets.evaluation.metrics import at_thresholds, likeliest, of_flags, per_pipe_measures

PROBABILITY = np.array([0.9, 0.8, 0.7, 0.6, 0.4, 0.3, 0.2, 0.1, 0.1, 0.1])
FAILURES = np.array([2.0, 0, 1, 0, 1, 0, 0, 0, 0, 0])


def test_every_measure_by_hand():
    found = per_pipe_measures(PROBABILITY, PROBABILITY, PROBABILITY > 0.5, FAILURES, np.ones(10))
    # 2 true positives, 2 false ones, 1 false negative and 5 true ones.
    assert found == pytest.approx(
        {
            "precision": 1 / 2,
            "recall": 2 / 3,
            "specificity": 5 / 7,
            "accuracy": 0.7,
            "f1": 4 / 7,
            "f2": 10 / 16,
            "mcc": 8 / (4 * 3 * 7 * 6) ** 0.5,
            "roc_area": (7 + 6 + 5) / 21,
            "pr_area": (1 + 2 / 3 + 3 / 5) / 3,
            "brier": (0.01 + 0.64 + 0.09 + 0.36 + 0.36 + 0.09 + 0.04 + 0.03) / 10,
            "r2": 1 - (1.21 + 0.64 + 0.09 + 0.36 + 0.36 + 0.09 + 0.04 + 0.03) / 4.4,
            "pipes_capture_1": 0.05,
            "pipes_capture_5": 0.25,
            "pipes_capture_10": 0.5,
            "pipes_capture_20": 0.5,
        }
    )


def test_a_weight_counts_as_so_many_rows():
    weight, failed = np.arange(1, 11), FAILURES > 0
    repeated = of_flags((PROBABILITY > 0.5).repeat(weight), failed.repeat(weight), np.ones(55))
    assert of_flags(PROBABILITY > 0.5, failed, weight) == pytest.approx(repeated)


def test_a_score_on_the_threshold_is_flagged_and_nothing_flagged_scores_zero():
    found = at_thresholds(PROBABILITY, FAILURES > 0, np.ones(10), np.array([0.1, 0.4, 1]))
    assert found["precision"].tolist() == [0.3, 0.6, 0]
    assert found["mcc"][[0, 2]].tolist() == [0, 0]


def test_a_model_without_a_threshold_flags_what_it_expects_to_pay():
    assert likeliest(PROBABILITY).sum() == 5  # 3.4 / 9.2 beats 3.0 / 8.2 and 3.7 / 10.2
