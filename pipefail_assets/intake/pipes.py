"""Cleaning the inventory. A bad attribute becomes unknown; it never costs a pipe its place."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.pipe_fields import read_pipe_fields
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.network.coordinates import to_metres
from pipefail_assets.study.folder import Study

_POSSIBLE = {"diameter_mm": (10, 5_000), "length_m": (1e-9, 100_000)}
_EARLIEST_PIPE = pd.Timestamp("1700-01-01")
_YEARS_PLANNED_AHEAD = 10
_PIPES_THAT_EXPOSE_A_PLACEHOLDER = 10
_SPREADSHEET_ZERO = pd.Timestamp("1899-12-30")


@dataclass(frozen=True)
class Inventory:
    pipes: pd.DataFrame
    attributes: pd.DataFrame
    account: pd.DataFrame


def clean_pipes(study: Study) -> Inventory:
    source = study.settings.pipes
    fields = read_pipe_fields(study)
    sheet, pipes = fields.sheet, fields.pipes
    sheet.set_aside(pipes["pipe_id"].isna(), "no pipe id")
    if not sheet.in_use.any():
        raise StudyError(f"{sheet.path} has no usable pipe ({sheet.reasons()}).")

    pipes = _without_impossible_values(pipes[sheet.in_use], sheet)
    pipes = _without_repeats(pipes, fields.features, sheet)
    # Keys follow the ids, so that the order of the rows in the file changes nothing.
    pipes = pipes.sort_values(["pipe_id", "install_date"], na_position="first")
    pipes["pipe_key"] = np.arange(len(pipes))
    pipes["x"], pipes["y"] = to_metres(pipes["x"], pipes["y"], pipes["length_m"], source.crs)
    pipes["length_assumed"] = pipes["length_m"].isna()
    pipes["length_m"] = pipes["length_m"].fillna(_usual_length(pipes, study))

    accounts = [sheet.account("pipes", source.columns.pipe_id)]
    for side, join in zip(fields.side_sheets, source.joins, strict=True):
        accounts.append(side.account("side table", join.key))
    attributes = _long_form(fields.features.loc[pipes.index], pipes["pipe_key"])
    return Inventory(pipes, attributes, pd.concat(accounts, ignore_index=True))


def _without_impossible_values(pipes: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    latest = pd.Timestamp(date.today().year + _YEARS_PLANNED_AHEAD, 12, 31)
    laid, retired = pipes["install_date"], pipes["retired_date"]
    possible = {name: pipes[name].between(*limits) for name, limits in _POSSIBLE.items()}
    for name, days in (("install_date", laid), ("retired_date", retired)):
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
    return pipes.assign(**{name: pipes[name].where(fine) for name, fine in possible.items()})


def _refuse_a_wrong_unit(values: pd.Series, possible: pd.Series, sheet: Sheet) -> None:
    """Zero and below say nothing of the unit: they stand for unknown in any."""
    wrong, name = values[(values > 0) & ~possible], str(values.name)
    if len(wrong) > possible.sum():
        raise StudyError(
            f"{sheet.path}: most values of {name} are impossible, such as {wrong.iloc[0]:g} in row "
            f"{wrong.index[0]}. Check {name.partition('_')[0]}_unit in pipefail.toml."
        )


def _without_repeats(pipes: pd.DataFrame, features: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    """An id may pass from a retired pipe to its successor. Otherwise its newest row stands."""
    rows = pipes[pipes["pipe_id"].duplicated(keep=False)].join(features.add_prefix("feature "))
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
    pipes = pipes.loc[sheet.in_use]
    pipes.loc[rows.index, "install_date"] = laid
    retired = rows["retired_date"]
    pipes.loc[rows.index, "retired_date"] = retired.mask(handover < retired, handover)
    return pipes


def _usual_length(pipes: pd.DataFrame, study: Study) -> float:
    """Taken from the pipes that predate the records, so that no later pipe shapes a forecast."""
    lengths = pipes["length_m"].dropna()
    if lengths.empty:
        header = study.settings.pipes.columns.length
        raise StudyError(f'No pipe has a length: the column "{header}" holds none above zero.')
    early = lengths[pipes["install_date"] < pd.Timestamp(study.settings.records.start)]
    return float((early if len(early) else lengths).median())


def _long_form(features: pd.DataFrame, keys: pd.Series) -> pd.DataFrame:
    parts = [
        pd.DataFrame(
            {"pipe_key": keys, "name": name, "number" if column.dtype == float else "label": column}
        )[column.notna()]
        for name, column in features.items()
    ]
    table = pd.concat(parts) if parts else pd.DataFrame()
    return table.reindex(columns=["pipe_key", "name", "number", "label"]).astype({"label": "str"})
