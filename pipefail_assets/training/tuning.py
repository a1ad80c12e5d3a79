"""Choosing among a recipe's candidates, and its threshold, on rows that they did not learn from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import optuna
import pandas as pd
from sklearn.metrics import r2_score

from pipefail_assets.errors import CannotFit
from pipefail_assets.evaluation.metrics import at_thresholds, of_flags
from pipefail_assets.models.estimators import ESTIMATORS, SEED, Average
from pipefail_assets.models.history import Floats
from pipefail_assets.training.learner import Candidate, Learner, Lesson
from pipefail_assets.training.recipes import Recipe
from pipefail_assets.training.relabelling import PAPERS_K, Relabelling
from pipefail_assets.training.rows import Fold, Rows, at_random

KOREAS_SHARES = (0.75, 0.10, 0.15)
_LEAST_F2 = 0.9
_ROWS_FOR_TUNING = 0.2  # of the recipe's `most_rows`
_THRESHOLDS = 1 - np.geomspace(1, 1e-4, 300)

optuna.logging.set_verbosity(optuna.logging.WARNING)


class Trial(NamedTuple):
    candidate: Candidate
    value: float
    overfit: float
    """How much better it does on what it learnt from."""
    threshold: float
    scores: list[Floats]
    """Of each fold's validation rows."""
    learner: Learner
    """The last fold's."""


