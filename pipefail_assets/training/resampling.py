"""Under-sampling, over-sampling and class weights, at any ratio."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
from imblearn.under_sampling import NearMiss, RandomUnderSampler, TomekLinks

from pipefail_assets.errors import CannotFit
from pipefail_assets.evaluation.metrics import Flags
from pipefail_assets.models.estimators import SEED
from pipefail_assets.models.history import Floats, Integers
from pipefail_assets.threads import with_threads
from pipefail_assets.training.recipes import BALANCED, Sampling

_NEIGHBOURS, _NEARMISS_NEIGHBOURS = 5, 3
_MOST_MADE = 200_000
_NEARMISS_FAILURES = 500


class Resampled(NamedTuple):
    inputs: Floats
    label: Flags
    weight: Floats
    note: str | None


@with_threads(1)  # with more, neighbours that tie come in another order
def resample(inputs: Floats, label: Flags, weight: Floats, sampling: Sampling) -> Resampled:
    """The classes get the sizes asked for. Where the rows are a sample of more, or would grow too
    many, fewer stand for them by their weight."""
    quiet, failed = float(weight[~label].sum()), float(weight[label].sum())
    majority, minority = _sizes(quiet, failed, sampling)
    kept, note = _under(inputs, label, majority, quiet, sampling)
    if sampling.under == "tomek":
        majority, minority = _sizes(quiet, failed, sampling, len(kept) / (~label).sum())
    order = np.r_[kept, np.flatnonzero(label)]
    inputs, label = inputs[order], label[order]
    wanted = min(round(minority * len(kept) / majority), _MOST_MADE)
    if sampling.over != "none" and wanted > label.sum():
        inputs, label = _over(inputs, label, wanted, sampling.over)
    factor = majority / minority if sampling.class_weight == BALANCED else sampling.class_weight
    of_a_failure = factor * (minority / label.sum()) / (majority / len(kept))
    return Resampled(inputs, label, np.where(label, of_a_failure, 1), note)


def _sizes(quiet: float, failed: float, sampling: Sampling, left: float = 1) -> tuple[float, float]:
    """No class is under-sampled to more than it has, or over-sampled to less."""
    majority, minority, total = quiet * left, failed, quiet + failed
    if sampling.over != "none" and sampling.minority_ratio != BALANCED:
        minority = max(sampling.minority_ratio * total, failed)
    if sampling.under not in ("none", "tomek"):
        ratio = sampling.majority_ratio
        majority = min(minority if ratio == BALANCED else max(ratio * total, 1), quiet)
    if sampling.over != "none" and sampling.minority_ratio == BALANCED:
        minority = max(majority, failed)
    return round(majority), round(minority)


def _under(
    inputs: Floats, label: Flags, majority: float, quiet: float, sampling: Sampling
) -> tuple[Integers, str | None]:
    """The positions of the quiet rows that stay."""
    every, available = np.arange(len(label)), int((~label).sum())

    def kept_by(sampler: Any, rows: Integers = every) -> Integers:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            sampler.fit_resample(inputs[rows], label[rows].astype(int))
        kept = rows[sampler.sample_indices_]
        return np.sort(kept[~label[kept]])

    if sampling.under == "tomek":
        return kept_by(TomekLinks(sampling_strategy=[0])), None
    count = round(majority if sampling.under == "random" else max(majority / quiet * available, 1))
    if count >= available:
        return every[~label], None
    if sampling.under == "random":
        return kept_by(RandomUnderSampler(sampling_strategy={0: count}, random_state=SEED)), None

    _require(label, _NEARMISS_NEIGHBOURS, "NearMiss")
    version, rows, note = int(sampling.under[-1]), every, None
    if version > 1 and label.sum() > _NEARMISS_FAILURES:
        some = np.random.default_rng(SEED).choice(every[label], _NEARMISS_FAILURES, replace=False)
        rows = np.union1d(every[~label], some)
        note = f"NearMiss measures against a sample of {_NEARMISS_FAILURES} failures."
    # Version 3 chooses among each failure's nearest rows, which must be enough.
    for shortlist in np.unique(np.minimum(_NEARMISS_NEIGHBOURS * 2 ** np.arange(20), available)):
        sampler = NearMiss(
            sampling_strategy={0: count}, version=version, n_neighbors_ver3=int(shortlist)
        )
        if len(kept := kept_by(sampler, rows)) >= count:
            break
    return kept, note


def _over(inputs: Floats, label: Flags, wanted: int, method: str) -> tuple[Floats, Flags]:
    if method != "random":
        _require(label, _NEIGHBOURS + 1, method.upper())
    # ADASYN rounds each failure's share, so it is asked for more and cut back.
    asked = wanted + int(label.sum()) * (method == "adasyn")
    kind = {"random": RandomOverSampler, "smote": SMOTE, "adasyn": ADASYN}[method]
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            sampler = kind(sampling_strategy={1: asked}, random_state=SEED)
            made = sampler.fit_resample(inputs, label.astype(int))[0][len(inputs) :]
    except RuntimeError:
        raise CannotFit("ADASYN finds no quiet row among the neighbours of any failure") from None
    made = np.random.default_rng(SEED).permutation(made)[: wanted - label.sum()]
    return np.vstack([inputs, made]), np.r_[label, np.ones(len(made), bool)]


def _require(label: Flags, fewest: int, method: str) -> None:
    if (count := label.sum()) < fewest:
        raise CannotFit(f"{method} needs {fewest} failures to learn from, and has {count}")
