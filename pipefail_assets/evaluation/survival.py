"""Forecasts of survival against the years that followed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sksurv.nonparametric import kaplan_meier_estimator

from pipefail_assets.evaluation.backtest import Later
from pipefail_assets.evaluation.bootstrap import block_weights, street_blocks, with_intervals
from pipefail_assets.evaluation.comparison import REFERENCE
from pipefail_assets.evaluation.pooling import FEWEST_FAILURES_TO_JUDGE
from pipefail_assets.models.history import Floats, History, Integers
from pipefail_assets.survival.outlook import NETWORK, outlook
from pipefail_assets.survival.prospects import Prospects

_RISK_STEPS = 2000
_MAIN_MATERIAL_SHARE = 0.02


def brier_terms(survival: Floats, later: Later) -> Floats:
    """By pipe and year. A retired pipe's say passes to those that stayed."""
    time, has_failed = later.spells()
    ends, staying = kaplan_meier_estimator(has_failed, time.astype(float), reverse=True)
    years = np.arange(1, later.years + 1)
    in_view = np.r_[1, staying][np.searchsorted(ends, years)]  # the share still watched in each
    weights = 1 / np.where(in_view > 0, in_view, np.inf)
    is_dead = has_failed[:, None] & (time[:, None] <= years)
    is_alive = ~is_dead & (time[:, None] >= years)
    return (
        is_dead * survival**2 * weights[time - 1, None] + is_alive * (1 - survival) ** 2 * weights
    )


def concordance(risk: Floats, later: Later, blocks: Integers, weights: Floats) -> Floats:
    """Harrell's, by years, for each row of weights of the blocks. Risks are told apart in steps."""
    (time, has_failed), shape = later.spells(), (weights.shape[1], _RISK_STEPS)
    step = (np.searchsorted(np.sort(risk), risk) * _RISK_STEPS) // len(risk)

    def by_step(chosen: np.ndarray) -> Floats:
        cells = np.ravel_multi_index((blocks[chosen], step[chosen]), shape)
        return weights @ np.bincount(cells, minlength=np.prod(shape)).reshape(shape)

    right, pairs = np.zeros((2, len(weights)))
    for year in range(1, later.years + 1):
        is_case = has_failed & (time == year)
        cases, others = by_step(is_case), by_step(~is_case & (time >= year))
        right += (cases * (others.cumsum(axis=1) - others / 2)).sum(axis=1)
        pairs += cases.sum(axis=1) * others.sum(axis=1)
    return right / np.where(pairs > 0, pairs, np.nan)


def survival_scores(history: History, survival: Mapping[str, Floats], later: Later) -> pd.DataFrame:
    """Each model's measures, and their differences from the default's in the same resamples."""
    blocks, weights = street_blocks(history.pipes)[history.in_service], block_weights()
    weights = np.vstack([np.ones(weights.shape[1]), weights])
    last = np.clip(np.ceil(later.years_in_service).astype(int), 1, None) - 1
    has_failed = later.spells()[1]

    def total(values: Floats) -> Floats:
        return weights @ np.bincount(blocks, values, weights.shape[1])

    def measures(own: Floats) -> dict[str, Floats]:
        terms, pipes = brier_terms(own, later), total(np.ones(len(own)))
        return {
            "brier": total(terms[:, -1]) / pipes,
            "mean_brier": total(terms.mean(axis=1)) / pipes,
            "concordance": concordance(1 - own[:, -1], later, blocks, weights),
            "failed_pipes_ratio": total(1 - own[np.arange(len(own)), last]) / total(has_failed),
        }

    found = {name: measures(own) for name, own in survival.items()}
    rows = [
        (name, measure, values[0], (lead := values - found[REFERENCE][measure])[0], lead[1:])
        for name, own in found.items()
        for measure, values in own.items()
    ]
    table = with_intervals(
        pd.DataFrame(rows, columns=["model", "measure", "value", "lead", "resamples"])
    )
    is_enough = has_failed.sum() >= FEWEST_FAILURES_TO_JUDGE
    return table.assign(is_clear=is_enough & ((table["low"] > 0) | (table["high"] < 0)))


def totals_and_outcomes(history: History, prospects: Prospects, later: Later) -> pd.DataFrame:
    """By main material, and by fifths of length in the order of risk. A pipe that was retired
    counts until then."""
    km, material = (
        history.km[history.in_service],
        history.pipes["material"].iloc[history.in_service],
    )
    material = material.astype("str").reset_index(drop=True)
    share = pd.Series(km).groupby(material).transform("sum") / km.sum()
    order = np.argsort(-prospects.expected(later.years) / km, kind="stable")
    fifth = (km[order].cumsum() - km[order] / 2) * 5 // km.sum() + 1
    factors = {
        "material": material.where(share >= _MAIN_MATERIAL_SHARE, "other"),
        "risk quintile": pd.Series(fifth.astype(int), order).sort_index(),
    }
    watched = prospects.watched_for(np.maximum(later.years_in_service / later.years, 1e-9))
    table = outlook(watched, factors, later.years).groupby(["factor", "class"], sort=False).tail(1)
    failures = pd.Series(later.failures.sum(axis=1))
    observed = {
        (factor, str(name)): count
        for factor, classes in {NETWORK: pd.Series("all", failures.index), **factors}.items()
        for name, count in failures.groupby(classes).sum().items()
    }
    return table.assign(
        failures=[observed[key] for key in zip(table["factor"], table["class"], strict=True)]
    )
