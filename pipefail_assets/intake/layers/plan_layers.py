"""What the layers of costs and road works say of each pipe. No model sees them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.findings import counted
from pipefail_assets.intake.layers.overlays import read_layer
from pipefail_assets.intake.layers.segments import Reading, Segments
from pipefail_assets.network import overlay
from pipefail_assets.network.lines import Shapes, middles, within
from pipefail_assets.study.folder import Study
from pipefail_assets.study.layers import Overlay
from pipefail_assets.study.planning import RoadWorks


def read_plan_layers(study: Study, pipes: Segments) -> Iterator[tuple[pd.DataFrame, Reading]]:
    """Rows like those of `pipe_attributes`. A shape without a column counts as 1."""
    for name, source in study.settings.lookups.items():
        if not source.file:
            continue
        as_overlay = Overlay.model_construct(**dict(source) | {"name": name, "take": "nearest"})
        layer = read_layer(study, as_overlay, pipes)
        values = layer.values if source.column else pd.Series(1.0, layer.values.index)
        lines = pipes.shapes["line"].to_numpy()
        own = np.where(shapely.is_missing(lines), middles(pipes.shapes), lines)
        if source.take == "sum":
            if values.dtype != float:
                raise StudyError(f"{source.column} of {layer.sheet.name} has no numbers to sum.")
            found = _summed(layer.shapes, values, own, pipes.lives, source.within_m)
        else:
            # A pipe's ends touch the roads that cross it, but any part of it can flood a site.
            is_site = not source.column and not isinstance(source, RoadWorks)
            if is_site:
                near = within(layer.shapes, shapely.STRtree(own), source.within_m)[1]
                found = pd.Series(1.0, np.unique(near))
            else:
                nearest = overlay.nearest(pipes.shapes, layer.shapes, source.within_m)
                found = values.iloc[nearest["shape"]].set_axis(nearest.index)
        rows = found.rename("number" if found.dtype == float else "label").rename_axis("pipe_key")
        advice = " Check its crs and within_m." * found.empty
        remark = (
            f"{layer.sheet.name} gives {counted(len(found), 'pipe')} a value for {name}.{advice}"
        )
        account = layer.sheet.account("plan layer", None, name)
        yield (
            rows.reset_index().assign(name=name),
            Reading.of_file(layer.sheet, account, not advice, remark),
        )


def _summed(
    shapes: Shapes, values: pd.Series, pipes: Shapes, lives: pd.DataFrame, reach_m: float
) -> pd.Series:
    """Each shape goes to its nearest pipe, among those of each export that were last in service."""
    is_last = lives["last_year"] == lives.groupby("inventory")["last_year"].transform("max")
    sums = []
    for keys in lives[is_last].groupby("inventory").groups.values():
        tree = shapely.STRtree(pipes[keys])
        shape, pipe = tree.query_nearest(shapes, reach_m + 1e-6, all_matches=False)
        sums.append(values.iloc[shape].groupby(keys[pipe].to_numpy()).sum())
    return pd.concat(sums)
