"""A held forecast, through whole runs."""

import dagster as dg
import pandas as pd
import pytest

from pipefail_assets.errors import Held
from pipefail_assets.orchestration.code_location import build_definitions
from pipefail_assets.orchestration.home import dagster_home
from pipefail_assets_tests.shortcuts import keeping_dagsters_history
from pipefail_assets_tests.studies import drop, pipefail, published, status

RANKINGS = "from risk_rankings order by forecast_year, rank"


def contents(study):
    return {file.name: file.read_bytes() for file in study.out.iterdir()}


def in_feet(study):
    inventory = study.path_of(study.settings.pipes)
    pipes, original = pd.read_csv(inventory), inventory.read_bytes()
    pipes.assign(length_m=pipes["length_m"] / 0.3048).to_csv(inventory, index=False)
    return lambda: inventory.write_bytes(original)


@keeping_dagsters_history()
def test_no_route_publishes_a_held_forecast(town):
    before, rankings, mend = contents(town), published(town, RANKINGS), in_feet(town)
    result = pipefail("run", town.folder, "--years", "2016-2017", "--up-to", "risk_rankings")
    assert result.exit_code == 1
    assert "They seem to be in feet" in result.stderr
    held = status(town)["held"]
    assert any("total length" in cause for cause in held["causes"])
    assert "length (log10 m)" in (town.state / held["report"]).read_text()
    with dg.DagsterInstance.from_config(str(dagster_home(town))) as instance:
        for name, passed in (("units", False), ("match_rate", True)):
            key = dg.AssetCheckKey(dg.AssetKey("drift_gate"), name)
            check = instance.get_latest_asset_check_evaluation_record(key).evaluation
            assert (check.passed, check.severity) == (passed, dg.AssetCheckSeverity.ERROR)

    job = build_definitions(town).resolve_job_def("forecast")
    with pytest.raises(Held):
        job.execute_in_process(partition_key="2017", asset_selection=[dg.AssetKey("published")])
    assert contents(town) == before

    # The cache still has both years in feet.
    mend()
    assert pipefail("run", town.folder, "--up-to", "failures").exit_code == 0
    pd.testing.assert_frame_equal(published(town, RANKINGS), rankings)
    assert status(town)["held"] is None


def test_a_real_change_is_accepted_on_record(town):
    assert "nothing to accept" in pipefail("accept", town.folder, "--reason", "x").output
    pipes = pd.read_csv(town.path_of(town.settings.pipes))
    drop(town, "mains.csv", pipes[:2000])
    assert pipefail("run", town.folder).exit_code == 1
    assert pipefail("accept", town.folder, "--reason", "The north was sold").exit_code == 0
    assert len(published(town, "from risk_rankings where forecast_year = 2022")) < 2000
    found = status(town)
    assert (found["held"], found["accepted"][0]["reason"]) == (None, "The north was sold")

    drop(town, "next.csv", "pipe_id,failure_date\nP0000500,2022-01-10")
    assert pipefail("run", town.folder, "--up-to", "failures").exit_code == 0


def test_a_withdrawn_batch_leaves_the_forecast_as_it_was(town):
    rankings = published(town, RANKINGS)
    rows = [f"P{number:07},2022-01-{number % 20 + 1:02}" for number in range(500, 510)]
    drop(town, "january.csv", "\n".join(["pipe_id,failure_date", *rows]))
    assert "Batch 1, january.csv, is taken in as failures." in pipefail("run", town.folder).stdout
    assert status(town)["published"]["years"][-1] == 2023
    assert pipefail("withdraw", town.folder, "january.csv").exit_code == 0
    pd.testing.assert_frame_equal(published(town, RANKINGS), rankings)
    assert "withdrawn  january.csv" in pipefail("status", town.folder).stdout
    assert (town.inbox / "january.csv").exists()
