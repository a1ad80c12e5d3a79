"""Pressure for each segment: from a model, else from columns, else from its zone's head."""

from collections.abc import Iterator

import geopandas
import numpy as np
import pandas as pd

from pipefail_assets.errors import StudyError, nearest
from pipefail_assets.features.catalogue import PRESSURE, PRESSURE_RANGE, PRESSURE_RISES
from pipefail_assets.features.timelines import Timeline
from pipefail_assets.intake.findings import counted
from pipefail_assets.intake.layers.epanet import model_pipes
from pipefail_assets.intake.layers.segments import Reading, Segments
from pipefail_assets.intake.layers.shapes import on_the_network
from pipefail_assets.intake.places import stated_crs
from pipefail_assets.intake.spelling import listed_spelling, plain_label
from pipefail_assets.network.overlay import alongside
from pipefail_assets.study.folder import Study
from pipefail_assets.study.layers import HydraulicModel
from pipefail_assets.study.sources import METRES

_FEATURES = (PRESSURE, PRESSURE_RANGE, PRESSURE_RISES)
_NAMES = [feature.name for feature in _FEATURES]
_LEAST_COVERED = 0.5
_PLAUSIBLE_M = (5, 300)
_MOST_M = 1000
_ALIKE = (0.8, 1.25)


def read_pressures(study: Study, segments: Segments) -> Iterator[Reading]:
    settings = study.settings.pressure
    if not (settings.model or settings.heads or segments.have(*_NAMES)):
        return
    given = segments.columns(", ".join([*_NAMES, "zone", "elevation_m"]))
    values, told = given[_NAMES], ""
    if settings.heads:
        values[PRESSURE.name] = values[PRESSURE.name].fillna(_under_heads(study, given))
    is_impossible = (values < 0) | (values > _MOST_M)
    is_impossible[PRESSURE.name] |= values[PRESSURE.name] == 0
    values = values.mask(is_impossible)
    if settings.model:
        modelled, told = _modelled(study, settings.model, segments)
        values = modelled.reindex(values.index).fillna(values)
    timelines = [Timeline.steady(f, values[f.name]) for f in _FEATURES if values[f.name].count()]
    share, usual = segments.share_with(timelines[0]) if timelines else 0, values[_NAMES[0]].median()
    remark = f"Pressure is known for {share:.0%} of the length"
    remark += f", and is usually {usual:,.0f} m." if pd.notna(usual) else "."
    remarks = [(share >= _LEAST_COVERED, remark + told)]
    if count := int((is_impossible.any(axis="columns") & segments.lives["is_present"]).sum()):
        remarks.append(
            (False, f"It is impossible, and so left unknown, for {counted(count, 'pipe')}.")
        )
    if count or usual < _PLAUSIBLE_M[0] or usual > _PLAUSIBLE_M[1]:
        remarks.append((False, "Check pressure_unit, elevation_unit, the heads and unknown_in."))
    yield Reading(timelines, [], remarks)


def _under_heads(study: Study, given: pd.DataFrame) -> pd.Series:
    heads, zones = study.settings.pressure.heads, given["zone"].dropna().unique()
    names = plain_label(pd.Series(list(heads), dtype="str").str.strip())
    for name in names[~names.isin(zones)]:
        raise StudyError(
            f'pressure.heads names the zone "{name}", which no pipe has. The nearest is '
            f'"{nearest(name, [*zones] or [""])}".'
        )
    by_zone = dict(zip(names, heads.values(), strict=True))
    head_m = given["zone"].map(by_zone).astype(float) * METRES[study.settings.pipes.elevation_unit]
    return head_m - given["elevation_m"]


def _modelled(study: Study, source: HydraulicModel, segments: Segments) -> tuple[pd.DataFrame, str]:
    path = study.path_of(source)
    model = model_pipes(path, source.encoding)
    by_id = pd.Series(dtype="str") if source.join == "place" else _by_id(model, source, segments)
    by_place = pd.Series(dtype="str")
    if source.join != "id" and len(by_id) < len(segments.lives):
        try:
            by_place = _by_place(model, source, segments, str(path)).drop(
                by_id.index, errors="ignore"
            )
        except StudyError as error:
            if by_id.empty:
                ids = (
                    ""
                    if source.join
                    else f"No id of {path.name} stands for a pipe of that length. "
                )
                raise StudyError(f"{ids}{error}") from None
    links = pd.concat([by_id, by_place])
    if links.empty:
        raise StudyError(
            f"No pipe of the model {path} could be joined to the inventory. Check join, crs and "
            "within_m under [pressure.model]."
        )
    present = segments.lives.index[segments.lives["is_present"]]
    counts = [found.index.isin(present).sum() for found in (by_id, by_place)]
    told = " The model is joined to {:,} by id, and to {:,} by place.".format(*counts)
    return pd.DataFrame(model.loc[links.array, _NAMES]).set_axis(links.index), told


def _by_id(model: geopandas.GeoDataFrame, source: HydraulicModel, segments: Segments) -> pd.Series:
    """Models number their pipes too, so ids count only if most of them agree in length."""
    ids = segments.ids.assign(
        link=listed_spelling(segments.ids["pipe_id"], model.index.to_series())
    )
    ids = ids.dropna().drop_duplicates("pipe")
    lengths = segments.warehouse.frame("select length_m from pipes order by pipe_key")["length_m"]
    ratios = lengths[ids["whole"]] / model.loc[ids["link"].array, "length_m"].to_numpy()
    is_meant = source.join == "id" or ratios.between(*_ALIKE).mean() >= 0.5
    return ids.set_index("pipe")["link"].iloc[: None if is_meant else 0]


def _by_place(
    model: geopandas.GeoDataFrame, source: HydraulicModel, segments: Segments, name: str
) -> pd.Series:
    if model.geometry.isna().all():
        raise StudyError(f"{name} has no coordinates, so it cannot be joined by place.")
    network = segments.network
    lines = on_the_network(
        model.geometry, stated_crs(source.crs, network.file_crs, name), network, name
    )
    found = alongside(segments.shapes, lines.to_numpy(), source.within_m)
    return pd.Series(model.index[np.asarray(found, int)], found.index)
