"""Starting a study: settings that say what was read and what is still open."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.dates import DateColumn, date_in_name
from pipefail_assets.intake.proposal import filters, further, hindsight
from pipefail_assets.intake.proposal.draft import Choice, Draft, quoted
from pipefail_assets.intake.proposal.headers import FAILURE_HEADERS, PIPE_HEADERS
from pipefail_assets.intake.proposal.ids import tie_together
from pipefail_assets.intake.proposal.spellings import spellings
from pipefail_assets.intake.proposal.survey import Survey, survey
from pipefail_assets.intake.proposal.units import diameter_unit, length_unit
from pipefail_assets.intake.proposal.whereabouts import Whereabouts, measured_lengths, relate
from pipefail_assets.intake.record_period import proposed_start
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.study.folder import SETTINGS_FILE
from pipefail_assets.study.period import Period
from pipefail_assets.study.settings import HEATING, WATER
from pipefail_assets.study.sources import Columns, FailureColumns, PipeColumns, Source

Choices = dict[str, Choice]


def create_study(
    folder: Path,
    pipes_files: Sequence[Path],
    failures_file: Path,
    period: Period | None = None,
    parts: tuple[str | None, str | None] = (None, None),
    kind: str = WATER,
) -> Draft:
    """`parts` are the pipes' and the failures' sheet or layer. Without a known period of
    records, the log's dates propose its start."""
    settings_file = folder / SETTINGS_FILE
    if settings_file.exists():
        raise StudyError(f"{settings_file} already exists. Edit it, or delete it to start again.")
    log = Whereabouts(survey(failures_file, FAILURE_HEADERS, parts[1]))
    draft = Draft()
    draft.hint("Settings of a pipefail study. Paths are relative to this file.")
    if kind == HEATING:
        draft.set("kind", kind)
    further.settle_purposes(log.survey, kind)

    exports = _latest_first(pipes_files)
    for number, (path, day) in enumerate(exports):
        pipes = Whereabouts(survey(path, PIPE_HEADERS, parts[0]))
        further.settle_purposes(pipes.survey, kind)
        tie_together(pipes.survey, log.survey)
        if not number:
            latest = pipes.survey
            of_log = _of_failures(log.survey, pipes.survey)
            sheet = _usable_rows(log.survey, of_log)
        draft.begin("pipes.earlier" if number else "pipes", one_of_many=bool(number))
        choices = _of_pipes(pipes, None if number else (log, sheet))
        _describe_file(
            draft, pipes, {"export_date": day} if len(exports) > 1 else {}, choices, folder
        )
        if not number:
            draft.hint('features = ["joint"]  # only columns that were known before the failures')
            _point_out_hindsight(draft, pipes.survey, hindsight.by_values(pipes.survey, log.survey))
            can_place = pipes.is_placed and log.is_placed
        dispensable = (
            {"length": "measured along the lines"} if pipes.places.lines is not None else {}
        )
        dispensable |= {"material": "so all are taken to be steel"} if kind == HEATING else {}
        _describe_columns(draft, pipes, PipeColumns, dispensable)

    draft.begin("failures")
    _describe_file(draft, log, {}, of_log, folder)
    _point_out_hindsight(draft, log.survey, [])
    _describe_columns(
        draft, log, FailureColumns, {"pipe_id": "matched by place"} if log.is_placed else {}
    )
    if "pipe_id" not in log.survey.columns and log.is_placed and not can_place:
        draft.notice("The failures name no pipe, and the pipes have no place to match them by.")

    draft.begin("records")
    start, end = _period(sheet, log, of_log, can_place)
    draft.set("start", *(Choice(period.start, start.comment) if period else start))
    meaning = "the day of the export; without it, the last plausible failure"
    if period or end:
        draft.set("end", *(Choice(period.end, meaning) if period else end or ()))
    else:
        draft.hint(f"end = 2024-12-31  # {meaning}")

    further.describe_further_sources(draft, latest, kind)
    draft.lines.append("")
    draft.hint(
        "[schedule]", 'day = "12-15"  # when the yearly forecast is issued', 'time_zone = "UTC"'
    )

    (folder / "inbox").mkdir(parents=True, exist_ok=True)
    settings_file.write_text("\n".join(draft.lines) + "\n", encoding="utf-8")
    return draft


def _latest_first(paths: Sequence[Path]) -> list[tuple[Path, Choice]]:
    """With the date in each file's or folder's name. Without, the last one given is the latest."""
    days = [date_in_name(f"{path.name} {path.resolve().parent.name}") for path in paths]
    if None in days or len({*days}) < len(days):
        question = "the day of this export, such as 2024-11-30; [pipes] must be the latest"
        return [(path, Choice(None, question)) for path in reversed(paths)]
    dated = sorted(zip(days, paths, strict=True), reverse=True)
    return [
        (path, Choice(day, "from its name; a month counts as its last day")) for day, path in dated
    ]


def _listed(comment: str, values: Mapping[str, list[str]]) -> Choice | None:
    return Choice(dict(values), comment) if values else None


