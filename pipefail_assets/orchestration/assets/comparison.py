"""Every model and recipe on the same later years. Each asset has a twin that searches in full."""

import time
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import pandas as pd

from pipefail_assets.errors import CannotFit
from pipefail_assets.evaluation.comparison import scores_of
from pipefail_assets.models.forecast import HORIZONS
from pipefail_assets.orchestration.assets.forecast import training_sets
from pipefail_assets.orchestration.resource import progress
from pipefail_assets.orchestration.steps import Built, Step
from pipefail_assets.report.facts import comparison_facts, paper_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.training.fitting import fit_model, with_threads
from pipefail_assets.training.recipes import Method, Recipe, in_full, paper_of
from pipefail_assets.warehouse import comparison_tables as tables
from pipefail_assets.warehouse.fitted_models import Past, model_rows, read_models
from pipefail_assets.warehouse.outcomes import read_outcome
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.table import Table

Found = dict[Table, list[pd.DataFrame]]


def methods_compared(study: Study, is_full: bool) -> dict[str, Method]:
    methods = study.settings.methods(study.settings.compared)
    return {name: in_full(name, method) if is_full else method for name, method in methods.items()}


def _of_each_year(study: Study, is_full: bool) -> dict[str, Method]:
    """Geneva's full search is made once, with the comparison of survival."""
    quick = methods_compared(study, is_full=False)
    return quick | {
        n: m for n, m in methods_compared(study, is_full).items() if isinstance(m, Recipe)
    }


def shared_rows(found: Found) -> dict[Table, pd.DataFrame]:
    return {t.shared(): pd.concat(parts).reindex(columns=t.columns) for t, parts in found.items()}


def _compare(study: Study, warehouse: Warehouse, year: int, *, is_full: bool) -> Built:
    from pipefail_assets.training.recipe_model import RecipeModel  # slow to import

    methods, found = _of_each_year(study, is_full), Found()
    past = Past(warehouse, year, methods.values())
    outcome = read_outcome(warehouse, past.history) if year <= warehouse.period().end.year else None
    for name, method in methods.items():
        training, start = past.training_for(method), time.monotonic()
        model = fit_model(method, past.history, training, study.settings.machine.threads)
        forecast, seconds = model.predict(past.history), time.monotonic() - start
        progress.info(f"  {name}: {seconds:.0f} s")
        about = {
            "seconds": seconds,
            "note": model.caveat,
            "unfitted_because": model.unfitted_because,
        }
        found.setdefault(tables.COMPARED_MODELS, []).append(
            model_rows({name: model}).assign(**about)
        )
        if outcome:
            scores = scores_of(past.history, forecast, outcome)
            found.setdefault(tables.COMPARED_YEARS, []).append(scores.assign(model=name))
        if isinstance(model, RecipeModel):
            found.setdefault(tables.RECIPE_TRIALS, []).append(model.trials.assign(model=name))
    rows = shared_rows(found)
    return Built(
        rows,
        comparison_facts(
            rows[tables.COMPARED_MODELS.shared()], rows.get(tables.COMPARED_YEARS.shared())
        ),
    )


def _as_in_the_papers(
    study: Study, warehouse: Warehouse, year: int, *, scores: Step, is_full: bool
) -> Built:
    from pipefail_assets.training.explanation import importance, projection  # slow to import
    from pipefail_assets.training.protocols import own_scores
    from pipefail_assets.training.recipe_model import RecipeModel
    from pipefail_assets.training.sweeps import sweep

    models = read_models(warehouse, tables.COMPARED_MODELS, year, scores.name)
    recipes = {
        n: m for n, m in models.items() if isinstance(m, RecipeModel) and not m.unfitted_because
    }
    past, threads = (
        Past(warehouse, year, [m.recipe for m in recipes.values()]),
        study.settings.machine.threads,
    )
    found: Found = {}
    for name, model in recipes.items():
        progress.info(f"  {name}")
        history, training, paper = past.history, past.training_for(model.recipe), paper_of(name)
        with with_threads(threads):
            own = {
                tables.RECIPE_IMPORTANCE: importance(model, history, training),
                tables.RECIPE_PROJECTIONS: projection(model, history),
            }
            if is_full and paper == "uk":
                own[tables.SWEEPS] = sweep(model.recipe, history, training, threads)
            with suppress(CannotFit):
                if paper:
                    own[tables.OWN_PROTOCOL_SCORES] = own_scores(
                        paper, model.recipe, history, training, threads
                    )
        for table, rows in own.items():
            found.setdefault(table, []).append(rows.assign(model=name))
    rows_by_table = shared_rows(found)
    return Built(rows_by_table, paper_facts(rows_by_table.get(tables.OWN_PROTOCOL_SCORES.shared())))


class Comparison(NamedTuple):
    job: str
    scores: Step
    papers: Step


def _declare(job: str, prefix: str, *, is_full: bool) -> Comparison:
    how = " With the papers' full searches." * is_full
    scores = Step(
        f"{prefix}compared_models",
        "comparison",
        tables.COMPARED_MODELS.description + how,
        deps=(training_sets,),
        reads=lambda study: list(_of_each_year(study, is_full).items()),
        sees_years=HORIZONS[-1],
        tables=tuple(table.shared() for table in tables.OF_EACH_YEAR),
        build=partial(_compare, is_full=is_full),
    )
    papers = Step(
        f"{prefix}paper_results",
        "comparison",
        "For the last year: each paper's own protocol, and what its recipe made of its inputs."
        + how,
        deps=(scores,),
        sees_years=0,
        tables=tuple(table.shared() for table in tables.OF_THE_LAST_YEAR),
        build=partial(_as_in_the_papers, scores=scores, is_full=is_full),
        only_headline=True,
    )
    return Comparison(job, scores, papers)


QUICK = _declare("compare", "", is_full=False)
FULL = _declare("compare_in_full", "full_", is_full=True)
