from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, LinearConstraint, milp

from pipefail_assets.planning.programme import NEVER, Budget, Rules, cheapest, programme, queue
from pipefail_assets.planning.renewal import PLAN_YEARS, Renewal
from pipefail_assets.planning.scenarios import scenarios
from pipefail_assets.planning.sites import runs_of
from pipefail_assets_tests.survival.test_long_range import aged, laid_in, prospects_of

SITE_COST = 2_000_000


def pipes_of(length_m, **columns):
    blank = dict.fromkeys(["street_id", "from_node", "to_node", "purpose", "line"])
    usual = {"material": "CI", "install_year": 1950, "x": np.nan, "y": np.nan}
    return pd.DataFrame({"length_m": np.array(length_m, float), **blank, **usual, **columns})


def rules_of(pipes, least_m=50, per_m=70_000, **more):
    none = np.zeros(len(pipes), bool)
    renewal = np.rint(pipes["length_m"].to_numpy() * per_m).astype(int)
    rules = Rules(
        runs_of(pipes, least_m, 0.5), least_m, renewal, SITE_COST, none, none, none + NEVER, 0.3
    )
    return replace(rules, **more)


def streets(seed, count, each=4):
    """Separate streets of pipes that follow on by their nodes, with what renewing each is worth."""
    random, number = np.random.default_rng(seed), np.arange(count * each)
    nodes = number + number // each
    pipes = pipes_of(
        random.uniform(5, 90, len(number)).round(1),
        street_id=number // each,
        from_node=nodes,
        to_node=nodes + 1,
    )
    return pipes, pipes["length_m"].to_numpy() * random.gamma(0.7, 1, len(number))


def projects_of(chosen):
    return {frozenset(own) for _, own in chosen.groupby("project")["pipe"]}


def candidates(pipes, each=4):
    """Every stretch of a street that is long enough, found without the planner."""
    return [
        np.arange(street + first, street + last + 1)
        for street, first, last in product(range(0, len(pipes), each), range(each), range(each))
        if pipes["length_m"][street + first : street + last + 1].sum() >= 50
    ]


