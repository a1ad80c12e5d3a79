"""The `pipefail` command. Each command imports what it needs, so that --help answers at once."""

import atexit
import gc
import io
import json
import logging
import re
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import click

from pipefail_assets.errors import StudyError

if TYPE_CHECKING:
    from pipefail_assets.study.record import Record

_STUDY = click.argument("study", type=click.Path(file_okay=False, path_type=Path))
_DISK_IS_FULL = "No space left|not enough space|disk is full|File too large|disk I/O error"
_FILE = click.Path(path_type=Path)
_KIND = click.option(
    "--kind",
    type=click.Choice(["water", "heating"]),
    default="water",
    show_default=True,
    help="Drinking water, or district heating.",
)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        """Faults that the user can mend get one message, and no traceback."""
        try:
            return super().invoke(ctx)
        except StudyError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException(
                "The memory ran out. Close other programs, or export fewer columns."
            ) from None
        except Exception as error:
            # SQLite, DuckDB and Dagster each have their own way of saying so.
            if re.search(_DISK_IS_FULL, "".join(traceback.format_exception(error))):
                raise click.ClickException(
                    "The disk is full, or cannot be written to. Free some space, and run again."
                ) from None
            if isinstance(error, OSError):
                raise click.ClickException(str(error)) from None
            raise


class _Progress(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._start = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"[{time.monotonic() - self._start:4.0f} s] {record.getMessage()}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pipefail")
def main() -> None:
    """Forecast which buried pipes will fail, and prove it on your own history.

    A STUDY is a folder with one utility's settings and results.
    """
    gc.set_threshold(50_000)  # importing makes millions of objects, and no garbage
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a log file takes few letters
        sys.stdout.reconfigure(errors="backslashreplace")
    progress = logging.getLogger("pipefail.progress")
    progress.handlers, progress.propagate = [_Progress()], False
    progress.setLevel(logging.INFO)


def _year_range(_: click.Context, __: click.Parameter, text: str | None) -> range | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{4})(?:-(\d{4}))?", text.strip())
    years = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
    if not years:
        raise click.BadParameter("give a year, or a first and a last one, such as 2014-2023")
    return years


_years = partial(click.option, "--years", metavar="FIRST-LAST", callback=_year_range)


@contextmanager
def _changing(folder: Path) -> Iterator["Record"]:
    from pipefail_assets.study.folder import Study
    from pipefail_assets.study.record import Record
    from pipefail_assets.warehouse.lock import run_lock

    study = Study.open(folder)
    with run_lock(study, logging.getLogger("pipefail.progress").info):
        yield Record(study)


def _run(
    folder: Path, years: range | None = None, up_to: str | None = None, issue_on: date | None = None
) -> None:
    from pipefail_assets.study.folder import Study

    study = Study.open(folder)

    from pipefail_assets.orchestration.launch import run_study

    click.echo(run_study(study, years, up_to, issue_on))


@main.command()
@_STUDY
@click.option(
    "--pipes",
    type=click.IntRange(200, 2_000_000),
    default=8_000,
    show_default=True,
    help="The size of the network.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Another seed, another network.")
@_KIND
@click.option(
    "--insulation-drops",
    type=click.Choice(["before", "after"]),
    default="before",
    show_default=True,
    help="For heating: before most leaks, or only after them.",
)
def demo(study: Path, pipes: int, seed: int, kind: str, insulation_drops: str) -> None:
    """Make up a network, and rank its pipes."""
    from pipefail_assets.intake.demo_study import create_demo_study
    from pipefail_assets.simulation.heating import HeatingScenario, simulate_heating
    from pipefail_assets.simulation.network import Scenario, simulate

    logging.getLogger("pipefail.progress").info(f"Making up a network of {pipes:,} pipes")
    if kind == "heating":
        warned_share = HeatingScenario.warned_share * (insulation_drops == "before")
        scenario = HeatingScenario(pipes=pipes, seed=seed, warned_share=warned_share)
        create_demo_study(study, simulate_heating(scenario))
    else:
        create_demo_study(study, simulate(Scenario(pipes=pipes, seed=seed)))
    _run(study)


@main.command()
@_STUDY
@click.option(
    "--pipes",
    type=_FILE,
    required=True,
    multiple=True,
    help="The inventory. Give it once for each export, if you have several.",
)
@click.option("--failures", type=_FILE, required=True, help="The failure log.")
@click.option("--pipes-layer", "--pipes-sheet", metavar="NAME", help="Where the file has several.")
@click.option("--failures-layer", "--failures-sheet", metavar="NAME", help="Likewise.")
@_KIND
def init(
    study: Path,
    pipes: tuple[Path, ...],
    failures: Path,
    pipes_layer: str | None,
    failures_layer: str | None,
    kind: str,
) -> None:
    """Start a study from your exports, and write its settings.

    A file may be CSV, Excel, Parquet, a Shapefile, a GeoPackage, GeoJSON or a file geodatabase,
    and may be zipped.
    """
    from pipefail_assets.intake.new_study import create_study
    from pipefail_assets.study.folder import SETTINGS_FILE

    draft = create_study(study, pipes, failures, parts=(pipes_layer, failures_layer), kind=kind)
    told = {"Chose:": draft.chosen, "Noticed:": draft.noticed, "Could not decide:": draft.undecided}
    for heading, lines in told.items():
        if lines:
            click.echo("\n  ".join([heading, *lines]))
    action = 'Fill in each "?" of' if draft.undecided else "Look over"
    click.echo(f"{action} {study / SETTINGS_FILE}, then use `pipefail check` and `pipefail run`.")


