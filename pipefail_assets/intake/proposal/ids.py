"""The two columns that tie a failure to its pipe, by the values that they share."""

from itertools import product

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
    usual = pipes.columns.get("pipe_id"), log.columns.get("pipe_id")
    # A layer of leaks has a FACILITYID of its own.
    references = [h for h in named[1] if h == "pipe_id" or not _numbers_its_rows(log.text(h))]
    others = [h for h in log.headers if h not in named[1] and _may_refer(log, h)]
    best = _best_pair(keys, log, references, named[0], usual) or _best_pair(
        keys, log, others, [], usual
    )
    is_placed = log.table.shapes is not None or {"x", "geometry"} & log.columns.keys()
    if not best and is_placed and usual[1] != "pipe_id":
        log.columns.pop("pipe_id", None)
        log.rivals.pop("pipe_id", None)
    for survey, header in zip((pipes, log), best or (), strict=False):
        survey.rivals.pop("pipe_id", None)
        survey.columns = {n: h for n, h in survey.columns.items() if h != header}
        survey.columns["pipe_id"] = header


def _best_pair(
    keys: dict[str, pd.Series],
    log: Survey,
    references: list[str],
    named_keys: list[str],
    usual: tuple[str | None, str | None],
) -> tuple[str, str] | None:
    """Columns with usual names need only share a value; others must share most."""
    best, most = None, 0.0
    for key, reference in sorted(product(keys, references), key=lambda pair: pair != usual):
        values = pd.Series(log.sample(reference).unique()[:_SAMPLE], dtype="str")
        # Any small numbers are found among row numbers.
        if len(values) and ((key, reference) == usual or not _counts_rows(keys[key])):
            share = listed_spelling(values, keys[key]).notna().mean()
            if share > max(most * 1.2, 0 if key in named_keys else _SHARED):
                best, most = (key, reference), share
            if most > _SHARED and best == usual:
                break
    return best


def _numbers_its_rows(values: pd.Series) -> bool:
    return values.count() > 20 and values.dropna().is_unique and _counts_rows(values)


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
