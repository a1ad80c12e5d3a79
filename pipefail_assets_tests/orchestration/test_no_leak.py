"""Each study here is new, so that no cached year can hide a leak."""

import numpy as np
import pandas as pd
import pytest
import shapely

from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.simulation.layout import lines_of
from pipefail_assets.simulation.network import simulate
from pipefail_assets.study.folder import Study
from pipefail_assets.training.fitting import fit_model
from pipefail_assets.warehouse.fitted_models import Past, read_models
from pipefail_assets.warehouse.tables import PEER_MODELS
from pipefail_assets_tests.models.histories import LIGHT
from pipefail_assets_tests.studies import TOWN, past_of, published, simulated_study

YEAR = 2018
NEW_YEAR = pd.Timestamp(YEAR, 1, 1)
DATED = ["retired_date", "lining_date", "protection_date"]
SOURCES = """
[[readings]]
name = "grade"
file = "events.csv"
columns = { pipe_id = "pipe_id" }
[[operations]]
kind = "pipe"
file = "events.csv"
columns = { x = "x", y = "y" }
[[fittings]]
file = "events.csv"
columns = { x = "x", y = "y", install_date = "date", retired_date = "retired_date" }
"""


def some_days(count, seed):
    days = np.random.default_rng(seed).integers(0, 12 * 365, count)
    return pd.Series(pd.Timestamp(2010, 1, 1) + pd.to_timedelta(days, "D"))


def with_gaps_and_works(pipes):
    """Old pipes lack attributes, which later pipes around them must not supply."""
    number = pipes["pipe_id"].str[1:].astype(int).where(pipes["install_date"] < "2005")
    gaps = {"material": 0, "diameter_mm": 1, "install_date": 2}
    return pipes.assign(
        **{name: pipes[name].mask(number % 15 == n) for name, n in gaps.items()},
        lining_date=some_days(len(pipes), 1).where(number % 7 == 0),
        lining_type=np.where(number % 21 == 0, "CIPP", "cement"),
        protection_date=some_days(len(pipes), 2).where(number % 4 == 0),
        geometry="SRID=32635;" + pd.Series(shapely.to_wkt(lines_of(pipes))),
    ).drop(columns=["x", "y"])


def events():
    """Each is a reading, an operation and a fitting."""
    rows = simulate(TOWN).pipes[["pipe_id", "x", "y"]].sample(4000, replace=True, random_state=0)
    days = some_days(len(rows), 3)
    return rows.reset_index(drop=True).assign(
        date=days, value=days.dt.day, retired_date=days + pd.Timedelta(days=900)
    )


def forecasts(folder, years=range(YEAR, YEAR + 1), more="", recipes=(), **changes):
    """Every model's forecast for the year, and every feature that one could have learnt from.

    The records start in mid-year, so the season counts.
    """
    reshape = changes.pop("pipes", lambda pipes: pipes)
    dated = changes.pop("events", lambda rows: rows)(events())
    simulated_study(folder, pipes=lambda pipes: reshape(with_gaps_and_works(pipes)), **changes)
    dated.to_csv(folder / "events.csv", index=False)
    settings = folder / "pipefail.toml"
    text = settings.read_text().replace("start = 2010-01-01", "start = 2010-05-01")
    settings.write_text(text + SOURCES + more)
    study = Study.open(folder)
    run_study(study, years)
    totals = published(study, f"from forecast_years where forecast_year = {YEAR}")
    assert totals["caveat"].isna().all()
    history, training = past_of(study, YEAR)
    with open_warehouse(study) as warehouse:
        peers = read_models(warehouse, PEER_MODELS, YEAR)
        evenly = Past(warehouse, YEAR, LIGHT.values()).training_for(LIGHT["uk"])
    peers |= {name: fit_model(LIGHT[name], history, evenly, 1) for name in recipes}
    assert not any(model.unfitted_because for model in peers.values())
    ranking = published(study, f"from risk_rankings where forecast_year = {YEAR} order by rank")
    assert ranking["imputed"].count() > 300
    assert "LINER" in ranking["material"].array
    table = history.features(pd.concat([history.snapshot, training], ignore_index=True))
    features = pd.DataFrame({feature.name: table[feature] for feature in table.features})
    varied = ["grade", "pipe_operations", "fitting_age_years", "connected_pipes"]
    assert (features[[*varied, "years_since_lining", "years_since_protection"]].std() > 0).all()
    predictions = {name: model.predict(history).columns() for name, model in peers.items()}
    predictions["survival"] = published(
        study, f"from survival_forecasts where forecast_year = {YEAR} order by pipe_id"
    )
    predictions["reasons"] = published(study, "from reasons order by pipe_id")
    predictions["plan"] = published(study, "from renewal_plan order by pipe_id")
    return pd.concat({"default": ranking, "features": features, **predictions}, axis="columns")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return forecasts(tmp_path_factory.mktemp("original"), recipes=LIGHT)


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


def as_it_stood(rows):
    """Without what was laid, retired, lined, protected, read or done from the year on."""
    known = {name: rows[name].where(rows[name] < NEW_YEAR) for name in DATED if name in rows}
    return rows.assign(**known)[~(rows.get("install_date", rows.get("date")) >= NEW_YEAR)]


NO_FUTURE = {"failures": another_future, "pipes": as_it_stood, "events": as_it_stood}


def test_nothing_from_the_year_on_reaches_its_forecast(tmp_path, original):
    pd.testing.assert_frame_equal(
        forecasts(tmp_path, recipes=LIGHT, **NO_FUTURE), original, check_exact=True
    )


def test_nor_does_it_shape_the_basic_units(tmp_path):
    more = "[units]\nlongest_m = 100\n[forecast]\npeers = []"
    pd.testing.assert_frame_equal(
        forecasts(tmp_path / "changed", more=more, **NO_FUTURE),
        forecasts(tmp_path / "original", more=more),
        check_exact=True,
    )


def test_the_last_failure_before_the_year_does_reach_it(tmp_path, original):
    def without_it(failures):
        return failures.drop(failures.index[failures["failure_date"] < NEW_YEAR][-1])

    changed = forecasts(tmp_path, failures=without_it)
    for model in changed.columns.levels[0]:
        assert not changed[model].equals(original[model])


def test_neither_the_order_of_rows_nor_the_other_years_built_change_anything(tmp_path, original):
    def shuffled(rows):
        return rows.sample(frac=1, random_state=0)

    years = range(YEAR - 1, YEAR + 1)
    changed = forecasts(tmp_path, years, pipes=shuffled, failures=shuffled, events=shuffled)
    pd.testing.assert_frame_equal(changed, original[changed.columns], check_exact=True)
