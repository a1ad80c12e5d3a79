"""The drift gate. Its verdict is stored, and publishing asks for it whatever else has run."""

import dagster as dg
import pandas as pd

from pipefail_assets.fingerprints import fingerprint
from pipefail_assets.gate.judging import CHECKS, judge
from pipefail_assets.gate.profile import Profile, read_profile
from pipefail_assets.intake.named_files import all_sources, contents_of
from pipefail_assets.orchestration.assets.forecast import risk_rankings
from pipefail_assets.orchestration.assets.intake import failures
from pipefail_assets.orchestration.metadata import Results
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.orchestration.steps import Freshness, Step
from pipefail_assets.orchestration.wiring import years_to_build
from pipefail_assets.report.facts import verdict_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import Ledger
from pipefail_assets.study.record import Record
from pipefail_assets.study.verdicts import Verdict, Verdicts
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.tables import GATE_FINDINGS

drift_gate = Step(
    "drift_gate",
    "publishing",
    "The verdict on the inputs and the newest rankings, against the last that were accepted.",
    deps=(failures, risk_rankings),
    sees_years=0,
    tables=(GATE_FINDINGS,),
    checks=CHECKS,
)


def current_rankings(warehouse: Warehouse, freshness: Freshness) -> list[int]:
    return freshness.current_years(risk_rankings, warehouse.period().forecast_years)


def verdict_on(study: Study, warehouse: Warehouse, freshness: Freshness) -> Verdict:
    record, stored = Record(study), warehouse.versions()
    years = current_rankings(warehouse, freshness)[-2:]
    state = fingerprint(stored[failures.name, None], [stored[risk_rankings.name, y] for y in years])

    def profile() -> Profile:
        named = fingerprint(contents_of(study, all_sources(study)))
        return read_profile(warehouse, study.settings, named, Ledger(record).batches(), years)

    return judge(Verdicts(record), state, profile)


def update_gate(context: dg.AssetExecutionContext, study: Study) -> dict[str, Results]:
    with open_warehouse(study) as warehouse:
        freshness = Freshness(study, warehouse)
        years = years_to_build(context, drift_gate, warehouse, freshness)
        verdict = verdict_on(study, warehouse, freshness)
        rows = pd.DataFrame(verdict.findings, columns=["finding", "passed", "message"])
        if verdict.accepted_at:
            rows.loc[~rows["passed"], "message"] += f" Accepted: {verdict.accepted_because}"
        rows = rows.assign(role=drift_gate.name, passed=rows["passed"] | bool(verdict.accepted_at))
        with warehouse.transaction():
            warehouse.replace(GATE_FINDINGS, None, rows)
    return {drift_gate.name: dict.fromkeys(years, (verdict.state, verdict_facts(verdict, rows)))}
