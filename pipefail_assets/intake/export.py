"""Cleaning one export. A bad attribute becomes unknown; it never costs a pipe its place."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import pyproj
import shapely

from pipefail_assets.errors import Implausible
from pipefail_assets.intake.pipe_fields import read_pipe_fields
from pipefail_assets.intake.places import IMPOSSIBLE_PLACE, in_metres, straight_only, usable
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.network.hashing import among
from pipefail_assets.network.matching import SAME_TRENCH_M
from pipefail_assets.network.nearby import nearest_pairs
from pipefail_assets.study.folder import Study
from pipefail_assets.study.sources import Export

_POSSIBLE = {"diameter_mm": (10, 5_000), "length_m": (1e-9, 100_000)}
_EARLIEST_PIPE = pd.Timestamp("1700-01-01")
_YEARS_PLANNED_AHEAD = 10
_PIPES_THAT_EXPOSE_A_PLACEHOLDER = 10
_NEVER = "2200-01-01"
_SPREADSHEET_ZERO = pd.Timestamp("1899-12-30")
_LENGTH_OVER_LINE = (0.6, 1.7)  # Web Mercator stretches lengths by less, in most towns


@dataclass(frozen=True)
class CleanExport:
    name: str
    pipes: pd.DataFrame
    abandoned: pd.DataFrame
    """Out of service since a day that nobody knows, so they only keep their place."""
    account: pd.DataFrame
    file_crs: pyproj.CRS | None
    crs: pyproj.CRS | None


def clean_export(
    study: Study, source: Export, plane: pyproj.CRS | None, label: object
) -> CleanExport:
    """Places are brought to the given plane, or else to the network's own."""
    fields = read_pipe_fields(study, source)
    sheet, pipes = fields.sheet, fields.pipes
    sheet.set_aside(pipes["pipe_id"].isna(), "no pipe id")
    places = in_metres(usable(fields.places, sheet), sheet.name, plane)
    sheet.note(fields.places.placed & ~places.placed, IMPOSSIBLE_PLACE)
    if source.columns.x:
        places = straight_only(places, pipes["length_m"])
    lines = np.full(len(pipes), None) if places.lines is None else places.lines.to_numpy()
    pipes = pipes.assign(x=places.x, y=places.y, line=lines).join(places.on_earth())

    is_abandoned = sheet.in_use & fields.abandoned_by.notna() & pipes["retired_date"].isna()
    for reason in fields.abandoned_by[is_abandoned].unique():
        sheet.set_aside(is_abandoned & (fields.abandoned_by == reason), reason)
    sheet.require_a_usable("pipe")
    abandoned, pipes = pipes[is_abandoned], _with_parts_joined(pipes[sheet.in_use], sheet)

    measured_m = pd.Series(shapely.length(pipes["line"].to_numpy()), pipes.index)
    _refuse_lengths_unlike_the_lines(pipes["length_m"], measured_m, sheet)
    pipes = _without_repeats(_without_impossible_values(pipes, measured_m, sheet), sheet)
    follows = _follow_abandoned_pipes(pipes[pipes["install_date"].isna()], abandoned)
    sheet.note(follows, "takes no failure, as it replaced an abandoned pipe on an unknown day")
    pipes.loc[follows.index[follows], "laid_by"] = pd.Timestamp(source.export_date or _NEVER)

    accounts = [sheet.account("pipes", source.columns.pipe_id, label)]
    for side, join in zip(fields.side_sheets, source.joins, strict=True):
        if source is study.settings.pipes or join not in study.settings.pipes.joins:
            accounts.append(side.account("side table", join.key, label))
    account = pd.concat(accounts, ignore_index=True)
    return CleanExport(
        sheet.name, pipes, abandoned.dropna(subset="x"), account, fields.places.crs, places.crs
    )


