"""A paper's model of the time to the next failure, and the step from that to a ranking."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from pipefail_assets.errors import CannotFit
from pipefail_assets.models.credibility import CredibilityTable
from pipefail_assets.models.dispersion import fit_shape
from pipefail_assets.models.forecast import Forecast, Model
from pipefail_assets.models.history import Floats, History, Integers
from pipefail_assets.training.calibration import Calibration, next_years_failures
from pipefail_assets.training.inputs import Inputs
from pipefail_assets.training.recipes import TimeRecipe
from pipefail_assets.training.rows import Rows

FEWEST_EVENTS = 30


class TimeModel(Model):
    """Its survival is the paper's own. For a ranking, the first year's hazard is calibrated like
    any recipe's score, on the training set."""

    _inputs: Inputs

    def __init__(self, recipe: TimeRecipe, threads: int) -> None:
        super().__init__(threads)
        self.recipe = recipe

    @abstractmethod
    def learn(self, history: History) -> None: ...

    @abstractmethod
    def _hazards(self, inputs: Floats, clock: Floats, horizons: Sequence[int]) -> Floats: ...

    @abstractmethod
    def _clock(self, history: History, rows: pd.DataFrame) -> Floats:
        """The years that have already passed, of the time that it models."""

    def _matrix(self, history: History, rows: pd.DataFrame) -> Floats:
        return self._inputs.matrix(history.features(rows)).astype(float)

    def hazards(self, history: History, rows: pd.DataFrame, horizons: Sequence[int]) -> Floats:
        """For pipe-years, the cumulative hazard within each horizon."""
        return self._hazards(self._matrix(history, rows), self._clock(history, rows), horizons)

    @abstractmethod
    def as_in_the_paper(self, history: History) -> pd.DataFrame:
        """What the paper reports of it: each `topic`, `class`, `measure` and `value`."""

    def fit(self, history: History, training: pd.DataFrame) -> Self:
        try:
            if not (training["failures_1"] > 0).any():
                raise CannotFit("it has no failure to learn from")
            self.learn(history)
        except CannotFit as cause:
            self.stand_in(cause)
            return self
        scores = self._scores(history, training)
        rows = Rows.of(history, training, scores, 1)
        self._calibration = Calibration([scores], [rows], np.inf)
        self._shape = fit_shape(
            training, rows.km * self._calibration.shares_per_km(scores, rows.km)
        )
        return self

    def _score(self, inputs: Floats, clock: Floats) -> Floats:
        return np.log(np.maximum(self._hazards(inputs.astype(float), clock, [1])[:, 0], 1e-9))

    def _scores(self, history: History, rows: pd.DataFrame) -> Floats:
        return self._score(self._matrix(history, rows), self._clock(history, rows))

    def contributions(self, history: History) -> pd.DataFrame:
        if self.unfitted_because:
            return CredibilityTable(self.threads).contributions(history)
        score = partial(self._score, clock=self._clock(history, history.snapshot))
        return self._calibration.contributions(history, self._inputs, score)

    def predict(self, history: History) -> Forecast:
        if self.unfitted_because or not len(history.snapshot):
            return CredibilityTable(self.threads).predict(history)
        scores, km = self._scores(history, history.snapshot), history.km[history.in_service]
        rate = next_years_failures(history) * self._calibration.shares_per_km(scores, km)
        return Forecast.from_rate(history, rate, self._shape)


def pipe_years(history: History, pipes: Integers, years: Integers) -> pd.DataFrame:
    """These pipes as they were on 1 January of these years, with a snapshot's columns."""
    rows = pd.DataFrame({"pipe": pipes, "year": years})
    log = rows.reset_index().merge(history.failures, on="pipe", suffixes=("", "_of_failure"))
    earlier = log[log["year_of_failure"] < log["year"]].groupby("index")["year_of_failure"]
    return rows.assign(
        past_failures=earlier.size().reindex(rows.index, fill_value=0),
        years_since_failure=rows["year"] - earlier.max(),
    )


def lots(history: History, pipes: Integers) -> Floats:
    """From 0 to 1 by each pipe's id, for splits and samples that no order of rows can change."""
    return pd.util.hash_array(history.pipes["id_hash"].to_numpy()[pipes]) / 2.0**64


def findings(topic: str, by_class: dict[str, dict[str, float]]) -> pd.DataFrame:
    rows = [(topic, name, *pair) for name, values in by_class.items() for pair in values.items()]
    return pd.DataFrame(rows, columns=["topic", "class", "measure", "value"])
