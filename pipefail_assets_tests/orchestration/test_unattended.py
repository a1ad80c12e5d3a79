"""The sensor, the schedule, and what each kind of batch rebuilds."""

import json
import shutil
from datetime import datetime
from zoneinfo import ZoneInfo

import dagster as dg
import pandas as pd

from pipefail_assets.fingerprints import code_version, file_hash
from pipefail_assets.orchestration.code_location import build_definitions
from pipefail_assets.study.folder import Study
from pipefail_assets.warehouse.lock import run_lock
from pipefail_assets_tests.studies import built, drop, pipefail, published, status

RANKINGS = "from risk_rankings order by forecast_year, rank"


def ranked(study):
    return pipefail("run", study.folder, "--up-to", "risk_rankings")


def years_of(result, asset="models"):
    return sorted(int(step[-4:]) for step in built(result) if step.startswith(f"{asset} for"))


def test_a_batch_rebuilds_the_years_that_can_see_it_and_the_record_alone_rebuilds_all(town):
    late = drop(town, "late.csv", "pipe_id,failure_date\nP0001500,2019-06-15")
    assert years_of(ranked(town)) == [2020, 2021, 2022]
    shutil.copy(late, town.inbox / "again.csv")
    assert built(ranked(town)) == set()
    drop(town, "works.csv", "pipe_id,renewal_date,material\nP0001500,2021-05-05,PE")
    assert years_of(ranked(town)) == [2022]
    drop(town, "mains.csv", pd.read_csv(town.path_of(town.settings.pipes))[20:])
    assert years_of(ranked(town)) == [2022]

    rankings = published(town, RANKINGS)
    renewed = rankings.query("pipe_id == 'P0001500'")
    assert (renewed["install_year"] == 2021).tolist() == [False] * 5 + [True]
    for folder in (town.cache, town.inbox, town.out, town.state / "dagster"):
        shutil.rmtree(folder)
    for file in town.folder.glob("*.csv"):
        file.unlink()
    assert "the copy in the study's record was used" in ranked(town).stdout
    pd.testing.assert_frame_equal(published(town, RANKINGS), rankings, check_exact=True)


def test_years_run_singly_in_any_order_equal_a_range(town):
    tables = "risk_rankings", "backtest_scores", "forecast_years"
    whole = [
        published(town, f"from {t} where forecast_year in (2018, 2019) order by all")
        for t in tables
    ]
    for folder in (town.state, town.out):
        shutil.rmtree(folder)
    for year in (2019, 2018):
        assert pipefail("run", town.folder, "--years", year).exit_code == 0
    for table, rows in zip(tables, whole, strict=True):
        found = published(town, f"from {table} order by all")
        pd.testing.assert_frame_equal(
            *(t.drop(columns="is_headline", errors="ignore") for t in (found, rows)),
            check_exact=True,
        )


def test_the_sensor_asks_for_a_run_until_one_has_ended(town):
    sensor = build_definitions(town).resolve_sensor_def("inbox")

    def asks():
        with dg.DagsterInstance.ephemeral() as instance:
            return isinstance(sensor(dg.build_sensor_context(instance=instance)), dg.RunRequest)

    assert not asks()
    drop(town, "a.csv", "pipe_id,failure_date\nP0001500,2021-06-15")
    assert asks()
    with run_lock(town, print):
        assert not asks()
        assert status(town)["running"]
    pipefail("check", town.folder)
    assert asks()
    pipefail("run", town.folder)
    assert not asks()


def tick(study, *day):
    definitions = build_definitions(study)
    moment = datetime(*day, 6, tzinfo=ZoneInfo("UTC"))
    request = definitions.resolve_schedule_def("yearly_forecast")(
        dg.build_schedule_context(scheduled_execution_time=moment)
    )
    return definitions.resolve_job_def("update").execute_in_process(
        request.run_config, raise_on_error=False
    )


def test_the_schedule_follows_the_settings(town):
    with (town.folder / "pipefail.toml").open("a") as settings:
        settings.write('[schedule]\nday = "01-15"\ntime_zone = "Europe/Oslo"')
    schedule = build_definitions(Study.open(town.folder)).resolve_schedule_def("yearly_forecast")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 6 15 1 *", "Europe/Oslo")


def test_a_tick_in_january_issues_the_year_that_has_begun(town):
    assert tick(town, 2022, 1, 15).success
    assert published(town, "from issued_forecasts")["forecast_year"].tolist() == [2022]


def test_an_issued_forecast_stays_as_it_was_and_is_scored(town):
    assert tick(town, 2021, 12, 15).success
    issued = published(town, "from issued_rankings order by rank")
    pd.testing.assert_frame_equal(
        issued, published(town, RANKINGS).query("forecast_year == 2022").reset_index(drop=True)
    )

    top, last = issued["pipe_id"].iloc[[0, -1]]
    drop(
        town,
        "a.csv",
        f"pipe_id,failure_date\n{last},2021-12-28\n{top},2022-01-05\n{last},2022-01-09",
    )
    assert tick(town, 2022, 1, 15).success
    pd.testing.assert_frame_equal(published(town, "from issued_rankings order by rank"), issued)
    (row,) = published(town, "from issued_forecasts").itertuples()
    assert (row.forecast_year, row.failures_scored, row.capture_10) == (2022, 2, 0.5)
    assert row.code_version == code_version()
    assert json.loads(row.settings)["records"]["start"] == "2010-01-01"
    assert file_hash(town.path_of(town.settings.failures)) in json.loads(row.inputs).values()

    assert not tick(town, 2022, 12, 15).success
    found = status(town)
    assert (
        "No forecast is issued for 2023: the records have stopped" in found["last_run"]["message"]
    )
    assert (found["due"], len(found["issued"])) == (2023, 1)
