"""Geneva's network: the years until the next failure, learnt from failures alone."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from pipefail_assets.errors import CannotFit
from pipefail_assets.models.history import Floats, History
from pipefail_assets.models.perceptron import ACTIVATIONS, ALGORITHMS, SCALINGS, Design, Perceptron
from pipefail_assets.survival.experts import Experts, made_of
from pipefail_assets.survival.prospects import class_of
from pipefail_assets.training.inputs import Inputs
from pipefail_assets.training.recipes import Recipe
from pipefail_assets.training.time_model import FEWEST_EVENTS, TimeModel, findings, lots, pipe_years

REAL, GENERATED = "real", "generated"
_FAILED_SHARE = 0.1
_PARTS = {"training": 0.8, "validation": 0.9, "test": 1.0}
_MOST_ROWS = 6_000


def training_set(history: History, experts: Experts) -> pd.DataFrame:
    """A row for each failure, with the `years_to_failure` since the last one or since laying."""
    log = history.failures.sort_values(["pipe", "time"], ignore_index=True)
    before = log.groupby("pipe")["time"].shift().fillna(pd.Series(history.laid[log["pipe"]]))
    real = pipe_years(history, log["pipe"].to_numpy(), log["year"].to_numpy()).assign(
        past_failures=log.groupby("pipe").cumcount(),
        years_to_failure=(log["time"] - before).clip(lower=0),
        origin=REAL,
    )
    rows = pd.concat([real, _generated(history, experts)], ignore_index=True)
    random = np.random.default_rng(0)
    rows = rows.iloc[random.permutation(len(rows))[:_MOST_ROWS]].reset_index(drop=True)
    part = np.searchsorted(list(_PARTS.values()), (np.arange(len(rows)) + 0.5) / max(len(rows), 1))
    return rows.assign(part=np.array(list(_PARTS))[part], failures_1=1.0)


def _generated(history: History, experts: Experts) -> pd.DataFrame:
    """First failures for pipes that had none, until a tenth of each named material has failed."""
    random, has_failed = np.random.default_rng(1), history.count_by_pipe(history.failures) > 0
    ages = np.full(len(has_failed), np.nan)
    for name, curve in experts.items():
        own = made_of(history.pipes, name)
        quiet = np.flatnonzero(own & ~has_failed)
        lacking = max(int(np.ceil(_FAILED_SHARE * own.sum())) - (own & has_failed).sum(), 0)
        chosen = quiet[np.argsort(lots(history, quiet))[:lacking]]
        ages[chosen] = curve.scale * random.weibull(curve.shape, len(chosen))
    pipes = np.flatnonzero(~np.isnan(ages))
    rows = pipe_years(history, pipes, np.full(len(pipes), history.year))
    return rows.assign(years_to_failure=ages[pipes], origin=GENERATED)


class GenevaNetwork(TimeModel):
    def learn(self, history: History) -> None:
        self.rows = rows = training_set(
            history, self.recipe.experts if self.recipe.generates else {}
        )
        if (rows["origin"] == REAL).sum() < FEWEST_EVENTS:
            raise CannotFit(f"it needs {FEWEST_EVENTS} failures")
        if self.recipe.generates and not (rows["origin"] == GENERATED).any():
            self.caveat = (
                "No failure is generated, as no material of [experts] is under 10% failed."
            )
        self._inputs = Inputs(Recipe(inputs=["geneva"]), history.features(rows), rows)
        self.features_used, inputs = self._inputs.features, self._matrix(history, rows)
        training, validation = (
            (inputs[chosen], rows["years_to_failure"].to_numpy()[chosen])
            for chosen in (rows["part"] == "training", rows["part"] == "validation")
        )
        tried: dict[Design, Perceptron] = {}

        def best_of(designs: list[Design]) -> Perceptron:
            tried.update(
                {d: Perceptron(d, training, validation) for d in designs if d not in tried}
            )
            return min(tried.values(), key=lambda network: network.validation_error)

        sizes = product(self.recipe.hidden_nodes, range(self.recipe.starts))
        nodes, start, *_ = best_of([Design(*size) for size in sizes]).design
        ways = product(SCALINGS, ACTIVATIONS, ALGORITHMS)
        self._network = best_of([Design(nodes, start, *way) for way in ways])
        self._tried = {str(design): network.validation_error for design, network in tried.items()}

    def _clock(self, history: History, rows: pd.DataFrame) -> Floats:
        since = rows["years_since_failure"].to_numpy(float) - 0.5
        return np.where(np.isnan(since), rows["year"] - history.laid[rows["pipe"]], since)

    def years_left(self, history: History, rows: pd.DataFrame) -> Floats:
        """Below zero for a pipe that is overdue."""
        return self._network.predict(self._matrix(history, rows)) - self._clock(history, rows)

    def _hazards(self, inputs: Floats, clock: Floats, horizons: Sequence[int]) -> Floats:
        """The paper gives one time. Here it is the middle of a logistic distribution with the
        validation set's error, given that the pipe has lasted so far."""
        spread = max(np.sqrt(3 * self._network.validation_error) / np.pi, 0.1)
        due = np.add.outer(clock - self._network.predict(inputs), [0, *horizons]) / spread
        hazards = np.logaddexp(0, due)
        return hazards[:, 1:] - hazards[:, :1]

    def as_in_the_paper(self, history: History) -> pd.DataFrame:
        real = self.rows[self.rows["origin"] == REAL]
        real = real.assign(
            predicted=self._network.predict(self._matrix(history, real)),
            material=history.pipes["material"].array.take(real["pipe"].to_numpy()),
        )

        def fit_by(column: str) -> dict[str, dict[str, float]]:
            return {str(name): _fit(rows) for name, rows in real.groupby(column, observed=True)}

        names = [": ".join(row.dropna()) for _, row in self._inputs.names().iterrows()]
        weights = self._network.connection_weights()
        classes = class_of(self.years_left(history, history.snapshot)).value_counts()
        return pd.concat(
            [
                findings("own protocol", fit_by("part")),
                findings("material", fit_by("material")),
                findings(
                    "importance", {n: {"weight": w} for n, w in zip(names, weights, strict=True)}
                ),
                findings("search", {design: {"mse": mse} for design, mse in self._tried.items()}),
                findings(
                    "next failure", {str(c): {"pipes": count} for c, count in classes.items()}
                ),
            ]
        )


def _fit(rows: pd.DataFrame) -> dict[str, float]:
    actual, predicted = rows["years_to_failure"], rows["predicted"]
    varies = min(actual.nunique(), predicted.nunique()) > 1
    return {
        "mse": float(((actual - predicted) ** 2).mean()),
        "r": actual.corr(predicted) if varies else np.nan,
        "failures": len(rows),
    }
