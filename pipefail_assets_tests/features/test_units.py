import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets_tests.features.test_pressure import MODEL
from pipefail_assets_tests.studies import read_sources, written_study

HEADER = "pipe_id,material,diameter_mm,length_m,install_date,retired_date,a,b,wkt\n"
COLUMNS = (
    'columns = { retired_date = "retired_date", from_node = "a", to_node = "b", geometry = "wkt" }'
)
PLACED = 'columns = { x = "x", y = "y" }'


def units_of(folder, pipes, failures="A,2012-01-01,,", more=""):
    """The units, their parts and their failures."""
    log = "pipe_id,failure_date,x,y\n" + failures
    study = written_study(
        folder, HEADER + pipes, log, of_pipes=COLUMNS, of_failures=PLACED, more=f"[units]\n{more}"
    )
    features = read_sources(study)
    with open_warehouse(study) as warehouse:
        return (
            warehouse.frame("from units order by pipe_key").join(
                features.filter(like="connected"), on="pipe_id"
            ),
            warehouse.frame(
                "select unit_parts.*, pipe_id from unit_parts join pipes using (pipe_key)"
            ),
            warehouse.frame("from unit_failures"),
        )


def along(name, start, end, diameter=150, retired="", y=0):
    line = f"LINESTRING({start} {y},{end} {y})"
    return f'{name},CI,{diameter},{abs(end - start)},1960-01-01,{retired},,,"{line}"\n'


def test_a_pipe_of_50_m_makes_two_units_and_a_failure_goes_to_its_own(tmp_path):
    units, _, failures = units_of(tmp_path, along("A", 0, 50), "A,2012-01-01,40,3")
    assert units[["pipe_id", "length_m", "x"]].to_numpy().tolist() == [
        ["A/1", 25, 12.5],
        ["A/2", 25, 37.5],
    ]
    assert shapely.from_wkb(units["line"][1]).wkt == "LINESTRING (25 0, 50 0)"
    assert failures["pipe_key"].tolist() == [1]


def test_like_pipes_merge_whichever_way_they_run_and_unlike_ones_do_not(tmp_path):
    pipes = (
        along("A", 0, 20) + along("B", 20.5, 20) + along("C", 20.5, 36) + along("D", 36, 73, 200)
    )
    units, *_ = units_of(tmp_path, pipes)
    assert dict(zip(units["pipe_id"], units["length_m"], strict=True)) == {
        "A/1": 36,
        "D/1": 18.5,
        "D/2": 18.5,
    }
    assert units["connected_pipes"].tolist() == [1, 2, 1]


def test_the_order_of_a_lines_parts_does_not_count(tmp_path):
    halves = 'A,CI,150,90,1960-01-01,,,,"MULTILINESTRING((45 0,90 0),(0 0,45 0))"'
    units, *_ = units_of(tmp_path, halves)
    assert sorted(units["x"]) == pytest.approx([15, 45, 75])


def test_a_unit_has_its_longest_parts_pressure_and_a_fitting_is_on_one_unit(tmp_path):
    (tmp_path / "model.inp").write_text(MODEL)
    (tmp_path / "valves.csv").write_text("id\nA\nA\nA")
    pipes = HEADER + "A,CI,150,100,1960-01-01,,1,2,\nB,CI,150,50,1960-01-01,,2,3,"
    more = '[units]\nlongest_m = 30\n[pressure.model]\nfile = "model.inp"\n'
    more += '[[fittings]]\nfile = "valves.csv"\ncolumns = { pipe_id = "id" }'
    found = read_sources(written_study(tmp_path, pipes, of_pipes=COLUMNS, more=more))
    assert found["pressure_m"].tolist() == pytest.approx([54.8] * 3 + [59.8] * 2, abs=0.01)
    assert found["fittings"].sum() == 3


def test_nodes_do_as_well_as_lines(tmp_path):
    pipes = (
        "A,CI,150,30,1960-01-01,,1,2,\nB,CI,150,30,1960-01-01,,3,2,\nC,CI,150,20,1960-01-01,,3,4,\n"
    )
    units, *_ = units_of(tmp_path, pipes + "D,PE,90,5,1999-01-01,,2,5,")
    assert units["length_m"].tolist() == pytest.approx([80 / 3] * 3 + [5], abs=1e-5)
    assert units["connected_pipes"].tolist() == [1, 3, 1, 1]


