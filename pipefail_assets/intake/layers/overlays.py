"""Layers of polygons, lines or points as features of the pipes that they lie over."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.features.timelines import Timeline
from pipefail_assets.intake.layers.segments import Reading, Segments
from pipefail_assets.intake.layers.shapes import read_shapes
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.intake.spelling import plain_label
from pipefail_assets.network import overlay
from pipefail_assets.network.lines import Shapes
from pipefail_assets.study.folder import Study
from pipefail_assets.study.layers import Overlay

_USUAL_REACH_M = 2.0
_LEAST_COVERED = 0.5


class ReadLayer(NamedTuple):
    shapes: Shapes
    values: pd.Series
    """Sorted, so that no tie depends on the order of the file's rows."""
    sheet: Sheet


def read_overlays(study: Study, segments: Segments) -> Iterator[Reading]:
    for source in study.settings.overlays:
        layer = read_layer(study, source, segments)
        take = {"class": _main_class, "share": _share, "nearest": _nearest}[source.take]
        columns = take(layer, source, segments.shapes)
        features = source.features(is_label=columns[0].dtype != float)
        timelines = list(map(Timeline.steady, features, columns))
        account = layer.sheet.account("overlay", None, source.name)
        yield Reading.of_file(layer.sheet, account, *_remark(source, timelines[0], segments))
        yield Reading(timelines, [], [])


def changes_of_class(study: Study, source: Overlay, segments: Segments) -> pd.DataFrame:
    """Each `pipe`, and `share` of its length, at which a class begins or ends."""
    found, _ = _stretches(read_layer(study, source, segments), source, segments.shapes)
    cuts = found.melt("pipe", ["start", "end"], value_name="share")
    return cuts[cuts["share"].between(1e-6, 1 - 1e-6)]


def read_layer(study: Study, source: Overlay, segments: Segments) -> ReadLayer:
    headers = [*filter(None, [source.column]), *source.columns.headers()]
    sheet = Sheet.read(study.path_of(source), source, headers)
    values = pd.Series("", sheet.in_use.index)
    if source.column:
        is_label = source.take == "class" or source.features()[0].is_label
        values = plain_label(sheet.text(source.column))
        values = values if is_label else sheet.numbers_or_labels(source.column)
        sheet.set_aside(values.isna(), f"no {source.column}")
    sheet.require_a_usable("row")
    shapes = read_shapes(sheet, source, segments.network)
    if shapes.isna().all():
        raise StudyError(
            f"{sheet.name} has no shapes. For a table, name its x and y, or its geometry, under "
            "columns in pipefail.toml."
        )
    sheet.set_aside(shapes.isna(), "no place")
    values = values[sheet.in_use].sort_values(kind="stable")
    return ReadLayer(shapes[values.index].to_numpy(), values, sheet)


def _stretches(
    layer: ReadLayer, source: Overlay, pipes: pd.DataFrame
) -> tuple[pd.DataFrame, pd.Index]:
    codes, classes = pd.factorize(layer.values)
    reach_m = _USUAL_REACH_M if source.within_m is None else source.within_m
    return overlay.stretches(pipes, layer.shapes, codes, max(reach_m, 0.01)), classes


def _main_class(layer: ReadLayer, source: Overlay, pipes: pd.DataFrame) -> list[pd.Series]:
    found, classes = _stretches(layer, source, pipes)
    outside = plain_label(pd.Series([source.outside], dtype="str"))
    classes = classes.append(pd.Index(outside.dropna())).unique()
    code = int(classes.get_indexer(pd.Index(outside))[0]) if source.outside else None
    main = overlay.main_classes(found, code)
    if code is not None:
        main = main.reindex(np.flatnonzero(pipes["x"].notna()), fill_value=code)
    return [pd.Series(classes.take(main.to_numpy(int)), main.index, "str")]


def _share(layer: ReadLayer, source: Overlay, pipes: pd.DataFrame) -> list[pd.Series]:
    share = overlay.shares(_stretches(layer, source, pipes)[0]).droplevel("class")
    share = share.reindex(pipes.index, fill_value=0).where(pipes["x"].notna())
    return [share, share * pipes["length_m"], share.mask(share > 0, 1)]


def _nearest(layer: ReadLayer, source: Overlay, pipes: pd.DataFrame) -> list[pd.Series]:
    found = overlay.nearest(pipes, layer.shapes, source.within_m)
    if not source.column:
        return [found["distance"].round(3)]
    return [layer.values.iloc[found["shape"]].set_axis(found.index)]


def _remark(source: Overlay, timeline: Timeline, segments: Segments) -> tuple[bool, str]:
    if source.take == "share":
        present = segments.lives[segments.lives["is_present"]]
        inside = timeline.at(present.index, 0).fillna(0) @ present["length_m"].to_numpy()
        share = inside / present["length_m"].sum()
        return share > 0, f"{share:.1%} of the length lies inside {source.name}."
    share = segments.share_with(timeline)
    advice = "" if share >= _LEAST_COVERED else " Check its crs and within_m."
    return not advice, f"{source.name} is known for {share:.0%} of the length.{advice}"
