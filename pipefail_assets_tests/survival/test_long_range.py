from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipefail_assets.models.credibility import CredibilityTable
from pipefail_assets.survival.ageing import Ageing
from pipefail_assets.survival.experts import Weibull, against_the_records
from pipefail_assets.survival.outlook import ageing_by_material, outlook
from pipefail_assets.survival.prospects import SURVIVALS, Prospects
from pipefail_assets.training.geneva import GenevaNetwork
from pipefail_assets.training.recipes import TIME_RECIPES
from pipefail_assets_tests.models.histories import history_of

YEAR, START = 2020, 2000
HORIZONS = list(SURVIVALS)


def aged(laid, curves, material="CI", frailty_shape=np.inf, seed=0):
    """Pipes of 100 m whose failures follow their material's Weibull hazard, seen from 2000 on."""
    random, material = np.random.default_rng(seed), np.broadcast_to(material, len(laid))
    shape, scale = np.array([curves[name] for name in material]).T
    first, last = ((np.maximum(time - laid, 0) / scale) ** shape for time in (START, YEAR))
    k = min(frailty_shape, 1e9)
    counts = random.poisson((last - first) * random.gamma(k, 1 / k, len(laid)))
    pipe = np.repeat(np.arange(len(laid)), counts)
    times = laid[pipe] + scale[pipe] * random.uniform(first[pipe], last[pipe]) ** (1 / shape[pipe])
    first_year = np.maximum(laid.astype(int) + 1, START)
    return history_of(
        *(YEAR, START, zip(pipe, times, strict=True)),
        **{"install_year": laid // 1, "laid": laid, "material": material},
        **{"first_year": first_year, "years_watched": YEAR - first_year},
    )


def prospects_of(history, experts=None):
    ranking = CredibilityTable(1).predict(history).columns()
    ranking["material"] = history.pipes["material"]
    return Prospects.of(Ageing(history, experts or {}), ranking)


def laid_in(first, last, count):
    return np.random.default_rng(first).uniform(first, last, count)


@pytest.mark.parametrize("shape", [1.7, 2.5])
def test_it_recovers_ageing_and_frailty_from_records_that_start_late(shape):
    history = aged(laid_in(1920, 2019, 30_000), {"CI": (shape, 90)}, frailty_shape=1.5)
    prospects = prospects_of(history)
    found = ageing_by_material(prospects).iloc[0]
    assert found["power"] == pytest.approx(shape - 1, rel=0.15)
    assert found["low"] < shape - 1 < found["high"]
    assert prospects.ageing.frailty_shape == pytest.approx(1.5, rel=0.2)

    age, network = YEAR - history.laid, outlook(prospects, {}).set_index("year")
    truth = (((age + 30) / 90) ** shape - (age / 90) ** shape).sum()
    assert network["total_failures"][YEAR + 29] == pytest.approx(truth, rel=0.1)
    assert network["total_failures"][YEAR + 29] == pytest.approx(prospects.expected(30).sum())
    assert network["unseen_age_share"].iloc[0] < 0.1 < 0.4 < network["unseen_age_share"].iloc[-1]


def test_a_bad_vintage_is_not_taken_for_ageing_and_leaves_more_doubt():
    laid = laid_in(1920, 1970, 10_000)
    even = aged(laid, {"CI": (1.7, 90)})
    uneven = aged(laid, {"CI": (1.7, 90), "thin": (1.7, 45)}, np.where(laid > 1950, "thin", "CI"))
    uneven = replace(uneven, pipes=even.pipes)
    sure, unsure = (ageing_by_material(prospects_of(h)).iloc[0] for h in (even, uneven))
    assert unsure["low"] < 0.7 < unsure["high"]
    assert unsure["high"] - unsure["low"] > sure["high"] - sure["low"]


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(
            st.integers(1870, 1999), st.floats(0.01, 5000), st.integers(0, 40), st.booleans()
        ),
        min_size=1,
        max_size=8,
    )
)
def test_survival_is_a_probability_that_never_rises(drawn):
    laid, length, counts, is_iron = map(np.array, zip((1870, 9.0, 40, True), *drawn, strict=True))
    log = [(pipe, START + 0.49 * n) for pipe, count in enumerate(counts) for n in range(count)]
    history = history_of(
        YEAR, START, log, install_year=laid, length_m=length, material=np.where(is_iron, "CI", "PE")
    )
    prospects = prospects_of(history)
    rows = prospects.forecasts()
    survival = rows[list(SURVIVALS.values())].to_numpy()
    assert ((survival >= 0) & (survival < 1)).all()
    assert (np.diff(survival) <= 0).all()
    np.testing.assert_allclose(survival[:, :4], 1 - prospects.pipes.filter(like="probability"))

    low, median, high = (rows[f"median_years{e}"].fillna(np.inf) for e in ("_low", "", "_high"))
    assert ((low > 0) & (low <= median) & (median <= high)).all()
    assert ((median.to_numpy()[:, None] <= HORIZONS) == (survival <= 0.5)).all()
    assert rows["is_beyond_range"].equals(np.isinf(median))
    assert (rows["next_failure"] == "within 5 years").equals(rows["survival_5y"] <= 0.5)
    assert np.isfinite(outlook(prospects, {}).select_dtypes("number")).all(axis=None)


