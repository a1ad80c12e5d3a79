"""What the default forecaster gains from further sources, on networks where the truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pipefail_assets.evaluation.backtest import backtest
from pipefail_assets.evaluation.capture import Ranked, captures, steps_of
from pipefail_assets.intake.demo_study import create_demo_study
from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.simulation.ground import HEAD_M, patches
from pipefail_assets.simulation.heating import HeatingScenario, simulate_heating
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.study.folder import Study
from pipefail_assets.training.fitting import fit_model
from pipefail_assets.warehouse.outcomes import read_outcome
from pipefail_assets.warehouse.past import read_ranked_pipes
from pipefail_assets_tests.studies import past_of, published, simulated_study

YEARS = range(2021, 2025)
MAPPED = Scenario(pipes=10_000, first_year=2013, severity=2.5, seed=2, has_mapped_ground=True)
NOISE = [f"noise_{n}" for n in range(10)]


def extended(folder, more, *replacements):
    text = (folder / "pipefail.toml").read_text()
    for old, new in replacements:
        text = text.replace(old, new)
    (folder / "pipefail.toml").write_text(text + more)
    return Study.open(folder)


def forecast_with(names, history, training):
    known = replace(history, timelines={name: history.timelines[name] for name in names})
    return fit_model("default", known, training, 1).predict(known)


def capturer(study):
    """The backtest's capture at 10% of length, with only the features named."""
    pasts = [past_of(study, year) for year in YEARS]
    with open_warehouse(study) as warehouse:
        outcomes = [read_outcome(warehouse, history) for history, _ in pasts]

    def capture(*names):
        scores = []
        for (history, training), outcome in zip(pasts, outcomes, strict=True):
            forecast = forecast_with(names, history, training)
            scores.append(
                backtest(history, forecast.columns(), outcome).scores.set_index("measure")
            )
        return np.mean([of_year["value"]["capture_10"] for of_year in scores])

    return capture


def test_soil_pressure_and_protection_each_help_and_noise_does_no_harm(tmp_path):
    network = simulate(MAPPED)
    simulated_study(tmp_path, MAPPED)
    layers = {"soil": network.soil}
    layers |= {name: patches(network.pipes, list("123456"), 10 + n) for n, name in enumerate(NOISE)}
    more = (
        "[pressure]\nheads = "
        f"{{ {', '.join(f'{z} = {HEAD_M}' for z in network.pipes['zone'].unique())} }}\n"
    )
    for n, (name, layer) in enumerate(layers.items()):
        layer.to_parquet(tmp_path / f"{name}.parquet")
        more += f'[[overlays]]\nname = "{name}"\nfile = "{name}.parquet"\ncolumn = "class"\n'
        more += f'take = "{"nearest" if n % 2 else "class"}"\n'
    study = extended(tmp_path, more, ('# elevation = ""', 'elevation = "elevation_m"'))
    run_study(study, range(2025, 2026), "training_sets")
    history, training = past_of(study, 2025)
    with open_warehouse(study) as warehouse:
        ids = read_ranked_pipes(warehouse, 2025)["pipe_id"]
    km = history.km[history.in_service]

    def capture(*names):
        """Of the truly expected failures, which leaves out the luck of a few years."""
        rates = forecast_with(names, history, training).failures_per_km_year
        due = network.true_rates[ids].to_numpy() * km
        return captures(*Ranked(steps_of(rates), km, due, None).curve())["capture_10"]

    plain, with_noise = capture(), capture(*NOISE)
    each = {name: capture(name) for name in ("soil", "pressure_m", "years_since_protection")}
    assert min(each.values()) > plain + 0.002
    assert with_noise > plain - 0.01


@pytest.fixture(scope="module")
def heating(tmp_path_factory):
    """The demo, with a second survey of the same pipes in which no leak gave warning."""
    folder, scenario = tmp_path_factory.mktemp("heating"), HeatingScenario(pipes=6_000)
    network, unwarned = (simulate_heating(s) for s in (scenario, replace(scenario, warned_share=0)))
    pd.testing.assert_frame_equal(network.failures, unwarned.failures)
    create_demo_study(folder, network)
    unwarned.readings.to_csv(folder / "after.csv", index=False)
    more = '[[readings]]\nname = "after"\nfile = "after.csv"\n'
    more += 'columns = { pipe_id = "pipe_id", value = "level" }\n'
    study = extended(folder, more + "[forecast]\npeers = []")
    run_study(study, YEARS, "risk_rankings")
    return study


def test_insulation_helps_only_if_it_drops_before_the_leak(heating):
    capture, known = capturer(heating), ("purpose", "burial_environment")
    plain, before, after = (
        capture(*known, *more) for more in ([], ["insulation_level"], ["after"])
    )
    assert before > plain + 0.1
    assert abs(after - plain) < 0.02


def test_the_pipes_results_are_the_sums_of_their_units(heating):
    apart = published(
        heating,
        """
        select max(abs(summed - expected_failures)) as failures, count(*) as pipes
        from risk_rankings join (
            select forecast_year, pipe_id,
                sum(failures_per_km_year * parts.length_m / 1000) as summed
            from unit_rankings join unit_pipes as parts using (unit_id) group by all
        ) using (forecast_year, pipe_id)
        """,
    )
    totals = published(heating, "from forecast_years")
    assert apart["failures"][0] < 1e-9
    assert apart["pipes"][0] == totals["pipe_count"].sum()
    assert "insulation_level" in totals["features_used"].iloc[-1]
    ranked = pd.read_csv(heating.published_unit_ranking)
    assert len(ranked) == totals["unit_count"].iloc[-1]
    assert {*ranked["purpose"]} == {"supply", "return"}
