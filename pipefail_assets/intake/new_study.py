"""Starting a study: settings that say what was read and what is still open."""

from dataclasses import dataclass, field
from pathlib import Path

import tomlkit

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.proposal import FAILURE_HEADERS, PIPE_HEADERS, Proposal, propose
from pipefail_assets.study.folder import SETTINGS_FILE
from pipefail_assets.study.period import Period
from pipefail_assets.study.settings import (
    METRES,
    MILLIMETRES,
    UNDECIDED,
    FailureColumns,
    PipeColumns,
)

_UNIT_CHOICES = {"length": ", ".join(METRES), "diameter": ", ".join(MILLIMETRES)}


@dataclass
class Draft:
    """The settings file, line by line, with what to tell the user about it."""

    lines: list[str] = field(default_factory=list)
    chosen: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    section: str = ""

    def begin(self, section: str) -> None:
        self.section = section
        self.lines += ["", f"[{section}]"]

    def set(self, key: str, value: object, comment: str = "") -> None:
        line = f"{key} = {tomlkit.item(value).as_string()}"
        self.lines.append(f"{line}  # {comment}" if comment else line)
        self.chosen.append(f"{self.section}.{line}")

    def ask(self, key: str, question: str) -> None:
        """A run refuses this value, so that no open question passes for an answer."""
        self.lines.append(f'{key} = "{UNDECIDED}"  # {question}')
        self.undecided.append(f"{self.section}.{key}: {question}")

    def hint(self, *lines: str) -> None:
        self.lines += [f"# {line}" for line in lines]


def create_study(
    folder: Path, pipes_file: Path, failures_file: Path, period: Period | None = None
) -> Draft:
    """Without a known period of records, the log's dates propose its start."""
    settings_file = folder / SETTINGS_FILE
    if settings_file.exists():
        raise StudyError(f"{settings_file} already exists. Edit it, or delete it to start again.")
    pipes, failures = propose(pipes_file, PIPE_HEADERS), propose(failures_file, FAILURE_HEADERS)

    draft = Draft()
    draft.hint("Settings of a pipefail study. Paths are relative to this file.")
    _describe_file(draft, "pipes", pipes, folder)
    draft.hint(
        'features = ["soil", "pressure"]  # only columns that were known before the failures'
    )
    _describe_columns(draft, pipes, PipeColumns)
    _describe_file(draft, "failures", failures, folder)
    _describe_columns(draft, failures, FailureColumns)

    draft.begin("records")
    question = "the day from which every failure was recorded"
    if start := period.start if period else failures.start:
        draft.set("start", start, question)
    else:
        draft.ask("start", f"{question}, such as 2005-01-01")
    meaning = "the day of the export; without it, the last plausible failure"
    if period:
        draft.set("end", period.end, meaning)
    else:
        draft.hint(f"end = 2024-12-31  # {meaning}")

    folder.mkdir(parents=True, exist_ok=True)
    settings_file.write_text("\n".join(draft.lines) + "\n", encoding="utf-8")
    return draft


def _describe_file(draft: Draft, section: str, proposal: Proposal, folder: Path) -> None:
    path, home = proposal.path.resolve(), folder.resolve()
    draft.begin(section)
    draft.set("file", (path.relative_to(home) if path.is_relative_to(home) else path).as_posix())
    draft.set("encoding", proposal.encoding)
    if proposal.decimal:
        draft.set("decimal", proposal.decimal)
    if proposal.date_order:
        draft.set("date_order", proposal.date_order)
    elif proposal.date_order_is_open:
        draft.ask("date_order", 'the dates fit both "day_first" and "month_first"')
    for name, unit in proposal.units.items():
        if unit:
            draft.set(f"{name}_unit", unit, f"one of {_UNIT_CHOICES[name]}")
        else:
            draft.ask(f"{name}_unit", f"one of {_UNIT_CHOICES[name]}")
    if proposal.in_degrees and section == "pipes":
        draft.set("crs", "EPSG:4326", "longitude and latitude")
    draft.hint(
        'unknown = ["-1", "XXX"]  # values that mean unknown, in any column',
        'keep = { STATUS = ["ACTIVE"] }  # use only these rows; drop = { ... } does the opposite',
    )


def _describe_columns(
    draft: Draft, proposal: Proposal, fields: type[PipeColumns | FailureColumns]
) -> None:
    draft.begin(f"{draft.section}.columns")
    unused = [h for h in proposal.headers if h and h not in proposal.columns.values()]
    for name, spec in sorted(fields.model_fields.items(), key=lambda item: item[0] in ("x", "y")):
        if name in proposal.columns:
            draft.set(name, proposal.columns[name])
        elif spec.default:
            draft.ask(name, f"which column holds the {name.replace('_', ' ')}?")
        else:
            draft.hint(f'{name} = ""')
    if unused:
        draft.hint(f"Other columns of this file: {tomlkit.item(unused).as_string()}")
