import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pipefail_assets.features.screening import screen
from pipefail_assets_tests.models.histories import history_of


def screened(count, seed, rate_of_iron, kept=1.0):
    """Quiet rows are sampled at the share `kept`, and weighted back."""
    random = np.random.default_rng(seed)
    material = random.choice(["CI", "DI", "PE"], count)
    pipes = pd.DataFrame({"material": material, "diameter_mm": random.uniform(100, 300, count)})
    history = history_of(2020, 2010, install_year=np.full(count, 1960), **pipes.to_dict("list"))
    failed = pd.Series(random.random(count) < np.where(material == "CI", rate_of_iron, 0.05))
    rows = history.snapshot.assign(years_since_failure=np.nan)[
        failed | (random.random(count) < kept)
    ]
    weight = failed[rows.index].map({True: 1, False: 1 / kept})
    return (
        pipes,
        failed,
        screen(history.features(rows), failed[rows.index], weight).set_index("feature"),
    )


def test_the_tests_are_scipys():
    pipes, failed, found = screened(2000, 0, 0.1)
    pearson = stats.pearsonr(pipes["diameter_mm"], failed)
    chi = stats.chi2_contingency(pd.crosstab(pipes["material"], failed))
    assert found.loc["diameter_mm", ["correlation", "p_value"]].tolist() == pytest.approx(pearson)
    assert found.loc["material", ["statistic", "p_value"]].tolist() == pytest.approx(chi[:2])
    assert found["is_significant"]["material"]
    assert np.isnan(found["p_value"]["install_year"])


def test_sampling_makes_nothing_significant():
    runs = [screened(3000, seed, 0.05, kept=0.03)[2] for seed in range(40)]
    assert np.mean([run["is_significant"][["material", "diameter_mm"]] for run in runs]) < 0.12
