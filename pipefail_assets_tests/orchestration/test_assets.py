import os
import subprocess
import sys

import dagster as dg
import pandas as pd
import pytest

from pipefail_assets.errors import StudyError
from pipefail_assets.orchestration.code_location import build_definitions
from pipefail_assets.orchestration.home import dagster_home
from pipefail_assets.orchestration.jobs import FORECAST_JOB
from pipefail_assets_tests.studies import ROOT, built, pipefail, published


def materialise(study, year, *assets):
    job = build_definitions(study).resolve_job_def(FORECAST_JOB)
    selection = [dg.AssetKey(name) for name in assets] or None
    return job.execute_in_process(partition_key=str(year), asset_selection=selection)


def test_workspace_yaml_loads_the_assets(town):
    environment = os.environ | {
        "PIPEFAIL_STUDY": str(town.folder),
        "DAGSTER_HOME": str(dagster_home(town)),
    }
    command = [sys.executable, "-m", "dagster", "definitions", "validate", "-w", "workspace.yaml"]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_every_asset_explains_itself(town):
    result = materialise(town, 2021)
    specs = {spec.key: spec for spec in build_definitions(town).resolve_all_asset_specs()}
    events = [event.materialization for event in result.get_asset_materialization_events()]
    of_compare = {key for key, spec in specs.items() if spec.group_name == "comparison"}
    assert {event.asset_key for event in events} == specs.keys() - of_compare
    for event in events:
        spec = specs[event.asset_key]
        assert spec.description
        assert spec.group_name != "default"
        has_table = any(isinstance(v, dg.TableMetadataValue) for v in event.metadata.values())
        assert has_table or "nothing built" in event.metadata
        assert event.tags["dagster/data_version"] == event.metadata["fingerprint"].value
        assert (event.partition is None) == (spec.group_name == "intake")


def test_only_what_could_see_a_change_is_rebuilt(town):
    assert built(pipefail("run", town.folder)) == set()

    log = town.path_of(town.settings.failures)
    log.write_text(log.read_text() + "0,P0000001,2020-06-15,,\n")
    steps = built(pipefail("run", town.folder))
    assert {step for step in steps if step.startswith("models")} == {
        "models for 2021",
        "models for 2022",
    }
    assert "backtest_scores for 2017" in steps
    assert "pipes" not in steps
    assert published(town, "from forecast_years")["is_current"].all()


def test_any_model_can_make_the_ranking(town):
    settings = town.folder / "pipefail.toml"
    settings.write_text(
        settings.read_text() + '[forecast]\nmodel = "oldest_first"\npeers = ["leyp"]'
    )
    steps = built(pipefail("run", town.folder, "--years", 2021))
    assert steps == {
        f"{asset} for 2021"
        for asset in (
            *("models", "peer_models", "risk_rankings", "backtest_scores"),
            *(
                "survival_forecasts",
                "renewal_plan",
                "reasons",
                "screening",
                "relabelled_training_sets",
            ),
        )
    }
    ranking = published(town, "from risk_rankings where forecast_year = 2021 order by rank")
    assert ranking["install_year"].is_monotonic_increasing
    assert set(published(town, "from backtest_summary")["model"]) == {"oldest_first", "leyp"}
    assert published(town, "from forecast_years where is_current")["forecast_year"].tolist() == [
        2021
    ]


def test_an_asset_is_never_built_on_an_outdated_one(town):
    inventory = town.path_of(town.settings.pipes)
    pd.read_csv(inventory).iloc[1:].to_csv(inventory, index=False)
    assert pipefail("check", town.folder).exit_code == 0
    with pytest.raises(StudyError, match="for 2021 is missing or out of date"):
        materialise(town, 2021, "risk_rankings")


def test_a_partition_outside_the_records_is_refused(town):
    with pytest.raises(StudyError, match="Cannot forecast 2023"):
        materialise(town, 2023)


def test_the_command_lines_runs_show_in_the_uis_home(town):
    with dg.DagsterInstance.from_config(str(dagster_home(town))) as instance:
        assert not instance.telemetry_enabled
        assert [run.job_name for run in instance.get_runs()] == ["forecast", "intake"]
        years = instance.get_materialized_partitions(dg.AssetKey("risk_rankings"))
    assert years == set(map(str, range(2017, 2023)))
