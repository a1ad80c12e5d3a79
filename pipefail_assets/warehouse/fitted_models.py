"""Fitted models as rows, so that they are stored in the same transaction as their version."""

import pickle
from collections.abc import Mapping

import pandas as pd

from pipefail_assets.models.forecast import Model
from pipefail_assets.models.history import History
from pipefail_assets.warehouse.past import read_history
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.tables import Table


def model_rows(models: Mapping[str, Model]) -> pd.DataFrame:
    return pd.DataFrame({"model": list(models), "fitted": list(map(pickle.dumps, models.values()))})


def read_past_for(warehouse: Warehouse, year: int, models: Mapping[str, Model]) -> History:
    """With only the timelines that these fitted models use."""
    used = {feature.name for model in models.values() for feature in model.features_used}
    return read_history(warehouse, year, used)


def read_models(warehouse: Warehouse, table: Table, year: int) -> dict[str, Model]:
    rows = warehouse.frame(f"from {table.name} where forecast_year = $year", year=year)
    return dict(zip(rows["model"], map(pickle.loads, rows["fitted"]), strict=True))