@pytest.fixture(scope="module")
def with_plastic():
    """Iron, and a young plastic that first fails at about 100 years."""
    laid = np.r_[laid_in(1930, 1975, 1500), laid_in(1990, 2019, 1500)]
    return lambda scale: aged(
        laid, {"CI": (1.8, 80), "PE": (1.8, scale)}, np.where(laid < 1980, "CI", "PE")
    )


def test_a_material_with_no_failure_gets_a_low_risk_and_a_wide_range(with_plastic):
    prospects = prospects_of(with_plastic(1e6))
    decade = outlook(prospects, {"material": prospects.pipes["material"]}, 10)
    decade = decade.groupby("class").last()
    assert 0 < decade["total_failures"]["PE"] < decade["total_failures"]["CI"] / 20
    width = (decade["total_failures_high"] - decade["total_failures_low"]) / decade[
        "total_failures"
    ]
    assert width["PE"] > 3 * width["CI"]
    assert (prospects.forecasts()["survival_50y"] < 1).all()


def test_an_expert_counts_until_real_failures_outweigh_the_opinion(with_plastic):
    def moved(history):
        alone, advised = (
            prospects_of(history, experts).expected(30)[history.pipes["material"] == "PE"].sum()
            for experts in ({}, {"PE": Weibull(1.8, 30)})
        )
        return advised / alone

    history = with_plastic(100)
    new = replace(
        history, pipes=history.pipes.copy(), failures=history.failures.query("pipe < 1500")
    )
    new.pipes.loc[1500:, ["install_year", "laid", "first_year", "years_watched"]] = (
        2018,
        2018,
        2019,
        1,
    )
    assert moved(new) > 2
    assert 1 < moved(history) < 1.25


def test_genevas_network_is_too_early_without_generated_failures(with_plastic):
    history, experts = with_plastic(100), {"PE": Weibull(1.81, 65.72)}
    is_young = (history.pipes["material"] == "PE") & (history.snapshot["past_failures"] == 0)
    age = YEAR - history.laid[is_young]
    truth = np.exp((age[:, None] / 100) ** 1.8 - (np.add.outer(age, HORIZONS) / 100) ** 1.8)
    left, errors = {}, {}
    for name in ("geneva_observed", "geneva"):
        network = GenevaNetwork(TIME_RECIPES[name].model_copy(update={"experts": experts}), 1)
        network.learn(history)
        left[name] = np.median(network.years_left(history, history.snapshot)[is_young])
        survival = np.exp(-network.hazards(history, history.snapshot, HORIZONS))
        errors[name] = np.abs(survival[is_young] - truth).mean()
    default = prospects_of(history, experts).forecasts()[list(SURVIVALS.values())]
    assert left["geneva_observed"] < 5 < 15 < left["geneva"]
    assert np.abs(default[is_young].to_numpy() - truth).mean() < errors["geneva"] / 2
    assert errors["geneva"] < errors["geneva_observed"]

    rows = network.rows
    assert rows["pipe"][rows["pipe"] >= 1500].nunique() == 150
    assert (rows["pipe"][rows["origin"] == "generated"] >= 1500).all()
    scored = network.as_in_the_paper(history).query("topic == 'material' and measure == 'failures'")
    assert scored["value"].sum() == len(history.failures) < len(rows)


def test_an_experts_ages_give_the_curve_and_the_records_are_set_beside_it():
    curve = Weibull.through({50 * np.sqrt(np.log(2)): 0.5, 50: 1 - np.exp(-1)})
    assert curve == pytest.approx((2, 50))
    history = aged(laid_in(1940, 2019, 8000), {"CI": curve})
    rows = against_the_records(history, {"CI": curve}).set_index("age_years")
    pd.testing.assert_series_equal(
        rows["recorded_share"][:70], rows["expert_share"][:70], atol=0.03, check_names=False
    )
    assert rows["expected_failed_pipes"].sum() == pytest.approx(
        rows["failed_pipes"].sum(), rel=0.05
    )
