"""Telling what is alike. pandas would first make an object of each text."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def row_hashes(rows: pd.DataFrame) -> pd.Series:
    hashed: dict[str, NDArray[np.uint64]] = {}
    with duckdb.connect() as db:
        for name in rows.columns[rows.dtypes == "str"]:
            text = db.from_arrow(pa.table({"text": pa.array(rows[name])}))
            hashed[name] = text.select("hash(text)").to_arrow_table()[0].to_numpy()
    return pd.util.hash_pandas_object(rows.assign(**hashed), index=False)


def among(texts: pd.Series, others: pd.Series) -> pd.Series:
    """As `isin`, for many others."""
    own, known = (pa.array(of.astype("str")) for of in (texts, others))
    return pd.Series(np.array(pc.is_in(own, known)), texts.index)
