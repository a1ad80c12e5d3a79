import pandas as pd
import pytest

from pipefail_assets.report.comparison import which_to_use
from pipefail_assets.training.protocols import own_scores
from pipefail_assets_tests.models.histories import LIGHT
from pipefail_assets_tests.studies import built, past_of, pipefail, published

SETTINGS = """
[compare]
models = ["leyp", "etobicoke_regression", "mine", "unfit", "coxnet", "geneva"]
[experts.pe]
failed_by_age = { 40 = 0.1, 80 = 0.5 }
[recipes.mine]
based_on = "uk"
estimator = "logistic"
most_rows = 3000
[recipes.unfit]
inputs = "pressure_m"
"""
CONTINUES = """
select coalesce(survival_4y = 1 - probability_4y and survival_5y < survival_4y, false) as does
from risk_rankings left join survival_forecasts using (forecast_year, pipe_id)
where forecast_year in (2020, 2021)
"""


def test_compare_prints_and_publishes_one_table_and_a_recipe_can_make_the_ranking(town, every_file):
    settings = town.folder / "pipefail.toml"
    settings.write_text(settings.read_text() + SETTINGS)
    said = pipefail("compare", town.folder, "--years", "2020-2022").stdout
    table = published(town, "from comparison").set_index("model")
    assert "2020-2021: forecast from earlier years" in said
    assert 'unfit: Not fitted, as the study has no source for the feature "pressure_m"' in said
    assert "Use the default" in said
    assert f"{table['capture_10']['mine']:.3f}" in next(
        s for s in said.splitlines() if s.startswith("mine")
    )
    assert table["capture_10"].isna().to_dict() == {name: name == "unfit" for name in table.index}
    assert table["own_measure"].dropna().to_dict() == {"etobicoke_regression": "r2"}
    assert table["low"]["mine"] < table["lead"]["mine"] < table["high"]["mine"]
    assert table["expected_over_observed"].dropna().between(0.6, 1.5).all()
    assert pd.read_csv(town.out / "comparison.csv")["model"].tolist() == table.index.tolist()
    assert (town.out / "comparison.png").read_bytes().startswith(b"\x89PNG")

    assert "Survival, fitted as of 2020 and scored on 2020-2021" in said
    scores = published(town, "from survival_scores where measure = 'concordance'").set_index(
        "model"
    )
    assert scores["value"][["default", "leyp", "coxnet"]].between(0.75, 0.95).all()
    assert scores["high"]["geneva"] < 0
    totals = published(town, "from survival_totals").groupby("factor")["failures"].sum()
    assert totals.tolist() == [totals["network"]] * 3
    assert published(town, "from survival_findings where topic = 'alone'")["value"].max() > 0.65
    assert {*published(town, "from geneva_training_set")["origin"]} == {"real", "generated"}

    settings.write_text(
        settings.read_text() + '[forecast]\nmodel = "mine"\npeers = ["leyp", "unfit"]'
    )
    result = pipefail("run", town.folder, "--years", "2020-2021")
    assert not any("compared" in step for step in built(result))
    assert "Survival over 2020-2021" in (town.out / "report.html").read_text(encoding="utf-8")
    scores = published(town, "from backtest_summary where measure in ('capture_10', 'observed')")
    scores = scores.pivot(index="model", columns="measure", values="value").drop("unfit")
    assert "The credibility table stood in for unfit in 2020-2021" in result.stdout
    assert scores["capture_10"].to_dict() == pytest.approx(
        table["capture_10"][scores.index].to_dict()
    )
    assert {*published(town, CONTINUES)["does"]} == {True}
    real = published(town, "from backtest_years")["failures_scored"].sum()
    assert (scores["observed"] == real).all()
    assert len(published(town, "from comparison")) == 7

    # The year's labels change, while its training set and its models stay current.
    log = town.path_of(town.settings.failures)
    log.write_text(log.read_text() + "0,P0001500,2021-06-15,,\n")
    settings.write_text(settings.read_text() + "\n[machine]\nthreads = 1")  # so in this process
    again = pipefail("compare", town.folder, "--years", 2021).stdout
    assert "\n2021: forecast from earlier years" in again


def test_a_default_run_builds_the_relabelled_training_set(town):
    rows = published(town, "from relabelled_training_sets")
    counts = rows.value_counts(["origin", "is_high_risk"])
    quiet = len(rows) - counts["real", True]
    assert {*rows["forecast_year"]} == {2022}
    assert counts["relabelled", True] == pytest.approx(quiet / 10, rel=0.01)
    failed = published(town, "select pipe_id, year(failure_date) as snapshot_year from failures")
    is_real = rows.merge(failed.drop_duplicates(), "left", indicator=True)["_merge"] == "both"
    assert is_real.equals(rows["is_high_risk"] & (rows["origin"] == "real"))
    by_k = published(town, "from relabelling where k > 0")
    assert len(by_k) == 10
    assert (by_k["pseudo_mean"] < by_k["all_mean"]).all()


def test_each_paper_has_its_own_protocol_and_koreas_flatters(town):
    history, training = past_of(town, 2022)
    found = {
        paper: own_scores(paper, LIGHT[paper], history, training, 1).query("is_leading")
        for paper in ("uk", "barcelona", "korea")
    }
    assert found["barcelona"]["horizon"].tolist() == [1, 2]
    assert 0.1 < found["uk"]["value"].item() < 0.5
    assert found["korea"]["value"].item() > 0.6


def test_another_model_is_advised_only_if_it_clearly_leads():
    table = pd.DataFrame(
        {
            "model": ["a", "b", "default"],
            "lead": [0.05, 0.04, None],
            "is_clear": [True, True, False],
        }
    ).assign(area=[0.7, 0.81, 0.8])
    assert which_to_use(table, 500, "default").endswith('Set model = "b" under [forecast].')
    assert which_to_use(table.assign(is_clear=False), 500, "default").startswith("Use the default")
    assert "too few failures" in which_to_use(table, 5, "default")
