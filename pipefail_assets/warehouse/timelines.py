"""Timelines as stored rows, and back as a forecast year may see them."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from pipefail_assets.features.catalogue import Feature
from pipefail_assets.features.timelines import Timeline
from pipefail_assets.warehouse.store import Warehouse


def declaration(feature: Feature) -> str:
    return json.dumps(asdict(feature))


def timeline_rows(timelines: Sequence[Timeline]) -> pd.DataFrame:
    names = pd.CategoricalDtype([timeline.feature.name for timeline in timelines])
    parts = [
        timeline.changes.astype({"pipe": np.int32, "from_year": np.int16})
        .set_axis(["pipe_key", "from_year", _column(timeline.feature)], axis="columns")
        .assign(
            feature=pd.Categorical.from_codes(np.full(len(timeline.changes), code), dtype=names)
        )
        for code, timeline in enumerate(timelines)
    ]
    rows = pd.concat(parts, ignore_index=True)
    return rows.reindex(columns=rows.columns.union(["number", "label"]))


def _column(feature: Feature) -> str:
    return "label" if feature.is_label else "number"


def read_timelines(
    warehouse: Warehouse, year: int, keys: pd.Series, wanted: Collection[str] | None
) -> dict[str, Timeline]:
    """For the pipes of these sorted keys, which become positions."""
    declared = warehouse.frame("select declaration from declared_features order by feature")
    features = [Feature(**json.loads(text)) for text in declared["declaration"]]
    first, last = (int(key) for key in keys.agg(["min", "max"]).fillna(0))
    positions = np.full(last + 1, -1)
    positions[keys] = np.arange(len(keys))
    timelines = {}
    for feature in (f for f in features if wanted is None or f.name in wanted):
        rows = warehouse.frame(
            f"""
            select pipe_key as pipe, from_year, {_column(feature)} as value from timelines
            where feature = $name and from_year <= $year and pipe_key between $first and $last
            order by pipe_key, from_year
            """,
            **{"name": feature.name, "year": year, "first": first, "last": last},
        )
        rows["pipe"] = positions[rows["pipe"]]
        timelines[feature.name] = Timeline(feature, rows[rows["pipe"] >= 0])
    return timelines
