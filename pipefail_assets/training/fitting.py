"""Fitting models and recipes."""

from pkgutil import resolve_name

import pandas as pd

from pipefail_assets.models.catalogue import new_model
from pipefail_assets.models.forecast import Model
from pipefail_assets.models.history import History
from pipefail_assets.threads import with_threads
from pipefail_assets.training.recipes import Method, TimeRecipe


def fit_model(method: Method, history: History, training: pd.DataFrame, threads: int) -> Model:
    if isinstance(method, str):
        model = new_model(method, threads)
    elif isinstance(method, TimeRecipe):
        model = resolve_name(f"pipefail_assets.training.{method.location}")(method, threads)
    else:
        from pipefail_assets.training.recipe_model import RecipeModel  # slow to import

        model = RecipeModel(method, threads)
    with with_threads(threads):
        return model.fit(history, training)
