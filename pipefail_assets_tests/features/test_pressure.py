import sys
import warnings
from contextlib import chdir

import geopandas
import numpy as np
import pandas as pd
import pytest

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.layers.epanet import model_pipes
from pipefail_assets_tests.studies import SHARED, needs_real_data, read_sources, written_study

EPANET = SHARED / "data" / "epanet"
NAMES = ["pressure_m", "pressure_range_m", "pressure_rises_m"]
# No water flows, so each pressure is the reservoir's head less the elevation. The head is 100 m,
# then 110 m for six hours, and so on.
MODEL = """
[JUNCTIONS]
1 60 0
2 40 0
3 50 0
[RESERVOIRS]
R 100 tide
[PIPES]
feed R 1 10 300 100
A 1 2 100 150 100
B 2 3 50 150 100
[PATTERNS]
tide 1 1.1
[TIMES]
Pattern Timestep 6:00
[OPTIONS]
Units LPS
[END]
"""


def with_model(folder, text, pipes=None, more=""):
    (folder / "model.inp").write_text(text)
    more = f'[pressure.model]\nfile = "model.inp"\n{more}'
    return read_sources(written_study(folder, *[pipes] * bool(pipes), more=more))


def test_a_model_by_hand(tmp_path):
    found = with_model(tmp_path, MODEL)[NAMES].to_numpy()
    assert found == pytest.approx(np.array([[50 + 4.8, 10, 20], [55 + 4.8, 10, 20]]), abs=0.01)
    assert sorted(file.suffix for file in tmp_path.glob("*.*")) == [
        "",
        ".csv",
        ".csv",
        ".inp",
        ".toml",
    ]


FAULTS = {
    "does not solve.*cut off": MODEL.replace("10 300 100", "10 300 100 0 Closed").replace(
        "40 0", "40 5"
    ),
    "does not solve.*unbalanced": MODEL.replace("40 0", "40 90").replace(
        "[END]", "Trials 1\n[END]"
    ),
    "does not solve.*no tanks or reservoirs": MODEL.replace("[RESERVOIRS]\nR 100 tide", "R 1 0"),
    "does not solve.*nconnected node": MODEL.replace("3 50 0", "3 50 0\n4 50 0"),
    "cannot be read as an EPANET model": MODEL.replace("B 2 3", "B 2 9"),
    "cannot be read as an EPANET model|has no pipe": "pipe_id,length\nA,1",
    "No id of model.inp stands for a pipe of that length": MODEL.replace("2 100", "2 9").replace(
        "3 50 150", "3 9 150"
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_model_that_cannot_be_used_says_why(tmp_path, message):
    with pytest.raises(StudyError, match=message):
        with_model(tmp_path, FAULTS[message])


def test_without_wntr_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "wntr", None)
    with pytest.raises(StudyError, match="extra `epanet`"):
        with_model(tmp_path, MODEL)


def wntrs_own(name, folder):
    with warnings.catch_warnings(action="ignore"), chdir(folder):
        import wntr

        model = wntr.network.WaterNetworkModel(str(EPANET / name))
        model.options.time.duration = 24 * 3600
        nodes = wntr.sim.EpanetSimulator(model).run_sim().node["pressure"].astype(float)
    hourly = pd.DataFrame(
        {n: (nodes[p.start_node_name] + nodes[p.end_node_name]) / 2 for n, p in model.pipes()}
    )
    figures = hourly.mean(), hourly.max() - hourly.min(), hourly.diff().clip(lower=0).sum()
    return pd.concat(figures, axis="columns", keys=NAMES)


@needs_real_data
@pytest.mark.parametrize("name", ["Net3.inp", "ky4.inp"])
def test_pressures_are_wntrs_own_in_metres(tmp_path, name):
    found, own = model_pipes(EPANET / name, None), wntrs_own(name, tmp_path)
    assert found[NAMES].to_numpy() == pytest.approx(own.loc[found.index].to_numpy(), abs=1e-3)
    assert 35 < found["pressure_m"].median() < 50


@needs_real_data
def test_a_model_joins_by_place_to_pipes_whose_ids_are_hidden(tmp_path):
    layer = geopandas.read_file(EPANET / "ky4_pipes.geojson")
    # The new ids are the model's, dealt out anew, so that trusting them would be wrong.
    ids = layer["name"].sample(frac=1, random_state=0).to_numpy()
    pipes = layer.to_wkt(rounding_precision=3).assign(
        pipe_id=ids,
        material="CI",
        diameter_mm=150,
        length_m=layer["length"],
        install_date="1970-01-01",
    )
    study = written_study(
        tmp_path,
        pipes.to_csv(index=False),
        f"pipe_id,failure_date\n{ids[0]},2012-01-01",
        of_pipes='crs = "EPSG:3547"\ncolumns = { geometry = "geometry" }',
        more=f"[pressure.model]\nfile = '{EPANET / 'ky4.inp'}'",
    )
    found, own = read_sources(study).loc[ids, NAMES], wntrs_own("ky4.inp", tmp_path)
    assert found.to_numpy() == pytest.approx(own.loc[layer["name"]].to_numpy(), abs=1e-3)
