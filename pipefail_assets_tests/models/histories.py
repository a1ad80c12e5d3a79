"""Histories made by hand, for models' known answers, and recipes that are quick to fit."""

import numpy as np
import pandas as pd

from pipefail_assets.models.history import History
from pipefail_assets.training.recipes import RECIPES, TIME_RECIPES

LIGHT = {
    name: recipe.but(
        most_rows=2500,
        trials=min(recipe.trials, 1),
        folds=min(recipe.folds, 2),
        horizons=min(recipe.horizons, 2),
        relabel=recipe.relabel[:3:2],
        **({"majority_ratio": 0.05} if name.startswith("uk") else {}),
    )
    for name, recipe in RECIPES.items()
} | {
    name: recipe.model_copy(update={"hidden_nodes": [2], "starts": 1})
    for name, recipe in TIME_RECIPES.items()
    if name != "geneva_observed"
}


def history_of(year, start, failures=(), **columns):
    """Pipes laid before `start` and never retired. A failure is a pipe's position and a time."""
    count = len(columns["install_year"])
    defaults = {
        **dict.fromkeys(["zone", "street_id", "from_node", "to_node"], np.uint64(0)),
        **dict.fromkeys(["x", "y", "retired", "formed"], np.nan),
        **{"material": "CI", "generation": "", "diameter_mm": 150.0, "length_m": 100.0},
        **{"first_year": start, "last_year": year, "years_watched": float(year - start)},
        "id_hash": pd.util.hash_array(np.arange(count)),
        "lineage": np.arange(count),
        "laid": columns["install_year"],
    }
    pipes = pd.DataFrame(defaults | columns).astype({"material": "category", "install_year": float})
    log = pd.DataFrame(list(failures), columns=["pipe", "time"]).astype(
        {"pipe": int, "time": float}
    )
    return History(
        year=year,
        pipes=pipes,
        timelines={},
        snapshot=pd.DataFrame(
            {
                "pipe": range(count),
                "year": year,
                "past_failures": np.bincount(log["pipe"], minlength=count),
                "years_since_failure": year
                - (log["time"] // 1).groupby(log["pipe"]).max().reindex(range(count)),
            }
        ),
        failures=log.assign(year=log["time"].astype(int)),
        watched=pd.Series(1.0, range(start, year)),
    )
