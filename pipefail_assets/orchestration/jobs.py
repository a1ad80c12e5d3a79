"""A study's assets, and the jobs that build them."""

from collections.abc import Iterable

import dagster as dg

from pipefail_assets.orchestration.assets.comparison import FULL, QUICK
from pipefail_assets.orchestration.assets.features import DBT_STEPS, update_dbt_models
from pipefail_assets.orchestration.assets.gate import drift_gate, update_gate
from pipefail_assets.orchestration.assets.publishing import publish, published
from pipefail_assets.orchestration.assets.survival_comparison import SURVIVAL_JOBS
from pipefail_assets.orchestration.resource import StudyResource
from pipefail_assets.orchestration.steps import Step
from pipefail_assets.orchestration.wiring import assets_of, stored_asset, yearly_partitions
from pipefail_assets.study.folder import Study

INTAKE_JOB, FORECAST_JOB = "intake", "forecast"


def steps_up_to(*last: Step) -> list[Step]:
    """Every job ends with the gate and publishing."""
    steps = [step for own in last for step in (*own.upstream, own)]
    return list(dict.fromkeys([*steps, drift_gate, published]))


def _keys(steps: Iterable[Step]) -> dg.AssetSelection:
    return dg.AssetSelection.assets(*(step.name for step in steps))


def asset_definitions(study: Study) -> dg.Definitions:
    steps = steps_up_to(published, QUICK.papers, FULL.papers, *SURVIVAL_JOBS.values())
    partitions = yearly_partitions(study)
    return dg.Definitions(
        assets=[
            *(stored_asset(step, partitions) for step in steps if step.build),
            assets_of("dbt", list(DBT_STEPS.values()), update_dbt_models, partitions),
            assets_of(drift_gate.name, [drift_gate], update_gate, partitions),
            assets_of(published.name, [published], publish, partitions),
        ],
        jobs=[
            dg.define_asset_job(
                INTAKE_JOB,
                dg.AssetSelection.groups("intake"),
                description="Read and clean the files, which settles the years to forecast.",
            ),
            dg.define_asset_job(
                FORECAST_JOB,
                _keys(steps_up_to(published)),
                description="From the files to published rankings and backtests, for some years.",
            ),
            *(
                dg.define_asset_job(job, _keys(steps_up_to(papers)), description=scores.description)
                for job, scores, papers in (QUICK, FULL)
            ),
            *(
                dg.define_asset_job(job, _keys(steps_up_to(last)), description=last.description)
                for job, last in SURVIVAL_JOBS.items()
            ),
        ],
        resources={"study": StudyResource(folder=str(study.folder))},
        # DuckDB takes one writer, and a process for each step would cost seconds in imports.
        executor=dg.in_process_executor,
    )
