"""Cleaning the failure log, and charging each failure to the pipe that had it."""

from dataclasses import dataclass

import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.pipe_fields import mean_place
from pipefail_assets.intake.record_period import last_plausible_day
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.intake.spelling import listed_spelling, own_ids, plain_label
from pipefail_assets.study.folder import Study
from pipefail_assets.study.period import Period
from pipefail_assets.study.settings import FailureColumns, Records


@dataclass(frozen=True)
class FailureLog:
    """Every real failure within the period. Those of pipes that are gone have no pipe key."""

    failures: pd.DataFrame
    period: Period
    account: pd.DataFrame


def clean_failures(study: Study, pipes: pd.DataFrame) -> FailureLog:
    source = study.settings.failures
    sheet = Sheet(study.path_of(source), source, source.columns.headers())
    log = _read_fields(sheet, source.columns)
    period = _keep_recorded_days(log["failure_date"], sheet, study.settings.records)

    listed = listed_spelling(log["pipe_id"], pipes["pipe_id"])
    log["pipe_id"] = listed.fillna(plain_label(log["pipe_id"]))
    log = log[sheet.in_use].sort_values(["failure_date", "pipe_id", "failure_id", "x", "y"])
    same_day = log.duplicated(["failure_date", "pipe_id"]) & log["pipe_id"].notna()
    # Two rows that hold nothing but a date may well be two failures.
    repeats = same_day | (log.duplicated() & (log.count(axis="columns") > 1))

    pipe = _pipe_of_the_day(log, pipes)
    sheet.set_aside(log["pipe_id"].isna(), "names no pipe")
    sheet.set_aside(listed.isna(), "names a pipe that is not listed")
    sheet.set_aside(pipe["pipe_key"].isna(), "predates the pipe that now has its id")
    sheet.set_aside(log["failure_date"] > pipe["retired_date"], "after its pipe was retired")
    sheet.set_aside(repeats, "repeats a pipe and day")
    _require_a_failure(sheet)

    account = sheet.account("failures", source.columns.failure_id or source.columns.pipe_id)
    failures = log.assign(
        pipe_key=pipe["pipe_key"].where(sheet.in_use).astype("Int32"),
        not_charged_because=account["reason"],
    )
    return FailureLog(failures[~repeats], period, account)


def _read_fields(sheet: Sheet, columns: FailureColumns) -> pd.DataFrame:
    days = sheet.dates([columns.failure_date], of_pipes=False)[columns.failure_date]
    sheet.set_aside(sheet.text(columns.failure_date).isna(), "no date")
    sheet.set_aside(days.isna(), "unreadable date")
    coordinates = sheet.numbers(dict.fromkeys([*columns.x, *columns.y]))
    return pd.DataFrame(
        {
            "failure_id": own_ids(sheet.text(columns.failure_id)),
            "pipe_id": sheet.text(columns.pipe_id),
            "failure_date": days,
            **mean_place(coordinates, columns),
        }
    )


def _keep_recorded_days(days: pd.Series, sheet: Sheet, records: Records) -> Period:
    sheet.set_aside(days < pd.Timestamp(records.start), "before the records start")
    sheet.set_aside(days > pd.Timestamp.today(), "dated in the future")
    _require_a_failure(sheet)
    end = records.end or last_plausible_day(days[sheet.in_use])
    sheet.set_aside(days > pd.Timestamp(end), "after the records end")
    _require_a_failure(sheet)
    return Period(records.start, end)


def _pipe_of_the_day(log: pd.DataFrame, pipes: pd.DataFrame) -> pd.DataFrame:
    """For each failure, a pipe that was laid under its id by that day.

    While a pipe and its successor are both in service, it is the old one that failed.
    """
    pairs = log[["pipe_id", "failure_date"]].reset_index(names="row").merge(pipes, on="pipe_id")
    pairs = pairs[~(pairs["install_date"] > pairs["failure_date"])]
    pairs = pairs.assign(gone=pairs["retired_date"] < pairs["failure_date"])
    chosen = pairs.sort_values(["gone", "pipe_key"]).drop_duplicates("row")
    return chosen.set_index("row").reindex(log.index)


def _require_a_failure(sheet: Sheet) -> None:
    if not sheet.in_use.any():
        raise StudyError(f"{sheet.path} has no usable failure ({sheet.reasons()}).")
