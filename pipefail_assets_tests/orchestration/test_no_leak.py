"""Each study here is new, so that no cached year can hide a leak."""

import numpy as np
import pandas as pd
import pytest

from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.study.folder import Study
from pipefail_assets.warehouse.fitted_models import read_models
from pipefail_assets.warehouse.tables import PEER_MODELS
from pipefail_assets_tests.studies import past_of, published, simulated_study

YEAR = 2018
NEW_YEAR = pd.Timestamp(YEAR, 1, 1)


def with_gaps(pipes):
    """Old pipes lack attributes, which later pipes around them must not supply."""
    number = pipes["pipe_id"].str[1:].astype(int).where(pipes["install_date"] < "2005")
    gaps = {"material": 0, "diameter_mm": 1, "install_date": 2}
    return pipes.assign(**{name: pipes[name].mask(number % 15 == n) for name, n in gaps.items()})


def forecasts(folder, years=range(YEAR, YEAR + 1), **changes):
    """Every model's forecast for the year. The records start in mid-year, so the season counts."""
    reshape = changes.pop("pipes", lambda pipes: pipes)
    simulated_study(folder, pipes=lambda pipes: reshape(with_gaps(pipes)), **changes)
    settings = folder / "pipefail.toml"
    settings.write_text(settings.read_text().replace("start = 2010-01-01", "start = 2010-05-01"))
    study = Study.open(folder)
    run_study(study, years)
    assert (
        published(study, f"from forecast_years where forecast_year = {YEAR}")["caveat"].isna().all()
    )
    history, _ = past_of(study, YEAR)
    with open_warehouse(study) as warehouse:
        peers = read_models(warehouse, PEER_MODELS, YEAR)
    ranking = published(study, f"from risk_rankings where forecast_year = {YEAR} order by rank")
    assert ranking["imputed"].count() > 300
    predictions = {name: model.predict(history).columns() for name, model in peers.items()}
    return pd.concat({"default": ranking, **predictions}, axis="columns")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return forecasts(tmp_path_factory.mktemp("original"))


def another_future(failures):
    """Every later failure moves to another pipe and day, and a fifth as many again are added."""
    past, future = (
        failures[side]
        for side in (failures["failure_date"] < NEW_YEAR, failures["failure_date"] >= NEW_YEAR)
    )
    random = np.random.default_rng(0)
    future = future.sample(frac=1.2, replace=True, random_state=0).assign(
        pipe_id=lambda rows: random.choice([*past["pipe_id"], "gone"], len(rows)),
        failure_date=lambda rows: (
            NEW_YEAR + pd.to_timedelta(random.integers(0, 40, len(rows)), "D")
        ),
    )
    return pd.concat([past, future])


def test_no_failure_from_the_year_on_reaches_its_forecast(tmp_path, original):
    changed = forecasts(tmp_path, failures=another_future)
    pd.testing.assert_frame_equal(changed, original, check_exact=True)


def test_no_later_laying_or_retirement_reaches_it(tmp_path, original):
    def as_it_stood(pipes):
        known = pipes["retired_date"].where(pipes["retired_date"] < NEW_YEAR)
        return pipes.assign(retired_date=known)[~(pipes["install_date"] >= NEW_YEAR)]

    pd.testing.assert_frame_equal(
        forecasts(tmp_path, pipes=as_it_stood), original, check_exact=True
    )


def test_the_last_failure_before_the_year_does_reach_it(tmp_path, original):
    def without_it(failures):
        return failures.drop(failures.index[failures["failure_date"] < NEW_YEAR][-1])

    changed = forecasts(tmp_path, failures=without_it)
    for model in original.columns.levels[0]:
        assert not changed[model].equals(original[model])


def test_the_order_of_rows_changes_nothing(tmp_path, original):
    def shuffled(rows):
        return rows.sample(frac=1, random_state=0)

    changed = forecasts(tmp_path, pipes=shuffled, failures=shuffled)
    pd.testing.assert_frame_equal(changed, original, check_exact=True)


def test_a_second_run_gives_the_same_ranking_whatever_years_it_builds(tmp_path, original):
    again = forecasts(tmp_path, range(YEAR - 1, YEAR + 2))
    pd.testing.assert_frame_equal(again, original, check_exact=True)
