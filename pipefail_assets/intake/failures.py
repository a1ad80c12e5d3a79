"""The failure log, cleaned and charged to the pipes."""

from dataclasses import dataclass

import pandas as pd

from pipefail_assets.intake.charging import NO_PIPE, REPEAT, charge
from pipefail_assets.intake.log_merge import merged_log, require_a_failure
from pipefail_assets.intake.log_places import Network
from pipefail_assets.intake.pipes import Inventories
from pipefail_assets.intake.places import IMPOSSIBLE_PLACE
from pipefail_assets.intake.sheet import holds
from pipefail_assets.intake.spelling import listed_spelling, plain_label
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import NO_ARRIVALS, Arrivals, Faults
from pipefail_assets.study.period import Period
from pipefail_assets.warehouse.tables import INPUT_ROWS


@dataclass(frozen=True)
class FailureLog:
    failures: pd.DataFrame
    """Every real failure within the period, charged in the latest inventory. Those of pipes that
    are gone have no pipe key."""
    charges: pd.DataFrame
    """Those that the models learn from and are scored on, in every inventory."""
    period: Period
    account: pd.DataFrame
    misplaced: str | None
    faults: Faults


def clean_failures(
    study: Study, inventories: Inventories, arrivals: Arrivals = NO_ARRIVALS
) -> FailureLog:
    pipes, within_m = inventories.pipes, study.settings.failures.match_within_m
    merged = merged_log(study, arrivals, Network.of(pipes, inventories.exports))
    log = merged.rows[merged.rows["reason"].isna()].drop(columns="reason")
    listed = listed_spelling(log["pipe_id"], pipes["pipe_id"])
    log["pipe_id"] = listed.fillna(plain_label(log["pipe_id"]))
    identity = ["failure_date", "pipe_id", "failure_id", "x", "y", "purpose"]
    log["is_deterioration"] = ~holds(log["cause"], study.settings.failures.not_deterioration)
    # Of two rows for one pipe and day, one that deterioration caused stands.
    log = log.sort_values(["is_deterioration", *identity, "cause"], ascending=[False, *[True] * 7])
    log = log.sort_values("failure_date", kind="stable")
    same_day = log.duplicated(identity[:2]) & log["pipe_id"].notna()
    # Two rows that hold nothing but a date, or a pipe and a year, may well be two failures.
    repeats = same_day | (log.duplicated(identity) & (log[identity[:-1]].count(axis="columns") > 1))
    repeats &= ~log["date_is_partial"] | (log.duplicated(identity) & log["failure_id"].notna())

    charges = []
    for number, inventory in pipes.groupby("inventory"):
        abandoned = inventories.abandoned[inventories.abandoned["inventory"] == number]
        found = charge(log, inventory, abandoned, inventories.other_ids, within_m)
        charged = found["pipe_key"].notna() & ~repeats & log["is_deterioration"]
        own = found[["pipe_key"]].join(log[["failure_date", "x", "y"]])
        charges.append(own[charged].assign(inventory=number))
    reasons = found["reason"].mask(
        log["lost_its_place"] & (found["reason"] == NO_PIPE), IMPOSSIBLE_PLACE
    )
    reasons = reasons.mask(repeats & reasons.isna(), REPEAT)

    account = merged.rows[INPUT_ROWS.columns].assign(reason=merged.rows["reason"].fillna(reasons))
    account["used"] = account["reason"].isna()
    account["note"] = account["note"].where(account["used"])
    example = (
        f" Its ids are like {log['pipe_id'].max()}, and the pipes' like {pipes['pipe_id'].max()}."
    )
    require_a_failure(account, merged.names, example * bool(log["pipe_id"].count()))

    named = pipes.set_index("pipe_key")["pipe_id"].reindex(found["pipe_key"]).set_axis(log.index)
    failures = log.join(found).assign(
        pipe_id=named.fillna(log["pipe_id"]), not_charged_because=reasons
    )
    real = failures[~repeats & (reasons != REPEAT)]
    return FailureLog(
        real, pd.concat(charges), merged.period, account, merged.misplaced, merged.faults
    )
