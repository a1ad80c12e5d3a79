import math
from dataclasses import replace
from statistics import fmean, pstdev

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipefail_assets.errors import CannotFit, StudyError
from pipefail_assets.features.catalogue import YEARS_SINCE_PROTECTION
from pipefail_assets.features.timelines import Timeline
from pipefail_assets.models.estimators import ESTIMATORS
from pipefail_assets.training import recipe_model
from pipefail_assets.training.explanation import importance, projection
from pipefail_assets.training.fitting import fit_model
from pipefail_assets.training.recipes import RECIPES, Recipe
from pipefail_assets.training.relabelling import Relabelling
from pipefail_assets.training.rows import Fold, Rows, later_years
from pipefail_assets.training.sweeps import sweep
from pipefail_assets.training.tuning import Search, choose_k
from pipefail_assets_tests.models.histories import LIGHT
from pipefail_assets_tests.studies import past_of, written_study


def rows_of(inputs, failed, years=2010):
    failed, ones = np.asarray(failed, bool), np.ones(len(failed))
    return Rows(
        np.asarray(inputs, float), failed * 1.0, failed, ones, ones, ones, ones.astype(int) * years
    )


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=12, max_size=45),
    st.integers(1, 4),
)
def test_relabelling_agrees_with_brute_force_ties_included(points, k):
    spreads = [pstdev(axis) or 1 for axis in zip(*points, strict=True)]
    scaled = [
        [value / spread for value, spread in zip(point, spreads, strict=True)] for point in points
    ]
    apart = [round(fmean(sorted(math.dist(q, f) for f in scaled[:4])[:k]), 7) for q in scaled[4:]]
    limit = sorted(apart)[math.ceil(len(apart) / 10) - 1]

    found = Relabelling(rows_of(points, np.arange(len(points)) < 4), 4)
    assert found.chosen(k).tolist() == [False] * 4 + [distance <= limit for distance in apart]
    assert not found.chosen(0).any()
    means = [fmean(d for d in apart if d <= limit), fmean(apart)]
    assert found.table().loc[k, ["pseudo_mean", "all_mean"]].tolist() == pytest.approx(
        means, abs=1e-6
    )


def test_the_smallest_k_that_passes_is_chosen_and_none_is_said():
    random = np.random.default_rng(0)
    recipe = RECIPES["korea"].but(relabel=[0, 1, 2], over="none", estimator="logistic")
    # Most failures are of one kind, and most relabelled rows of the next.
    inputs = np.repeat([0, 1, 5], [300, 400, 3300])[:, None]
    failed = random.random(4000) < np.repeat([0.4, 0.02, 0], [300, 400, 3300])
    k, tried, remark = choose_k(recipe, rows_of(inputs, failed), 1)
    assert (k, tried["is_chosen"].tolist(), remark) == (1, [False, True], None)
    k, tried, remark = choose_k(recipe, rows_of(random.normal(size=(4000, 8)), failed), 1)
    assert (k, tried["is_chosen"].tolist()) == (2, [False, False, True])
    assert remark.startswith("No K has")


def test_folds_roll_across_the_leakage_gap():
    years = np.repeat(np.arange(2004, 2016), 4)
    rows = rows_of(np.zeros((48, 1)), np.arange(48) % 2, years)
    spans = [
        (fold.training.snapshot_year.max(), *np.unique(fold.validation.snapshot_year))
        for horizon, count in ((4, 5), (1, 1))
        for fold in later_years(rows, horizon, count)
    ]
    assert spans == [*((year - 4, year) for year in range(2011, 2016)), (2012, 2013, 2014, 2015)]
    with pytest.raises(CannotFit, match="needs 8 whole years"):
        later_years(rows[years < 2008], 4, 5)


def test_the_overfitting_rule_puts_a_memorising_candidate_last():
    random = np.random.default_rng(0)
    parts = [rows_of(random.normal(size=(600, 4)), random.random(600) < 0.2) for _ in range(2)]
    recipe = Recipe(
        estimator=["random_forest", "logistic"], trials=3, judged_by="mcc", most_overfit=0.1
    )
    search = Search(recipe, [Fold(*parts)], 0, 1)
    best = search.best()
    assert len(search.trials) == 8
    assert best.overfit < 0.1 < max(trial.overfit for trial in search.trials)