class Search:
    def __init__(self, recipe: Recipe, folds: Sequence[Fold], k: int, threads: int) -> None:
        self._recipe, self.trials = recipe, list[Trial]()
        most = round(recipe.most_rows * _ROWS_FOR_TUNING)
        self.folds = [Fold(fold.training.thinned(most), fold.validation) for fold in folds]
        self._lessons = [Lesson(relabelled(fold.training, k), threads) for fold in self.folds]

    def best(self) -> Trial:
        """For each estimator the best way to sample, then its parameters by Optuna."""
        recipe, found = self._recipe, dict[str, Trial]()
        for name in sorted(recipe.estimator, key=lambda name: name == "average"):
            starts: list[dict[str, Any]] = [{}]
            if name == "neural_network":
                starts = [{"hidden_nodes": nodes} for nodes in recipe.hidden_nodes]
            elif name == "average":
                starts = [
                    {m: dict(found[m].candidate.parameters) for m in Average.MEMBERS if m in found}
                ]
            first = self._best_of([Candidate(name, s, p) for s in recipe.samplings for p in starts])
            found[name] = self._tuned(first)
        return max(found.values(), key=self._merit)

    def _best_of(self, candidates: list[Candidate]) -> Trial:
        trials, causes = [], []
        for candidate in candidates:
            try:
                trials.append(self.attempt(candidate))
            except CannotFit as cause:
                causes.append(cause)
        if not trials:
            raise causes[0]
        return max(trials, key=self._merit)

    def _tuned(self, first: Trial) -> Trial:
        space, trials = ESTIMATORS[first.candidate.estimator].SPACE, [first]
        sampler = optuna.samplers.TPESampler(
            seed=SEED, n_startup_trials=max(self._recipe.trials // 2, 1)
        )
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for _ in range(self._recipe.trials if space else 0):
            asked = study.ask()
            parameters = {
                name: asked.suggest_int(name, low, int(high), log=True)
                if isinstance(low, int)
                else asked.suggest_float(name, low, high, log=True)
                for name, (_, low, high) in space.items()
            }
            trials.append(self.attempt(first.candidate._replace(parameters=parameters)))
            study.tell(asked, self._merit(trials[-1]))
        return max(trials, key=self._merit)

    def is_overfitted(self, trial: Trial) -> bool:
        return bool(trial.overfit >= (self._recipe.most_overfit or np.inf))

    def _merit(self, trial: Trial) -> float:
        """Any that is not overfitted comes before any that is."""
        return round(-1 - trial.overfit if self.is_overfitted(trial) else trial.value, 9)

    def attempt(self, candidate: Candidate) -> Trial:
        learners = [lesson.learn(candidate) for lesson in self._lessons]
        pairs = list(zip(learners, self.folds, strict=True))
        scores = [learner.score(fold.validation.inputs) for learner, fold in pairs]
        by_r2, measure = self._recipe.judged_by == "r2", self._recipe.judged_by
        thresholds = np.unique(np.quantile(np.concatenate(scores), _THRESHOLDS))
        curves = [
            at_thresholds(own, fold.validation.label, fold.validation.weight, thresholds)
            for own, fold in zip(scores, self.folds, strict=True)
        ]
        curve = np.mean([of_fold["f1" if by_r2 else measure] for of_fold in curves], axis=0)
        threshold = float(thresholds[curve.argmax()])

        def judged(learner: Learner, rows: Rows) -> float:
            if by_r2:
                return r_squared(learner, rows)
            flagged = learner.score(rows.inputs) >= threshold
            return of_flags(flagged, rows.label, rows.weight)[measure]

        value = (
            np.mean([judged(one, fold.validation) for one, fold in pairs]) if by_r2 else curve.max()
        )
        overfit: Any = np.nan
        if self._recipe.most_overfit:
            overfit = np.mean([judged(learner, fold.training) for learner, fold in pairs]) - value
        self.trials.append(Trial(candidate, float(value), overfit, threshold, scores, learners[-1]))
        return self.trials[-1]

    def table(self, chosen: Trial) -> pd.DataFrame:
        rows = [
            (
                t.candidate.spelt(),
                self._recipe.judged_by,
                t.value,
                t.overfit,
                t.threshold,
                t is chosen,
            )
            for t in self.trials
        ]
        return pd.DataFrame(
            rows, columns=["candidate", "measure", "value", "overfit", "threshold", "is_chosen"]
        )


def r_squared(learner: Learner, rows: Rows) -> float:
    return float(r2_score(rows.rates, learner.rates(rows.inputs), sample_weight=rows.exposure))


def relabelled(rows: Rows, k: int) -> Rows:
    return Relabelling(rows, k).rows(k) if k else rows


def choose_k(recipe: Recipe, rows: Rows, threads: int) -> tuple[int, pd.DataFrame, str | None]:
    """The smallest K at which real failures score above relabelled rows, by their medians, and F2
    on a random part of the relabelled rows passes 0.9. With what was tried, and any remark."""
    options = sorted({*recipe.relabel})
    if len(options) == 1:
        return options[0], pd.DataFrame(), None
    relabelling, tried = Relabelling(rows, options[-1]), []
    candidate = Candidate(recipe.estimator[0], recipe.samplings[0], {})
    for k in (k for k in options if k <= relabelling.most_k):
        training, validation, test = at_random(relabelling.rows(k), KOREAS_SHARES)
        trial = Search(
            recipe.but(judged_by="f2"), [Fold(training, validation)], 0, threads
        ).attempt(candidate)
        scores = pd.Series(trial.learner.score(test.inputs))
        f2 = of_flags(scores.to_numpy() >= trial.threshold, test.label, test.weight)["f2"]
        real, others = (
            scores[side].median() for side in (test.failures > 0, test.label & (test.failures == 0))
        )
        passes = f2 > _LEAST_F2 and (real > others or not k)
        medians = f"median scores {real:.2f} for failures and {others:.2f} for relabelled rows"
        tried.append((f"K = {k}" + f", {medians}" * bool(k), "f2, relabelled", f2, passes))
        if passes:
            break
    table = pd.DataFrame(tried, columns=["candidate", "measure", "value", "is_chosen"])
    if table["is_chosen"].any():
        return k, table, None
    k = min(options, key=lambda option: abs(option - PAPERS_K))
    table["is_chosen"] = np.equal(options[: len(table)], k)
    return (
        k,
        table,
        f"No K has both F2 over 0.9 and real failures above relabelled rows, so K = {k}.",
    )