def test_a_unit_ends_where_the_burial_environment_changes(tmp_path):
    (tmp_path / "above.csv").write_text(
        'kind,wkt\nriver,"POLYGON((10 -5,22 -5,22 5,10 5,10 -5))"\n'
        'road,"POLYGON((29.6 -5,50 -5,50 5,29.6 5,29.6 -5))"'
    )
    more = '[[overlays]]\nname = "burial_environment"\nfile = "above.csv"\ntake = "class"\n'
    units, *_ = units_of(
        tmp_path, along("A", 30, 0), more=more + 'column = "kind"\ncolumns = { geometry = "wkt" }'
    )
    assert units["length_m"].tolist() == pytest.approx([8, 12, 10], abs=1e-5)


def test_a_unit_that_loses_a_pipe_goes_on_as_another(tmp_path):
    pipes = along("A", 0, 20, retired="2014-06-01") + along("B", 20, 30)
    units, _, failures = units_of(tmp_path, pipes, "B,2013-01-01,,\nB,2015-01-01,,")
    assert units[["pipe_id", "length_m"]].to_numpy().tolist() == [["A/1", 30], ["B/1", 10]]
    assert units["retired_date"][0] == units["formed_date"][1] == pd.Timestamp("2014-06-01")
    assert failures.sort_values("failure_date")["pipe_key"].tolist() == [0, 1]


A_PIPE = st.tuples(
    st.sampled_from([0.2, 0.9, 1, 5, 17.3, 36, 36.1, 50, 72, 250]),
    st.sampled_from([150, 150, 150, 200]),
    st.sampled_from(["", "", "", "2013-05-01", "2015-05-01"]),
    st.booleans(),
    st.lists(st.integers(2010, 2016), max_size=3, unique=True),
)


@settings(max_examples=12)
@given(st.lists(A_PIPE, min_size=1, max_size=25), st.booleans())
def test_units_conserve_length_and_failures(tmp_path_factory, drawn, has_lines):
    pipes, failures, start = along("A", 0, 10, y=500), ["A,2012-01-01,,"], 0
    lengths, retired_on = [10], [pd.NaT]
    for n, (length, diameter, retired, is_reversed, years) in enumerate(drawn):
        ends = [start, start + length][:: -1 if is_reversed else 1]
        by_nodes = f"P{n},CI,{diameter},{length},1960-01-01,{retired},{ends[0]},{ends[1]},\n"
        pipes += along(f"P{n}", *ends, diameter, retired) if has_lines else by_nodes
        in_life = [year for year in years if f"{year}-03" < (retired or "9")]
        failures += [f"P{n},{year}-03-01,{start + year % 7},1" for year in in_life]
        lengths.append(length)
        retired_on.append(pd.Timestamp(retired or pd.NaT))
        start += length
    units, parts, charged = units_of(tmp_path_factory.mktemp("units"), pipes, "\n".join(failures))

    assert units["length_m"].max() <= 36
    assert len(charged) == len(failures)
    lives = units.loc[charged["pipe_key"]].set_axis(charged.index)
    assert not (
        (charged["failure_date"] > lives["retired_date"])
        | (charged["failure_date"] <= lives["formed_date"])
    ).any()
    for day in pd.to_datetime(["2012-01-01", "2014-01-01", "2016-01-01"]):
        serving = units[~(units["retired_date"] < day) & ~(units["formed_date"] >= day)]
        expected = np.sum(lengths, where=~(pd.DatetimeIndex(retired_on) < day))
        assert serving["length_m"].sum() == pytest.approx(expected)
        assert parts["length_m"][
            parts["unit_key"].isin(serving["pipe_key"])
        ].sum() == pytest.approx(expected)
        assert serving["pipe_id"].is_unique
    if has_lines:
        assert shapely.length(shapely.from_wkb(units["line"])) == pytest.approx(
            units["length_m"].to_numpy(), abs=1e-4
        )
