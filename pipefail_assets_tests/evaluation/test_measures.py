import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipefail_assets.evaluation.bootstrap import RESAMPLES
from pipefail_assets.evaluation.capture import Ranked, captures, steps_of
from pipefail_assets.evaluation.pooling import leads, pool_years


def ranked(score, length, failures):
    arrays = [np.array(values, float) for values in (score, length, failures)]
    return Ranked(steps_of(arrays[0]), *arrays[1:], np.arange(len(score)) % 7)


def test_capture_by_hand():
    found = captures(*ranked([1, 9, 5], [80, 4, 16], [1, 1, 2]).curve())
    assert found == pytest.approx(
        {
            "capture_1": 1 / 16,
            "capture_5": 1 / 4 + 1 / 32,
            "capture_10": 1 / 4 + 6 / 32,
            "capture_20": 3 / 4,
            "area": 0.04 / 8 + 0.16 / 2 + 0.8 * 7 / 8,
        }
    )


def test_a_year_without_failures_has_no_capture():
    assert np.isnan(list(captures(*ranked([1, 2], [5, 5], [0, 0]).curve()).values())).all()


pipes = st.lists(
    st.tuples(st.integers(0, 9), st.floats(0.1, 500), st.integers(1, 3)), min_size=1, max_size=40
)


@given(pipes)
def test_tied_pipes_catch_their_share_of_length(rows):
    _, length, failures = zip(*rows, strict=True)
    found = captures(*ranked([0] * len(rows), length, failures).curve())
    assert (found["capture_10"], found["area"]) == pytest.approx((0.1, 0.5))


@given(pipes)
def test_a_reversed_ranking_has_the_rest_of_the_area(rows):
    score, *rest = zip(*rows, strict=True)
    areas = [captures(*ranked(sign * np.array(score), *rest).curve())["area"] for sign in (1, -1)]
    assert sum(areas) == pytest.approx(1)


def test_a_resample_is_the_capture_of_reweighted_streets():
    random = np.random.default_rng(0)
    score, length = random.exponential(size=(2, 20_000))
    failures, weights = random.poisson(score * length / 10), random.exponential(size=(1, 7))
    quick = captures(*ranked(score, length, failures).resampled_curves(weights)[0])
    weight = weights[0, np.arange(20_000) % 7]
    assert quick == pytest.approx(
        captures(*ranked(score, length * weight, failures * weight).curve()), abs=2e-3
    )


def test_years_pool_by_their_share_and_leads_are_paired():
    noise = np.random.default_rng(0).normal(0, 0.1, RESAMPLES)
    figures = {"capture_5": (0.3, 0.6, np.nan), "expected": (40, 20, 6), "observed": (30, 25, 0)}
    scores = pd.DataFrame(
        {
            "forecast_year": year,
            "watched_share": share,
            "model": model,
            "measure": measure,
            "value": values[year] - behind,
            "resamples": values[year] - behind + noise * sign,
        }
        for year, share in enumerate((1, 0.5, 1))
        for model, behind, sign in (("ours", 0, 1), ("alike", 0.01, 1), ("unlike", 0.01, -1))
        for measure, values in figures.items()
    )
    summary = pool_years(scores)
    ours = summary.query("model == 'ours'").set_index("measure")["value"]
    assert (ours["capture_5"], ours["expected_over_observed"]) == pytest.approx((0.4, 1.2))
    assert leads(summary, "ours").set_index("peer")["is_clear"].to_dict() == {
        "alike": True,
        "unlike": False,
    }
