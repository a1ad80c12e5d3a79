"""Each paper's own way of scoring its method. These figures are no measure of a forecast."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipefail_assets.errors import CannotFit
from pipefail_assets.evaluation.metrics import of_flags, of_order
from pipefail_assets.features.catalogue import GROUPS, PAST_FAILURES
from pipefail_assets.models.history import History
from pipefail_assets.training.inputs import Inputs
from pipefail_assets.training.learner import Lesson
from pipefail_assets.training.recipes import Recipe
from pipefail_assets.training.rows import Fold, Rows, at_random, later_years
from pipefail_assets.training.tuning import (
    KOREAS_SHARES,
    Search,
    Trial,
    choose_k,
    r_squared,
    relabelled,
)

Scores = dict[int, dict[str, float]]
"""By the years that a label covers."""
_UK_YEARS = 2


def _by_pipe(recipe: Recipe, history: History, years: int, has_history: bool = False) -> Rows:
    """A row for each pipe as it is now, with its failures of the last years."""
    pipes, recent = history.snapshot, history.watched_failures
    failures = history.count_by_pipe(recent[recent["year"] >= history.year - years])[
        history.in_service
    ]
    watched = np.minimum(history.pipes["years_watched"].to_numpy()[history.in_service], years)
    pipes = pipes.assign(failures_1=failures, weight=1.0)[watched > 0]
    table = history.features(pipes)
    if not has_history:
        of_failures = next(group for group in GROUPS.values() if PAST_FAILURES in group)
        table.features = [feature for feature in table.features if feature not in of_failures]
    rows = Rows.of(history, pipes, Inputs(recipe, table, pipes).matrix(table), 1)
    return replace(rows, years=watched[watched > 0]).thinned(recipe.most_rows)


def _on_the_test(best: Trial, training: Rows, test: Rows, threads: int) -> dict[str, float]:
    scores = Lesson(training, threads).learn(best.candidate).score(test.inputs)
    flags = of_flags(scores >= best.threshold, test.label, test.weight)
    return flags | of_order(scores, test.label.astype(float), test.weight)


def _uk(recipe: Recipe, history: History, _: pd.DataFrame, threads: int) -> Scores:
    training, test = at_random(_by_pipe(recipe, history, _UK_YEARS), (0.7, 0.3))
    best = Search(recipe, [Fold(training, test)], 0, threads).best()
    return {_UK_YEARS: _on_the_test(best, training, test, threads)}


def _korea(recipe: Recipe, history: History, _: pd.DataFrame, threads: int) -> Scores:
    rows = _by_pipe(recipe, history, len(history.watched))
    k = choose_k(recipe, rows, threads)[0]
    training, validation, test = at_random(relabelled(rows, k), KOREAS_SHARES)
    best = Search(recipe, [Fold(training, validation)], 0, threads).best()
    return {len(history.watched): _on_the_test(best, training, test, threads)}


def _etobicoke(recipe: Recipe, history: History, _: pd.DataFrame, threads: int) -> Scores:
    rows = _by_pipe(recipe, history, len(history.watched), has_history=True)
    training, validation, test = at_random(rows, (0.5, 0.25, 0.25))
    best = Search(recipe, [Fold(training, validation)], 0, threads).best()
    learner = Lesson(training, threads).learn(best.candidate)
    return {len(history.watched): {"r2": r_squared(learner, test)}}


def _barcelona(recipe: Recipe, history: History, training: pd.DataFrame, threads: int) -> Scores:
    table, scores = history.features(training), {}
    matrix = Inputs(recipe, table, training).matrix(table)
    for horizon in range(1, recipe.horizons + 1):
        rows = Rows.of(history, training, matrix, horizon)
        try:
            earlier, test = later_years(rows, horizon, 2)[-1]
            search = Search(recipe, later_years(earlier, horizon, recipe.folds), 0, threads)
            scores[horizon] = _on_the_test(
                search.best(), earlier.thinned(recipe.most_rows), test, threads
            )
        except CannotFit:
            if horizon == 1:
                raise
    return scores


class _Protocol(NamedTuple):
    score: Callable[[Recipe, History, pd.DataFrame, int], Scores]
    headline: str
    """The measure that the paper leads with."""
    description: str


_PROTOCOLS = {
    "uk": _Protocol(
        _uk, "f1", "pipes split at random, and judged on the part that chose the ratios"
    ),
    "barcelona": _Protocol(_barcelona, "mcc", "the last snapshot, with labels of several years"),
    "korea": _Protocol(_korea, "f2", "pipes split at random, and judged on relabelled labels"),
    "etobicoke": _Protocol(
        _etobicoke, "r2", "past rates, from a break category made of the same failures"
    ),
}


def own_scores(
    paper: str, recipe: Recipe, history: History, training: pd.DataFrame, threads: int
) -> pd.DataFrame:
    score, headline, description = _PROTOCOLS[paper]
    rows = [
        (description, horizon, measure, value, measure == headline)
        for horizon, measures in score(recipe, history, training, threads).items()
        for measure, value in measures.items()
    ]
    return pd.DataFrame(rows, columns=["protocol", "horizon", "measure", "value", "is_leading"])
