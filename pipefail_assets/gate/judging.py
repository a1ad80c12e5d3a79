"""Passing a verdict, and keeping what the next one will compare with."""

import shutil
from collections.abc import Callable
from dataclasses import replace

from pipefail_assets.errors import Held
from pipefail_assets.gate import failure_checks, pipe_checks, ranking_checks
from pipefail_assets.gate.drift import drift
from pipefail_assets.gate.profile import Profile
from pipefail_assets.study.record import move_into_place
from pipefail_assets.study.verdicts import Finding, Verdict, Verdicts

_OWN_CHECKS = (
    pipe_checks.total_length,
    pipe_checks.units,
    pipe_checks.missing_values,
    pipe_checks.pipe_ids,
    failure_checks.failure_counts,
    failure_checks.log_gaps,
    failure_checks.match_rate,
    ranking_checks.top_of_the_ranking,
    ranking_checks.last_forecast,
)
_DRIFT = "distributions"
CHECKS = {check.__name__: check.__doc__ or "" for check in _OWN_CHECKS}
CHECKS[_DRIFT] = "Evidently finds the pipes' attributes and scores distributed much as they were."
_REPORTS_KEPT = 36


def findings_of(now: Profile, before: Profile | None) -> tuple[list[Finding], str | None]:
    """With Evidently's report."""
    # If nothing has happened but a withdrawal, what the batch had brought is meant to go.
    is_less = bool(
        before and before.named == now.named and now.batches.items() < before.batches.items()
    )
    compared = None if is_less else before
    known = (
        {m for check in _OWN_CHECKS for m in check(before, None)} if before and is_less else set()
    )
    causes = {c.__name__: [m for m in c(now, compared) if m not in known] for c in _OWN_CHECKS}
    causes[_DRIFT], report = drift(now, compared) if compared else ([], None)
    findings = [
        Finding(name, not found, " ".join(found) or CHECKS[name]) for name, found in causes.items()
    ]
    return findings, report


def judge(verdicts: Verdicts, state: str, profile: Callable[[], Profile]) -> Verdict:
    """A state that was the last to be judged keeps its verdict."""
    if (latest := verdicts.latest()) and latest.state == state:
        return latest
    accepted, now = verdicts.last_accepted(), profile()
    before = Profile.load(verdicts.profiles / accepted.state) if accepted else None
    if now.years and now.years[-1] < now.period.end.year:
        now = replace(now, judged_before=max(now.years[-1], before.judged_before if before else 0))
    findings, page = findings_of(now.as_judged(), before.as_judged() if before else None)

    # A run of earlier years alone leaves the newest rankings to be compared with.
    passed = all(finding.passed for finding in findings)
    is_alike = (
        before and before.recipe == now.recipe and before.batches.items() <= now.batches.items()
    )
    if before and before.years and passed and is_alike:
        newest = before.years[-1]
        if newest > max(now.years, default=0) and newest in now.period.forecast_years:
            now = replace(now, rankings=before.rankings)
    if not (accepted and accepted.state == state):
        now.save(verdicts.profiles / state)
    report = None
    if page:
        verdicts.reports.mkdir(exist_ok=True)
        (verdicts.reports / "partial").write_text(page, encoding="utf-8")
        name = f"{latest.number + 1 if latest else 1:05}.html"
        report = move_into_place(verdicts.reports / "partial", verdicts.reports / name)
    verdict = verdicts.add(state, findings, report)
    _tidy(verdicts, verdict)
    return verdict


def _tidy(verdicts: Verdicts, latest: Verdict) -> None:
    needed = {verdict.state for verdict in (latest, verdicts.last_accepted()) if verdict}
    for folder in verdicts.profiles.iterdir():
        if folder.name not in needed:
            shutil.rmtree(folder)
    for verdict in [v for v in verdicts.history() if v.report and not v.causes][:-_REPORTS_KEPT]:
        if verdict.report:
            verdict.report.unlink(missing_ok=True)


def require_passed(verdict: Verdict) -> None:
    if verdict.is_held:
        lines = [
            "The forecast is held, and what was published before stays.",
            *(f"  - {cause}" for cause in verdict.causes),
            *([f"Drift report: {verdict.report}"] if verdict.report else []),
            "Mend the file, or `pipefail withdraw` its batch. If the change is real, let it "
            "through with `pipefail accept STUDY --reason TEXT`.",
        ]
        raise Held("\n".join(lines))
