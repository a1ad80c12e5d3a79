"""One small network, and every feature of it worked out by hand.

        D (retired in 2016)                  y
        |                                    60
    A --+----- B ---- E (laid 2014)          0
    0   50    100    150    170   x

D stops 0.3 m short of A, as a T. F lies apart, and G has no line.
"""

import shutil

import geopandas
import numpy as np
import pytest
import shapely

from pipefail_assets.features.catalogue import GROUPS
from pipefail_assets.orchestration.assets.forecast import training_sets
from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.orchestration.steps import Freshness
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.studies import built, features_of, pipefail, published, written_study

PIPES = """
    pipe_id,material,diameter_mm,length_m,install_date,out,zone,use,joint,lining,lined,cp,z,range,rises,wkt
    A,CI,150,100,1950,,low,main,lead,cement,2012-05-01,2015-12-31,100,1,2,"LINESTRING(0 0,100 0)"
    B,CI,200,50,1970-06-01,,low,trunk,,,,,110,2,3,"LINESTRING(100 0,150 0)"
    D,DI,100,60,1990-06-01,2016-03-01,high,main,,,,,120,,,"LINESTRING(50 0.3,50 60.3)"
    E,PE,100,20,2014-06-01,,low,main,,,,2011-01-01,,,,"LINESTRING(150 0,170 0)"
    F,CI,100,40,1940-06-01,,high,main,,CIPP,2013-07-01,,130,,,"LINESTRING(0 200,40 200)"
    G,CI,100,10,1940-06-01,,,,,,,,,,,
"""
FAILURES = """
    pipe_id,failure_date,cause
    A,2010-02-01,corrosion
    A,2011-02-01,corrosion
    A,2014-01-15,frost
    A,2015-03-01,Excavation
    B,2015-01-01,corrosion
    F,2012-01-01,corrosion
    F,2016-01-20,
"""
TABLES = {
    "valves.csv": "x,y,set,out\n10,1,2000,\n100,0,2013-02-01,\n20,0,1990,2014-05-01\n9,9,,",
    "hydrants.csv": "main\nA\nnone",
    "meters.csv": "x,y,set\n120,0,2005-01-01",
    "works.csv": "x,y,date,on\n10,1.9,2014-03-01,pipe\n11,0,2014-12-31,pipe\n"
    "12,2.1,2014-03-01,pipe\n13,0,2013-03-01,pipe\n14,0,2015-01-01,pipe\n"
    "120,1,2014-03-01,valve\n160,0,2014-08-01,new",
    "wires.csv": "pipe_id,date,value\nA,2013-01-01,13\nA,2014-12-31,4\nA,2014-02-01,9\n"
    "A,2015-01-01,1\nB,2013-01-01,12\nB,2014-01-01,0\nD,2012-01-01,Disconnected\nE,2010-01-01,2",
    "grades.csv": "pipe_id,date,value\nA,2011-01-01,fair\nA,2016-01-01,poor",
    "boreholes.csv": "x,y,ohm\n40,10,1500\n140,10,300",
}
LAYERS = {
    "soil": {"clay": shapely.box(-5, -5, 70, 20), "sand": shapely.box(70, -5, 160, 100)},
    "park": {"one": shapely.box(10, -5, 30, 5), "overlapping": shapely.box(20, -5, 35, 5)},
    "roads": {
        "9000": shapely.LineString([(0, 5), (170, 5)]),
        "50": shapely.LineString([(53, 6), (53, 60)]),
    },
}
OF_PIPES = """
features = ["joint"]
pressure_unit = "bar"
[pipes.columns]
retired_date = "out"
zone = "zone"
purpose = "use"
lining = "lining"
lining_date = "lined"
protection_date = "cp"
elevation = "z"
pressure_range = "range"
pressure_rises = "rises"
geometry = "wkt"
"""
MORE = """
end = 2017-12-31
[rehabilitation]
renewing_linings = ["cipp"]
[pressure]
heads = { Low = 150, high = 190 }
[[fittings]]
file = "valves.csv"
kind = "valve"
columns = { x = "x", y = "y", install_date = "set", retired_date = "out" }
[[fittings]]
file = "hydrants.csv"
kind = "hydrant"
columns = { pipe_id = "main" }
[[fittings]]
file = "meters.csv"
columns = { x = "x", y = "y", install_date = "set" }
[[readings]]
name = "insulation_level"
file = "wires.csv"
columns = { pipe_id = "pipe_id" }
[[readings]]
name = "grade"
file = "grades.csv"
columns = { pipe_id = "pipe_id" }
"""
for kind, word in (("pipe", "pipe"), ("accessory", "valve"), ("other", "new")):
    MORE += f'[[operations]]\nfile = "works.csv"\nkind = "{kind}"\nkeep = {{ on = "{word}" }}\n'
    MORE += 'columns = { x = "x", y = "y" }\n'
