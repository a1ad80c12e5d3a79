"""Every model of survival, fitted as of one year and scored on those that followed."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from pipefail_assets.evaluation.backtest import Later
from pipefail_assets.evaluation.comparison import REFERENCE
from pipefail_assets.models.forecast import Model
from pipefail_assets.models.history import Floats, History
from pipefail_assets.orchestration.assets.comparison import (
    Found,
    gather,
    methods_compared,
    shared_rows,
)
from pipefail_assets.orchestration.assets.forecast import training_sets
from pipefail_assets.orchestration.resource import progress
from pipefail_assets.orchestration.steps import Built, Fitting, Step
from pipefail_assets.report.facts import preview
from pipefail_assets.study.folder import Study
from pipefail_assets.study.period import FOLLOW_UP_YEARS
from pipefail_assets.survival.ageing import Ageing
from pipefail_assets.survival.experts import Experts
from pipefail_assets.survival.prospects import SURVIVALS, Prospects
from pipefail_assets.threads import with_threads
from pipefail_assets.training.fitting import fit_model
from pipefail_assets.training.recipes import Method, TimeRecipe
from pipefail_assets.warehouse import survival_tables as tables
from pipefail_assets.warehouse.fitted_models import Past
from pipefail_assets.warehouse.outcomes import read_later
from pipefail_assets.warehouse.past import read_segment_ids
from pipefail_assets.warehouse.prospects import known_experts
from pipefail_assets.warehouse.store import Warehouse

_HORIZONS = sorted({*range(1, FOLLOW_UP_YEARS + 1), *SURVIVALS, 15, 40})
_CURVES = 500


def _methods(study: Study, is_full: bool) -> dict[str, Method]:
    every = methods_compared(study, is_full)
    return {n: m for n, m in every.items() if isinstance(m, TimeRecipe) or n in (REFERENCE, "leyp")}


def _compare(study: Study, warehouse: Warehouse, year: int, *, is_full: bool) -> Built | Fitting:
    methods, experts = _methods(study, is_full), known_experts(study, warehouse)
    past, threads = Past(warehouse, year, methods.values()), study.settings.machine.threads
    later, ids = read_later(warehouse, past.history), read_segment_ids(warehouse, past.history)
    if not later.failures.any():
        return Built({}, {"nothing to score": "No whole year with a failure has followed."})
    jobs = [partial(fit_model, *past.for_a_fit(method), threads) for method in methods.values()]
    return Fitting(jobs, partial(_scored, list(methods), past.history, later, ids, experts))


def _scored(
    names: list[str],
    history: History,
    later: Later,
    ids: pd.Series,
    experts: Experts,
    models: Iterator[Model],
) -> Built:
    from pipefail_assets.evaluation.survival import survival_scores, totals_and_outcomes  # slow
    from pipefail_assets.models.leyp import Leyp
    from pipefail_assets.training.geneva import GenevaNetwork
    from pipefail_assets.training.time_model import TimeModel

    found, survival, notes = Found(), {}, {}
    for name, model in zip(names, models, strict=True):
        progress.info(f"  {name}")
        own, notes[name] = {}, model.caveat
        with with_threads(1):
            if model.unfitted_because:
                continue
            if isinstance(model, TimeModel):
                survival[name] = np.exp(-model.hazards(history, history.snapshot, _HORIZONS))
                own[tables.SURVIVAL_FINDINGS] = model.as_in_the_paper(history)
            elif isinstance(model, Leyp):
                survival[name] = 1 - model.within(history, _HORIZONS)[1]
            else:
                prospects = Prospects.of(Ageing(history, experts), model.predict(history).columns())
                survival[name] = np.column_stack([prospects.survival(h) for h in _HORIZONS])
                own[tables.SURVIVAL_TOTALS] = totals_and_outcomes(history, prospects, later)
        if isinstance(model, GenevaNetwork):
            own[tables.GENEVA_TRAINING_SET] = model.rows.assign(
                pipe_id=ids[model.rows["pipe"]].array
            )
        own[tables.SURVIVAL_BY_MATERIAL], own[tables.SURVIVAL_CURVES] = _curves(
            history, ids, survival[name]
        )
        gather(found, name, own)
    scores = survival_scores(history, {n: s[:, : later.years] for n, s in survival.items()}, later)
    unfitted = pd.DataFrame({"model": [name for name in names if name not in survival]})
    scores = pd.concat([scores, unfitted]) if len(unfitted) else scores
    found[tables.SURVIVAL_SCORES] = [scores.assign(note=scores["model"].map(notes))]
    last = {
        t: [rows.assign(last_year=history.year + later.years - 1) for rows in parts]
        for t, parts in found.items()
    }
    return Built(
        shared_rows(last), {"scores": preview(scores.drop(columns="resamples"), len(scores))}
    )


def _curves(
    history: History, ids: pd.Series, survival: Floats
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By material, and for a sample of pipes."""
    pipes = history.pipes.iloc[history.in_service]
    table = pd.DataFrame(survival, pipes.index, pd.Index(_HORIZONS, name="horizon"))
    quartiles = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}
    groups = table.groupby(pipes["material"].astype("str"))
    by_material = pd.DataFrame({name: groups.quantile(q).stack() for name, q in quartiles.items()})
    sample = table.loc[pipes["id_hash"].nsmallest(_CURVES).index].assign(pipe_id=ids)
    return by_material.reset_index(), sample.melt(
        "pipe_id", var_name="horizon", value_name="survival"
    )


def _declare(prefix: str, *, is_full: bool) -> Step:
    return Step(
        f"{prefix}compared_survival",
        "comparison",
        tables.SURVIVAL_SCORES.description + " With Geneva's full search." * is_full,
        deps=(training_sets,),
        reads=lambda study: [*_methods(study, is_full).items(), study.settings.expert_curves],
        sees_years=FOLLOW_UP_YEARS,
        tables=tuple(table.shared() for table in tables.OF_A_COMPARISON),
        build=partial(_compare, is_full=is_full),
    )


QUICK_JOB, FULL_JOB = "compare_survival", "compare_survival_in_full"
SURVIVAL_JOBS = {QUICK_JOB: _declare("", is_full=False), FULL_JOB: _declare("full_", is_full=True)}
