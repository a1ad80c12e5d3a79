import numpy as np
import pandas as pd
import shapely
from hypothesis import given
from hypothesis import strategies as st

from pipefail_assets.network.imputation import IMPUTED, impute, pipe_ends


def network(**columns):
    blank = dict.fromkeys(["x", "y", "retired_year"], np.nan) | {"line": None}
    labels = dict.fromkeys(["zone", "street_id", "from_node", "to_node", "material"], "str")
    usual = dict.fromkeys(labels) | {"material": "CI", "diameter_mm": 150, "install_year": 1950}
    pipes = pd.DataFrame(blank | usual | columns)
    pipes = pipes.astype(labels | {"diameter_mm": float, "install_year": float})
    return pipes.join(pipe_ends(pipes))


def test_a_connected_pipe_outweighs_the_materials_usual_year():
    years = [None, 1930, 1960, 1960, 1960]
    by_nodes = network(install_year=years, from_node=list("abdfh"), to_node=list("bcegi"))
    lines = [shapely.LineString([(x, 0), (x + 10, 0)]) for x in (0, 10, 100, 200, 300)]
    for pipes in (by_nodes, network(install_year=years, line=lines)):
        assert impute(pipes)["install_year"][0] == 1930


def test_a_near_pipe_counts_only_as_far_as_it_is_alike():
    pipes = network(
        material=["CI", "PVC", "CI", "CI", None],
        install_year=[None, 2010, 1935, 1960, 2010],
        diameter_mm=[150, 200, 150, 150, None],
        x=[0, 5, 80, 900, 50],
        y=0.0,
    )
    assert impute(pipes).iloc[[0, 4]].to_numpy().tolist() == [["CI", 150, 1935], ["PVC", 200, 2010]]


def test_without_neighbours_the_material_in_the_zone_decides():
    pipes = network(install_year=[None, None, 1920, 1960, 1960], zone=["a", "c", "a", "b", "b"])
    assert impute(pipes)["install_year"][:2].tolist() == [1920, 1960]


def test_a_retired_pipe_says_nothing_of_its_successor():
    pipes = network(
        material=[None, "CI", "PVC"], retired_year=[None, 2012, None], x=[0, 0, 60], y=0.0
    )
    assert impute(pipes)["material"][0] == "PVC"


@given(st.integers(0, 10**6), st.floats(0, 1))
def test_gaps_get_values_that_other_pipes_have_and_nothing_else_changes(seed, share):
    random = np.random.default_rng(seed)
    pipes = network(
        material=random.choice(["CI", "DI", "PE"], 30),
        diameter_mm=random.choice([100, 150, 300], 30),
        install_year=random.integers(1900, 2020, 30),
        street_id=random.choice(["a", "b", None], 30),
        **{axis: random.choice([0, 50, 400, np.nan], 30) for axis in "xy"},
    )
    pipes[list(IMPUTED)] = pipes[list(IMPUTED)].mask(random.random((30, 3)) < share)
    for name, filled in impute(pipes).items():
        known = pipes[name].dropna()
        assert filled[known.index].equals(known)
        assert filled.isin(known).all() if len(known) else filled.isna().all()
