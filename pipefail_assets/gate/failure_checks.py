"""Is this still the log of this network? Each check yields what is wrong."""

from collections.abc import Iterator
from datetime import date, timedelta

import pandas as pd
from scipy import stats

from pipefail_assets.gate.profile import Profile
from pipefail_assets.intake.record_period import silences
from pipefail_assets.study.period import Period

UNLIKELY = 1e-4
_TOO_MANY, _TOO_FEW = 2.0, 0.4
# Of a gamma factor for the weather: a year varies by a fifth, and a month by over half.
_SHAPE_OF_A_DAY, _MORE_FOR_A_YEAR = 1.0, 24.0
_YEARS_COMPARED = 5
_MOST_LOST, _FEW = 0.25, 5
_FEWEST_FAILURES, _FEWEST_KM = 20, 5
_PLAUSIBLE_RATE = (0.001, 5)
_LEAST_CHARGED, _FEWER_CHARGED = 0.25, 0.25


def within(failures: pd.DataFrame, first: date, last: date) -> pd.DataFrame:
    return failures[failures["failure_date"].between(pd.Timestamp(first), pd.Timestamp(last))]


def season_share(profile: Profile, first: date, last: date) -> float:
    """Of a year's failures, those that usually fall on these days of it."""
    failures = profile.failures
    usable = failures["failure_date"].dt.year.isin(profile.period.whole_years)
    usable &= ~failures["date_is_partial"] & (failures["failure_date"].dt.year != first.year)
    days = failures["failure_date"][usable].dt.dayofyear
    start, end = first.timetuple().tm_yday, last.timetuple().tm_yday
    return min(
        (days.between(start, end + (end >= 365)).sum() + 20 * (end - start + 1) / 365)
        / (len(days) + 20),
        1,
    )


def is_far_off(count: int, expected: float, share: float, based_on: float) -> bool:
    """Far in size, and beyond chance, the weather and doubt about the expectation."""
    shape = 1 / (1 / (_SHAPE_OF_A_DAY + _MORE_FOR_A_YEAR * share) + 1 / max(based_on, 1))
    law = stats.nbinom(shape, shape / (shape + expected))
    if count > _TOO_MANY * expected:
        return bool(law.sf(count - 1) < UNLIKELY)
    return bool(count < _TOO_FEW * expected and law.cdf(count) < UNLIKELY)


def recorded_days(period: Period, year: int) -> tuple[date, date]:
    return max(period.start, date(year, 1, 1)), min(period.end, date(year, 12, 31))


def _odd_years(profile: Profile) -> dict[int, str]:
    period, odd = profile.period, {}
    counts = profile.failures["failure_date"].dt.year.value_counts()
    for year in range(period.start.year, period.end.year + 1):
        others = sorted(
            {*period.whole_years} - {year}, key=lambda other: (abs(other - year), other)
        )
        around = counts.reindex(others[:_YEARS_COMPARED], fill_value=0)
        if len(around) < 2:
            continue
        first, last = recorded_days(period, year)
        share, count = season_share(profile, first, last), int(counts.get(year, 0))
        expected = (around.median() + 0.5) * share
        if is_far_off(count, expected, share, around.sum()):
            cause = (
                "Some may be entered more than once"
                if count > expected
                else "Some seem to be missing"
            )
            odd[year] = (
                f"The log has {count:,} failures from {first} to {last}, where the years around it "
                f"and the season suggest about {expected:,.0f}. {cause}."
            )
    return odd


def failure_counts(now: Profile, before: Profile | None) -> Iterator[str]:
    """Each year has about as many failures as the years around it, and none has lost its own."""
    accepted = _odd_years(before) if before else {}
    yield from (message for year, message in _odd_years(now).items() if year not in accepted)
    if not before:
        km = now.pipes["length_m"].sum() / 1000
        km_years = km * (now.period.end - now.period.start).days / 365
        low, high = (rate * km_years for rate in _PLAUSIBLE_RATE)
        if (
            km >= _FEWEST_KM
            and max(len(now.failures), low) >= _FEWEST_FAILURES
            and not low <= len(now.failures) <= high
        ):
            yield (
                f"{len(now.failures):,} failures make {len(now.failures) / max(km_years, 1):.2g} "
                "per km "
                "and year, which no network has. Check the length unit and the records' start."
            )
        return
    both = max(now.period.start, before.period.start), min(now.period.end, before.period.end)
    was, counts = (
        within(p.failures, *both)["failure_date"].dt.year.value_counts() for p in (before, now)
    )
    lost = was - counts.reindex(was.index, fill_value=0)
    if len(years := lost[(lost > _FEW) & (lost > _MOST_LOST * was)].sort_index()):
        listed = ", ".join(f"{n:,} of {was[year]:,} in {year}" for year, n in years.head(6).items())
        yield f"Failures that were in the log are now missing: {listed}."
    cut = within(before.failures, now.period.end + timedelta(days=1), before.period.end)
    if len(cut) > _FEW and now.stated_end == before.stated_end:
        yield (
            f"The log now ends on {now.last_day}, and is missing {len(cut):,} failures up to "
            f"{before.last_day}."
        )


def _gaps(profile: Profile) -> list[tuple[pd.Period, pd.Period]]:
    failures = profile.failures
    return (
        []
        if failures["date_is_partial"].any()
        else silences(failures["failure_date"], profile.period)
    )


def log_gaps(now: Profile, before: Profile | None) -> Iterator[str]:
    """No months are empty in which the season made many failures due."""
    accepted = _gaps(before) if before else []
    for first, last in _gaps(now):
        # One that was accepted stays so, also when it grows or later years make it stand out.
        was_known = (
            before
            and last.end_time.date() <= before.period.end
            and within(before.failures, first.start_time.date(), last.end_time.date()).empty
        )
        if not was_known and not any(first == start for start, _ in accepted):
            after = now.failures["failure_date"][now.failures["failure_date"] > last.end_time]
            cause = "Those months seem to be missing"
            if 0 < len(after) <= _FEW:
                cause += f", unless the few after them, from {after.min():%Y-%m-%d}, are misdated"
            months = " to ".join(month.strftime("%B %Y") for month in (first, last))
            yield f"The log has no failure from {months}, when many were due. {cause}."


def match_rate(now: Profile, before: Profile | None) -> Iterator[str]:
    """Failures find their pipes about as often as they did, or at first a quarter of them do."""
    if not before:
        share = now.failures["pipe_id"].notna().mean()
        if len(now.failures) >= _FEWEST_FAILURES and share < _LEAST_CHARGED:
            yield (
                f"Only {share:.0%} of the failures match a listed pipe. Check the ids of both "
                "files."
            )
        return
    end = before.period.end
    recent = within(before.failures, end - timedelta(days=3 * 365), end)
    compared = {
        "new failures": (within(now.failures, end + timedelta(days=1), now.period.end), recent),
        "earlier failures": (
            within(now.failures, before.period.start, end),
            within(before.failures, now.period.start, now.period.end),
        ),
    }
    for which, (own, usual) in compared.items():
        matched, was = own["pipe_id"].count(), (usual["pipe_id"].count() + 1) / (len(usual) + 2)
        fell = matched < (was - _FEWER_CHARGED) * len(own)
        if (
            fell
            and stats.betabinom.cdf(
                matched, len(own), was * (len(usual) + 2), (1 - was) * (len(usual) + 2)
            )
            < UNLIKELY
        ):
            yield (
                f"Only {matched:,} of the {len(own):,} {which} match a listed pipe, where "
                f"{was:.0%} "
                "did before. The log and the inventory may no longer use the same ids."
            )
