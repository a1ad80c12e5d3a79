"""Does the ranking follow on from the last one? Each check yields what is wrong."""

from collections.abc import Iterator

import pandas as pd
from scipy import stats

from pipefail_assets.gate.failure_checks import (
    UNLIKELY,
    is_far_off,
    recorded_days,
    season_share,
    within,
)
from pipefail_assets.gate.profile import Profile
from pipefail_assets.models.forecast import FEWEST_FAILURES
from pipefail_assets.network.hashing import among

_TOP, _STILL_NEAR_THE_TOP, _LEAST_STAYING = 0.1, 0.25, 0.5


def comparable_rankings(now: Profile, before: Profile) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """The newest pair that is at most a year apart, if one recipe made both."""
    pairs = [(a, b) for a in now.years for b in before.years if abs(a - b) <= 1]
    if not pairs or now.recipe != before.recipe:
        return None
    year, earlier = max(pairs, key=lambda pair: (pair[0], -abs(pair[0] - pair[1])))
    return now.ranking(year), before.ranking(earlier)


def top_of_the_ranking(now: Profile, before: Profile | None) -> Iterator[str]:
    """Most of the top tenth of length is still in the top quarter."""
    rankings = comparable_rankings(now, before) if before else None
    # A ranking that rests on few failures is rightly reordered by a few more.
    if not (before and rankings) or before.failures["pipe_id"].count() < FEWEST_FAILURES:
        return
    new, old = rankings
    top = old[(old["length_share"] <= _TOP) & among(old["pipe_id"], new["pipe_id"])]
    stays = among(top["pipe_id"], new["pipe_id"][new["length_share"] <= _STILL_NEAR_THE_TOP])
    if (
        len(top) >= 10
        and (share := top["length_m"][stays].sum() / top["length_m"].sum()) < _LEAST_STAYING
    ):
        yield (
            f"The top of the ranking has churned: only {share:.0%} of the length that was in the "
            "top tenth is still in the top quarter."
        )


def last_forecast(now: Profile, before: Profile | None) -> Iterator[str]:
    """The failures since the last accepted forecast are about as many, and where, it said."""
    for year in before.years if before else ():
        assert before
        ranking, (first, last) = before.ranking(year), recorded_days(now.period, year)
        if last <= before.period.end or first > last:
            continue
        failed = within(now.failures, first, last)["pipe_id"]
        failed = failed[among(failed, ranking["pipe_id"])]
        # Under other ids nothing can be scored, and the check on ids says so.
        listed = ranking[
            among(ranking["pipe_id"], now.pipes["pipe_id"]) | among(ranking["pipe_id"], failed)
        ]
        share, total = season_share(now, first, last), listed["expected_failures"].sum()
        if total and is_far_off(
            len(failed), total * share, share, before.failures["pipe_id"].count() / 3
        ):
            yield (
                f"The last forecast expected about {total * share:,.0f} failures from {first} to "
                f"{last}, and the log has {len(failed):,} on its pipes."
            )
        top = listed[listed["length_share"] <= _STILL_NEAR_THE_TOP]
        caught, promised = (
            among(failed, top["pipe_id"]).sum(),
            top["expected_failures"].sum() / (total or 1),
        )
        if (
            caught < promised / 2 * len(failed)
            and stats.binom.cdf(caught, len(failed), 0.75 * promised) < UNLIKELY
        ):
            yield (
                f"The top quarter of the last forecast for {year} caught {caught:,} of "
                f"{len(failed):,} "
                f"failures, where it expected {promised:.0%}. They may name the wrong pipes."
            )
