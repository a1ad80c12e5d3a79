"""Further sources as people have them, and as they get them wrong."""

import re

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely

from pipefail_assets.errors import StudyError
from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets_tests.intake.saving import SUFFIXES, UTM, save
from pipefail_assets_tests.studies import features_of, read_sources, started, written_study

X, Y = 500_000, 5_000_000
PIPES = f"""
    pipe_id,material,diameter_mm,length_m,install_date,use,wkt
    A,ST,150,100,1995-06-01,VL,"LINESTRING({X} {Y},{X + 100} {Y})"
    B,ST,150,100,1995-06-01,Rücklauf,"LINESTRING({X} {Y + 0.4},{X + 100} {Y + 0.4})"
    C,ST,150,50,1995-06-01,supply,"LINESTRING({X + 100} {Y},{X + 150} {Y})"
"""
OF_PIPES = f'crs = "{UTM}"\ncolumns = {{ geometry = "wkt", purpose = "use" }}'
SOIL = geopandas.GeoDataFrame(
    {"kind": ["clay", "sand"]},
    geometry=[shapely.box(X - 9, Y - 9, X + 80, Y + 9), shapely.box(X + 80, Y - 9, X + 200, Y + 9)],
    crs=UTM,
)


def with_source(folder, more, text=None, **files):
    if text:
        (folder / "source.csv").write_text(text, encoding="utf-8")
    return read_sources(written_study(folder, PIPES, of_pipes=OF_PIPES, more=more, **files))


def overlay(file, more='take = "class"\ncolumn = "kind"', name="soil"):
    return f'[[overlays]]\nname = "{name}"\nfile = "{file}"\n{more}\n'


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_overlay_in_any_format_and_another_crs(tmp_path, suffix):
    save(SOIL.to_crs("EPSG:4326"), tmp_path / f"soil.{suffix}")
    as_text = 'crs = "EPSG:4326"\ncolumns = { geometry = "geometry" }\n' * (
        suffix in ("csv", "xlsx")
    )
    more = overlay(f"soil.{suffix}") + as_text
    more += overlay(f"soil.{suffix}", 'take = "share"', "mapped") + as_text
    found = with_source(tmp_path, more)
    assert found["soil"].tolist() == ["CLAY", "CLAY", "SAND"]
    assert found["mapped_share"].tolist() == pytest.approx([1, 1, 1], abs=1e-5)


def test_a_polygon_of_many_vertices_with_a_hole_and_one_that_crosses_itself(tmp_path):
    ring = shapely.Point(X, Y).buffer(60, 5000).difference(shapely.Point(X, Y).buffer(10, 5000))
    bow = shapely.Polygon([(X + 110, Y - 5), (X + 130, Y + 5), (X + 130, Y - 5), (X + 110, Y + 5)])
    save(geopandas.GeoDataFrame(geometry=[ring, bow], crs=UTM), tmp_path / "park.gpkg")
    found = with_source(tmp_path, overlay("park.gpkg", 'take = "share"', "park"))
    assert found["park_length_m"].tolist() == pytest.approx([50, 50, 20], abs=0.01)


def test_twins_are_not_connected_and_keep_their_own_failures_and_readings(tmp_path):
    more = '[[readings]]\nname = "insulation_level"\nfile = "source.csv"\n'
    more += 'columns = { x = "x", y = "y", purpose = "use" }'
    log = f"failure_date,use,x,y\n2012-01-01,R,{X + 30},{Y}\n2012-01-01,S,{X + 30},{Y}\n"
    log += f"2013-01-01,S,{X + 60},{Y + 0.5}"
    (tmp_path / "source.csv").write_text(f"x,y,use,date,value\n{X + 9},{Y},return,2012-01-01,3")
    of_failures = 'columns = { pipe_id = "", x = "x", y = "y", purpose = "use" }'
    study = written_study(
        tmp_path, PIPES, log, of_pipes=OF_PIPES, of_failures=of_failures, more=more, kind="heating"
    )
    found = read_sources(study)
    assert found["purpose"].tolist() == ["supply", "return", "supply"]
    assert found["connected_pipes"].tolist() == [1, 0, 1]
    assert found["failures"].tolist() == [2, 1, 0]
    assert found["insulation_level"].tolist() == pytest.approx([np.nan, 3, np.nan], nan_ok=True)


