"""A recipe as a model."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from pipefail_assets.errors import CannotFit
from pipefail_assets.models.credibility import CredibilityTable
from pipefail_assets.models.dispersion import fit_shape
from pipefail_assets.models.forecast import HORIZONS, Forecast, Model, at_least_one
from pipefail_assets.models.history import Floats, History
from pipefail_assets.training.calibration import Calibration, next_years_failures
from pipefail_assets.training.inputs import Inputs
from pipefail_assets.training.learner import Candidate, Learner, Lesson
from pipefail_assets.training.recipes import OF_RATES, Recipe
from pipefail_assets.training.rows import Rows, later_years
from pipefail_assets.training.tuning import Search, choose_k, relabelled

_LEAST_YEAR = 0.25  # of the first year's failures, in any later year


class Fitted(NamedTuple):
    candidate: Candidate
    learner: Learner
    calibration: Calibration


class RecipeModel(Model):
    def __init__(self, recipe: Recipe, threads: int) -> None:
        super().__init__(threads)
        self.recipe = recipe
        self.by_horizon: dict[int, Fitted] = {}
        self.trials = pd.DataFrame()

    def fit(self, history: History, training: pd.DataFrame) -> Self:
        try:
            self.caveat = " ".join(dict.fromkeys(self._fit(history, training))) or None
        except CannotFit as cause:
            self.stand_in(cause)
        return self

    def _fit(self, history: History, training: pd.DataFrame) -> list[str]:
        recipe, table = self.recipe, history.features(training)
        self.inputs = Inputs(recipe, table, training)
        self.features_used, matrix = self.inputs.features, self.inputs.matrix(table)
        rows = Rows.of(history, training, matrix, 1).thinned(recipe.most_rows)
        later_years(rows, 1, recipe.folds)  # too short a past is refused before K is searched for
        self.k, tried, remark = choose_k(recipe, rows, self.threads)
        self.trials, notes = tried.assign(horizon=1), [remark]
        for horizon in range(1, recipe.horizons + 1):
            of_horizon = Rows.of(history, training, matrix, horizon).thinned(recipe.most_rows)
            try:
                notes += self._fit_horizon(of_horizon, horizon)
            except CannotFit as cause:
                if horizon == 1:
                    raise
                notes.append(f"From {horizon} years on its rate is steady, as {cause}.")
                break
        if (stood_for := round(rows.weight.sum())) > len(rows):
            notes.append(f"It learns from a sample: {len(rows):,} of {stood_for:,} pipe-years.")
        first, km = self.by_horizon[1], history.km[training["pipe"]]
        if not np.ptp(scores := first.learner.score(matrix)):
            raise CannotFit("its estimator gives every pipe the same score")
        self._shape = fit_shape(training, km * first.calibration.shares_per_km(scores, km))
        return list(filter(None, notes))

    def _fit_horizon(self, rows: Rows, horizon: int) -> list[str]:
        search = Search(
            self.recipe, later_years(rows, horizon, self.recipe.folds), self.k, self.threads
        )
        is_tuned = horizon == 1 or self.recipe.tunes_each_horizon
        best = search.best() if is_tuned else search.attempt(self.by_horizon[1].candidate)
        learner = Lesson(relabelled(rows, self.k), self.threads).learn(best.candidate)
        calibration = Calibration(
            best.scores, [fold.validation for fold in search.folds], best.threshold
        )
        self.by_horizon[horizon] = Fitted(best.candidate, learner, calibration)
        self.trials = pd.concat([self.trials, search.table(best).assign(horizon=horizon)])
        overfitted = ["Every candidate was overfitted, and the least so is used."]
        return learner.notes + overfitted * search.is_overfitted(best)

    def predict(self, history: History) -> Forecast:
        if self.unfitted_because or not len(history.snapshot):
            return CredibilityTable(self.threads).predict(history)
        matrix, km = (
            self.inputs.matrix(history.features(history.snapshot)),
            history.km[history.in_service],
        )
        a_year = next_years_failures(history)
        columns: list[Floats] = []
        flagged = {}
        for horizon in HORIZONS:
            if fitted := self.by_horizon.get(horizon):
                scores = fitted.learner.score(matrix)
                yearly = a_year * fitted.calibration.shares_per_km(scores, km)
                if fitted.candidate.estimator not in OF_RATES:
                    flagged[horizon] = fitted.calibration.flags(scores)
            least = columns[-1] + _LEAST_YEAR * columns[0] if columns else 0
            columns.append(np.maximum(horizon * yearly, least))
        expected = np.column_stack(columns) * km[:, None]
        return Forecast(columns[0], expected, at_least_one(expected, self._shape), flagged)

    def contributions(self, history: History) -> pd.DataFrame:
        if self.unfitted_because:
            return CredibilityTable(self.threads).contributions(history)
        _, learner, calibration = self.by_horizon[1]
        return calibration.contributions(history, self.inputs, learner.score)
