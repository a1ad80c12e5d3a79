"""What models are fitted on, and fitted models as rows, to be stored with their version."""

import pickle
from collections.abc import Iterable, Mapping

import pandas as pd

from pipefail_assets.features.table import made_from
from pipefail_assets.models.catalogue import MODELS
from pipefail_assets.models.forecast import Model
from pipefail_assets.models.history import History
from pipefail_assets.training.recipes import Method, Recipe
from pipefail_assets.training.sampling import sample_pipe_years
from pipefail_assets.warehouse.past import read_history, read_training_set
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.table import Table


class Past:
    """As much of a forecast year's past as these models and recipes read."""

    def __init__(self, warehouse: Warehouse, year: int, methods: Iterable[Method]) -> None:
        reads_features = any(not isinstance(m, str) or MODELS[m].reads_features for m in methods)
        self.history = read_history(warehouse, year, None if reads_features else ())
        self._warehouse, self._training = warehouse, dict[bool, pd.DataFrame]()

    def for_a_fit(self, method: Method) -> tuple[Method, History, pd.DataFrame]:
        return method, self.history, self.training_for(method)

    def training_for(self, method: Method) -> pd.DataFrame:
        evenly, warehouse, year = isinstance(method, Recipe), self._warehouse, self.history.year
        if evenly not in self._training:
            sample = None
            if evenly:
                sample = sample_pipe_years(warehouse.db, year, warehouse.inventory_of(year), evenly)
            self._training[evenly] = read_training_set(warehouse, self.history, sample)
        return self._training[evenly]


def model_rows(models: Mapping[str, Model]) -> pd.DataFrame:
    return pd.DataFrame({"model": list(models), "fitted": list(map(pickle.dumps, models.values()))})


def read_past_for(warehouse: Warehouse, year: int, models: Mapping[str, Model]) -> History:
    """With only the timelines that these fitted models use."""
    used = {name for model in models.values() for f in model.features_used for name in made_from(f)}
    return read_history(warehouse, year, used)


def read_models(
    warehouse: Warehouse, table: Table, year: int, asset: str | None = None
) -> dict[str, Model]:
    rows = warehouse.frame(f"from {table.name} where forecast_year = $year", year=year)
    rows = rows[rows["asset"] == asset] if asset else rows
    return dict(zip(rows["model"], map(pickle.loads, rows["fitted"]), strict=True))