def test_nodes_connect_pipes_that_have_no_lines(tmp_path):
    pipes = "pipe_id,material,diameter_mm,length_m,install_date,a,b\n" + "\n".join(
        f"{name},CI,100,10,1950-01-01,{ends}"
        for name, ends in zip("ABCDE", ["1,2", "2,3", "4,2", "5,6", ","], strict=True)
    )
    study = written_study(tmp_path, pipes, of_pipes='columns = { from_node = "a", to_node = "b" }')
    assert read_sources(study)["connected_pipes"].tolist() == pytest.approx(
        [2, 2, 2, 0, np.nan], nan_ok=True
    )


READINGS = '[[readings]]\nname = "grade"\nfile = "source.csv"\n'
BY_ID = READINGS + 'columns = { pipe_id = "id" }\n'


def test_a_status_column_and_own_marks_say_that_a_sensor_is_off(tmp_path):
    text = (
        "id;date;value;state\nA;01.02.2012;7,"
        "5;ok\nA;13.02.2013;1;Aus\nB;13.02.2013;99;ok\nC;13.02.2013;0;ok"
    )
    more = READINGS + 'columns = { pipe_id = "id", sensor = "state" }\ndisconnected = ["aus", "99"]'
    assert with_source(tmp_path, more, text)["grade"].tolist() == pytest.approx(
        [np.nan, np.nan, 0], nan_ok=True
    )


def test_later_remarks_do_not_turn_earlier_numbers_into_classes(tmp_path):
    text = (
        "id,date,value\nA,2011-01-01,7\nB,2011-05-01,8\nC,2011-01-01,9\n"
        + "A,2016-01-01,no access\n" * 2
    )
    assert with_source(tmp_path, BY_ID, text)["grade"].tolist() == [7, 8, 9]


def test_settings_that_do_nothing_and_impossible_pressures_are_pointed_out(tmp_path):
    pipes = (
        "pipe_id,material,diameter_mm,length_m,install_date,p\nA,CI,99,9,1950,-9999\nB,CI,99,9,"
        "1950,40"
    )
    (tmp_path / "source.csv").write_text("id,date,value,by\nA,2011-01-01,7,crew")
    study = written_study(
        tmp_path,
        pipes,
        "pipe_id,failure_date,cause\nA,2012-01-01,Third party",
        of_pipes='columns = { pressure = "p" }',
        of_failures='columns = { cause = "cause" }\nnot_deterioration = ["3rd party"]',
        more=BY_ID + 'keep = { by = ["crew", "crow"] }',
    )
    assert read_sources(study)["pressure_m"].tolist() == pytest.approx([np.nan, 40], nan_ok=True)
    with open_warehouse(study) as warehouse:
        told = " ".join(warehouse.frame("from findings where not passed")["message"])
    assert '"3rd party", which no row has. The nearest is "THIRD PARTY"' in told
    assert '"crow", which no row has' in told
    assert "impossible, and so left unknown, for 1 pipe" in told


