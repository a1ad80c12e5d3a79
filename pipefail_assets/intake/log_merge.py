"""The named log and every batch after it as one log, in which each record stands once."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.log_file import (
    AFTER_THE_END,
    FUTURE,
    NO_DATE,
    UNREADABLE_DATE,
    LogFile,
    read_log_file,
)
from pipefail_assets.intake.log_places import Network
from pipefail_assets.intake.record_period import last_plausible_day
from pipefail_assets.intake.sheet import counted_reasons
from pipefail_assets.intake.spelling import plain_label
from pipefail_assets.network.hashing import among
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import FAILURES, Arrivals, Faults
from pipefail_assets.study.period import Period

SUPERSEDED = "superseded by a later batch"
NOT_IN_FULL_EXPORT = "not in a later full export"
_SAME_SPOT_M, _FEW_CORRECTIONS = 5, 5


@dataclass(frozen=True)
class MergedLog:
    names: str
    rows: pd.DataFrame
    """Of every file. Those that stand have no `reason`."""
    period: Period
    misplaced: str | None
    faults: Faults


def merged_log(study: Study, arrivals: Arrivals, network: Network) -> MergedLog:
    files, faults = [read_log_file(study, None, network)], {}
    quiet_until = [b.export_date for b in arrivals.of(FAILURES) if b.export_date and not b.reading]
    for batch in (batch for batch in arrivals.of(FAILURES) if batch.reading):
        try:
            files.append(read_log_file(study, batch, network))
        except StudyError as error:
            faults[batch.number] = error
    rows = pd.concat([f.rows.assign(file=n) for n, f in enumerate(files)], ignore_index=True)
    if len(files) > 1:
        rows["reason"] = _after_later_files(rows, files)
    names = files[0].name + f", with {len(files) - 1} from the inbox," * (len(files) > 1)
    require_a_failure(rows, names)
    period = _period(study, rows, files, quiet_until)
    rows.loc[
        rows["reason"].isna() & (rows["failure_date"] > pd.Timestamp(period.end)), "reason"
    ] = AFTER_THE_END
    misplaced = " ".join(file.misplaced for file in files if file.misplaced)
    return MergedLog(names, rows, period, misplaced or None, faults)


def require_a_failure(rows: pd.DataFrame, names: str, hint: str = "") -> None:
    if not rows["reason"].hasnans:
        reasons = counted_reasons(rows["reason"])
        raise StudyError(f"{names} has no usable failure ({reasons}).{hint}")


def _after_later_files(rows: pd.DataFrame, files: list[LogFile]) -> pd.Series:
    """A later row speaks for a record even if a filter leaves it out: that is a cancellation."""
    keys = pd.DataFrame(
        {
            "file": rows["file"],
            "id": plain_label(rows["failure_id"]),
            "day": rows["failure_date"],
            "pipe": plain_label(rows["pipe_id"]).str.lstrip("0"),
            "purpose": rows["purpose"].fillna(""),
            "spot": (rows["x"] + 1j * rows["y"]) / _SAME_SPOT_M,
        }
    )
    speaks = ~rows["reason"].isin([NO_DATE, UNREADABLE_DATE, FUTURE, AFTER_THE_END])
    reasons = rows["reason"].copy()
    for number, file in list(enumerate(files))[1:]:
        is_own = keys["file"] == number
        earlier = keys[(keys["file"] < number) & reasons.isna()]
        same = _same_ids(earlier, keys[is_own & speaks])
        same = same.union(
            _same_facts(
                earlier.drop(same), keys[is_own & (reasons.isna() | (speaks & keys["id"].isna()))]
            )
        )
        reasons.loc[same] = SUPERSEDED
        if file.is_full:
            # One that it still lists, though with a date that cannot be used, is not withdrawn.
            kept = _same_ids(earlier, keys[is_own]).union(same)
            is_later = earlier["day"] > pd.Timestamp(file.stated_end or pd.NaT)
            reasons.loc[earlier.index[~is_later].difference(kept)] = NOT_IN_FULL_EXPORT
    return reasons


def _same_ids(earlier: pd.DataFrame, later: pd.DataFrame) -> pd.Index:
    """Row numbers start again in every export, so ids count only if their rows mostly agree."""
    named = earlier[among(earlier["id"], later["id"].dropna())]
    pairs = named.drop_duplicates(["id", "file"]).reset_index(names="row")
    pairs = pairs.merge(later.drop_duplicates("id"), on="id")
    agree, groups = pairs["day_x"] == pairs["day_y"], pairs["file_x"]
    if not {"0", "1"} & {*later["id"]}:
        agree |= (pairs["pipe_x"] == pairs["pipe_y"]) | (
            (pairs["spot_x"] - pairs["spot_y"]).abs() < 1
        )
        agree |= groups.map(groups.value_counts()) < _FEW_CORRECTIONS
    lasting = agree.groupby(groups).transform("mean") >= 0.5
    same = pd.MultiIndex.from_frame(pairs.loc[lasting, ["id", "file_x"]])
    return named.index[pd.MultiIndex.from_frame(named[["id", "file"]]).isin(same)]


def _same_facts(earlier: pd.DataFrame, later: pd.DataFrame) -> pd.Index:
    """The same day and pipe or spot, as often as the later file has it."""

    def facts(rows: pd.DataFrame) -> pd.DataFrame:
        spot = rows["spot"].to_numpy().round().astype(str)
        where = (
            rows["pipe"]
            .fillna(rows["id"].where(rows["spot"].isna()))
            .fillna(pd.Series(spot, rows.index) + rows["purpose"])
        )
        table = rows[["day"]].assign(where=where)
        return table.assign(nth=table.groupby(["day", "where"]).cumcount())

    known = facts(earlier[earlier["day"].isin(later["day"])]).reset_index(names="row")
    return pd.Index(known.merge(facts(later))["row"])


def _period(
    study: Study, rows: pd.DataFrame, files: list[LogFile], quiet_until: list[date]
) -> Period:
    """To the latest day that a file covers: its stated end, or else its last plausible failure."""
    ends = [file.stated_end for file in files if file.stated_end] + quiet_until
    standing = rows[rows["reason"].isna()]
    undated = standing["file"].isin([n for n, file in enumerate(files) if not file.stated_end])
    last = last_plausible_day(standing["failure_date"])
    if undated.any() and all(last > end for end in ends):
        of_that_year = standing[standing["failure_date"].dt.year == last.year]
        if of_that_year["date_is_partial"].all():
            raise StudyError(
                f"{files[of_that_year['file'].max()].name} dates its last failures by year or "
                "month alone, so it does not show when the records end. Set end under [records] "
                "in pipefail.toml, or export_date for a batch."
            )
        ends.append(last)
    return Period(study.settings.records.start, max(ends))
