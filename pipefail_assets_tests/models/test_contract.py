"""What every model must do, on a town and on networks that give it almost nothing."""

import pickle
import shutil

import numpy as np
import pandas as pd
import pytest

from pipefail_assets.errors import Held
from pipefail_assets.models.catalogue import MODELS
from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.study.folder import Study
from pipefail_assets.training.fitting import fit_model
from pipefail_assets.warehouse.outcomes import read_outcome
from pipefail_assets_tests.models.histories import LIGHT
from pipefail_assets_tests.studies import past_of, simulated_study, written_study

every_model = pytest.mark.parametrize("name", [*MODELS, *LIGHT])


def fitted(name, history, training, threads=1):
    return fit_model(LIGHT.get(name, name), history, training, threads)


def full_of_holes(pipes):
    random = np.random.default_rng(0)
    holes = pipes.mask(random.random(pipes.shape) < 0.2)
    return holes.assign(pipe_id=pipes["pipe_id"], retired_date=pipes["retired_date"])


@pytest.fixture(scope="module")
def pasts(tmp_path_factory):
    tiny = written_study(
        tmp_path_factory.mktemp("tiny"),
        "pipe_id,material,diameter_mm,length_m,install_date\nA,,,0.01,2010\nB,,,9000,2011",
        "pipe_id,failure_date\n" + "".join(f"A,2012-01-{day:02}\n" for day in range(1, 29)),
        more="start = 2009-12-31",
    )
    holes = simulated_study(tmp_path_factory.mktemp("holes"), pipes=full_of_holes)
    with pytest.raises(Held):  # rightly, but only after its training sets are built
        run_study(tiny, range(2010, 2014), "training_sets")
    for year in (2011, 2022):
        run_study(holes, range(year, year + 1), "training_sets")
    return {
        "no pipe yet": past_of(tiny, 2010),
        "never watched": past_of(tiny, 2011),
        "no failure yet": past_of(tiny, 2012),
        "one stub that keeps failing": past_of(tiny, 2013),
        "one year of records": past_of(holes, 2011),
        "full of holes": past_of(holes, 2022),
    }


@every_model
def test_forecasts_are_real_probabilities_for_every_pipe(pasts, name):
    for past, (history, training) in pasts.items():
        model = fitted(name, history, training)
        enough = ["full of holes", *["one year of records"] * (name in ("geneva", "coxnet_on_age"))]
        assert bool(model.unfitted_because) == (name in LIGHT and past not in enough)
        forecast = model.predict(history)
        expected, probability = forecast.expected_failures, forecast.probability

        assert expected.shape == probability.shape == (len(history.snapshot), 4)
        assert np.isfinite(expected).all()
        assert ((probability > 0) & (probability <= np.minimum(expected, 1))).all()
        assert (np.diff(expected) > 0).all()
        assert (np.diff(probability) >= 0).all()
        km = history.km[history.in_service]
        np.testing.assert_allclose(forecast.failures_per_km_year * km, expected[:, 0])
        if len(km):
            assert np.isfinite(model.contributions(history)).all(axis=None)
        for again in (pickle.loads(pickle.dumps(model)), fitted(name, history, training, 2)):
            pd.testing.assert_frame_equal(again.predict(history).columns(), forecast.columns())


@pytest.fixture(scope="module")
def years(finished_town, tmp_path_factory):
    town = Study.open(shutil.copytree(finished_town, tmp_path_factory.mktemp("years") / "town"))
    pasts = [past_of(town, year) for year in range(2018, 2022)]
    with open_warehouse(town) as warehouse:
        return [(*past, read_outcome(warehouse, past[0]).failures) for past in pasts]


@every_model
def test_forecasts_add_up_and_beat_chance(years, name):
    expected = observed = at_the_top = 0
    for history, training, failures in years:
        forecast = fitted(name, history, training).predict(history)
        order = np.argsort(-forecast.failures_per_km_year)
        length = history.km[history.in_service][order]
        at_the_top += failures[order][length.cumsum() < 0.2 * length.sum()].sum()
        expected += forecast.expected_failures[:, 0].sum()
        observed += failures.sum()
    low, high = (0.75, 1.25) if name in LIGHT else (0.7, 1.4)
    assert low < expected / observed < high
    assert at_the_top / observed > (0.2 if name == "geneva" else 0.3)  # it has no sense of length


@pytest.mark.parametrize("name", MODELS)
def test_a_models_contributions_add_up_to_its_rate(years, name):
    history, training, _ = years[-1]
    model = fitted(name, history, training)
    rates = model.predict(history).failures_per_km_year
    assert np.ptp(np.log(rates) - model.contributions(history).sum(axis="columns")) < 1e-3
