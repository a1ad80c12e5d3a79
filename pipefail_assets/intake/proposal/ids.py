"""The two columns that tie a failure to its pipe, by the values that they share."""

import pandas as pd

from pipefail_assets.intake.proposal.headers import candidates
from pipefail_assets.intake.proposal.survey import Survey
from pipefail_assets.intake.spelling import listed_spelling

_SAMPLE = 500
_SHARED = 0.5


def tie_together(pipes: Survey, log: Survey) -> None:
    """Names propose the columns. Values choose among them, and find those with unusual names."""
    named = [_named(survey) for survey in (pipes, log)]
    keys = {h: pipes.text(h) for h in pipes.headers if h in named[0] or _is_a_key(pipes, h)}
    references = {
        header: pd.Series(log.sample(header).unique()[:_SAMPLE], dtype="str")
        for header in log.headers
        if header in named[1] or (not named[1] and _may_refer(log, header))
    }
    usual = pipes.columns.get("pipe_id"), log.columns.get("pipe_id")
    pairs = sorted(
        ((key, reference) for key in keys for reference in references), key=lambda p: p != usual
    )
    best, most = None, 0.0
    for key, reference in pairs:
        # Any small numbers are found among row numbers.
        by_chance = _counts_rows(keys[key]) and ((key, reference) != usual)
        if len(references[reference]) and not by_chance:
            share = listed_spelling(references[reference], keys[key]).notna().mean()
            needed = 0 if key in named[0] and reference in named[1] else _SHARED
            if share > max(most * 1.2, needed):
                best, most = (key, reference), share
            if most > _SHARED and best == usual:
                break
    for survey, header in zip((pipes, log), best or (), strict=False):
        survey.rivals.pop("pipe_id", None)
        survey.columns = {n: h for n, h in survey.columns.items() if h != header}
        survey.columns["pipe_id"] = header


def _named(survey: Survey) -> list[str]:
    return [
        h for tier in candidates(survey.headers, "pipe_id", survey.fields["pipe_id"]) for h in tier
    ]


def _is_a_key(pipes: Survey, header: str) -> bool:
    values = pipes.sample(header)
    return header not in pipes.columns.values() and values.nunique() > 0.9 * len(values) > 0


def _may_refer(log: Survey, header: str) -> bool:
    others = [h for name, h in log.columns.items() if name != "failure_id"]
    return (
        header not in others
        and not _counts_rows(log.text(header))
        and log.sample(header).nunique() > 5
    )


def _counts_rows(values: pd.Series) -> bool:
    numbers = pd.to_numeric(values[values.str.fullmatch(r"\d{1,9}", na=False)])
    return len(numbers) > len(values) / 2 and numbers.max() < 2 * numbers.nunique()
