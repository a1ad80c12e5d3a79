"""Every model and recipe on the same later years. Each asset has a twin that searches in full."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import pandas as pd

from pipefail_assets.models.forecast import HORIZONS, Model
from pipefail_assets.orchestration.assets.forecast import training_sets
from pipefail_assets.orchestration.resource import progress
from pipefail_assets.orchestration.steps import Built, Fitting, Step
from pipefail_assets.report.facts import comparison_facts, paper_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.training.recipes import Method, Recipe, in_full, paper_of
from pipefail_assets.warehouse import comparison_tables as tables
from pipefail_assets.warehouse.fitted_models import Past, model_rows, read_models
from pipefail_assets.warehouse.outcomes import read_outcome
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.table import Table

Found = dict[Table, list[pd.DataFrame]]
_MOST_PIPES_AT_ONCE = 1_000_000  # each process holds the whole network


def methods_compared(study: Study, is_full: bool) -> dict[str, Method]:
    methods = study.settings.methods(study.settings.compared)
    return {name: in_full(name, method) if is_full else method for name, method in methods.items()}


def _of_each_year(study: Study, is_full: bool) -> dict[str, Method]:
    """Geneva's full search is made once, with the comparison of survival."""
    quick = methods_compared(study, is_full=False)
    return quick | {
        n: m for n, m in methods_compared(study, is_full).items() if isinstance(m, Recipe)
    }


def _fits_at_once(study: Study, warehouse: Warehouse) -> int:
    (pipes,) = warehouse.row("select count(*) from segments")
    recipes = sum(isinstance(m, Recipe) for m in methods_compared(study, False).values())
    return max(min(study.settings.machine.threads, recipes, _MOST_PIPES_AT_ONCE // (pipes or 1)), 1)


def _threads_of_a_fit(study: Study, warehouse: Warehouse) -> int:
    return study.settings.machine.threads // _fits_at_once(study, warehouse)


def gather(found: Found, model: str, own: Mapping[Table, pd.DataFrame | None]) -> None:
    for table, rows in own.items():
        if rows is not None:
            found.setdefault(table, []).append(rows.assign(model=model))


def shared_rows(found: Found) -> dict[Table, pd.DataFrame]:
    return {t.shared(): pd.concat(parts).reindex(columns=t.columns) for t, parts in found.items()}


def _compare(study: Study, warehouse: Warehouse, year: int, *, is_full: bool) -> Fitting:
    from pipefail_assets.training.recipe_model import RecipeModel  # slow to import
    from pipefail_assets.training.trials import fit_and_score

    methods, threads = _of_each_year(study, is_full), _threads_of_a_fit(study, warehouse)
    past = Past(warehouse, year, methods.values())
    outcome = read_outcome(warehouse, past.history) if year <= warehouse.period().end.year else None

    def finish(results: Iterator[tuple[Model, float, pd.DataFrame | None]]) -> Built:
        found = Found()
        for name, (model, seconds, scores) in zip(methods, results, strict=True):
            progress.info(f"  {name} for {year}: {seconds:.0f} s")
            fit = model_rows({name: model}).assign(
                seconds=seconds, note=model.caveat, unfitted_because=model.unfitted_because
            )
            trials = model.trials if isinstance(model, RecipeModel) else None
            gather(found, name, dict(zip(tables.OF_EACH_YEAR, (fit, scores, trials), strict=True)))
        rows = shared_rows(found)
        fits, every = (
            rows[tables.COMPARED_MODELS.shared()],
            rows.get(tables.COMPARED_YEARS.shared()),
        )
        return Built(rows, comparison_facts(fits, every))

    jobs = [partial(fit_and_score, *past.for_a_fit(m), threads, outcome) for m in methods.values()]
    return Fitting(jobs, finish)


def _as_in_the_papers(
    study: Study, warehouse: Warehouse, year: int, *, scores: Step, is_full: bool
) -> Fitting:
    from pipefail_assets.training.recipe_model import RecipeModel  # slow to import
    from pipefail_assets.training.trials import as_in_its_paper

    models = read_models(warehouse, tables.COMPARED_MODELS, year, scores.name)
    recipes = {
        n: m for n, m in models.items() if isinstance(m, RecipeModel) and not m.unfitted_because
    }
    past = Past(warehouse, year, [model.recipe for model in recipes.values()])
    threads = _threads_of_a_fit(study, warehouse)

    def finish(results: Iterator[list[pd.DataFrame | None]]) -> Built:
        found = Found()
        for name, parts in zip(recipes, results, strict=True):
            progress.info(f"  {name}")
            gather(found, name, dict(zip(tables.OF_THE_LAST_YEAR, parts, strict=True)))
        rows = shared_rows(found)
        return Built(rows, paper_facts(rows.get(tables.OWN_PROTOCOL_SCORES.shared())))

    jobs = [
        partial(
            as_in_its_paper,
            model,
            paper_of(name),
            past.history,
            past.training_for(model.recipe),
            threads,
            is_full,
        )
        for name, model in recipes.items()
    ]
    return Fitting(jobs, finish)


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
        fits_at_once=_fits_at_once,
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
        fits_at_once=_fits_at_once,
    )
    return Comparison(job, scores, papers)


QUICK = _declare("compare", "", is_full=False)
FULL = _declare("compare_in_full", "full_", is_full=True)
