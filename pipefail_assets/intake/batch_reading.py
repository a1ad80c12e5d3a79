"""What a batch is, and how to read it: like the study's own file, as far as it is like that."""

from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.files.formats import opened, read_table
from pipefail_assets.intake.files.table import DETECT, RawTable, Request
from pipefail_assets.intake.proposal import filters
from pipefail_assets.intake.proposal.draft import Choice
from pipefail_assets.intake.proposal.headers import (
    FAILURE_HEADERS,
    PIPE_HEADERS,
    WORKS_HEADERS,
    candidates,
    every_name,
)
from pipefail_assets.intake.proposal.spellings import spellings
from pipefail_assets.intake.proposal.survey import Survey
from pipefail_assets.intake.proposal.units import diameter_unit, length_unit
from pipefail_assets.intake.proposal.whereabouts import Whereabouts, measured_lengths
from pipefail_assets.intake.spelling import plain_word
from pipefail_assets.intake.works import work_of
from pipefail_assets.study.folder import Study, explained
from pipefail_assets.study.ledger import FAILURES, PIPES, WORKS, Batch
from pipefail_assets.study.settings import Declaration, Export, FailureSource, WorksSource

_FIELDS = {FAILURES: FAILURE_HEADERS, PIPES: PIPE_HEADERS, WORKS: WORKS_HEADERS}
_SOURCES: dict[str, type[BaseModel]] = {FAILURES: FailureSource, PIPES: Export, WORKS: WorksSource}
_MOST_PARTS_TRIED = 8
_NOT_INHERITED = {"file", "sheet", "layer", "encoding", "export_date", "earlier"}


def parts_to_read(study: Study, path: Path, declared: dict[str, Any]) -> list[str]:
    """Of a file with several: the one declared, those that the settings name, or all that fit."""
    if part := declared.get("sheet") or declared.get("layer"):
        return [str(part)]
    request = _request(study, path, declared)
    with opened(path, request) as parts:
        named = {plain_word(s.part or "") for s in (study.settings.pipes, study.settings.failures)}
        found = [name for name in parts if plain_word(name) in named - {""}]
        if len(parts) == 1 or found or len(parts) > _MOST_PARTS_TRIED:
            return found or [""]
        for name, read in parts.items():
            with suppress(StudyError):
                _kind_of(study, path, read(request))
                found.append(name)
    return found or [""]


def read_batch(study: Study, batch: Batch) -> tuple[str, dict[str, Any], date | None]:
    """Its kind, its settings, and the day of its export if that was declared."""
    if refusal := batch.declared.get("refused"):
        raise StudyError(refusal)
    said = {key: v for key, v in batch.declared.items() if key in Declaration.model_fields}
    own = {key: v for key, v in batch.declared.items() if key not in said}
    advice = f"Say how to read it in {batch.file_name}.toml, with the keys of pipefail.toml."
    try:
        declaration = Declaration.model_validate(said)
        request = replace(_request(study, batch.copy, own), part=batch.part or None)
        table = read_table(batch.copy, request)
        kind = declaration.kind or _kind_of(study, batch.copy, table)
        settings, questions = _adapted(
            study, kind, Survey(batch.copy, table, None, _FIELDS[kind]), own
        )
        if questions:
            listed = "; ".join(f"{key}: {question}" for key, question in questions.items())
            raise StudyError(f"{batch.file_name} leaves open {listed}. {advice}")
        source = _SOURCES[kind].model_validate(settings | {"file": "", "sheet": request.part})
    except ValidationError as error:
        raise StudyError(f"{batch.file_name}: {explained(error)} {advice}") from None
    return kind, source.model_dump(mode="json"), declaration.export_date


def _request(study: Study, path: Path, declared: dict[str, Any]) -> Request:
    names = {name for fields in _FIELDS.values() for name in every_name(fields)}
    names |= {*study.settings.pipes.columns.headers(), *study.settings.failures.columns.headers()}
    return Request(str(path), names, True, str(declared.get("encoding", DETECT)))


def _counterpart(header: str | None, survey: Survey) -> str | None:
    """The batch's column of that name, which a Shapefile may have cut."""
    words = [plain_word(header or ""), plain_word((header or "")[:10])]
    found = (own for word in words for own in survey.headers if plain_word(own) == word)
    return next(found, None) if header else None


def _kind_of(study: Study, path: Path, table: RawTable) -> str:
    surveys = {kind: Survey(path, table, None, fields) for kind, fields in _FIELDS.items()}
    pipes, log, works = (surveys[kind] for kind in (PIPES, FAILURES, WORKS))
    for survey in surveys.values():
        survey.choose_columns()
    own = study.settings.pipes.columns

    def has(name: str) -> bool:
        return bool(_counterpart(getattr(own, name), pipes)) or name in {
            *pipes.columns,
            *pipes.rivals,
        }

    own_date = _counterpart(study.settings.failures.columns.failure_date, log)
    usual_dates = candidates(log.headers, "failure_date", FAILURE_HEADERS["failure_date"])
    says_failure = bool(usual_dates[0] or (own_date and own_date not in usual_dates[1]))
    has_lines = table.shapes is not None and table.shapes.geom_type.str.contains("Line").any()
    is_long = has("length") or has_lines or "geometry" in pipes.columns
    if is_long and has("material") and has("install_date") and not own_date:
        return PIPES
    if not says_failure and _what_was_done(works):
        return WORKS
    if own_date or "failure_date" in {*log.columns, *log.rivals}:
        return FAILURES
    if is_long and has("material"):
        return PIPES
    raise StudyError(
        f"{table.name} has the columns neither of failures, nor of pipes, nor of finished works."
    )


