"""Kitchener's water mains, scored by a script that shares no code with the product."""

import json
import subprocess
import sys

import pytest

from pipefail_assets.study.folder import Study
from pipefail_assets.study.plan_request import request_in_force
from pipefail_assets_tests.studies import ROOT, SHARED, needs_real_data, pipefail, published

pytestmark = needs_real_data

PLAIN = SHARED / "data" / "kitchener" / "plain"
NOISE = 0.015


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    pipefail("init", folder, "--pipes", PLAIN / "pipes.csv", "--failures", PLAIN / "failures.csv")
    settings = folder / "pipefail.toml"
    settings.write_text(
        settings.read_text() + "[forecast]\npeers = []\n[costs]\nrepair = 1\nrenewal = 1\n"
    )
    assert (
        pipefail("run", folder, "--years", "2014-2023", "--up-to", "backtest_scores").exit_code == 0
    )
    return Study.open(folder)


@pytest.fixture(scope="module")
def scored(plain):
    scorer = [sys.executable, SHARED / "yardstick" / "score.py"]
    return json.loads(
        subprocess.check_output([*scorer, plain.published_database, PLAIN, "2014-2023"])
    )


def test_accuracy_is_within_noise_of_the_aims(scored):
    aims = {"capture_5": 0.30, "capture_10": 0.49, "area": 0.845}
    for measure, aim in aims.items():
        assert scored[measure] > aim - NOISE
    assert 0.9 < scored["expected_over_observed"] < 1.1
    assert scored["unranked_pipes"] == 0


def test_accuracy_on_pipes_that_never_failed_does_not_fall_back(scored):
    assert scored["never_failed_capture_5"] > 0.31  # what is reached, which is short of the aim


def test_the_backtest_agrees_with_the_independent_scorer(plain, scored):
    own = published(plain, "from backtest_summary where model = 'default'").set_index("measure")
    shared = scored.keys() & set(own.index)
    assert len(shared) == 8
    for measure in shared:
        assert own.loc[measure, "value"] == pytest.approx(scored[measure], abs=0.001)


def test_probabilities_at_the_top_add_up_for_every_horizon(plain):
    horizons = published(
        plain,
        "select count(*) as years, sum(expected_failed_pipes) / sum(failed_pipes) as ratio "
        "from backtest_probabilities where model = 'default' group by horizon order by horizon",
    )
    assert horizons["years"].tolist() == [10, 9, 8, 7]
    assert horizons["ratio"].between(0.7, 1.3).all()


def test_a_plan_as_of_2014_covers_twice_the_failures_of_oldest_first(plain):
    assert pipefail("plan", plain.folder, "--km", 39.2, "--as-of", 2014).exit_code == 0
    scores = published(plain, "from plan_backtest where last_year = 2023").set_index("rule")
    assert scores["length_m"].between(39_100, 39_200).all()
    assert request_in_force(plain).km is None
    shares = scores["failure_share"]
    assert shares["pipefail"] >= max(
        2 * shares["oldest first"], shares["most past failures"] - 0.02
    )


def test_where_the_log_is_cut_barely_moves_next_years_total(tmp_path):
    """The rest of 2012 was the mildest of the early years."""
    settings, totals = tmp_path / "pipefail.toml", []
    pipefail("init", tmp_path, "--pipes", PLAIN / "pipes.csv", "--failures", PLAIN / "failures.csv")
    text = settings.read_text()
    for end in ("2012-01-31", "2012-12-31"):
        settings.write_text(text.replace("# end = 2024-12-31", f"end = {end}"))
        assert pipefail("run", tmp_path, "--years", 2013, "--up-to", "risk_rankings").exit_code == 0
        totals.append(
            published(Study.open(tmp_path), "from forecast_years")["expected_failures"][0]
        )
    assert 0 < abs(totals[0] / totals[1] - 1) < 0.1


def test_the_logs_quirks_are_all_accounted_for(plain):
    reasons = published(plain, "from input_rows where role = 'failures'")["reason"]
    assert reasons.fillna("used").value_counts().to_dict() == {
        "used": 1990,
        "names a pipe that is not listed": 442,
        "predates the pipe that now has its id": 321,
        "repeats a pipe and day": 9,
    }


def test_the_example_runs_on_the_raw_export(tmp_path):
    settings = (ROOT / "examples" / "kitchener" / "pipefail.toml").read_text()
    (tmp_path / "pipefail.toml").write_text(
        settings.replace("../../../shared", SHARED.as_posix()).replace(
            "[records]", "[records]\nend = 2023-01-09"
        )
    )
    assert "Forecast for 2023" in pipefail("run", tmp_path, "--up-to", "risk_rankings").stdout
    study = Study.open(tmp_path)
    years = published(study, "from forecast_years")
    assert years["forecast_year"].tolist() == list(range(2018, 2025))
    assert study.published_ranking.read_text().splitlines()[1].startswith("2023,")
    pipes = published(study, "from pipes")
    assert (len(pipes), pipes["install_date"].count()) == (
        16_062 + 33,
        16_060 + 33,
    )  # with the liners
    assert pipes["x"].notna().mean() > 0.99
