from dataclasses import replace

import numpy as np
import pytest

from pipefail_assets.models.catalogue import new_model
from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.studies import TOWN, past_of, published, simulated_study

CITY = Scenario(pipes=25_000, first_year=2010, last_year=2021, severity=2, seed=5)
PLACES = {"coordinates": ["x", "y"], "nodes": ["from_node", "to_node"]}


@pytest.mark.parametrize("kept", PLACES)
def test_the_default_finds_hidden_soil_that_the_credibility_table_cannot(tmp_path, kept):
    others = [name for kind in PLACES.keys() - {kept} for name in PLACES[kind]]
    study = simulated_study(
        tmp_path, CITY, pipes=lambda p: p.drop(columns=[*others, "zone", "street_id"])
    )
    with (tmp_path / "pipefail.toml").open("a") as settings:
        settings.write('[forecast]\npeers = ["credibility"]')
    run_study(Study.open(tmp_path), range(2017, 2022), "backtest_scores")
    leads = published(study, "from backtest_leads where peer = 'credibility'").set_index("measure")
    assert (leads.loc[["never_failed_capture_5", "never_failed_area"], "low"] > 0).all()

    ratios = published(
        study,
        "select sum(expected_failed_pipes) / sum(failed_pipes) as ratio "
        "from backtest_probabilities where model = 'default' group by horizon",
    )["ratio"]
    assert len(ratios) == 4
    assert ratios.between(0.7, 1.3).all()


def test_named_feature_columns_sharpen_the_forecast(tmp_path):
    scenario = replace(TOWN, renewal_chance=0)
    network = simulate(scenario)
    risk = np.log(network.true_rates.reindex(network.pipes["pipe_id"]).to_numpy() + 1e-3)
    extra = {"grade": risk, "ground": np.where(risk > np.median(risk), "clay", "sand")}
    study = simulated_study(tmp_path, scenario, pipes=lambda pipes: pipes.assign(**extra))
    settings = (tmp_path / "pipefail.toml").read_text()
    (tmp_path / "pipefail.toml").write_text(
        settings.replace("# features = [", 'features = ["grade", "ground"] # ')
    )
    run_study(Study.open(tmp_path), range(2022, 2023), "training_sets")
    history, training = past_of(study, 2022)
    truth = history.timelines["grade"].at(history.in_service, 2022).to_numpy()

    def error(*names):
        past = replace(history, timelines={name: history.timelines[name] for name in names})
        rates = new_model("default").fit(past, training).predict(past).failures_per_km_year
        return np.std(np.log(rates) - truth)

    assert error("grade") < error("ground") < 0.95 * error()
