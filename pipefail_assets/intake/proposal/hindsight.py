"""Columns that seem to have been written after the failures."""

import re

import pandas as pd
import shapely

from pipefail_assets.evaluation.hindsight import written_after_failures
from pipefail_assets.intake.dates import DateColumn
from pipefail_assets.intake.proposal.headers import WRITTEN_LATER
from pipefail_assets.intake.proposal.survey import Survey, loose_numbers
from pipefail_assets.intake.spelling import listed_spelling, plain_word
from pipefail_assets.network.hashing import among

_SAMPLE = 100_000


def by_name(survey: Survey) -> list[str]:
    others = [header for header in survey.headers if header not in survey.columns.values()]
    return [header for header in others if re.search(WRITTEN_LATER, plain_word(header))]


def by_values(pipes: Survey, log: Survey) -> list[str]:
    needed = {"pipe_id", "material", "install_date"}
    others = [header for header in pipes.headers if header not in pipes.columns.values()]
    if not (others and needed <= pipes.columns.keys() and "pipe_id" in log.columns):
        return []
    ids = pipes.text(pipes.columns["pipe_id"])
    failed = among(ids, listed_spelling(log.text(log.columns["pipe_id"]), ids).dropna())
    rows = ids.index[:: len(ids) // _SAMPLE + 1]

    def typed(header: str) -> pd.Series:
        text = pipes.text(header)[rows]
        numbers = loose_numbers(text)
        return numbers if numbers.count() > 0.9 * text.count() else text

    laid = DateColumn(pipes.text(pipes.columns["install_date"])[rows])
    length = pipes.columns.get("length")
    shapes = pipes.table.shapes
    sizes = pd.Series(0.0 if shapes is None else shapely.length(shapes.loc[rows].to_numpy()), rows)
    cohorts = pd.DataFrame(
        {
            "material": pipes.text(pipes.columns["material"])[rows],
            "install_year": laid.values("day_first").fillna(laid.values("month_first")).dt.year,
            "length_m": loose_numbers(pipes.text(length)[rows]) if length else sizes,
        }
    )
    columns = pd.DataFrame({header: typed(header) for header in others})
    return written_after_failures(columns, cohorts, failed[rows])
