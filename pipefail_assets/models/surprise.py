"""How much more, or less, a pipe and its neighbours have failed than their cohorts would."""

import numpy as np
import pandas as pd
from scipy import sparse

from pipefail_assets.models.credibility import OWN_PRIOR_FAILURES
from pipefail_assets.models.forecast import OWN_RECORD
from pipefail_assets.models.history import Floats, History
from pipefail_assets.network.neighbourhoods import Neighbourhoods, neighbourhoods
from pipefail_assets.threads import in_threads

HALF_LIVES_YEARS = (3, 30)
NEARBY = "its surroundings"
_NEIGHBOURS_PRIOR_FAILURES = 2.0
_KEEN_PRIOR_FAILURES = 0.15  # for pipes of which little is expected


def surprises(
    history: History, failures_a_year: Floats, levels: Floats, rows: pd.DataFrame, threads: int = 1
) -> dict[str, Floats]:
    """log((observed + k) / (expected + k)) for each pipe-year, from the years before its own."""
    ledger, weights = _ledger(history, failures_a_year), _weights(history, levels)
    pipes = rows["pipe"].to_numpy()
    years = rows["year"].to_numpy() - history.watched.index[0]
    rows_by_year = {year: np.flatnonzero(years == year) for year in pd.unique(years)}

    def as_of_each_row(members: sparse.csr_array) -> Floats:
        groups = (ledger @ members).T
        sums = np.empty((weights.shape[2], len(rows)), np.float32)
        for year, chosen in rows_by_year.items():
            sums[:, chosen] = (members[pipes[chosen]] @ (groups @ weights[year])).T
        return sums

    def of_others(family: Neighbourhoods) -> dict[str, Floats]:
        found: dict[str, Floats] = {}
        for name, members in family:
            others = np.maximum(as_of_each_row(members) - own, 0)
            found |= _log_ratios(name, others, _NEIGHBOURS_PRIOR_FAILURES)
        return found

    own = as_of_each_row(sparse.eye_array(len(history.pipes), dtype=np.float32, format="csr"))
    columns = _log_ratios("own", own, OWN_PRIOR_FAILURES)
    columns |= _log_ratios("own keenly", own, _KEEN_PRIOR_FAILURES)
    # The last family takes longest, so it starts first.
    for found in reversed(in_threads(threads, of_others, reversed(neighbourhoods(history.pipes)))):
        columns |= found
    return columns


def topic_of(column: str) -> str:
    """Of a surprise. Distances and steps along the network are one topic."""
    name = column.removeprefix("surprise ").rpartition(" ")[0]
    return OWN_RECORD if name.startswith("own") else NEARBY if name[0].isdigit() else f"its {name}"


def _ledger(history: History, failures_a_year: Floats) -> sparse.csr_array:
    """A column for each pipe. By year: first its failures, then the change in those expected.

    A pipe's expectation changes only when it enters and leaves service, so both are sparse.
    """
    start, years = history.watched.index[0], len(history.watched)
    failures, every = history.failures, np.arange(len(history.pipes))
    entering = history.pipes["first_year"].to_numpy() - start
    leaving = np.maximum(history.pipes["last_year"].to_numpy() + 1 - start, entering)
    pipe = np.r_[failures["pipe"], every, every]
    row = np.r_[failures["year"] - start, years + entering, years + leaving]
    value = np.r_[np.ones(len(failures)), failures_a_year, -failures_a_year]
    past = row < 2 * years
    where = row[past].astype(np.int32), pipe[past].astype(np.int32)
    return sparse.csr_array((value[past].astype(np.float32), where), (2 * years, len(every)))


def _weights(history: History, levels: Floats) -> Floats:
    """For each snapshot, what turns a ledger into observed and expected sums by half-life."""
    years = len(history.watched)
    ago = np.subtract.outer(np.arange(years + 1), np.arange(years))[:, :, None] - 1
    decay = np.where(ago >= 0, 0.5 ** (ago / np.array(HALF_LIVES_YEARS)), 0)
    exposure = decay * (levels * history.watched.to_numpy())[:, None]
    from_then_on = np.cumsum(exposure[:, ::-1], axis=1)[:, ::-1]
    zeros = np.zeros_like(decay)
    return np.block([[decay, zeros], [zeros, from_then_on]]).astype(np.float32)


def _log_ratios(name: str, sums: Floats, prior: float) -> dict[str, Floats]:
    observed, expected = np.split(sums, 2)
    return {
        f"surprise {name} {years}y": np.log((observed[i] + prior) / (expected[i] + prior))
        for i, years in enumerate(HALF_LIVES_YEARS)
    }
