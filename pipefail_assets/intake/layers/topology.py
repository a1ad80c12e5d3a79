"""Connected pipes, and the fittings on each pipe."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pipefail_assets.features import catalogue
from pipefail_assets.features.timelines import ALWAYS, NEVER, Timeline, tallies
from pipefail_assets.intake.layers.attachment import attach, attached
from pipefail_assets.intake.layers.segments import Reading, Segments
from pipefail_assets.intake.log_file import UNREADABLE_DATE
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.network.topology import connections
from pipefail_assets.study.folder import Study
from pipefail_assets.study.layers import Fittings

_COUNTS = {
    "valve": catalogue.VALVES,
    "hydrant": catalogue.HYDRANTS,
    "other": catalogue.OTHER_FITTINGS,
}
_LIFE = ["first_year", "last_year", "install_year"]
_MOST_ALONE = 0.2


def read_topology(study: Study, segments: Segments) -> Iterator[Reading]:
    if segments.have("line", "from_node", "to_node"):
        yield _connected(study, segments)
    if study.settings.fittings:
        yield from _fitted(study, segments)


def _connected(study: Study, segments: Segments) -> Reading:
    lives = segments.lives
    joints = segments.warehouse.frame(
        """
        select segment_key as pipe, hash(node) as node
        from segment_parts, unnest([from_node, to_node]) as ends(node) where node is not null
        """
    )
    pairs = []
    for rows in lives.groupby("inventory").indices.values():
        first, own = rows[0], joints[joints["pipe"].between(rows[0], rows[-1])]
        pipes = segments.shapes.iloc[first : rows[-1] + 1]
        own = own.assign(pipe=own["pipe"] - first)
        pairs.append(connections(pipes, own, study.settings.topology.snap_m) + first)
    pipe, other = pd.concat(pairs).to_numpy().T
    counts, years = tallies(_beside(lives[_LIFE].iloc[other], pipe, lives))
    # One that has neither line nor node is not known to be alone.
    unknown = np.flatnonzero(segments.shapes["line"].isna() & ~lives.index.isin(joints["pipe"]))
    counts = pd.concat([counts, pd.DataFrame({"pipe": unknown, "from_year": ALWAYS})])
    connected = Timeline.of(catalogue.CONNECTED_PIPES, counts)

    today = connected.at(np.flatnonzero(lives["is_present"]), NEVER).dropna()
    alone = float((today == 0).mean())
    remark = f"A pipe meets {today.mean():.1f} others on average, and {alone:.1%} meet none."
    advice = " If lines stop short of each other, raise snap_m under [topology]."
    is_sound = not (alone > _MOST_ALONE and segments.have("line"))
    return Reading(
        [connected, Timeline.of(catalogue.CONNECTED_AGE, years)],
        [],
        [(is_sound, remark + advice * (not is_sound))],
    )


def _beside(things: pd.DataFrame, pipe: np.ndarray, lives: pd.DataFrame) -> pd.DataFrame:
    """A thing counts for a pipe from when both are there."""
    since = np.maximum(things["first_year"].to_numpy(), lives["first_year"].to_numpy()[pipe])
    return things.assign(pipe=pipe, first_year=since)


def _fitted(study: Study, segments: Segments) -> Iterator[Reading]:
    files = [_read_fittings(study, source, segments) for source in study.settings.fittings]
    yield from (reading for _, reading in files)
    things = pd.concat(rows for rows, _ in files)
    counts, years = tallies(things)
    timelines = [Timeline.of(catalogue.FITTINGS, counts), Timeline.of(catalogue.FITTING_AGE, years)]
    timelines += [
        Timeline.of(_COUNTS[str(kind)], tallies(rows)[0]) for kind, rows in things.groupby("kind")
    ]
    yield Reading(timelines, [], [])


def _read_fittings(
    study: Study, source: Fittings, segments: Segments
) -> tuple[pd.DataFrame, Reading]:
    columns = source.columns
    sheet = Sheet.read(study.path_of(source), source, columns.headers())
    days = sheet.dates(
        list(filter(None, [columns.install_date, columns.retired_date])), of_pipes=True
    )
    laid, retired = (
        days[header].first.dt.year if header else pd.Series(np.nan, sheet.in_use.index)
        for header in (columns.install_date, columns.retired_date)
    )
    # It may have been fitted after any snapshot.
    sheet.set_aside(laid.isna() & sheet.text(columns.install_date).notna(), UNREADABLE_DATE)
    lives = pd.DataFrame(
        {
            "first_year": (laid + 1).fillna(ALWAYS).astype(int),
            "last_year": retired.fillna(NEVER).astype(int),
            "install_year": laid.astype(float),
            "kind": source.kind,
        }
    )
    pairs = attach(sheet, source, study, segments)
    things = _beside(lives.loc[pairs["row"]], pairs["pipe"].to_numpy(), segments.lives)
    return things, attached(sheet, sheet.account("fittings", columns.pipe_id), "fitting")
