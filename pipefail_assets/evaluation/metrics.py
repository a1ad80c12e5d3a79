"""The papers' measures, in which each pipe counts once whatever its length."""

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, brier_score_loss, r2_score, roc_auc_score

from pipefail_assets.evaluation.capture import LENGTH_PERCENTS, Ranked, captures, steps_of
from pipefail_assets.models.history import Floats

Flags = NDArray[np.bool_]


def at_thresholds(
    scores: Floats, failed: Flags, weight: Floats, thresholds: Floats
) -> dict[str, Floats]:
    """Each measure of flagging the scores that reach each threshold. 0 over 0 counts as 0."""
    step = np.searchsorted(thresholds, scores, "right")
    fn, tn = (
        np.bincount(step, weight * side, len(thresholds) + 1).cumsum() for side in (failed, ~failed)
    )
    return _of_counts(fn[-1] - fn[:-1], tn[-1] - tn[:-1], fn[:-1], tn[:-1])


def _of_counts(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> dict[str, Floats]:
    fractions = {
        "precision": (tp, tp + fp),
        "recall": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "accuracy": (tp + tn, tp + fp + fn + tn),
        "f1": (2 * tp, 2 * tp + fn + fp),
        "f2": (5 * tp, 5 * tp + 4 * fn + fp),
        "mcc": (tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
    }
    return {
        name: top / np.where(under > 0, under, np.inf) for name, (top, under) in fractions.items()
    }


def of_flags(flagged: Flags, failed: Flags, weight: Floats) -> dict[str, float]:
    measures = at_thresholds(flagged.astype(float), failed, weight, np.ones(1))
    return {name: float(values[0]) for name, values in measures.items()}


def of_order(scores: Floats, failures: Floats, weight: Floats) -> dict[str, float]:
    """The areas, and the share of failures among the top pipes by number."""
    ranked = Ranked(steps_of(scores), weight, failures * weight, np.zeros(len(scores), int))
    caught = captures(*ranked.curve())
    return {
        "roc_area": float(roc_auc_score(failures > 0, scores, sample_weight=weight)),
        "pr_area": float(average_precision_score(failures > 0, scores, sample_weight=weight)),
        **{f"pipes_capture_{p}": caught[f"capture_{p}"] for p in LENGTH_PERCENTS},
    }


def likeliest(probability: Floats) -> Flags:
    """For a model that has no threshold: the pipes that give the best F1 that it expects."""
    ordered = -np.sort(-probability)
    expected_f1 = ordered.cumsum() / (np.arange(1, len(ordered) + 1) + ordered.sum())
    return probability >= ordered[expected_f1.argmax()]


def per_pipe_measures(
    expected: Floats, probability: Floats, flagged: Flags | None, failures: Floats, km: Floats
) -> dict[str, float]:
    """None unless some pipes failed and some did not."""
    failed, weight = failures > 0, np.ones(len(failures))
    if failed.all() or not failed.any():
        return {}
    return {
        **of_flags(likeliest(probability) if flagged is None else flagged, failed, weight),
        **of_order(probability, failures, weight),
        "brier": float(brier_score_loss(failed, probability)),
        "r2": float(r2_score(failures / km, expected / km, sample_weight=km)),
    }
