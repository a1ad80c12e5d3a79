"""What kind of batch a file is, and which of its sheets or layers are batches."""

from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pipefail_assets.errors import NoRows, StudyError
from pipefail_assets.intake.batch_settings import (
    SOURCES,
    BatchSettings,
    column_of_works,
    counterpart,
    implied_work,
)
from pipefail_assets.intake.files.formats import opened, read_table
from pipefail_assets.intake.files.table import DETECT, RawTable, Request
from pipefail_assets.intake.proposal.headers import (
    FAILURE_HEADERS,
    PIPE_HEADERS,
    WORKS_HEADERS,
    candidates,
    every_name,
)
from pipefail_assets.intake.proposal.survey import MOST_PARTS_TRIED, Survey
from pipefail_assets.intake.spelling import plain_word
from pipefail_assets.intake.works import work_of
from pipefail_assets.study.folder import Study, explained
from pipefail_assets.study.ledger import FAILURES, PIPES, WORKS, Batch
from pipefail_assets.study.sources import Declaration, Source

_FIELDS = {FAILURES: FAILURE_HEADERS, PIPES: PIPE_HEADERS, WORKS: WORKS_HEADERS}


def parts_to_read(study: Study, path: Path, declared: dict[str, Any]) -> list[str]:
    """Of a file with several: the one declared, those that the settings name, or all that fit."""
    if part := declared.get("sheet") or declared.get("layer"):
        return [str(part)]
    request = _request(study, path, declared)
    with opened(path, request) as parts:
        named = {plain_word(s.part or "") for s in (study.settings.pipes, study.settings.failures)}
        found = [name for name in parts if plain_word(name) in named - {""}]
        if len(parts) == 1 or found or len(parts) > MOST_PARTS_TRIED:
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
        common = {key: value for key, value in own.items() if key in Source.model_fields}
        part = Source.model_validate(common | {"file": ""}).part or batch.part or None
        request = replace(_request(study, batch.copy, own), part=part)
        try:
            table = read_table(batch.copy, request)
        except NoRows:
            if (
                not declaration.export_date
                or declaration.full
                or declaration.kind in (PIPES, WORKS)
            ):
                raise
            return FAILURES, {}, declaration.export_date  # nothing has failed up to that day
        kind = declaration.kind or _kind_of(study, batch.copy, table)
        survey = Survey(batch.copy, table, None, _FIELDS[kind])
        survey.choose_columns()
        settings, questions = BatchSettings(study.settings, kind, survey).with_declared(own)
        if questions:
            listed = "; ".join(f"{key}: {question}" for key, question in questions.items())
            raise StudyError(f"{batch.file_name} leaves open {listed}. {advice}")
        source = SOURCES[kind].model_validate(settings | {"file": "", "sheet": request.part})
    except ValidationError as error:
        raise StudyError(f"{batch.file_name}: {explained(error)} {advice}") from None
    return kind, source.model_dump(mode="json"), declaration.export_date


def _request(study: Study, path: Path, declared: dict[str, Any]) -> Request:
    names = {name for fields in _FIELDS.values() for name in every_name(fields)}
    names |= {*study.settings.pipes.columns.headers(), *study.settings.failures.columns.headers()}
    return Request(str(path), names, True, str(declared.get("encoding", DETECT)))


def _kind_of(study: Study, path: Path, table: RawTable) -> str:
    surveys = {kind: Survey(path, table, None, fields) for kind, fields in _FIELDS.items()}
    pipes, log, works = (surveys[kind] for kind in (PIPES, FAILURES, WORKS))
    for survey in surveys.values():
        survey.choose_columns()
    own = study.settings.pipes.columns

    def has(name: str) -> bool:
        return bool(counterpart(getattr(own, name), pipes)) or name in {
            *pipes.columns,
            *pipes.rivals,
        }

    own_date = counterpart(study.settings.failures.columns.failure_date, log)
    usual_dates = candidates(log.headers, "failure_date", FAILURE_HEADERS["failure_date"])
    says_failure = bool(usual_dates[0] or (own_date and own_date not in usual_dates[1]))
    has_lines = table.shapes is not None and table.shapes.geom_type.str.contains("Line").any()
    is_long = has("length") or has_lines or "geometry" in pipes.columns
    source = study.settings.failures
    of_the_log = [*source.columns.headers(), *source.keep, *source.drop]
    if len(of_the_log) > 2 and all(counterpart(header, log) for header in of_the_log):
        return FAILURES
    if not says_failure and column_of_works(works):
        return WORKS
    if is_long and has("material") and has("install_date") and not own_date:
        return PIPES
    if not says_failure and (implied_work(works) or work_of(path.stem)):
        return WORKS
    if own_date or any(usual_dates[:3]):
        return FAILURES
    if is_long and has("material"):
        return PIPES
    if "failure_date" in {*log.columns, *log.rivals}:
        raise StudyError(
            f"{table.name} may list failures or finished works. Put it in the subfolder failures "
            "or works."
        )
    raise StudyError(
        f"{table.name} has the columns neither of failures, nor of pipes, nor of finished works."
    )
