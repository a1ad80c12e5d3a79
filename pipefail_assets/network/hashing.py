"""Hashes of rows, which tell whether two are alike."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray


def row_hashes(rows: pd.DataFrame) -> pd.Series:
    """DuckDB hashes the text, of which pandas would first make an object for each value."""
    hashed: dict[str, NDArray[np.uint64]] = {}
    with duckdb.connect() as db:
        for name in rows.columns[rows.dtypes == "str"]:
            text = db.from_arrow(pa.table({"text": pa.array(rows[name])}))
            hashed[name] = text.select("hash(text)").to_arrow_table()[0].to_numpy()
    return pd.util.hash_pandas_object(rows.assign(**hashed), index=False)
