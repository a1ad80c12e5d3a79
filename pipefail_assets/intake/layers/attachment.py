"""Which segments a fitting, an operation or a reading belongs to."""

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.findings import counted
from pipefail_assets.intake.layers.segments import Reading, Segments
from pipefail_assets.intake.layers.shapes import read_shapes
from pipefail_assets.intake.purposes import read_purposes
from pipefail_assets.intake.sheet import UNLISTED, Sheet
from pipefail_assets.intake.spelling import listed_spelling
from pipefail_assets.network.lines import within
from pipefail_assets.network.matching import NO_PIPE_NEAR
from pipefail_assets.network.purposes import circuits
from pipefail_assets.study.folder import Study
from pipefail_assets.study.layers import Fittings, Operations, Readings

_LEAST_ATTACHED = 0.5


def attach(
    sheet: Sheet, source: Fittings | Operations | Readings, study: Study, segments: Segments
) -> pd.DataFrame:
    """Pairs of a `row` and a segment's position, `pipe`. A row that finds none is set aside.

    A row belongs to the pipe that it names, or else to every pipe within reach. An operation
    belongs to both.
    """
    ids = sheet.text(source.columns.pipe_id).where(sheet.in_use)
    is_operation = isinstance(source, Operations)
    shapes = pd.Series(np.full(len(ids), None), ids.index)
    has_lines = segments.have("line")
    if has_lines:
        shapes = read_shapes(sheet, source, segments.network)
    if ids.isna().all() and shapes.isna().all():
        _refuse(sheet, has_lines)
    pairs = _by_id(ids, segments)
    if study.settings.units and not isinstance(source, Readings):
        day = source.columns.date if isinstance(source, Operations) else source.columns.install_date
        pairs = _at_the_spot(pairs, shapes, ids + sheet.text(day).fillna(""), segments)
    if shapes.count():
        placed = shapes[shapes.notna() & (is_operation | ids.isna())]
        purposes = read_purposes(sheet.text(source.columns.purpose)[placed.index], study.settings)
        pairs = pd.concat([pairs, _by_place(placed, purposes, segments, source.within_m)])
    is_lost = pd.Series(~ids.index.isin(pairs["row"]), ids.index)
    sheet.set_aside(is_lost & ids.notna(), UNLISTED)
    sheet.set_aside(is_lost, NO_PIPE_NEAR)
    if not sheet.in_use.any():
        raise StudyError(
            f"No row of {sheet.name} belongs to a pipe ({sheet.reasons()}). "
            + (
                "If its ids are not the pipes', take pipe_id out of its columns to match by place."
                if ids.count()
                else "Check its crs and within_m in pipefail.toml."
            )
        )
    return pairs[["row", "pipe"]].drop_duplicates(ignore_index=True)


def attached(sheet: Sheet, account: pd.DataFrame, thing: str) -> Reading:
    used, lost = account["used"].sum(), account["reason"].isin([UNLISTED, NO_PIPE_NEAR]).sum()
    name = account["file_name"].iloc[0]
    remark = f"{name}: {counted(int(used), thing)} on pipes, and {lost:,} on none."
    return Reading.of_file(sheet, account, used >= _LEAST_ATTACHED * (used + lost), remark)


def _refuse(sheet: Sheet, has_lines: bool) -> None:
    sheet.require_a_usable("row")
    by_place = ", or x and y," if has_lines else ", as the pipes have no lines to place it on,"
    raise StudyError(f"{sheet.name} needs a pipe_id{by_place} among its columns in pipefail.toml.")


def _by_id(ids: pd.Series, segments: Segments) -> pd.DataFrame:
    if ids.isna().all():
        return pd.DataFrame(columns=["row", "pipe", "whole", "start", "end"], dtype=int)
    listed = listed_spelling(ids, segments.ids["pipe_id"]).dropna().rename("pipe_id")
    return listed.rename_axis("row").reset_index().merge(segments.ids)


def _at_the_spot(
    pairs: pd.DataFrame, shapes: pd.Series, names: pd.Series, segments: Segments
) -> pd.DataFrame:
    """Of the units of one pipe, the nearest or else, as for a failure, one that is drawn."""
    lines = segments.shapes["line"].to_numpy()[pairs["pipe"]]
    apart = pd.Series(shapely.distance(shapes[pairs["row"]].to_numpy(), lines), pairs.index)
    is_nearest = apart <= apart.groupby([pairs["row"], pairs["whole"]]).transform("min") + 0.01
    lots = pd.DataFrame(
        {"name": names, "nth": names.groupby(names).cumcount().fillna(0).astype(int)}
    )
    drawn = (pd.util.hash_pandas_object(lots, index=False) / 2**64)[pairs["row"]].to_numpy()
    return pairs[is_nearest | (apart.isna() & (pairs["start"] <= drawn) & (drawn < pairs["end"]))]


def _by_place(
    shapes: pd.Series, purposes: pd.Series, segments: Segments, reach_m: float
) -> pd.DataFrame:
    tree = shapely.STRtree(segments.shapes["line"].to_numpy())
    row, pipe = within(shapes.to_numpy(), tree, reach_m)
    is_twin = circuits(purposes)[row] * circuits(segments.shapes["purpose"])[pipe] < 0
    return pd.DataFrame({"row": np.asarray(shapes.index)[row], "pipe": pipe})[~is_twin]