def _what_was_done(works: Survey) -> dict[str, Any]:
    """The column whose values say so, or else what the date's header says."""
    for header in works.headers:
        shares = works.sample(header).value_counts(normalize=True).head(10)
        if shares[[bool(work_of(str(value))) for value in shares.index]].sum() >= 0.5:
            return {"column": header}
    work = work_of(works.columns.get("work_date", ""))
    return {"work": work} if work else {}


def _adapted(
    study: Study, kind: str, survey: Survey, own: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The settings, and the questions that nothing answers."""
    model = study.settings.failures if kind == FAILURES else study.settings.pipes
    usual = model.model_dump(exclude=_NOT_INHERITED)
    usual = {key: v for key, v in usual.items() if key in _SOURCES[kind].model_fields}
    named = {name: h for name, h in usual["columns"].items() if name in survey.fields}
    lent = {plain_word(header) for join in usual.get("joins", []) for header in join["columns"]}

    def here(header: str | None) -> str | None:
        return header if plain_word(header or "") in lent else _counterpart(header, survey)

    survey.choose_columns()
    places = Whereabouts(survey)
    axes = {axis: list(map(here, named.pop(axis, []))) for axis in "xy"}
    alike = {name: found for name, header in named.items() if (found := here(header))}
    survey.columns |= {name: h for name, h in alike.items() if h in survey.headers}
    # A column that the study's own file has, and that the settings leave out, stays out.
    is_alike = all(name in alike for name, header in named.items() if header) and kind != WORKS
    choices = spellings(survey) | _units(kind, survey, places, alike)
    columns: dict[str, Any] = dict.fromkeys(named) | ({} if is_alike else survey.columns) | alike
    columns = {name: h for name, h in columns.items() if name in _column_names(kind) - {"x", "y"}}
    if kind == WORKS:
        done = _what_was_done(survey)
        columns["work"] = done.get("column")
        choices |= (
            {}
            if columns["work"]
            else {"work": Choice(done.get("work"), '"renewed" or "abandoned"')}
        )
        usual.pop("crs")
    elif axes["x"] and all(axes["x"] + axes["y"]):
        columns |= axes
    elif "geometry" not in alike:
        columns |= places.columns.model_dump()
        if places.crs or places.places.crs:
            choices["crs"] = places.crs or Choice("")
    for key in ("decimal", "date_order", "time_zone", "language"):
        if (
            alike
            and usual.get(key)
            and (key == "language" or not (key in choices and choices[key].value))
        ):
            choices.pop(key, None)

    settings = usual | {key: choice.value or None for key, choice in choices.items()}
    settings |= _filters(kind, survey, usual, is_alike)
    if kind == PIPES:
        settings["features"] = list(filter(None, map(here, usual["features"])))
        settings["joins"] = [j | {"on": here(j["on"])} for j in usual["joins"] if here(j["on"])]
    columns |= own.get("columns", {})
    questions = {k: c.comment for k, c in choices.items() if c.value is None and k not in own}
    needed = {FAILURES: ["failure_date"], PIPES: ["pipe_id"], WORKS: ["pipe_id", "work_date"]}[kind]
    if kind == FAILURES and not (columns.get("x") or columns.get("geometry") or places.is_placed):
        needed = [*needed, "pipe_id"]
    questions |= {
        f"columns.{name}": "which column is it?" for name in needed if not columns.get(name)
    }
    return settings | own | {"columns": columns}, questions


def _column_names(kind: str) -> set[str]:
    return set(_SOURCES[kind].model_fields["columns"].annotation.model_fields)  # type: ignore[union-attr]


def _units(
    kind: str, survey: Survey, places: Whereabouts, alike: dict[str, str]
) -> dict[str, Choice]:
    """A column that has the study's own header has its unit, so that the gate sees any change."""
    choices, diameter = {}, diameter_unit(survey)
    if "diameter" in survey.columns and "diameter" not in alike:
        if diameter.value or kind == PIPES:
            choices["diameter_unit"] = diameter
        else:
            del survey.columns["diameter"]
    if kind == PIPES and "length" not in alike:
        measured_m = measured_lengths(places, places.in_metres())
        choices["length_unit"] = length_unit(survey, measured_m, diameter.value)
    return choices


def _filters(kind: str, survey: Survey, usual: dict[str, Any], is_alike: bool) -> dict[str, Any]:
    """The study's own on the columns that the batch has, and `init`'s if its headers differ."""
    proposed = {
        FAILURES: {"drop": filters.of_failures},
        PIPES: {"drop": filters.of_pipes, "abandoned": filters.abandoned},
    }.get(kind, {})
    settings = {}
    for key in {"keep", "drop", "unknown_in", "abandoned"} & usual.keys():
        own = {found: v for h, v in usual[key].items() if (found := _counterpart(h, survey))}
        more = proposed[key](survey) if key in proposed and not is_alike else {}
        settings[key] = {} if kind == WORKS else more | own
    return settings
