"""A study's state from its record alone, so that it can be told at once and during a run."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from pipefail_assets.intake.waiting import waiting_in
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import UNSETTLED, Ledger
from pipefail_assets.study.record import DUE, LAST_RUN, PUBLISHED, RECORDS, Record
from pipefail_assets.study.verdicts import Verdicts
from pipefail_assets.warehouse.lock import is_running

_BATCHES_SHOWN = 12


def status_of(study: Study) -> dict[str, Any]:
    record, running = Record(study), is_running(study)
    if records := record.fact(RECORDS):
        age = (date.today() - date.fromisoformat(records["end"])).days
        records |= {"days_old": age, "stale": age > study.settings.schedule.stale_after_days}
    if (last_run := record.fact(LAST_RUN)) and last_run["outcome"] == "running" and not running:
        last_run["outcome"] = "interrupted"
    verdicts = Verdicts(record).history()
    issued = record.rows("select forecast_year, issued_at, last_day from issued order by 1")
    due = record.fact(DUE)
    return {
        "running": running,
        "last_run": last_run,
        "records": records,
        "published": record.fact(PUBLISHED),
        "held": next(
            (
                {"since": v.judged_at, "causes": v.causes, "report": v.report and str(v.report)}
                for v in verdicts[-1:]
                if v.is_held
            ),
            None,
        ),
        "accepted": [
            {"at": v.accepted_at, "reason": v.accepted_because, "causes": v.causes}
            for v in verdicts
            if v.accepted_at
        ],
        "drift_report": next((str(v.report) for v in reversed(verdicts) if v.report), None),
        "issued": list(map(dict, issued)),
        "due": None if due in (row[0] for row in issued) else due,
        "needs_a_run": bool(record.fact(UNSETTLED)),
        "waiting": [file.name for file in waiting_in(study, record)],
        "batches": [
            {
                **{
                    name: getattr(batch, name)
                    for name in ("number", "file_name", "kind", "received_at")
                },
                **{"sha256": batch.sha256, "full": batch.is_full},
                **dict(zip(("state", "reason"), batch.state, strict=True)),
            }
            for batch in Ledger(record).batches()
        ],
    }


def status_lines(status: dict[str, Any]) -> Iterator[str]:
    if records := status["records"]:
        stopped = " They seem to have stopped coming." * records["stale"]
        yield (
            f"Records: {records['start']} to {records['end']}, {records['days_old']:,} days "
            f"ago.{stopped}"
        )
    if (published := status["published"]) and published["headline_year"]:
        yield (
            f"Published: the forecast for {published['headline_year']}, which expects "
            f"{published['expected_failures']:,.0f} failures, on {published['at'][:10]} from the "
            f"records up to {published['records_end']}."
        )
    else:
        yield "Published: no forecast on record."
    if held := status["held"]:
        yield f"Held since {held['since'][:10]}:"
        yield from (f"  - {cause}" for cause in held["causes"])
    for accepted in status["accepted"][-3:]:
        yield f"Accepted on {accepted['at'][:10]}: {accepted['reason']}"
    if status["drift_report"]:
        yield f"Drift report: {status['drift_report']}"
    for issued in status["issued"]:
        yield f"Issued: {issued['forecast_year']}, on {issued['issued_at'][:10]}."
    if status["due"]:
        yield f"Due, and not yet issued: {status['due']}."
    if status["running"]:
        yield "A run is under way."
    elif run := status["last_run"]:
        cause = f" {run['message']}" * (run["outcome"] == "stopped")
        yield f"Last run: {run['outcome']}, at {run['at']}.{cause}"
    if status["waiting"] or (status["needs_a_run"] and not status["running"]):
        yield f"Waiting for a run: {', '.join(status['waiting']) or 'changes to the batches'}."
    batches = status["batches"]
    yield f"Batches: {len(batches) or 'none'}"
    for batch in batches:
        if batch in batches[-_BATCHES_SHOWN:] or batch["state"] == "set aside":
            kind = f"{'full ' * batch['full']}{batch['kind'] or '?'}"
            yield (
                f"  {batch['number']:>4}  {batch['received_at'][:10]}  {kind:<13}  "
                f"{batch['state']:<9}  "
                f"{batch['file_name']}{': ' + batch['reason'] if batch['reason'] else ''}"
            )