@pytest.mark.parametrize(("count", "years"), [(5, 1), (12, 1), (150, 1), (10, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_a_plan_comes_within_2_percent_of_an_exact_solver(seed, count, years):
    """The solver may also take two projects in one street, and sees all the years at once."""
    pipes, value = streets(seed, count)
    rules, stretches = rules_of(pipes), candidates(pipes)
    budget = Budget(int(rules.renewal.sum() * 0.3 / years), False, years)
    holds = np.array([np.isin(pipes.index, own) for own in stretches], float).T
    fading = 0.93 ** np.arange(years)
    exact = milp(
        -np.kron(fading, value @ holds),
        integrality=1,
        bounds=Bounds(0, 1),
        constraints=[
            LinearConstraint(np.tile(holds, years), ub=1),
            LinearConstraint(
                np.kron(np.eye(years), (rules.renewal @ holds + SITE_COST) / budget.amount), ub=1
            ),
        ],
        options={"mip_rel_gap": 1e-3},
    )
    chosen = programme(rules, budget, lambda year: value * fading[year])
    assert 0.98 < value[chosen["pipe"]] @ fading[chosen["year"]] / -exact.fun < 1.002


@given(st.integers(0, 1000), st.floats(0.001, 0.6), st.integers(1, 4), st.booleans(), st.booleans())
def test_a_plan_keeps_to_its_budget_and_its_rules(seed, share, years, is_length, has_nodes):
    (pipes, value), random = streets(seed, 8, each=seed % 20 + 1), np.random.default_rng(seed)
    pipes = pipes if has_nodes else pipes.assign(from_node=None, to_node=None)
    lot = random.random(len(pipes))
    rules = rules_of(
        pipes,
        is_barred=lot < 0.15,
        is_required=lot > 0.97,
        road_works_year=random.integers(-9, 5, len(pipes)),
    )
    whole = rules.millimetres.sum() if is_length else rules.renewal.sum()
    budget = Budget(int(share * whole), is_length, years)
    chosen = programme(rules, budget, lambda year: value - 3)
    assert chosen["pipe"].is_unique
    assert not rules.is_barred[chosen["pipe"]].any()
    for year, own in chosen.groupby("year"):
        costs = rules.renewal * np.where(rules.road_works_year == year, 0.7, 1)
        spent = costs[own["pipe"]].round().sum() + SITE_COST * own["project"].nunique()
        assert (
            1000 * pipes["length_m"][own["pipe"]].sum() if is_length else spent
        ) <= budget.amount + 1e-3
    for own in map(sorted, projects_of(chosen)):
        assert pipes["street_id"][own].nunique() == 1
        if not rules.is_required[own].any():
            assert pipes["length_m"][own].sum() >= 50 - 1e-6
            assert not has_nodes or own == list(range(own[0], own[-1] + 1))
    place = queue(rules, value)
    assert (place[rules.is_barred] == NEVER).all()
    assert (np.bincount(place + 1, pipes["length_m"])[1:] >= 50 - 1e-6).all()


def test_a_sound_stub_between_two_bad_pipes_saves_a_site():
    ends = [(0, 60), (62, 122), (60.3, 62), (122, 222), (900, 930)]
    lines = shapely.linestrings([[(a, 0), (b, 0)] for a, b in ends])
    rules = rules_of(pipes_of([60, 60, 2, 100, 30], line=lines))
    budget = Budget(122 * 70_000 + SITE_COST, False, 1)
    chosen = programme(rules, budget, lambda _: np.array([9.0, 9, 0, 1, 50]))
    assert projects_of(chosen) == {frozenset({0, 1, 2})}
    assert cheapest(rules, budget) == 60 * 70_000 + SITE_COST
    assert programme(
        rules, Budget(60 * 70_000 + SITE_COST - 1, False, 1), lambda _: np.ones(5)
    ).empty


def test_a_pipe_waits_for_road_works_and_a_required_one_comes_first():
    pipes, value = pipes_of([100, 100, 100, 10], street_id=range(4)), np.array([9.0, 5, 1, -1])
    rules = rules_of(
        pipes, road_works_year=np.array([1, NEVER, NEVER, NEVER]), is_required=value < 0
    )
    budget = Budget(110 * 70_000 + 2 * SITE_COST, False, 2)
    chosen = programme(rules, budget, lambda _: value)
    assert chosen.set_index("pipe")["year"].to_dict() == {1: 0, 3: 0, 0: 1}


def test_a_pipe_does_not_wait_for_road_works_that_cannot_pay_for_it():
    rules = rules_of(
        pipes_of([100] * 3, street_id=range(3)), road_works_year=np.array([1, 1, NEVER])
    )
    chosen = programme(
        rules, Budget(100 * 70_000 + SITE_COST, False, 2), lambda _: np.array([9.0, 8, 1])
    )
    assert chosen.set_index("pipe")["year"].to_dict() == {1: 0, 0: 1}


def test_a_required_street_that_no_year_can_pay_for_is_spread_over_years():
    rules = rules_of(
        pipes_of([100] * 3, street_id=1, x=[0, 100, 200], y=0), is_required=np.ones(3, bool)
    )
    chosen = programme(rules, Budget(200 * 70_000 + SITE_COST, False, 2), lambda _: np.ones(3))
    assert chosen.set_index("pipe")["year"].to_dict() == {0: 0, 1: 0, 2: 1}


@pytest.fixture(scope="module")
def ageing_town():
    history = aged(laid_in(1920, 2019, 2000), {"CI": (2.2, 70)}, frailty_shape=1)
    prospects = prospects_of(history)
    prospects.pipes[["length_m", "install_year"]] = history.pipes[["length_m", "install_year"]]
    prospects.pipes["past_failures"] = history.snapshot["past_failures"]
    new_rates = prospects.ageing.rates()[prospects.ageing.cohorts.new_of_material[0]]
    return Renewal(prospects, new_rates, np.full(2000, 1000.0), 0.05), rules_of(
        pipes_of([100] * 2000)
    )


def test_what_a_renewal_avoids_is_the_old_pipes_failures_less_the_new_ones(ageing_town):
    renewal, _ = ageing_town
    old = renewal.prospects.expected(PLAN_YEARS) - renewal.prospects.expected(3)
    np.testing.assert_allclose(renewal.avoided(2), old - 0.1 * renewal.new_rates[:27].sum())
    never, years = np.full(2000, PLAN_YEARS), np.where(np.arange(2000) < 50, 2, PLAN_YEARS)
    saved = renewal.by_year(never) - renewal.by_year(years)
    assert saved[:3] == pytest.approx([0, 0, 0], abs=1e-9)
    assert 1000 * saved @ 1.05 ** -np.arange(30) == pytest.approx(
        renewal.risk_avoided(2)[:50].sum()
    )


def test_the_holding_budget_just_holds_and_the_plan_leads_the_simple_rules(ageing_town):
    _, holding = scenarios(*ageing_town, [])
    rows, _ = scenarios(*ageing_town, [holding, 0.8 * holding])
    failures = rows.set_index(["rule", "budget"]).sort_index()["expected_failures"]
    today = failures["no renewal", 0].iloc[0]
    held, not_held = (failures["pipefail", share * holding] for share in (1, 0.8))
    assert (
        max(held.mean(), held.iloc[-1]) <= 1.005 * today < max(not_held.mean(), not_held.iloc[-1])
    )
    assert failures.groupby(["rule", "budget"]).sum().xs(holding, level=1).idxmin() == "pipefail"
    spent = rows[rows["budget"] == holding].groupby("rule")["length_m"].sum() * (700 + 200)
    assert spent.between(0.99 * 30 * holding, 30 * holding).all()