def _of_pipes(pipes: Whereabouts, log: tuple[Whereabouts, Sheet] | None) -> Choices:
    found, in_metres = pipes.survey, pipes.in_metres()
    diameter = diameter_unit(found)
    length = length_unit(found, measured_lengths(pipes, in_metres), diameter.value)
    if log:
        unnamed = log[1].text(log[0].survey.columns.get("pipe_id"))[log[1].in_use].hasnans
        relate(pipes, in_metres, log[0], unnamed)
    in_feet = length.value in ("ft", "mi") and pipes.is_placed and not pipes.is_plain
    if in_feet and not (pipes.crs or pipes.places.crs):
        pipes.ask("the file does not say, and they may be feet")
    choices = {
        **spellings(found),
        "length_unit": length,
        "diameter_unit": diameter,
        "unknown_in": _listed("values that seem to mean unknown", filters.placeholders(found)),
        "drop": _listed("service lines, and pipes not yet laid", filters.of_pipes(found)),
        "abandoned": _listed(
            "set aside, unless they have a retired date", filters.abandoned(found)
        ),
    }
    return {key: choice for key, choice in choices.items() if choice}


def _of_failures(log: Survey, pipes: Survey) -> Choices:
    diameter = diameter_unit(log)
    if diameter.value is None:  # it would only break ties, so it is not worth a question
        log.columns.pop("diameter", None)
    ids = pipes.text(pipes.columns["pipe_id"]) if "pipe_id" in pipes.columns else None
    choices = {
        **spellings(log),
        "diameter_unit": diameter if "diameter" in log.columns else None,
        "unknown_in": _listed("values that seem to mean unknown", filters.placeholders(log, ids)),
        "drop": _listed("service lines and cancelled orders", filters.of_failures(log)),
        "not_deterioration": further.causes(log),
    }
    return {key: choice for key, choice in choices.items() if choice}


def _usable_rows(log: Survey, choices: Choices) -> Sheet:
    given = {key: choices[key].value for key in ("unknown_in", "drop") if key in choices}
    source = Source.model_validate({"file": "", **given})
    return Sheet(log.table, source, list(log.columns.values()) or log.headers[:1])


def _period(
    sheet: Sheet, log: Whereabouts, choices: Choices, can_place: bool
) -> tuple[Choice, Choice | None]:
    meaning, columns = "the day from which every failure was recorded", log.survey.columns
    if "failure_date" not in columns:
        return Choice(None, f"{meaning}, such as 2005-01-01"), None
    column = DateColumn(sheet.text(columns["failure_date"])[sheet.in_use])
    is_month_first = choices.get("date_order") == Choice("month_first")
    first_days = column.values("month_first" if is_month_first else "day_first")
    if (days := first_days.dropna()).empty:
        raise StudyError(
            f'{sheet.name} has no usable failure: the column "{columns["failure_date"]}" holds no '
            "readable date."
        )
    # Years in which failures were not yet tied to pipes would pass for years without any.
    is_tied = sheet.text(columns.get("pipe_id")).notna() | (log.places.placed & can_place)
    tied = days[is_tied[days.index]]
    is_partial = (column.last_days(first_days) > first_days)[days.index]
    end = Choice(None, "the day of the export, which years or months alone do not show")
    return (
        Choice(proposed_start(tied if len(tied) else days), meaning),
        end if is_partial[days.dt.year == days.max().year].all() else None,
    )


def _describe_file(
    draft: Draft, file: Whereabouts, first: Choices, choices: Choices, folder: Path
) -> None:
    path, home, part = file.survey.path.resolve(), folder.resolve(), file.survey.part
    draft.set("file", (path.relative_to(home) if path.is_relative_to(home) else path).as_posix())
    if part:
        draft.set("sheet" if re.match(r"\.(xls|ods)", path.suffix.lower()) else "layer", part)
    for key, choice in (first | ({"crs": file.crs} if file.crs else {}) | choices).items():
        draft.set(key, *choice)
    if file.places.crs and not file.crs:
        draft.hint(f"The file gives its CRS: {file.places.crs.name}. The setting crs overrules it.")
    if draft.section != "pipes.earlier":
        draft.hint('keep = { STATUS = ["ACTIVE"] }  # use only these rows; drop does the opposite')


def _point_out_hindsight(draft: Draft, found: Survey, by_values: list[str]) -> None:
    by_name = [header for header in hindsight.by_name(found) if header not in by_values]
    for headers, sign in ((by_values, "their values"), (by_name, "their names")):
        if headers:
            draft.notice(
                f"In {found.path.name}, these seem by {sign} to have been written after the "
                f"failures, so use them in no feature or filter: {quoted(headers)}"
            )


def _describe_columns(
    draft: Draft, file: Whereabouts, fields: type[Columns], dispensable: dict[str, str]
) -> None:
    found = file.survey
    draft.begin(f"{draft.section}.columns")
    for name, spec in sorted(
        fields.model_fields.items(), key=lambda f: f[0] in Columns.model_fields
    ):
        which = f"which column holds the {name.replace('_', ' ')}"
        if name in ("x", "y") and (headers := getattr(file.columns, name)):
            draft.set(name, headers if len(headers) > 1 else headers[0])
        elif name in found.columns:
            draft.set(name, found.columns[name])
        elif name in found.rivals and spec.default:
            draft.set(name, None, f"{which}: {' or '.join(map(quoted, found.rivals[name]))}?")
        elif name in found.rivals:
            draft.notice(
                f"{name} in {found.path.name} could be any of {quoted(found.rivals[name])}"
            )
        elif name in dispensable:
            draft.set(name, "", dispensable[name])
        elif spec.default:
            may_lack = name not in ("pipe_id", "failure_date")
            by_place = ' To match by place, "", and name x and y' * (
                fields is FailureColumns and name == "pipe_id"
            )
            draft.set(name, None, f"{which}?{by_place}" + ' "" if none does' * may_lack)
        elif draft.section != "pipes.earlier.columns":
            draft.hint(f'{name} = ""')
    if unused := [header for header in found.headers if header not in found.columns.values()]:
        draft.hint(f"Other columns of this file: {quoted(unused)}")
