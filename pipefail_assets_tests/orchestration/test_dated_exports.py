"""Rule of time 7, through whole runs: a year is ranked from the latest export before it."""

import pandas as pd
import pytest

from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.simulation.network import simulate
from pipefail_assets_tests.studies import TOWN, published, started

NETWORK = simulate(TOWN)
RANKINGS = "from risk_rankings where forecast_year < 2022 order by forecast_year, rank"


def export(day):
    pipes = NETWORK.pipes
    serving = (pipes["install_date"] <= day) & ~(pipes["retired_date"] <= day)
    return pipes[serving].drop(columns="retired_date")


def corrected_and_split(pipes):
    """Every tenth pipe's date is corrected, and the pipe that failed most is cut in two."""
    pipes = pipes.copy()
    pipes.loc[pipes.index[::10], "install_date"] -= pd.DateOffset(years=5)
    whole = pipes["pipe_id"] == worst()
    pipes.loc[whole, "length_m"] /= 2
    return pd.concat([pipes, pipes[whole].assign(pipe_id="HALF")])


def worst():
    counts = NETWORK.failures["pipe_id"].value_counts()
    return counts.index[counts.index.isin(export("2021-12-31")["pipe_id"].iloc[1::10])][0]


def study_of(folder, exports):
    for day, pipes in exports.items():
        pipes.to_csv(folder / f"mains {day}.csv", index=False)
    NETWORK.failures.to_csv(folder / "log.csv", index=False)
    study = started(folder, [folder / f"mains {day}.csv" for day in exports], folder / "log.csv")
    run_study(study, range(2019, 2023))
    return study


EARLY = {day: export(day) for day in ("2019-06-30", "2020-06-30")}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    latest = {"2021-12-31": corrected_and_split(export("2021-12-31"))}
    return study_of(tmp_path_factory.mktemp("three"), EARLY | latest)


def test_each_year_ranks_the_pipes_of_its_export(study):
    rankings = published(study, "from risk_rankings").groupby("forecast_year")["pipe_id"].agg(set)
    assert rankings[2019] < rankings[2020] == set(EARLY["2019-06-30"]["pipe_id"])
    assert rankings[2021] == set(EARLY["2020-06-30"]["pipe_id"])
    assert rankings[2022] == {*export("2021-12-31")["pipe_id"], "HALF"}
    years = published(study, "from forecast_years where survivors_only")
    assert years["forecast_year"].tolist() == [2019]


def test_the_halves_share_the_failures_of_the_whole(study):
    halves = published(
        study, f"from risk_rankings where forecast_year = 2022 and pipe_id in ('HALF', '{worst()}')"
    )
    count = (NETWORK.failures["pipe_id"] == worst()).sum()
    assert count > 1
    assert sorted(halves["past_failures"]) == [count // 2, count - count // 2]


def test_a_later_export_changes_no_earlier_forecast(tmp_path, study):
    without = study_of(tmp_path, EARLY)
    pd.testing.assert_frame_equal(
        published(without, RANKINGS), published(study, RANKINGS), check_exact=True
    )
