import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime

from pipefail_assets.models import leyp
from pipefail_assets.models.catalogue import new_model
from pipefail_assets.models.forecast import at_least_one
from pipefail_assets.models.level import Levels
from pipefail_assets.models.surprise import surprises
from pipefail_assets_tests.models.histories import history_of


def test_the_chance_of_any_failure_is_the_negative_binomials():
    assert at_least_one(0.4, 1.7) == pytest.approx(stats.nbinom.sf(0, 1.7, 1.7 / 2.1))
    assert at_least_one(0.4, np.inf) == pytest.approx(stats.poisson.sf(0, 0.4))


def test_the_credibility_table_by_hand():
    history = history_of(2020, 2010, [(0, 2012.5), (0, 2015.5)], install_year=[1951, 1958])
    rate = 2.5 / 3  # two failures and a half, in two km-years and one
    for _ in ("material", "decade"):
        rate *= (2 + 1) / (2 * rate + 1)
    forecast = new_model("credibility").fit(history, None).predict(history)
    by_hand = [rate * (own + 0.7) / (rate + 0.7) for own in (2, 0)]
    assert forecast.failures_per_km_year == pytest.approx(by_hand)


def test_oldest_first_orders_by_age_even_where_young_pipes_fail_more():
    history = history_of(
        2020, 2010, [(2, 2012.5), (2, 2015.5)], install_year=[1950, 1900, 2000, 1950]
    )
    rate = new_model("oldest_first").fit(history, None).predict(history).failures_per_km_year
    assert rate[1] > rate[0] == rate[3] > rate[2]


def test_the_range_of_a_years_failures_allows_for_hard_winters():
    random, inside = np.random.default_rng(0), []
    for _ in range(300):
        *past, coming = random.poisson(100 * random.gamma(16, 1 / 16, 16))
        failures = [(0, 2000.5 + year) for year, count in enumerate(past) for _ in range(count)]
        levels = Levels(history_of(2015, 2000, failures, install_year=[1950]), np.array([100.0]))
        low, high = levels.likely_range(100 * levels.recent)
        inside.append(low <= coming <= high)
    assert 0.83 < np.mean(inside) < 0.95


def test_surprise_by_hand():
    history = history_of(
        2014,
        2010,
        [(0, 2010.5), (1, 2013.5)],
        install_year=[1950, 1960, 1970],
        street_id=np.array([7, 7, 8], np.uint64),
        first_year=[2010, 2012, 2010],
    )
    rows = history.snapshot.iloc[[0, 0, 2]].assign(year=[2014, 2013, 2014])
    found = surprises(history, np.array([0.1, 0.2, 0.3]), np.array([1, 1, 2, 1]), rows)
    fade = 0.5 ** (np.arange(4) / 3)
    own_expected = 0.1 * fade @ [1, 2, 1, 1]
    assert found["surprise own 3y"][0] == pytest.approx(
        np.log((fade[3] + 0.7) / (own_expected + 0.7))
    )
    # The neighbour's failure in 2013 is known in 2014 only, and a pipe is not its own neighbour.
    street = [3 / (2 + 0.2 * (1 + 2 * fade[1])), 2 / (2 + 0.2 * 2), 1]
    assert found["surprise street 3y"] == pytest.approx(np.log(street))


@pytest.fixture(scope="module")
def leyp_process():
    """Failures drawn from LEYP itself since laying, but recorded only from 2000."""
    random, (a, d, scale) = np.random.default_rng(3), (1.2, 1.3, 0.4)
    laid = random.integers(1930, 1999, 20_000)
    failures = []
    for pipe, year in enumerate(laid):
        cumulative, count = 0, 0
        while True:
            cumulative += random.exponential() / (1 + a * count)
            time = year + 50 * (cumulative / scale) ** (1 / d)
            if time >= 2024:
                break
            failures.append((pipe, time))
            count += 1
    recorded = [failure for failure in failures if 2000 <= failure[1] < 2020]
    later = np.bincount([pipe for pipe, time in failures if time >= 2020], minlength=len(laid))
    return history_of(2020, 2000, recorded, install_year=laid), later


def test_leyp_recovers_its_own_process_from_records_that_start_late(leyp_process):
    history, later = leyp_process
    model = new_model("leyp").fit(history, None)
    assert (model.a, model.d) == pytest.approx((1.2, 1.3), rel=0.1)
    forecast = model.predict(history)
    assert forecast.expected_failures[:, 3].sum() == pytest.approx(later.sum(), rel=0.07)
    assert forecast.probability[:, 3].sum() == pytest.approx((later > 0).sum(), rel=0.07)


def test_leyps_gradient_is_that_of_its_likelihood(leyp_process):
    history, _ = leyp_process
    watch = new_model("leyp").fit(history, None)._watch(history, np.arange(500), np.full(500, 2.0))
    point = np.random.default_rng(0).normal(0, 0.3, 2 + watch.covariates.shape[1])
    numeric = approx_fprime(point, lambda at: leyp._log_likelihood(at, watch)[0], 1e-7)
    assert leyp._log_likelihood(point, watch)[1] == pytest.approx(numeric, rel=1e-3, abs=1e-3)
