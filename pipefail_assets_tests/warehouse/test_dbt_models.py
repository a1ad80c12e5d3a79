"""The dbt project, on a network small enough to work by hand."""

import subprocess

import psutil
import pytest

from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.warehouse import dbt
from pipefail_assets.warehouse.dbt import build_dbt_project, dbt_standing_by
from pipefail_assets_tests.studies import past_of, published, written_study

PIPES = """
    pipe_id,material,diameter_mm,length_m,install_date,retired_date
    old,CI,150,100,1955-06-01,
    new,PVC,200,50,2012-03-25,
    retired,CI,150,80,1950-01-01,2012-07-01
    undated,,,,,
"""
FAILURES = """
    pipe_id,failure_date
    old,2010-08-01
    old,2011-01-01
    old,2011-12-31
    retired,2012-02-01
    new,2012-09-01
    gone,2013-01-15
    old,2013-02-01
    new,2014-01-10
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = written_study(
        tmp_path_factory.mktemp("by hand's"),
        PIPES,
        FAILURES,
        of_pipes='columns.retired_date = "retired_date"',
        more="start = 2010-07-01\nend = 2014-02-28",
    )
    run_study(study)
    return study


def rows(study, sql):
    with open_warehouse(study) as warehouse:
        return warehouse.db.sql(sql).fetchall()


def test_a_snapshot_holds_the_pipes_in_service_on_1_january(study):
    assert rows(
        study,
        "select forecast_year, list(pipe_id order by pipe_id) from snapshots "
        "where forecast_year in (2012, 2013) group by 1 order by 1",
    ) == [
        (2012, ["old", "retired", "undated"]),
        (2013, ["new", "old", "undated"]),
    ]


def test_a_part_year_counts_by_the_season_that_was_known_at_the_time(study):
    shares = dict(rows(study, "select (forecast_year, year), share::double from watched_years"))
    half = 184 / 365
    assert shares[2011, 2010] == pytest.approx(half, abs=1e-6)
    assert shares[2012, 2010] == pytest.approx((1 + 20 * half) / 22, abs=1e-6)
    assert shares[2012, 2011] == 1
    assert shares[2015, 2014] == pytest.approx((4 + 20 * 59 / 365) / 26, abs=1e-6)


def test_features_count_only_what_came_before(study):
    found = rows(
        study,
        "select pipe_id, age_years, years_watched, past_failures, years_since_failure "
        "from features where forecast_year = 2013 order by 1",
    )
    watched = pytest.approx(2 + (2 + 20 * 184 / 365) / 24, abs=1e-6)
    assert found == [
        ("new", 1, 0, 1, 1),
        ("old", 58, watched, 3, 2),
        ("undated", None, watched, 0, None),
    ]


def test_labels_cover_whole_years_and_pipes_of_the_snapshot(study):
    assert rows(
        study,
        "select forecast_year, horizon, pipe_id, failures from labels "
        "join pipes using (pipe_key) order by all",
    ) == [
        (2011, 1, "old", 2),
        (2011, 2, "old", 2),
        (2011, 2, "retired", 1),
        (2011, 3, "old", 3),
        (2011, 3, "retired", 1),
        (2012, 1, "retired", 1),
        (2012, 2, "old", 1),
        (2012, 2, "retired", 1),
        (2013, 1, "old", 1),
    ]


@pytest.mark.parametrize(("year", "last_snapshot"), [(2013, 2012), (2015, 2013)])
def test_a_training_set_respects_the_leakage_gap(study, year, last_snapshot):
    _, training = past_of(study, year)
    for horizon in (1, 2, 3, 4):
        labelled = training.loc[training[f"failures_{horizon}"].notna(), "year"]
        assert set(labelled) == set(range(2011, last_snapshot - horizon + 2))


def test_the_backtest_says_what_share_it_could_score(study):
    years = published(study, "from backtest_years").set_index("forecast_year")
    assert years["scored_share"].to_dict() == {2011: 1, 2012: 0.5, 2013: 0.5, 2014: 1}


def test_the_year_after_the_last_record_is_provisional(study):
    years = published(study, "from forecast_years").set_index("forecast_year")
    assert years.index[years["is_headline"]].tolist() == [2014]
    assert years.index[years["provisional"]].tolist() == [2015]
    assert years.index[~years["survivors_only"]].tolist() == [2015]


def test_dbt_tests_fail_on_a_broken_table(town):
    with open_warehouse(town) as warehouse:
        warehouse.db.execute("insert into pipes from pipes limit 1")
    with pytest.raises(RuntimeError, match="one_row_per_service_lives"):
        build_dbt_project(town)


def test_dbt_that_stood_by_in_vain_leaves_no_process(town, monkeypatch):
    monkeypatch.setattr(dbt, "subprocess", subprocess)
    before = {*psutil.Process().children()}
    with dbt_standing_by(town):
        (waiting,) = {*psutil.Process().children()} - before
    assert not waiting.is_running()
