from dataclasses import replace

import pandas as pd
import pytest

from pipefail_assets.simulation.network import Scenario, simulate

CITY = Scenario(pipes=40_000, severity=2, seed=2)


@pytest.fixture(scope="module")
def city():
    return simulate(CITY)


def test_the_true_rates_are_those_at_which_pipes_then_fail():
    # Without winters, renewals and repeats, the rates barely move from one year to the next.
    network = simulate(replace(CITY, winter_spread=0, renewal_chance=0, repeat_boost=0))
    pipes = network.pipes.set_index("pipe_id")
    recent = network.failures.query("failure_date >= '2023-01-01'")["pipe_id"].value_counts()
    table = pd.DataFrame({"due": 2 * network.true_rates * pipes["length_m"] / 1000, "seen": recent})
    thirds = table.sort_values("due").assign(
        third=lambda t: t["due"].cumsum() * 2.999 // t["due"].sum()
    )
    totals = thirds.groupby("third").sum()
    assert (totals["seen"] / totals["due"]).between(0.8, 1.2).all()


def test_it_has_eras_winters_renewals_and_late_records(city):
    laid = city.pipes.groupby("material")["install_date"].median()
    assert laid["CI"] < laid["DI"] < laid["PVC"]
    days = city.failures["failure_date"]
    assert days.dt.month.isin([1, 2]).mean() > 0.3
    per_year = days.dt.year.value_counts()
    assert per_year.var() > 3 * per_year.mean()
    assert per_year.index.min() == CITY.first_year > laid["CI"].year
    assert city.pipes["retired_date"].isna().sum() == CITY.pipes < len(city.pipes)


def test_an_inventory_of_survivors_leaves_failures_without_a_pipe(city):
    survivors = simulate(replace(CITY, keeps_retired_pipes=False))
    pd.testing.assert_frame_equal(survivors.failures, city.failures)
    assert city.failures["pipe_id"].isin(city.pipes["pipe_id"]).all()
    assert not survivors.failures["pipe_id"].isin(survivors.pipes["pipe_id"]).all()