def test_the_linear_regression_finds_known_slopes_and_their_significance():
    inputs = np.random.default_rng(0).normal(size=(5000, 3))
    rates = 20 + 3 * inputs[:, 0] + inputs[:, 2]
    found = ESTIMATORS["linear_regression"]({}, 1).fit(inputs[:, :2], rates, np.ones(5000))
    table = found.importance(inputs)
    assert table["coefficient"].tolist() == pytest.approx([3, 0], abs=0.05)
    assert (table["p_value"] < 0.05).tolist() == [True, False]


def test_only_real_failures_of_later_years_reach_a_calibration(town, monkeypatch):
    history, training = past_of(town, 2022)
    seen, real = [], recipe_model.Calibration
    monkeypatch.setattr(
        recipe_model, "Calibration", lambda s, rows, t: seen.extend(rows) or real(s, rows, t)
    )
    model = fit_model(LIGHT["korea"].but(relabel=2), history, training, 1)
    (rows,) = seen
    assert model.k == 2
    assert rows.failures @ rows.weight == training.query("year >= 2019")["failures_1"].sum()
    assert (rows.label == (rows.failures > 0)).all()


def test_importance_and_the_projection(town):
    history, training = past_of(town, 2022)
    protected = (
        history.pipes.iloc[::3].reset_index(names="pipe").assign(from_year=2013, value=2012.0)
    )
    history = replace(
        history,
        timelines={YEARS_SINCE_PROTECTION.name: Timeline.of(YEARS_SINCE_PROTECTION, protected)},
    )
    models = {
        name: fit_model(LIGHT[name], history, training, 1)
        for name in ("barcelona", "etobicoke_regression")
    }
    found = {
        name: importance(model, history, training)
        .query("horizon == 1")
        .groupby(["measure", "feature"])["value"]
        .max()
        for name, model in models.items()
    }
    assert found["barcelona"]["shap_direction"]["length_m"] == 1
    assert found["etobicoke_regression"]["left_out"]["break_category"] > 0.05

    model = models["etobicoke_regression"]
    (row,) = projection(model, history).itertuples()
    slopes = found["etobicoke_regression"]["coefficient"]
    spreads = dict(
        zip(model.inputs.names()["feature"], model.by_horizon[1].learner.scaler.scale_, strict=True)
    )
    by_hand = 10 * sum(
        slopes[name] / spreads[name] for name in ("age_years", YEARS_SINCE_PROTECTION.name)
    )
    assert row.treated == "protected"
    # Rates below zero count as zero, which damps the change.
    assert 0.5 < (row.rate_in_ten_years - row.rate_now) / by_hand <= 1.001


def test_the_sweeps_pass_through_balance(town):
    found = sweep(LIGHT["uk"].but(estimator="logistic", most_rows=1000), *past_of(town, 2022), 1)
    failed, later = found["failed_share"].iloc[0], found.query("part == 'validation'")
    counts = {"method": 10, "under": 10, "over": 10, "weight": 10, "one size": 9, "two sizes": 25}
    assert later["sweep"].value_counts().to_dict() == counts
    under = later.query("sweep == 'under'").set_index("majority_ratio")["f1"]
    assert under.index.min() < failed < under.index.max()
    assert under.index.min() < under.idxmax()
    assert later["roc_area"].median() > 0.7


FAULTS = {
    'Did you mean "barcelona"': '[forecast]\nmodel = "barcalona"',
    'Did you mean "estimator"': '[recipes.mine]\nestimater = "svm"',
    'Did you mean "age_years"': '[recipes.mine]\ninputs = ["uk", "age"]',
    "in recipes.mine.majority_ratio: ": '[recipes.mine]\nunder = "random"\nmajority_ratio = 5',
    "is built in": '[recipes.uk]\nestimator = "svm"',
    "takes no sampling": '[recipes.mine]\nbased_on = "uk"\nestimator = "linear_regression"',
    "majority_ratio needs under": "[recipes.mine]\nmajority_ratio = 0.1",
    "'random_forest', 'svm'": '[recipes.mine]\nestimator = "forest"',
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_in_a_recipe_is_named(tmp_path, message):
    with pytest.raises(StudyError, match=message):
        written_study(tmp_path, more=FAULTS[message])
