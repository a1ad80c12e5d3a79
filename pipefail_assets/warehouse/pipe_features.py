"""The published table of features. Its columns depend on the study."""

import pandas as pd
import pyarrow as pa

from pipefail_assets.warehouse.past import read_history, read_ranked_pipes
from pipefail_assets.warehouse.store import Warehouse, quoted

DESCRIPTION = (
    "One row per pipe, or per basic unit, in service on 1 January of the screened year, with a "
    "column for each [feature](features.md) that the study has."
)


def publish_features(warehouse: Warehouse, year: int, id_name: str) -> None:
    """Into the attached publication."""
    history = read_history(warehouse, year)
    table = history.features(history.snapshot)
    ids = read_ranked_pipes(warehouse, year)["pipe_id"]
    columns = {"forecast_year": pd.Series(year, ids.index, "int32"), id_name: ids}
    columns |= {feature.name: table[feature] for feature in table.features}
    arrays = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
    warehouse.db.register("incoming", pa.table(arrays))
    warehouse.db.execute("create table published.pipe_features as from incoming")
    warehouse.db.unregister("incoming")
    warehouse.db.execute(f"comment on table published.pipe_features is {quoted(DESCRIPTION)}")
    for feature in table.features:
        name, comment = quoted(feature.name, '"'), quoted(f"{feature.meaning} ({feature.unit})")
        warehouse.db.execute(f"comment on column published.pipe_features.{name} is {comment}")
