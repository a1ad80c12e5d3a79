"""What `compare` asks of one model. Each takes all that it needs, so that any worker can do it."""

import time
from contextlib import suppress

import pandas as pd

from pipefail_assets.errors import CannotFit
from pipefail_assets.evaluation.backtest import Outcome
from pipefail_assets.evaluation.comparison import scores_of
from pipefail_assets.models.forecast import Model
from pipefail_assets.models.history import History
from pipefail_assets.threads import with_threads
from pipefail_assets.training.explanation import importance, projection
from pipefail_assets.training.fitting import fit_model
from pipefail_assets.training.protocols import own_scores
from pipefail_assets.training.recipe_model import RecipeModel
from pipefail_assets.training.recipes import Method
from pipefail_assets.training.sweeps import sweep


def fit_and_score(
    method: Method, history: History, training: pd.DataFrame, threads: int, outcome: Outcome | None
) -> tuple[Model, float, pd.DataFrame | None]:
    """With the seconds that it took to fit and to rank."""
    start = time.monotonic()
    model = fit_model(method, history, training, threads)
    forecast, seconds = model.predict(history), time.monotonic() - start
    return model, seconds, scores_of(history, forecast, outcome) if outcome else None


def as_in_its_paper(
    model: RecipeModel,
    paper: str | None,
    history: History,
    training: pd.DataFrame,
    threads: int,
    is_full: bool,
) -> list[pd.DataFrame | None]:
    """Its paper's own scores, its inputs' importance, its projection and its sweeps."""
    own = swept = None
    with with_threads(threads):
        if is_full and paper == "uk":
            swept = sweep(model.recipe, history, training, threads)
        with suppress(CannotFit):
            own = own_scores(paper, model.recipe, history, training, threads) if paper else None
        return [own, importance(model, history, training), projection(model, history), swept]
