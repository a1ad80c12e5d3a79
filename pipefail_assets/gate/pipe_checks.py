"""Is this the same network as last time? Each check yields what is wrong."""

from collections.abc import Iterator

import pandas as pd

from pipefail_assets.gate.profile import ATTRIBUTES, Profile
from pipefail_assets.network.hashing import among

_FEWEST_PIPES = 20
_LENGTH_CHANGE, _MORE_EACH_YEAR = 0.1, 0.03
_MOST_GONE, _MOST_REWRITTEN = 0.15, 0.2
_MORE_MISSING, _MOST_MISSING = 0.1, 0.4
_SAME_UNIT = (0.9, 1.1)
_PLAUSIBLE = {"diameter_mm": (25, 1500, "diameter", "mm"), "length_m": (0.5, 3000, "length", "m")}
_CONVERSIONS = {
    "length_m": {3.281: "feet", 0.3048: "metres taken for feet", 0.001: "kilometres"},
    "diameter_mm": {0.03937: "inches", 25.4: "millimetres taken for inches", 0.1: "centimetres"},
}


def _allowance(now: Profile, before: Profile) -> float:
    return _MORE_EACH_YEAR * abs((now.period.end - before.period.end).days) / 365


def _same_pipes(now: Profile, before: Profile) -> pd.DataFrame:
    return before.pipes.merge(now.pipes, on="pipe_id", suffixes=("_before", ""))


def total_length(now: Profile, before: Profile | None) -> Iterator[str]:
    """The network is about as long as it was."""
    if before and len(before.pipes) >= _FEWEST_PIPES:
        was, km = (profile.pipes["length_m"].sum() / 1000 for profile in (before, now))
        if abs(km / was - 1) > _LENGTH_CHANGE + _allowance(now, before):
            yield (
                f"The network's total length went from {was:,.0f} km to {km:,.0f} km "
                f"({km / was - 1:+.0%}), and from {len(before.pipes):,} to {len(now.pipes):,} "
                "pipes."
            )


def units(now: Profile, before: Profile | None) -> Iterator[str]:
    """Lengths and diameters are in the units that they were in, or at first in plausible ones."""
    if now.implausible and now.implausible != (before and before.implausible):
        yield now.implausible
    same = _same_pipes(now, before) if before else None
    for name, (low, high, word, unit) in _PLAUSIBLE.items():
        if same is None:
            usual = now.pipes[name].median()
            if len(now.pipes) >= _FEWEST_PIPES and (usual < low or usual > high):
                yield f"The usual {word} is {usual:,.3g} {unit}, which suggests a wrong unit."
            continue
        ratios = (same[name] / same[f"{name}_before"]).dropna()
        off = ratios[~ratios.between(*_SAME_UNIT)]
        if len(ratios) >= _FEWEST_PIPES and len(off) > _MOST_REWRITTEN * len(ratios):
            ratio = off.median()
            known = (
                u for factor, u in _CONVERSIONS[name].items() if abs(ratio / factor - 1) < 0.05
            )
            guess = "".join(f" They seem to be in {other}." for other in known)
            yield f"The {word}s of {len(off):,} pipes are {ratio:.3g} times what they were.{guess}"


def missing_values(now: Profile, before: Profile | None) -> Iterator[str]:
    """No more pipes lack an attribute than did before, or at first than two in five."""
    limits = dict.fromkeys(ATTRIBUTES.values(), _MOST_MISSING)
    if before:
        limits = {what: share + _MORE_MISSING for what, share in before.missing.items()}
    for what, share in now.missing.items() if len(now.pipes) >= _FEWEST_PIPES else ():
        if share > limits.get(what, 1):
            then = f", against {before.missing[what]:.0%} before" if before else ""
            yield f"{share:.0%} of the pipes are missing {what}{then}."


def pipe_ids(now: Profile, before: Profile | None) -> Iterator[str]:
    """The ids are still there, and stand for the same pipes."""
    if not before or len(before.pipes) < _FEWEST_PIPES:
        return
    same, count = _same_pipes(now, before), len(before.pipes)
    gone = before.pipes["pipe_id"][~among(before.pipes["pipe_id"], same["pipe_id"])]
    if len(gone) > (_MOST_GONE + _allowance(now, before)) * count:
        new, linked = len(now.pipes) - len(same), among(gone, now.pipes["former_id"]).sum()
        cause = "Part of the network seems to be missing."
        if new > len(gone) / 2:
            cause = (
                f"They seem to be renumbered: {new:,} ids are new, and {linked:,} could be linked."
            )
        yield (
            f"{len(gone):,} of the {count:,} pipe ids have vanished, such as {gone.iloc[0]}. "
            f"{cause}"
        )
    years = before.pipes["install_year"]
    newest = before.pipes["pipe_id"][years >= years.quantile(0.999) - 1]
    lost = among(newest, gone).sum()
    if len(newest) >= _FEWEST_PIPES and lost > len(newest) / 2 and len(gone) < count / 2:
        yield (
            f"{lost:,} of the {len(newest):,} newest pipes have vanished. This may be an older "
            "export."
        )
    for name in ("material", "install_year"):
        both = same[[name, f"{name}_before"]].dropna()
        changed = (both[name] != both[f"{name}_before"]).sum()
        if changed > max((_MOST_REWRITTEN + _allowance(now, before)) * len(both), _FEWEST_PIPES):
            yield (
                f"{changed:,} of {len(both):,} pipes have another {name.replace('_', ' ')} than "
                "before."
            )
