"""What a fitted recipe makes of its inputs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipefail_assets.features.catalogue import YEARS_SINCE_LINING, YEARS_SINCE_PROTECTION
from pipefail_assets.models.history import History
from pipefail_assets.training.learner import Lesson
from pipefail_assets.training.recipe_model import RecipeModel
from pipefail_assets.training.recipes import OF_RATES
from pipefail_assets.training.rows import Rows
from pipefail_assets.training.tuning import r_squared

_YEARS_AHEAD = 10
_TREATED = {"lined": YEARS_SINCE_LINING, "protected": YEARS_SINCE_PROTECTION}


def importance(model: RecipeModel, history: History, training: pd.DataFrame) -> pd.DataFrame:
    """A row for each `horizon`, input and `measure`."""
    names, matrix = model.inputs.names(), model.inputs.matrix(history.features(training))
    tables = []
    for horizon, (_, learner, _) in model.by_horizon.items():
        weighed = names.join(learner.estimator.importance(learner.scaled(matrix)))
        tables.append(weighed.melt(list(names), var_name="measure").assign(horizon=horizon))
    if model.by_horizon[1].candidate.estimator in OF_RATES and names["feature"].nunique() > 1:
        rows = Rows.of(history, training, matrix, 1).thinned(model.recipe.most_rows)
        tables.append(_left_out(model, rows, names["feature"]))
    return pd.concat(tables)


def _left_out(model: RecipeModel, rows: Rows, features: pd.Series) -> pd.DataFrame:
    """The share of the R squared that is lost without each feature."""

    def explained(without: str | None) -> float:
        fewer = replace(rows, inputs=rows.inputs[:, (features != without).to_numpy()])
        return r_squared(Lesson(fewer, model.threads).learn(model.by_horizon[1].candidate), fewer)

    kept = np.array([explained(name) for name in features.unique()]) / (explained(None) or np.nan)
    lost = pd.DataFrame({"feature": features.unique(), "value": 1 - kept})
    return lost.assign(measure="left_out", horizon=1)


def projection(model: RecipeModel, history: History) -> pd.DataFrame:
    """A regression's rate for the treated pipes now, and ten years on if none fails meanwhile."""
    now, rows, fitted = history.features(history.snapshot), [], model.by_horizon[1]
    for treated, feature in _TREATED.items():
        if (
            fitted.candidate.estimator in OF_RATES
            and feature in now.features
            and now[feature].count()
        ):
            pipes = history.snapshot[now[feature].notna().to_numpy()]
            km = history.km[pipes["pipe"]]
            rates = (
                fitted.learner.rates(model.inputs.matrix(history.features(pipes.assign(year=year))))
                for year in (history.year, history.year + _YEARS_AHEAD)
            )
            rows.append(
                (treated, km.sum() * 1000, *(np.average(r.clip(0), weights=km) for r in rates))
            )
    return pd.DataFrame(rows, columns=["treated", "length_m", "rate_now", "rate_in_ten_years"])
