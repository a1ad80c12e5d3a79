"""Hashes of each inventory by year, so that a later change leaves the earlier years current."""

import pandas as pd

from pipefail_assets.intake.pipes import Inventories
from pipefail_assets.network.imputation import as_recorded

_DESCRIPTION = [
    *("pipe_key", "pipe_id", "length_m", "install_date", "stated_generation"),
    *("zone", "street_id", "from_node", "to_node", "x", "y", "one_end", "other_end"),
]


def yearly_digests(inventories: Inventories) -> pd.DataFrame:
    """A pipe's description counts from the year of its laying, and its retirement from its own."""
    pipes, attributes = inventories.pipes, inventories.attributes
    recorded = as_recorded(pipes)
    is_guessed = pipes["material_imputed"] | pipes["install_year_imputed"]
    recorded["generation"] = pipes["generation"].mask(is_guessed)
    laid = pipes[["inventory"]].assign(year=pipes["install_date"].dt.year.fillna(0))
    retired = pipes[["inventory"]].assign(year=pipes["retired_date"].dt.year).dropna()
    of_attributes = laid.set_axis(pd.Index(pipes["pipe_key"])).loc[attributes["pipe_key"]]
    events = (
        (laid, pipes[_DESCRIPTION].assign(**recorded)),
        (retired, pipes.loc[retired.index, ["pipe_key", "retired_date"]]),
        (of_attributes, attributes),
    )
    hashed = [
        when.assign(digest=pd.util.hash_pandas_object(rows, index=False).to_numpy())
        for when, rows in events
    ]
    return pd.concat(hashed).groupby(["inventory", "year"], as_index=False).sum()
