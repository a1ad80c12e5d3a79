"""Which segments a fitting, an operation or a reading belongs to."""

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.findings import counted
from pipefail_assets.intake.layers.segments import Segments
from pipefail_assets.intake.layers.shapes import read_shapes
from pipefail_assets.intake.purposes import read_purposes
from pipefail_assets.intake.sheet import UNLISTED, Sheet
from pipefail_assets.intake.spelling import listed_spelling
from pipefail_assets.network.lines import within
from pipefail_assets.network.matching import NO_PIPE_NEAR
from pipefail_assets.network.purposes import circuits
from pipefail_assets.study.folder import Study
from pipefail_assets.study.layers import OnPipes, Operations, Readings

_LEAST_ATTACHED = 0.5


def attach(sheet: Sheet, source: OnPipes, study: Study, segments: Segments) -> pd.DataFrame:
    """Pairs of a `row` and a segment's position, `pipe`. A row that finds none is set aside.

    A row belongs to the pipe that it names, or else to every pipe within reach. An operation
    belongs to both.
    """
    ids = sheet.text(source.columns.pipe_id).where(sheet.in_use)
    is_operation = isinstance(source, Operations)
    shapes = pd.Series(None, ids.index, object)
    has_lines = segments.have("line")
    if has_lines:
        shapes = read_shapes(sheet, source, segments.network)
    if ids.isna().all() and shapes.isna().all():
        _refuse(sheet, has_lines)
    pairs = _by_id(ids, segments)
    if shapes.count():
        if not isinstance(source, Readings):
            pairs = _at_the_spot(pairs, shapes, segments)
        placed = shapes[shapes.notna() & (is_operation | ids.isna())]
        purposes = read_purposes(sheet.text(source.columns.purpose)[placed.index], study.settings)
        pairs = pd.concat([pairs, _by_place(placed, purposes, segments, source.within_m)])
    is_lost = pd.Series(~ids.index.isin(pairs["row"]), ids.index)
    sheet.set_aside(is_lost & ids.notna(), UNLISTED)
    sheet.set_aside(is_lost, NO_PIPE_NEAR)
    if not sheet.in_use.any():
        raise StudyError(
            f"No row of {sheet.name} belongs to a pipe ({sheet.reasons()}). Check its pipe_id, "
            "crs and within_m in pipefail.toml."
        )
    return pairs[["row", "pipe"]].drop_duplicates(ignore_index=True)


def attached(account: pd.DataFrame, thing: str) -> tuple[bool, str]:
    used, lost = account["used"].sum(), account["reason"].isin([UNLISTED, NO_PIPE_NEAR]).sum()
    return used >= _LEAST_ATTACHED * (used + lost), (
        f"{account['file_name'].iloc[0]}: {counted(int(used), thing)} on pipes, and {lost:,} on "
        "none."
    )


def _refuse(sheet: Sheet, has_lines: bool) -> None:
    if not sheet.in_use.any():
        raise StudyError(f"{sheet.name} has no usable row ({sheet.reasons()}).")
    by_place = ", or x and y," if has_lines else ", as the pipes have no lines to place it on,"
    raise StudyError(f"{sheet.name} needs a pipe_id{by_place} among its columns in pipefail.toml.")


def _by_id(ids: pd.Series, segments: Segments) -> pd.DataFrame:
    if ids.isna().all():
        return pd.DataFrame(columns=["row", "pipe", "whole"], dtype=int)
    listed = listed_spelling(ids, segments.ids["pipe_id"]).dropna().rename("pipe_id")
    return listed.rename_axis("row").reset_index().merge(segments.ids)[["row", "pipe", "whole"]]


def _at_the_spot(pairs: pd.DataFrame, shapes: pd.Series, segments: Segments) -> pd.DataFrame:
    """Of the units of one pipe, the nearest."""
    lines = segments.shapes["line"].to_numpy()[pairs["pipe"]]
    apart = pd.Series(shapely.distance(shapes[pairs["row"]].to_numpy(), lines), pairs.index)
    return pairs[~(apart > apart.groupby([pairs["row"], pairs["whole"]]).transform("min") + 0.01)]


def _by_place(
    shapes: pd.Series, purposes: pd.Series, segments: Segments, reach_m: float
) -> pd.DataFrame:
    tree = shapely.STRtree(segments.shapes["line"].to_numpy())
    row, pipe = within(shapes.to_numpy(), tree, reach_m)
    is_twin = circuits(purposes)[row] * circuits(segments.shapes["purpose"])[pipe] < 0
    return pd.DataFrame({"row": np.asarray(shapes.index)[row], "pipe": pipe})[~is_twin]