@main.command()
@_STUDY
def check(study: Path) -> None:
    """Read and clean the files, and report on them."""
    from pipefail_assets.study.folder import Study

    opened = Study.open(study)

    from pipefail_assets.orchestration.launch import check_study

    click.echo(check_study(opened))


@main.command()
@_STUDY
@_years(help="The forecast years.  [default: the headline year and the five before it]")
@click.option("--up-to", metavar="ASSET", help="Stop after this asset, and publish what is built.")
def run(study: Path, years: range | None, up_to: str | None) -> None:
    """Take in the inbox, rank the pipes, test the ranking, and publish."""
    _run(study, years, up_to)


@main.command()
@_STUDY
@_years(help="The years to score.  [default: those of a run's backtest]")
@click.option("--full", is_flag=True, help="Add the sweeps and the papers' full searches.")
def compare(study: Path, years: range | None, full: bool) -> None:
    """Score every model and every paper's recipe on the same later years."""
    from pipefail_assets.study.folder import Study

    opened = Study.open(study)

    from pipefail_assets.orchestration.launch import compare_study

    click.echo(compare_study(opened, years, full))


def _amount(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    match = re.fullmatch(r"([1-9]\d{0,2}(?:,\d{3})+|\d+)(\.\d+)?([km]?)", text.strip().lower())
    if not match or re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", match[0]):
        raise click.BadParameter("write it like 2500000, 2,500,000 or 2.5M, with no currency")
    return (
        float(match[1].replace(",", "") + (match[2] or "")) * {"": 1, "k": 1e3, "m": 1e6}[match[3]]
    )


@main.command()
@_STUDY
@click.option("--budget", metavar="MONEY", callback=_amount, help="For each year, such as 2.5M.")
@click.option("--km", type=float, help="Or a length for each year.")
@click.option(
    "--years", type=int, metavar="N", help="How many years to plan.  [default: as last time, or 1]"
)
@click.option(
    "--as-of", type=int, metavar="YEAR", help="Plan from a past year, and score the plan."
)
def plan(
    study: Path, budget: float | None, km: float | None, years: int | None, as_of: int | None
) -> None:
    """Choose the projects that avoid the most risk for the money.

    Later runs keep to this budget, until you give another.
    """
    from pipefail_assets.study.folder import Study
    from pipefail_assets.study.plan_request import asking

    with _changing(study), asking(Study.open(study), budget, km, years, as_of):
        _run(study, range(as_of, as_of + 1) if as_of else None)
    if as_of:
        click.echo(f"The report and the plan's files are as of {as_of} until the next run.")


@main.command(context_settings={"ignore_unknown_options": True})
@_STUDY
@click.argument("pipe_id")
def explain(study: Path, pipe_id: str) -> None:
    """Give one pipe's history, reasons and survival."""
    from pipefail_assets.report.explanation import explanation
    from pipefail_assets.study.folder import Study

    click.echo(explanation(Study.open(study), pipe_id))


@main.command()
@_STUDY
@click.option("--json", "as_json", is_flag=True, help="For other programs.")
def status(study: Path, as_json: bool) -> None:
    """Say how fresh the records are, and what is published and held."""
    from pipefail_assets.report.status import status_lines, status_of
    from pipefail_assets.study.folder import Study

    found = status_of(Study.open(study))
    click.echo(json.dumps(found, indent=2) if as_json else "\n".join(status_lines(found)))


def _some_text(_: click.Context, __: click.Parameter, text: str) -> str:
    if not text.strip():
        raise click.BadParameter("it goes on record, so it cannot be empty")
    return text.strip()


@main.command()
@_STUDY
@click.option("--reason", required=True, callback=_some_text, help="Why the change is real.")
def accept(study: Path, reason: str) -> None:
    """Let a held forecast through, on record, and publish it."""
    from pipefail_assets.study.verdicts import Verdicts

    with _changing(study) as record:
        click.echo("\n  - ".join(["Accepted:", *Verdicts(record).accept(reason).causes]))
        _run(study)


@main.command()
@_STUDY
@click.argument("batch")
@click.option("--reason", default="withdrawn by hand", callback=_some_text, help="Goes on record.")
@click.option("--undo", is_flag=True, help="Put a withdrawn batch back.")
def withdraw(study: Path, batch: str, reason: str, undo: bool) -> None:
    """Take a BATCH out of the study, by number or file name, and run."""
    from pipefail_assets.study.ledger import Ledger

    with _changing(study) as record:
        found = Ledger(record).find(batch)
        Ledger(record).update(found, withdrawn=None if undo else reason)
        click.echo(
            f"Batch {found.number}, {found.file_name}, is {'back' if undo else 'withdrawn'}."
        )
        _run(study)


@main.command()
@_STUDY
def issue(study: Path) -> None:
    """Run, and issue the coming year's forecast, as the schedule does."""
    from pipefail_assets.study.folder import Study

    today = datetime.now(ZoneInfo(Study.open(study).settings.schedule.time_zone)).date()
    _run(study, issue_on=today)


@main.command()
@_STUDY
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def ui(study: Path, port: int) -> None:
    """Open Dagster's UI on 127.0.0.1, with the sensor and schedule on."""
    from pipefail_assets.orchestration.ui import serve
    from pipefail_assets.study.folder import Study

    sys.exit(serve(Study.open(study), port))