def _with_parts_joined(pipes: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    """A GIS may explode a multi-line into rows that are alike in all but their lines."""
    keys = ["pipe_id", "material", "diameter_mm", "install_date", "retired_date"]
    rows = pipes[pipes["pipe_id"].duplicated(keep=False) & pipes["line"].notna()]
    rows = rows.sort_values(["x", "y"]).drop_duplicates([*keys, "x", "y"])
    rows = rows[rows.duplicated(keys, keep=False)]
    if rows.empty:
        return pipes
    groups = rows.groupby(keys, dropna=False, sort=False)
    lines, part_of = shapely.get_parts(rows["line"].to_numpy(), return_index=True)
    owners = groups.ngroup().to_numpy()[part_of]
    order = np.argsort(owners, kind="stable")
    whole = groups.head(1).assign(
        line=shapely.multilinestrings(lines[order], indices=owners[order])
    )
    # Each row has either its own length or, once more, the whole's.
    summed, longest = groups["length_m"].sum().to_numpy(), groups["length_m"].max().to_numpy()
    measured_m = shapely.length(whole["line"].to_numpy())
    whole["length_m"] = np.where(
        abs(summed - measured_m) < abs(longest - measured_m), summed, longest
    )
    sheet.note(pd.Series(True, rows.index), "one of several parts of its pipe")
    return pd.concat([pipes.drop(rows.index), whole])


def _follow_abandoned_pipes(undated: pd.DataFrame, abandoned: pd.DataFrame) -> pd.Series:
    pairs = nearest_pairs(undated, abandoned, 1)
    on_its_place = undated.index.isin(pairs["row"][pairs["distance"] <= SAME_TRENCH_M])
    return among(undated["pipe_id"], abandoned["pipe_id"]) | on_its_place


def _refuse_lengths_unlike_the_lines(
    length_m: pd.Series, measured_m: pd.Series, sheet: Sheet
) -> None:
    ratios = (length_m / measured_m)[(length_m > 0) & (measured_m > 0)]
    if len(ratios) and not _LENGTH_OVER_LINE[0] < ratios.median() < _LENGTH_OVER_LINE[1]:
        raise Implausible(
            f"The lengths in {sheet.name} are {ratios.median():.3g} times those of its lines. "
            'Check length_unit and crs in pipefail.toml, or set length = "" to measure the lines.'
        )


def _without_impossible_values(
    pipes: pd.DataFrame, measured_m: pd.Series, sheet: Sheet
) -> pd.DataFrame:
    lacks_length = ~(pipes["length_m"] > 0) & (measured_m > 0)
    pipes = pipes.assign(length_m=pipes["length_m"].mask(lacks_length, measured_m))
    latest = pd.Timestamp(date.today().year + _YEARS_PLANNED_AHEAD, 12, 31)
    laid, retired = pipes["install_date"], pipes["retired_date"]
    possible = {name: pipes[name].between(*limits) for name, limits in _POSSIBLE.items()}
    for name in ("install_date", "retired_date", "lining_date", "protection_date"):
        days = pipes[name]
        possible[name] = days.between(_EARLIEST_PIPE, latest) & (days != _SPREADSHEET_ZERO)
    before_laid = retired < laid.where(possible["install_date"])
    possible["retired_date"] &= ~before_laid
    # A placeholder that younger pipes expose would pass for real on the oldest.
    usual = retired[before_laid].mode()
    exposed = before_laid[retired.isin(usual[:1])]
    if exposed.sum() >= max(_PIPES_THAT_EXPOSE_A_PLACEHOLDER, len(exposed) / 10):
        possible["retired_date"] &= retired != usual[0]

    for name in ("material", "diameter_mm", "length_m", "install_date"):
        sheet.note(pipes[name].isna(), f"no {name}")
    for name, fine in possible.items():
        if name in _POSSIBLE:
            _refuse_a_wrong_unit(pipes[name], fine, sheet)
        sheet.note(pipes[name].notna() & ~fine, f"impossible {name}")
    possible["laid_by"] = possible["install_date"]
    return pipes.assign(**{name: pipes[name].where(fine) for name, fine in possible.items()})


def _refuse_a_wrong_unit(values: pd.Series, possible: pd.Series, sheet: Sheet) -> None:
    """Zero and below say nothing of the unit: they stand for unknown in any."""
    wrong, name = values[(values > 0) & ~possible], str(values.name)
    if len(wrong) > possible.sum():
        raise Implausible(
            f"{sheet.name}: most values of {name} are impossible, such as {wrong.iloc[0]:g} in row "
            f"{wrong.index[0]}. They are in another "
            f"unit{', such as inches' * (name == 'diameter_mm')}. "
            f"Check {name.partition('_')[0]}_unit in pipefail.toml."
        )


def _without_repeats(pipes: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    """An id may pass from a retired pipe to its successor. Otherwise its newest row stands."""
    rows = pipes[pipes["pipe_id"].duplicated(keep=False)].drop(columns="line")
    sheet.set_aside(rows.duplicated(), "repeats another row")
    rows = rows.assign(live=rows["retired_date"].isna(), known=rows.count(axis="columns"))
    order = dict.fromkeys(["pipe_id", "live", "install_date", "known", *rows.columns])
    rows = rows.drop_duplicates().sort_values(list(order), na_position="first")
    generations = rows.assign(install_date=rows["install_date"].mask(rows["live"]))
    rivals = generations.duplicated(["pipe_id", "live", "install_date"], keep="last")
    live_since = rows["install_date"].where(rows["live"]).groupby(rows["pipe_id"]).transform("max")
    rivals |= ~rows["live"] & (rows["install_date"] >= live_since)
    sheet.set_aside(rivals, "its id repeats with other values")

    rows = rows[~rivals]
    laid = rows["install_date"].fillna(rows.groupby("pipe_id")["retired_date"].shift())
    # The old pipe often serves a little longer, but no 1 January may find both under one id.
    handover = laid.groupby(rows["pipe_id"]).shift(-1) + pd.offsets.YearEnd(0)
    pipes = pipes.loc[sheet.in_use[pipes.index]]
    pipes.loc[rows.index, "install_date"] = laid
    pipes.loc[rows.index, "laid_by"] = rows["laid_by"].fillna(laid)
    retired = rows["retired_date"]
    pipes.loc[rows.index, "retired_date"] = retired.mask(handover < retired, handover)
    return pipes