POINTS = 'take = "nearest"\ncolumns = { x = "x", y = "y" }'
FAULTS = {
    'set crs = "EPSG:4326" for this file': (overlay("source.csv", POINTS), "x,y\n-81,45.1"),
    "lies nowhere near the network": (overlay("source.csv", POINTS), f"x,y\n{Y},{X}"),
    "has no shapes": (overlay("source.csv"), "kind,n\nclay,1"),
    'has no column "kind"': (overlay("source.csv"), "type,n\nclay,1"),
    "name the column that holds it": (overlay("source.csv", 'take = "class"'), "a"),
    'the name "material" is taken': (overlay("source.csv", name="material"), "a"),
    'the name "soil" is taken': (overlay("source.csv") * 2, "a"),
    "must be small letters": (overlay("source.csv", name="Soil type"), "a"),
    "No row of .* belongs to a pipe": (BY_ID, "id,date,value\nZ,2012-01-01,1"),
    "can be read in two ways": (BY_ID, "id,date,value\nA,01/02/2012,1"),
    "needs a pipe_id, or x and y": (READINGS, "id,date,value\nA,2012-01-01,1"),
    "pressure.heads needs zone and elevation": ("[pressure]\nheads = { a = 1 }", "a"),
    "which is no overlay of classes": ('[units]\nsplit_by = ["soil"]', "a"),
    "at least twice shortest_m": ("[units]\nshortest_m = 20", "a"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(tmp_path, message):
    with pytest.raises(StudyError, match=message):
        with_source(tmp_path, *FAULTS[message])


def test_the_parts_of_a_split_pipe_share_its_history_from_the_export_that_shows_it(tmp_path):
    header = "pipe_id,material,diameter_mm,length_m,install_date,was\n"
    (tmp_path / "old.csv").write_text(header + "A,CI,150,100,1950-01-01,\nB,CI,150,70,1960-01-01,")
    new = header + "A1,CI,150,75,1950-01-01,A\nA2,CI,150,25,1950-01-01,A\nB,CI,150,70,1960-01-01,"
    of_pipes = 'export_date = 2015-06-01\ncolumns = { former_id = "was" }\n'
    of_pipes += '[[pipes.earlier]]\nfile = "old.csv"\nexport_date = 2012-06-01'
    log = "pipe_id,failure_date\nA,2011-01-01\nA,2012-01-01\nA,2013-01-01"
    study = written_study(tmp_path, new, log, of_pipes=of_pipes, more="end = 2016-12-31")
    assert read_sources(study, 2016)["length_ratio"].tolist() == [0.75, 0.25, 1]
    assert read_sources(study, 2015)["length_ratio"].tolist() == [1, 1, 1]
    run_study(study, range(2017, 2018), "imputations")
    found = features_of(study, 2017)
    assert found["past_failures"].tolist() == [2, 1, 0]
    assert found["failure_history"].tolist() == [3, 3, 0]


def test_init_proposes_causes_linings_and_the_purpose(tmp_path):
    pipes = pd.DataFrame(
        {
            "pipe_id": list("ABCD"),
            **{"diameter_mm": 150, "length_m": 30, "install_date": "1990-05-01"},
            "Netzteil": ["VL", "RL"] * 2,
            "Lining Type": ["Cement", "CIPP", "non-structural", ""],
            "Lining Date": "2012-03-01",
        }
    )
    causes = ["Corrosion", "3rd Party Damage", "Baggerschaden", "Hit by contractor", "White frost"]
    log = pd.DataFrame(
        {
            "pipe_id": "A",
            "failure_date": [f"201{n}-01-20" for n in range(5)],
            "Cause of break": causes,
        }
    )
    pipes.to_csv(tmp_path / "p.csv", index=False)
    log.to_csv(tmp_path / "f.csv", index=False)
    settings = started(
        tmp_path / "s", tmp_path / "p.csv", tmp_path / "f.csv", "--kind", "heating"
    ).settings
    assert settings.failures.not_deterioration == [
        "3RD PARTY DAMAGE",
        "BAGGERSCHADEN",
        "HIT BY CONTRACTOR",
    ]
    assert settings.rehabilitation.renewing_linings == ["CIPP"]
    assert (settings.pipes.columns.purpose, settings.units.longest_m) == ("Netzteil", 36)
    assert not re.search(r"(?i)water|\bmains?\b", (tmp_path / "s" / "pipefail.toml").read_text())
