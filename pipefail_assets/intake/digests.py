"""Hashes of each inventory by year, so that a later change leaves the earlier years current."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from pipefail_assets.features.timelines import Timeline
from pipefail_assets.network.hashing import row_hashes
from pipefail_assets.network.imputation import as_recorded
from pipefail_assets.warehouse.timelines import declaration

_DESCRIPTION = [
    *("pipe_key", "pipe_id", "length_m", "install_date", "stated_generation", "lineage"),
    *("zone", "street_id", "from_node", "to_node", "x", "y", "one_end", "other_end", "purpose"),
]


def pipe_digests(pipes: pd.DataFrame) -> pd.DataFrame:
    """A pipe's description counts from the year of its laying, and its retirement from its own."""
    recorded = as_recorded(pipes)
    is_guessed = pipes["material_imputed"] | pipes["install_year_imputed"]
    recorded["generation"] = pipes["generation"].mask(is_guessed)
    since = pipes.filter(["install_date", "formed_date"]).max(axis="columns")
    laid = pipes[["inventory"]].assign(year=since.dt.year.fillna(0))
    retired = pipes[["inventory"]].assign(year=pipes["retired_date"].dt.year).dropna()
    return _summed(
        [
            (laid, pipes[_DESCRIPTION].assign(**recorded)),
            (retired, pipes.loc[retired.index, ["pipe_key", "retired_date"]]),
        ]
    )


def timeline_digests(timelines: Iterable[Timeline], lives: pd.DataFrame) -> pd.DataFrame:
    def events() -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        for timeline in timelines:
            rows, of_pipe = timeline.changes, lives[["inventory", "first_year"]]
            of_pipe = of_pipe.iloc[rows["pipe"]]
            seen_from = np.maximum(of_pipe["first_year"].to_numpy(), rows["from_year"].to_numpy())
            meaning = pd.util.hash_array(np.array([declaration(timeline.feature)], object))[0]
            yield of_pipe[["inventory"]].assign(year=seen_from - 1), rows.assign(meaning=meaning)

    return _summed(events())


def attribute_digests(values: pd.DataFrame) -> pd.DataFrame:
    """They count for every year and inventory."""
    digest = row_hashes(values).sum()
    return pd.DataFrame({"inventory": None, "year": 0, "digest": np.array([digest], np.uint64)})


def _summed(events: Iterable[tuple[pd.DataFrame, pd.DataFrame]]) -> pd.DataFrame:
    keys = ["inventory", "year"]
    hashed = (when.assign(digest=row_hashes(rows).to_numpy()) for when, rows in events)
    sums = [rows.groupby(keys, as_index=False).sum() for rows in hashed]
    return pd.concat(sums).groupby(keys, as_index=False).sum()
