"""Features that the inventory's own columns hold."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from pipefail_assets.features import catalogue
from pipefail_assets.features.timelines import Timeline
from pipefail_assets.intake.layers.segments import Reading, Segments
from pipefail_assets.study.folder import Study

_BLANK = "(blank)"


def read_own_columns(study: Study, segments: Segments) -> Iterator[Reading]:
    """An overlay takes the place of a column of its name."""
    of_layers = {*study.settings.names_of_layers}
    timelines = [
        Timeline.steady(feature, segments.columns(feature.name)[feature.name])
        for feature in (catalogue.ZONE, catalogue.PURPOSE, catalogue.BURIAL_ENVIRONMENT)
        if feature.name not in of_layers and segments.have(feature.name)
    ]
    taken = catalogue.TAKEN_NAMES | of_layers
    values = segments.warehouse.frame(
        """
        select name, segments.pipe_key as pipe, number, label
        from pipe_attributes join segments on lead_key = pipe_attributes.pipe_key
        """
    )
    for header, rows in values.set_index("pipe").groupby("name"):
        name = str(header) + " (column)" * (str(header).lower() in taken)
        taken.add(name.lower())
        is_label = not rows["number"].count()
        feature = catalogue.COLUMN.named(name, is_label)
        # A flag is often blank where it does not hold.
        feature = replace(feature, otherwise=_BLANK) if is_label else feature
        timelines.append(Timeline.steady(feature, rows["label" if is_label else "number"]))
    yield Reading([*timelines, *_length_ratio(segments)], [], [])


def _length_ratio(segments: Segments) -> Iterator[Timeline]:
    """Each export's ratio counts from the year after it. Often a failure led to the cut."""
    ratios: pd.DataFrame = segments.warehouse.frame(
        """
        select segments.pipe_key as pipe, year(export_date) + 1 as from_year,
            round(earlier.length_m / earlier.original_length_m, 6) as value
        from segments
        join pipes as lead on lead.pipe_key = lead_key
        join pipes as earlier on earlier.pipe_id = lead.pipe_id and earlier.lineage = lead.lineage
            and earlier.inventory between 1 and lead.inventory
        join inventories on inventories.inventory = earlier.inventory
        order by earlier.inventory, value
        """
    )
    if len(ratios):
        yield Timeline.of(catalogue.LENGTH_RATIO, ratios)
