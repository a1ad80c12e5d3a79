"""Ids that a pipe had, or will have, in other exports."""

import pandas as pd

from pipefail_assets.network.hashing import among

FORMER_ID, LATER_ID = "former id", "later id"
_NO_NAMES = pd.DataFrame({"pipe_key": [0], "pipe_id": "", "until": pd.NaT}).iloc[:0]
_NO_NAMES = _NO_NAMES.astype({"until": "datetime64[s]"})


def other_ids(
    inventories: list[pd.DataFrame], links: list[pd.DataFrame], days: pd.Series
) -> pd.DataFrame:
    """The ids under which each inventory's pipes may be found in a log, beside their own."""
    ids = [pipes.set_index("pipe_key")["pipe_id"] for pipes in inventories]

    def passed_on(names: pd.DataFrame, pairs: pd.DataFrame, source: str, heir: str) -> pd.DataFrame:
        inherited = names.merge(pairs, left_on="pipe_key", right_on=source)
        return inherited.assign(pipe_key=inherited[heir])[names.columns]

    def differing(pairs: pd.DataFrame, number: int) -> pd.DataFrame:
        old, new = ids[number].loc[pairs["old"]], ids[number + 1].loc[pairs["new"]]
        pairs = pairs.assign(old_id=old.array, new_id=new.array)
        return pairs[(pairs["old_id"] != pairs["new_id"]) | pairs["old"].duplicated(keep=False)]

    found, former, later = [_NO_NAMES.assign(kind="")], _NO_NAMES, _NO_NAMES
    for number, pairs in enumerate(links):
        own = differing(pairs, number).rename(columns={"new": "pipe_key", "old_id": "pipe_id"})
        former = pd.concat([passed_on(former, pairs, "old", "new"), own[["pipe_key", "pipe_id"]]])
        # Once an id is one live pipe's own, later failures under it are that pipe's alone.
        live = inventories[number + 1].loc[lambda pipes: pipes["retired_date"].isna(), "pipe_id"]
        is_taken = former["until"].isna() & among(former["pipe_id"], live)
        former["until"] = former["until"].mask(is_taken, days[number + 1])
        found.append(former.assign(kind=FORMER_ID))
    for number, pairs in reversed(list(enumerate(links))):
        own = differing(pairs, number).rename(columns={"old": "pipe_key", "new_id": "pipe_id"})
        later = pd.concat([passed_on(later, pairs, "new", "old"), own[["pipe_key", "pipe_id"]]])
        found.append(later.assign(kind=LATER_ID))
    return pd.concat(found, ignore_index=True).drop_duplicates()
