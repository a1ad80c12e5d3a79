"""Lists of finished works: pipes that were renewed or abandoned since an export."""

import re
from dataclasses import dataclass

import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.log_file import FUTURE, NO_DATE
from pipefail_assets.intake.log_merge import SUPERSEDED
from pipefail_assets.intake.materials import read_materials
from pipefail_assets.intake.sheet import UNLISTED, Sheet
from pipefail_assets.intake.spelling import listed_spelling, plain_label, plain_word
from pipefail_assets.network.hashing import among
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import WORKS, Arrivals, Batch, Faults
from pipefail_assets.study.sources import MILLIMETRES, WorksSource
from pipefail_assets.warehouse.tables import INPUT_ROWS

# Patterns for words without case, accents, spaces and punctuation.
WORK_WORDS = {
    "renewed": "renew|replac|relaid|relay|renouvel|remplac|erneuer|ersetz|ersatz|renov|sustitu",
    "abandoned": "abandon|retire|remov|decommission|depos|horsservice|stillge|stilll|baja|retirad",
}
_NOT_DONE_TO_THE_PIPE = (
    "^(not|non|nicht|no|tobe)|cancel|defer|plan|propos|annul|valve|hydrant|meter|section|clamp"
)
_SAME_JOB = pd.Timedelta(days=366)
_OF_THE_NEW_PIPE = ["material_code", "material", "stated_generation"]


@dataclass(frozen=True)
class Works:
    rows: pd.DataFrame | None
    """Of every list, beside the columns of their account. Those that stand have no `reason`."""
    faults: Faults


def mentions_work(text: str) -> bool:
    return bool(re.search("|".join(WORK_WORDS.values()), plain_word(text)))


def work_of(text: str) -> str | None:
    word = plain_word(text)
    found = (work for work, words in WORK_WORDS.items() if re.search(words, word))
    return None if re.search(_NOT_DONE_TO_THE_PIPE, word) else next(found, None)


def read_works(study: Study, arrivals: Arrivals) -> Works:
    rows, faults = None, {}
    for batch in arrivals.of(WORKS):
        try:
            own = _read_list(study, batch)
        except StudyError as error:
            faults[batch.number] = error
            continue
        if rows is not None:
            pairs = rows.reset_index(names="row").merge(own[own["reason"].isna()], on="job")
            again = pairs["row"][(pairs["day_x"] - pairs["day_y"]).abs() <= _SAME_JOB]
            is_covered = ~(rows["first_day"] > pd.Timestamp(batch.export_date or pd.NaT))
            stale = (rows.index.isin(again) | (is_covered & batch.is_full)) & rows["reason"].isna()
            rows["reason"] = rows["reason"].mask(stale, SUPERSEDED)
        rows = pd.concat([rows, own], ignore_index=True)
    return Works(rows, faults)


def _read_list(study: Study, batch: Batch) -> pd.DataFrame:
    source = WorksSource.model_validate(batch.source)
    columns = source.columns
    sheet = Sheet.read(study.path_of(source), source, columns.headers())
    days = sheet.dates([columns.work_date], of_pipes=False)[columns.work_date]
    work = sheet.text(columns.work).map(work_of, "ignore") if columns.work else source.work
    sizes = sheet.numbers({columns.diameter: source.diameter_unit} if columns.diameter else {})
    codes = plain_label(sheet.text(columns.material))
    rows = pd.DataFrame(
        {
            "pipe_id": sheet.text(columns.pipe_id),
            "job": plain_label(sheet.text(columns.pipe_id)),
            "new_id": sheet.text(columns.new_id),
            "first_day": days.first,
            "day": days.last,
            "work": work,
            "material_code": codes,
            "diameter_mm": sizes.get(columns.diameter or "", float("nan"))
            * MILLIMETRES[source.diameter_unit],
        }
    ).join(read_materials(codes, source.language, study.settings.materials))
    sheet.set_aside(rows["pipe_id"].isna(), "no pipe id")
    sheet.set_aside(rows["day"].isna(), NO_DATE)
    sheet.set_aside(rows["first_day"] > pd.Timestamp.today(), FUTURE)
    sheet.set_aside(rows["work"].isna(), "neither renewed nor abandoned")
    sheet.require_a_usable("work")
    return rows.join(sheet.account("works", columns.pipe_id, batch.label))


def after_works(pipes: pd.DataFrame, works: Works) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pipes with their days of retirement, and their successors, oldest first.

    A work that the export already shows changes nothing.
    """
    if works.rows is None:
        return pipes, pipes.iloc[:0]
    rows = works.rows[works.rows["reason"].isna()].sort_values(["day", "job"])
    ids = pd.concat([pipes["pipe_id"], rows["new_id"]])
    rows = rows.assign(pipe_id=listed_spelling(rows["pipe_id"], ids)).dropna(subset="pipe_id")
    network = pipes.copy()
    # A successor may be renewed in its turn.
    while len(pairs := _next_of_each_pipe(network, rows)):
        rows = rows.drop(pairs.index)
        old = network.loc[pairs["pipe"]].set_axis(pairs.index)
        network.loc[pairs["pipe"], "retired_date"] = pairs["day"].to_numpy()
        is_new = (pairs["work"] == "renewed") & old["retired_date"].isna()
        successors = old.assign(
            pipe_id=pairs["new_id"].fillna(old["pipe_id"]),
            install_date=pairs["first_day"],
            laid_by=pairs["day"],
            diameter_mm=pairs["diameter_mm"].where(pairs["diameter_mm"] > 0, old["diameter_mm"]),
            original_length_m=old["length_m"],
            **{name: pairs[name] for name in _OF_THE_NEW_PIPE},
        )
        listed = network["pipe_id"][network["retired_date"].isna()]
        successors = successors[is_new & ~among(successors["pipe_id"], listed)]
        # Several old pipes may give way to one new one.
        length_m = successors.groupby("pipe_id")["length_m"].transform("sum")
        successors = successors.assign(length_m=length_m.where(length_m > 0)).drop_duplicates(
            "pipe_id"
        )
        labels = network.index.max() + 1 + pd.RangeIndex(len(successors))
        network = pd.concat([network, successors.set_axis(labels)])
    return network.iloc[: len(pipes)], network.iloc[len(pipes) :].sort_values(
        ["laid_by", "pipe_id"]
    )


def _next_of_each_pipe(pipes: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    lives = pipes[["pipe_id", "install_date", "retired_date"]].reset_index(names="pipe")
    pairs = rows.reset_index(names="row").merge(lives, on="pipe_id")
    is_old = ~(pairs["install_date"] > pairs["day"] - _SAME_JOB)
    pairs = pairs[is_old & ~(pairs["retired_date"] <= pairs["day"])]
    pairs = pairs.sort_values(["day", "row", "retired_date"], na_position="first")
    return pairs.drop_duplicates("pipe_id").set_index("row")


def account_of(works: Works, pipes: pd.DataFrame) -> pd.DataFrame | None:
    if works.rows is None:
        return None
    unlisted = listed_spelling(works.rows["pipe_id"], pipes["pipe_id"]).isna()
    reason = works.rows["reason"].mask(unlisted & works.rows["reason"].isna(), UNLISTED)
    return works.rows.assign(reason=reason, used=reason.isna())[INPUT_ROWS.columns]
