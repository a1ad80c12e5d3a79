"""What an engineer should know of the cleaned files before trusting a forecast."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from pipefail_assets.evaluation.hindsight import written_after_failures
from pipefail_assets.intake.charging import BY_PLACE, PILED
from pipefail_assets.intake.failures import FailureLog
from pipefail_assets.intake.materials import VOCABULARY
from pipefail_assets.intake.pipes import CleanPipes, Inventories
from pipefail_assets.intake.places import IMPOSSIBLE_PLACE
from pipefail_assets.intake.record_period import bulk_days, quiet_years, silences
from pipefail_assets.intake.sheet import FILTERED
from pipefail_assets.models.forecast import FEWEST_FAILURES
from pipefail_assets.network.coordinates import spoken
from pipefail_assets.network.imputation import IMPUTED
from pipefail_assets.study.period import span
from pipefail_assets.study.settings import Settings

NO_FAULT_OF_THE_ROW = (
    f"{FILTERED} .*|(before|after) the records (start|end)|no pipe refers to it|predates .*"
    "|superseded .*|not in a later .*|repeats the header|a total or .*|lies on an abandoned pipe"
)
"""Reasons for setting a row aside that leave nothing to fix at the source."""
_MOST_IMPUTED, _MOST_VANISHED, _LEAST_CHARGED, _MOST_DOUBTFUL = 0.2, 0.2, 0.5, 0.33
_USUAL_DISTANCE_M = 150
_FEWEST_WHOLE_YEARS = 3

Verdict = tuple[bool, str]
Subject = TypeVar("Subject")


@dataclass(frozen=True)
class ChargedLog:
    log: FailureLog
    inventories: Inventories
    settings: Settings


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def first_few(things: Iterable[object], most: int = 6) -> str:
    things = list(things)
    return ", ".join(map(str, things[:most])) + ", ..." * (len(things) > most)


def _lost_rows(account: pd.DataFrame, reasons: str, if_none: str) -> Verdict:
    lost = account["reason"][account["reason"].str.fullmatch(reasons, na=False)].value_counts()
    listed = "; ".join(f"{reason} ({count:,})" for reason, count in lost.items())
    return lost.empty, f"Set aside for a fault: {listed}." if listed else if_none


def _places(rows: pd.DataFrame, account: pd.DataFrame, thing: str) -> Verdict:
    remarks = account["reason"].fillna("") + account["note"].fillna("")
    impossible = account[remarks.str.contains(IMPOSSIBLE_PLACE)]
    message = f"No {thing} has coordinates."
    if placed := rows["x"].count():
        degrees = rows["longitude"].median(), rows["latitude"].median()
        where = f"around {spoken(*degrees)}" if pd.notna(degrees[0]) else "on a plane without a CRS"
        message = f"Placed: {placed:,} of {counted(len(rows), thing)}, {where}."
    for name, rows_of_file in impossible.groupby("file_name"):
        message += (
            f" Impossible coordinates in {name}, row {first_few(rows_of_file['row_number'])}."
        )
    return impossible.empty, message


def rows_are_sound(clean: CleanPipes) -> Verdict:
    """No row was lost to a missing id, or to an id that repeats with other values."""
    return _lost_rows(
        clean.account, "no pipe id|its (id|key) repeats .*", "Every pipe has an id of its own."
    )


def attributes_are_recorded(clean: CleanPipes) -> Verdict:
    """At most a fifth of the pipes lack a material, a diameter, an install year or a length."""
    pipes = clean.latest
    gaps = {name: pipes[mark] | pipes[name].isna() for name, mark in IMPUTED.items()}
    gaps["length_m"] = pipes["length_assumed"]
    listed = [
        f"{name} for {rows.sum():,} ({rows.mean():.1%}, "
        f"{'left unknown' if pipes[name].hasnans else 'imputed'})"
        for name, rows in gaps.items()
        if rows.any()
    ]
    message = f"Missing: {'; '.join(listed)}." if listed else "Every pipe has its attributes."
    return all(rows.mean() <= _MOST_IMPUTED for rows in gaps.values()), message


def materials_are_known(clean: CleanPipes) -> Verdict:
    """Nearly all of the length is of materials in the vocabulary."""
    pipes = clean.latest
    own = pipes[~pipes["material"].isin(VOCABULARY) & pipes["material"].notna()]
    if own.empty:
        return True, "Every material is in the vocabulary."
    km = own.groupby("material")["length_m"].sum().sort_values(ascending=False) / 1000
    return km.sum() * 1000 <= 0.05 * pipes["length_m"].sum(), (
        f"Materials of their own ({km.sum():,.1f} km): {first_few(km.index)}. To join one to "
        "another, add it to [materials.codes]."
    )


def pipes_are_placed(clean: CleanPipes) -> Verdict:
    """No pipe has impossible coordinates."""
    return _places(clean.latest, clean.account, "pipe")


def exports_are_linked(clean: CleanPipes) -> Verdict:
    """No export loses more than a fifth of the pipes of the one before it."""
    if len(clean.exports) == 1:
        return True, "There is one export, so past years are ranked among the pipes that it lists."
    sizes, sentences, passed = clean.pipes["inventory"].value_counts(), [], True
    for number, day in enumerate(clean.exports["export_date"].iloc[1:]):
        changes = clean.changes[clean.changes["export_date"] == day]
        counts = changes.groupby("change")["pipe_id"].nunique().sort_values(ascending=False)
        listed = ", ".join(f"{count:,} {change}" for change, count in counts.items())
        sentences.append(f"Export of {day:%Y-%m-%d}: {listed or 'no change'}.")
        passed &= counts.get("retired", 0) <= _MOST_VANISHED * sizes[number]
    advice = [] if passed else ["If ids changed, name the old ones' column as former_id."]
    return passed, " ".join(sentences + advice)


def dates_are_sound(charged: ChargedLog) -> Verdict:
    """No failure was lost to a missing or an impossible date."""
    return _lost_rows(
        charged.log.account,
        "no date|unreadable date|dated in the future",
        "Every failure has a possible date.",
    )


def failures_are_placed(charged: ChargedLog) -> Verdict:
    """The failures lie on the network, and none has impossible coordinates."""
    log = charged.log
    if log.misplaced:
        return False, f"{log.misplaced} Until then their places are not used."
    passed, message = _places(log.failures, log.account, "failure")
    if piled := (log.account["reason"] == PILED).sum():
        return False, f"{message} {piled:,} share one point or a few, as unfound addresses do."
    if (apart := log.failures["match_distance_m"].median()) > _USUAL_DISTANCE_M:
        return (
            False,
            f"{message} They lie about {apart:,.0f} m from their pipes: check the crs and the id "
            "column.",
        )
    return passed, message


def failures_find_their_pipes(charged: ChargedLog) -> Verdict:
    """Most failures are charged to a listed pipe, and few of those placed had a second choice."""
    failures = charged.log.failures
    methods = failures["match_method"].value_counts()
    listed = ", ".join(f"{method} ({count:,})" for method, count in methods.items())
    message = f"Charged to a pipe: {methods.sum():,} of {len(failures):,} failures, by {listed}."
    doubtful = failures["rival_pipe_id"].count()
    if BY_PLACE in methods:
        apart = failures.loc[failures["match_method"] == BY_PLACE, "match_distance_m"].median()
        message += (
            f" By place, the median distance is {apart:.1f} m, and {doubtful:,} had a second pipe "
            "nearly as likely."
        )
    enough = methods.sum() >= _LEAST_CHARGED * len(failures)
    return enough and doubtful <= _MOST_DOUBTFUL * methods.sum(), message


def records_have_no_gaps(charged: ChargedLog) -> Verdict:
    """No year is far quieter than the others, and no months are empty when many were due."""
    failures, period = charged.log.failures, charged.log.period
    gaps = []
    if quiet := quiet_years(failures["failure_date"][failures["pipe_key"].notna()], period):
        gaps.append(f"Far fewer failures than usual in {span(quiet)}.")
    if not failures["date_is_partial"].any() and (
        empty := silences(failures["failure_date"], period)
    ):
        gaps.append(f"No failure at all in {first_few(f'{a} to {b}' for a, b in empty)}.")
    advice = "If the log was not fully kept then, complete it or set records.start to a later day."
    return not gaps, " ".join([*gaps, advice]) if gaps else "The log has no gap."


def no_bulk_edits(charged: ChargedLog) -> Verdict:
    """No day has far more failures than the days around it."""
    failures = charged.log.failures
    days = bulk_days(failures["failure_date"][~failures["date_is_partial"]])
    if days.empty:
        return True, "No day looks like a bulk edit."
    listed = first_few(f"{day:%Y-%m-%d} ({count})" for day, count in days.items())
    return False, (
        f"Days that look like bulk edits: {listed}. Those failures count on that day, though "
        "they probably happened before it."
    )


def features_predate_failures(charged: ChargedLog) -> Verdict:
    """No further feature column tells the failed pipes apart as only hindsight can."""
    pipes = charged.inventories.latest
    columns = _wide(charged.inventories.attributes, pipes)
    if columns.columns.empty:
        return True, "The settings name no further feature."
    failed = pipes["pipe_key"].isin(charged.log.failures["pipe_key"].dropna())
    if suspects := written_after_failures(columns, pipes, failed):
        return False, (
            f"These features seem to have been written after the failures: {', '.join(suspects)}. "
            "They would make the backtest look better than any forecast. Take them out."
        )
    return True, "No feature seems to have been written after the failures."


def _wide(values: pd.DataFrame, pipes: pd.DataFrame) -> pd.DataFrame:
    """Rows of `pipe_attributes` as a column for each name, row for row with the pipes."""
    columns = {}
    for name, rows in values[values["pipe_key"].isin(pipes["pipe_key"])].groupby("name"):
        kind = "number" if rows["number"].notna().any() else "label"
        column = rows.set_index("pipe_key")[kind].reindex(pipes["pipe_key"])
        columns[name] = column.set_axis(pipes.index)
    return pd.DataFrame(columns, index=pipes.index)


def enough_to_forecast(charged: ChargedLog) -> Verdict:
    """There are enough failures and whole years for the default forecaster and a backtest."""
    failures, years = charged.log.failures, charged.log.period.whole_years
    counts = failures["failure_date"].dt.year.isin(years) & failures["is_deterioration"]
    count = int(failures["pipe_key"][counts].count())
    found = f"{counted(count, 'failure')} on listed pipes in {counted(len(years), 'whole year')}"
    if count < FEWEST_FAILURES:
        return False, (
            f"Not enough for the full forecaster: {found}, and it needs {FEWEST_FAILURES}. A run "
            "will rank by material, decade and each pipe's own record."
        )
    if len(years) < _FEWEST_WHOLE_YEARS:
        return False, f"Enough to forecast, but too short for a telling backtest: {found}."
    return True, f"Enough to forecast: {found}."


OF_PIPES = (
    rows_are_sound,
    attributes_are_recorded,
    materials_are_known,
    pipes_are_placed,
    exports_are_linked,
)
OF_FAILURES = (
    dates_are_sound,
    failures_are_placed,
    failures_find_their_pipes,
    records_have_no_gaps,
    no_bulk_edits,
    features_predate_failures,
    enough_to_forecast,
)


def descriptions(checks: Iterable[Callable[[Subject], Verdict]]) -> Mapping[str, str]:
    return {check.__name__: check.__doc__ or "" for check in checks}


def findings(
    role: str, checks: Iterable[Callable[[Subject], Verdict]], subject: Subject
) -> pd.DataFrame:
    rows = [(role, check.__name__, *check(subject)) for check in checks]
    return pd.DataFrame(rows, columns=["role", "finding", "passed", "message"]).astype(
        {"passed": bool}
    )
