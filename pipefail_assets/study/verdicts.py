"""The drift gate's verdicts, and what the user has accepted against them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pipefail_assets.errors import StudyError
from pipefail_assets.study.ledger import UNSETTLED
from pipefail_assets.study.record import Record, now


class Finding(NamedTuple):
    name: str
    passed: bool
    message: str


@dataclass(frozen=True)
class Verdict:
    number: int
    judged_at: str
    state: str
    """A fingerprint of the inputs and rankings that were judged."""
    findings: list[Finding]
    report: Path | None
    accepted_at: str | None
    accepted_because: str | None

    @property
    def causes(self) -> list[str]:
        return [finding.message for finding in self.findings if not finding.passed]

    @property
    def is_held(self) -> bool:
        return bool(self.causes) and not self.accepted_at


class Verdicts:
    def __init__(self, record: Record) -> None:
        self._record = record
        self.reports, self.profiles = record.folder / "drift", record.folder / "profiles"

    def history(self) -> list[Verdict]:
        return [
            Verdict(
                **dict(row)
                | {
                    "findings": [Finding(*finding) for finding in json.loads(row["findings"])],
                    "report": row["report"] and self.reports / row["report"],
                }
            )
            for row in self._record.rows("select * from verdicts order by number")
        ]

    def latest(self) -> Verdict | None:
        return next(reversed(self.history()), None)

    def last_accepted(self) -> Verdict | None:
        return next((verdict for verdict in reversed(self.history()) if not verdict.is_held), None)

    def add(self, state: str, findings: list[Finding], report: Path | None) -> Verdict:
        self._record.rows(
            "insert into verdicts (judged_at, state, findings, report) values (?, ?, ?, ?)",
            *(now(), state, json.dumps(findings), report and report.name),
        )
        return self.history()[-1]

    def accept(self, reason: str) -> Verdict:
        """What was held becomes what later runs are compared with."""
        if not (held := self.latest()) or not held.is_held:
            raise StudyError("No forecast is held, so there is nothing to accept.")
        self._record.set_fact(UNSETTLED, True)
        self._record.rows(
            "update verdicts set accepted_at = ?, accepted_because = ? where number = ?",
            *(now(), reason, held.number),
        )
        return held