for name, file, how in (
    ("soil", "soil.gpkg", 'take = "class"\ncolumn = "value"'),
    ("burial_environment", "park.gpkg", 'take = "class"\ncolumn = "value"\noutside = "other"'),
    ("park", "park.gpkg", 'take = "share"'),
    ("verge", "roads.gpkg", 'take = "share"\nwithin_m = 4\nkeep = { value = "50" }'),
    ("traffic", "roads.gpkg", 'take = "nearest"\ncolumn = "value"\nwithin_m = 20'),
    ("ohm", "boreholes.csv", 'take = "nearest"\ncolumn = "ohm"\ncolumns = { x = "x", y = "y" }'),
    ("road", "roads.gpkg", 'take = "nearest"'),
):
    MORE += f'[[overlays]]\nname = "{name}"\nfile = "{file}"\n{how}\n'

_ = np.nan
ON_NEW_YEAR_2015 = {  # A, B, D, E, F, G
    "material": ["CI", "CI", "DI", "PE", "LINER", "CI"],
    "diameter_mm": [150, 200, 100, 100, 100, 100],
    "length_m": [100, 50, 60, 20, 40, 10],
    "install_year": [1950, 1970, 1990, 2014, 2013, 1940],
    "age_years": [65, 45, 25, 1, 2, 75],
    "aspect_ratio": [0.0015, 0.004, 0.1 / 60, 0.005, 0.0025, 0.01],
    "length_ratio": [1, 1, 1, 1, 1, 1],
    "zone": ["LOW", "LOW", "HIGH", "LOW", "HIGH", _],
    "purpose": ["MAIN", "TRUNK", "MAIN", "MAIN", "MAIN", _],
    "past_failures": [3, 0, 0, 0, 0, 0],
    "failure_history": [3, 0, 0, 0, 0, 0],
    "break_category": [2, 0, 0, 0, 0, 0],
    "years_since_failure": [1, _, _, _, _, _],
    "connected_pipes": [2, 2, 1, 1, 0, _],
    "connected_age_years": [35, 33, 65, 45, _, _],
    "connected_age_ratio": [35 / 65, 33 / 45, 65 / 25, 45, _, _],
    "fittings": [3, 2, 0, 0, 0, 0],
    "valves": [2, 1, 0, 0, 0, 0],
    "hydrants": [1, 0, 0, 0, 0, 0],
    "other_fittings": [0, 1, 0, 0, 0, 0],
    "fitting_age_years": [8.5, 6, _, _, _, _],
    "fitting_age_ratio": [8.5 / 65, 6 / 45, _, _, _, _],
    "pipe_operations": [2, 0, 0, 0, 0, 0],
    "accessory_operations": [0, 1, 0, 0, 0, 0],
    "other_operations": [0, 0, 0, 1, 0, 0],
    "pressure_m": [50, 40, 70, _, 60, _],
    "pressure_range_m": [10.1972, 20.3944, _, _, _, _],
    "pressure_rises_m": [20.3944, 30.5916, _, _, _, _],
    "years_since_lining": [3, _, _, _, _, _],
    "years_since_protection": [_, _, _, _, _, _],
    "insulation_level": [4, _, _, _, _, _],
    "burial_environment": ["OTHER", "OTHER", "OTHER", "OTHER", "OTHER", _],
    "diameter_by_environment": ["150, OTHER", "200, OTHER", *["100, OTHER"] * 3, _],
    "insulation_by_environment": ["4, OTHER", _, _, _, _, _],
    "purpose_by_environment": ["MAIN, OTHER", "TRUNK, OTHER", *["MAIN, OTHER"] * 3, _],
    "soil": ["CLAY", "SAND", "CLAY", "SAND", _, _],
    "park_share": [0.25, 0, 0, 0, 0, _],
    "park_length_m": [25, 0, 0, 0, 0, _],
    "in_park": [1, 0, 0, 0, 0, _],
    "traffic": [9000, 9000, 50, 9000, _, _],
    "ohm": [1500, 300, 1500, 300, 1500, _],
    "road_distance_m": [5, 5, 3, 5, 143.837, _],
    "grade": ["FAIR", _, _, _, _, _],
    "joint": ["LEAD", *["(blank)"] * 5],
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("by_hand")
    for name, text in TABLES.items():
        (folder / name).write_text(text)
    for name, shapes in LAYERS.items():
        layer = geopandas.GeoDataFrame({"value": list(shapes)}, geometry=list(shapes.values()))
        with pytest.warns(UserWarning, match="crs"):
            layer.to_file(folder / f"{name}.gpkg")
    of_failures = 'not_deterioration = ["excavation"]\ncolumns = { cause = "cause" }'
    study = written_study(
        folder, PIPES, FAILURES, of_pipes=OF_PIPES, of_failures=of_failures, more=MORE
    )
    run_study(study, range(2013, 2019), "screening")
    return study


@pytest.fixture(scope="module")
def in_2015(study):
    return features_of(study, 2015)


@pytest.mark.parametrize("name", ON_NEW_YEAR_2015)
def test_a_feature(in_2015, name):
    assert in_2015[name].tolist() == pytest.approx(ON_NEW_YEAR_2015[name], nan_ok=True, abs=1e-3)


def test_every_declared_feature_is_worked_out():
    declared = {feature.name for group in GROUPS.values() for feature in group}
    assert {name for name in declared if "NAME" not in name} <= {*ON_NEW_YEAR_2015}


def test_a_line_covers_what_is_within_reach_of_it(in_2015):
    # D runs 3 m beside the road from y = 6 to 60, which reaches 2.65 m further at either end.
    assert in_2015["verge_length_m"]["D"] == pytest.approx(60.3 - 6 + 7**0.5, abs=0.1)
    assert in_2015["verge_length_m"]["A"] == 0


def test_each_snapshot_sees_its_own_year(study):
    years = {year: features_of(study, year) for year in (2013, 2014, 2016, 2017)}

    def of(pipe, name):
        return pytest.approx([table[name][pipe] for table in years.values()], nan_ok=True)

    assert of("A", "connected_pipes") == [2, 2, 2, 1]
    assert of("B", "connected_age_years") == [63, 64, 34, 35]
    assert of("A", "valves") == [2, 3, 2, 2]
    assert of("A", "pipe_operations") == [0, 1, 1, 0]
    assert of("A", "years_since_lining") == [1, 2, 4, 5]
    assert of("A", "years_since_protection") == [_, _, 1, 2]
    assert of("A", "insulation_level") == [_, 13, 1, 1]
    assert of("B", "insulation_level") == [_, 12, _, _]
    assert of("A", "grade") == ["FAIR", "FAIR", "FAIR", "POOR"]
    assert of("F", "material") == ["CI", "LINER", "LINER", "LINER"]
    assert of("F", "past_failures") == [1, 0, 0, 1]
    assert of("B", "break_category") == [0, 0, 1, 1]


def test_damage_by_excavation_is_published_and_never_learnt_from(study):
    assert features_of(study, 2017)["past_failures"]["A"] == 3
    others = published(study, "select pipe_id, cause from failures where not is_deterioration")
    assert others.to_numpy().tolist() == [["A", "EXCAVATION"]]


def test_the_features_are_published(study):
    table = published(study, "from pipe_features").set_index("pipe_id").sort_index()
    assert table["years_since_lining"]["A"] == 6
    assert list(table.columns[1:]) == list(features_of(study, 2018).columns)


def test_rates_by_hand(study):
    rates = published(study, "from failure_rates").set_index(["factor", "class"])
    # 2010 to 2017. F is iron until 2013, D serves until 2016, and E from 2015.
    km_years = {"CI": 0.16 * 8 + 0.04 * 4, "DI": 0.06 * 7, "PE": 0.02 * 3, "LINER": 0.04 * 4}
    whole = sum(km_years.values())
    expected = {
        ("network", "all"): (6, whole),
        ("material", "CI"): (5, km_years["CI"]),
        ("material", "LINER"): (1, km_years["LINER"]),
        ("diameter", "200"): (1, 0.05 * 8),
        ("vintage", "1950"): (3, 0.1 * 8),
        ("soil", "CLAY"): (3, 0.1 * 8 + km_years["DI"]),
        ("month", "1"): (4, whole),
        ("month", "3"): (0, whole),
        ("cause", "EXCAVATION"): (1, whole),
        ("cause", "(unknown)"): (1, whole),
        ("lining", "before"): (2, 0.1 * 2),
        ("lining", "after"): (1, 0.1 * 5),
        ("protection", "before"): (3, 0.1 * 5),
        ("protection", "after"): (0, 0.1 * 2),
    }
    for row, (failures, exposure) in expected.items():
        found = rates.loc[row, ["failures", "per_100_km_year"]].tolist()
        assert found == pytest.approx([failures, 100 * failures / exposure]), row
    assert rates.loc[("protection", "after"), "high"] == pytest.approx(3.6889 / 0.002, rel=1e-4)


def test_rows_that_find_no_pipe_are_accounted_for(study):
    lost = published(
        study, "select file_name, reason from input_rows where role = 'fittings' and not used"
    )
    assert sorted(lost.to_numpy().tolist()) == [
        ["hydrants.csv", "names a pipe that is not listed"],
        ["valves.csv", "no pipe within reach"],
    ]


def test_a_change_rebuilds_only_what_can_see_it(study, tmp_path):
    study = Study.open(shutil.copytree(study.folder, tmp_path / "copy"))

    def after(file, row):
        with (study.folder / file).open("a") as table:
            table.write(f"\n{row}")
        steps = built(pipefail("check", study.folder))
        with open_warehouse(study) as warehouse:
            return steps, Freshness(study, warehouse).current_years(
                training_sets, range(2013, 2019)
            )

    (study.folder / "soil.gpkg").unlink()  # the record has a copy
    assert after("failures.csv", "B,2017-05-01,") == (
        {"failures", "unit_failures"},
        [*range(2013, 2018)],
    )
    assert after("wires.csv", "B,2015-06-01,7") == ({"dated_records"}, [2013, 2014, 2015])
    assert after("boreholes.csv", "50,1,9") == ({"overlays"}, [])
