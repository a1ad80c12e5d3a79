"""Rows that are not mains in service or not real failures, and values that mean unknown."""

import re

import pandas as pd

from pipefail_assets.intake.materials import known_material
from pipefail_assets.intake.proposal.survey import Survey
from pipefail_assets.intake.spelling import plain_label, plain_word
from pipefail_assets.network.hashing import among

# Patterns for headers and values without case, accents, spaces and punctuation.
_SAYS_WHAT = (
    "typ|kind|class|categor|group|function|use$|usage|nature|fonction|art$|tipo|funcion|^asset$"
)
_SAYS_STATE = "status|state|stage|lifecycle|etat|statut|estado"
_SERVICE_LINE = (
    "(?!.*(high|low|zone|area|normal|main|inservice|ofservice|enservice|horsservice))"
    ".*(service|lateral|hydrant|branchement|anschluss|acometida).*|ha|aw|hal"
)
_NEVER_HAPPENED = (
    "(cancel|void|duplicate|reject|annul|doublon|stornier|storno|anulad|duplicad).*|can"
    "|falsealarm|noleak(found)?|fehlalarm"
)
_NOT_YET_LAID = "proposed|planned|design|projete?e?|enprojet|geplant|proyectad[oa]|enproyecto"
_ABANDONED = (
    "abandon(ed|ne|nee|ad[oa])?(inplace)?|ab(nd?)?|removed|retired|inactive|outofservice|decommissioned"
    "|horsservice|deposee?|stillgelegt|ausserbetrieb|fueradeservicio|retirad[oa]|(de)?baja"
)
_YES = "y|yes|true|1|oui|ja|si"
_NO_CODE = "x{2,}|unk|unkn|un|nk|tbd|none|nr|nc|0|-1"
_MOST_VALUES = 30


def _marked(
    survey: Survey, of_headers: str, of_values: str, at_most: float = 0.95
) -> dict[str, list[str]]:
    """A value that nearly all rows have is what the file is about, and no filter."""
    found = {}
    for header in survey.headers:
        if re.search(of_headers, plain_word(header)) and header not in survey.columns.values():
            shares = plain_label(survey.table.column(header)).value_counts(normalize=True)
            values = list(shares.index) if len(shares) <= _MOST_VALUES else []
            marks = sorted(v for v in values if re.fullmatch(of_values, plain_word(v)))
            if marks and round(shares[marks].sum(), 6) <= at_most:
                found[header] = marks
    return found


def of_pipes(survey: Survey) -> dict[str, list[str]]:
    either = f"{_SERVICE_LINE}|{_NOT_YET_LAID}"
    return _marked(survey, _SAYS_STATE, _NOT_YET_LAID) | _marked(survey, _SAYS_WHAT, either)


def abandoned(survey: Survey) -> dict[str, list[str]]:
    flags = _marked(survey, "^(is)?(abandoned|retired|stillgelegt)$", _YES)
    return _marked(survey, f"{_SAYS_STATE}|{_SAYS_WHAT}", _ABANDONED) | flags


def of_failures(survey: Survey) -> dict[str, list[str]]:
    either = f"{_SERVICE_LINE}|{_NEVER_HAPPENED}"
    return _marked(survey, _SAYS_STATE, _NEVER_HAPPENED) | _marked(survey, _SAYS_WHAT, either)


def of_works(survey: Survey) -> dict[str, list[str]]:
    unfinished = f"{_NEVER_HAPPENED}|{_NOT_YET_LAID}|deferred|postponed|scheduled|inprogress|onhold"
    return _marked(survey, _SAYS_STATE, unfinished, at_most=1)


def placeholders(survey: Survey, listed_ids: pd.Series | None = None) -> dict[str, list[str]]:
    """By column. `listed_ids` are the pipes' ids, where this is a log.

    The plain form has blanks for unknown ids, so any id in its `pipe_id` names a pipe.
    """
    found = {}
    for name, header in survey.columns.items():
        if name in ("material", "street_id", "from_node", "to_node") or (
            name == "pipe_id" and listed_ids is not None and header != name
        ):
            values = pd.Series(plain_label(survey.text(header)).dropna().unique(), dtype="str")
            marks = values[values.str.fullmatch(_NO_CODE, case=False)]
            if name == "pipe_id" and listed_ids is not None:
                marks = marks[~among(marks, plain_label(listed_ids))]
            elif (values == "1").any():  # they may be numbered from 0
                marks = marks[marks != "0"]
            if len(marks):
                found[header] = sorted(marks)
    return found | _too_early_for_plastic(survey) | _computers_day_zero(survey)


def _computers_day_zero(survey: Survey) -> dict[str, list[str]]:
    """1 January 1970, where far more pipes have it than have any other date."""
    if not (header := survey.columns.get("install_date")):
        return {}
    counts = survey.text(header).value_counts()
    zeros = counts[counts.index.str.fullmatch(r"(0?1\D0?1\D1970|1970\D0?1\D0?1)([ T].*)?")]
    stands_out = zeros.sum() >= max(20, 8 * counts.drop(zeros.index).to_numpy().max(initial=0))
    return {header: sorted(zeros.index)} if stands_out and len(counts) > 10 else {}


def _too_early_for_plastic(survey: Survey) -> dict[str, list[str]]:
    """1900 is a real year for iron. Where plastic has it too, it stands for unknown."""
    if not {"install_date", "material"} <= survey.columns.keys():
        return {}
    laid, codes = (survey.text(survey.columns[name]) for name in ("install_date", "material"))
    of_1900 = laid.str.fullmatch(r"(0?1\D0?1\D)?1900(\D0?1\D0?1)?([ T.].*)?", na=False)
    counts = codes[of_1900].value_counts()
    plastic = [code for code in counts.index if known_material(str(code), "en") in ("PVC", "PE")]
    is_placeholder = counts[plastic].sum() >= max(3, of_1900.sum() / 10)
    return (
        {survey.columns["install_date"]: sorted(laid[of_1900].unique())} if is_placeholder else {}
    )
