"""Failures that are known by their place, on streets drawn by hand."""

import numpy as np
import pandas as pd
import pytest
import shapely

from pipefail_assets.errors import StudyError
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.intake.saving import layers, save
from pipefail_assets_tests.studies import intake_of, pipefail, started, written_study

STREETS = """
    pipe_id,material,diameter_mm,length_m,install_date,retired_date,status,wkt
    west,CI,150,,1950,,,"LINESTRING (1000 1000, 1100 1000)"
    twin,PVC,300,,1980,,,"LINESTRING (1000 1003, 1100 1003)"
    stub,CI,150,,1950,,,"LINESTRING (1100 1000, 1100 999)"
    renewed,PVC,150,,2015,,,"LINESTRING (1200 1000, 1300 1000)"
    cross,CI,150,,1950,,,"LINESTRING (1250 1008, 1250 1100)"
    old,CI,150,,1950,2015-06-01,,"LINESTRING (1400 1000, 1500 1000)"
    new,PVC,150,,2015-06-01,,,"LINESTRING (1400 1000, 1500 1000)"
    dead,CI,150,,1950,,abandoned,"LINESTRING (1600 1000, 1700 1000)"
    beside,CI,150,,1950,,,"LINESTRING (1600 1020, 1700 1020)"
"""
OF_PIPES = """
columns = { geometry = "wkt", retired_date = "retired_date" }
abandoned = { status = "abandoned" }
"""
OF_FAILURES = """
columns = { x = "x", y = "y", material = "material", diameter = "size" }
unknown_in = { pipe_id = "0" }
"""


def matched(folder, rows, pipes=STREETS, of_pipes=OF_PIPES):
    log = "\n".join(["pipe_id,failure_date,x,y,material,size", "west,2011-01-01,,,,", *rows])
    study = written_study(folder, pipes, log, of_pipes=of_pipes, of_failures=OF_FAILURES)
    return intake_of(study)[1]


@pytest.mark.parametrize(
    ("row", "outcome"),
    [
        (",2012-01-01,1050,1000.5,,", "west"),
        ("0,2012-01-01,1050,1002.5,,", "twin"),
        (",2012-01-01,1050,1001.2,PVC,300", "twin"),
        (",2012-01-01,1050,1001.8,cast iron,", "west"),
        (",2012-01-01,1250,1000,CI,150", "predates the pipe that now has its place"),
        (",2015-11-11,1250,1000,,", "predates the pipe that now has its place"),
        (",2016-01-01,1250,1000,CI,150", "renewed"),
        (",2012-01-01,1250,1050,,", "cross"),
        (",2012-01-01,1100,999.7,,", "west"),
        (",2012-01-01,1450,1001,,", "old"),
        (",2016-01-01,1450,1001,,", "new"),
        (",2012-01-01,1650,1001,,", "lies on an abandoned pipe"),
        (",2012-01-01,1650,1019,,", "beside"),
        (",2012-01-01,1050,969,,", "no pipe within reach"),
        ("gone,2012-01-01,1050,1000,,", "names a pipe that is not listed"),
        ("cross,2012-01-01,1050,1000,,", "cross"),
        (",2012-01-01,,,,", "names no pipe"),
        (",2012-01-01,0,0,,", "impossible coordinates"),
    ],
)
def test_a_failure_goes_to_its_pipe_or_to_none(tmp_path, row, outcome):
    found = matched(tmp_path, [row]).failures.iloc[-1]
    assert (found.pipe_id if pd.notna(found.pipe_key) else found.not_charged_because) == outcome


def test_a_match_keeps_its_method_its_distance_and_its_rival(tmp_path):
    rows = [",2012-01-01,1050,999,,", ",2013-01-01,1050,1001.4,,", "cross,2014-01-01,1253,1050,,"]
    found = matched(tmp_path, rows).failures[1:]
    assert found["match_method"].tolist() == ["place", "place", "id"]
    assert found["match_distance_m"].tolist() == pytest.approx([1, 1.4, 3])
    assert found["rival_pipe_id"].fillna("").tolist() == ["", "twin", ""]


def test_a_placed_failure_does_not_count_twice_with_a_named_one(tmp_path):
    log = matched(tmp_path, [",2011-01-01,1050,1000,,"])
    assert log.account["reason"].fillna("used").tolist() == ["used", "repeats a pipe and day"]
    assert len(log.failures) == len(log.charges) == 1


def test_failures_piled_on_one_point_go_to_no_pipe(tmp_path):
    rows = [f",2012-01-{day:02},1050,1000,," for day in range(1, 26)]
    assert matched(tmp_path, rows).failures["pipe_key"].count() == 1


@pytest.mark.parametrize("name", ["dead", "heir"])
def test_an_undated_pipe_takes_no_failure_of_the_abandoned_one_it_replaced(tmp_path, name):
    pipes = STREETS + f'    {name},PE,150,,,,,"LINESTRING (1600 1000, 1700 1000)"'
    log = matched(tmp_path, [",2012-01-01,1650,1001,,", "dead,2013-01-01,,,,"], pipes)
    assert log.failures["pipe_key"].count() == 1


def test_exploded_and_curved_lines_are_whole_pipes(tmp_path):
    pipes = """
        pipe_id,material,diameter_mm,length_m,install_date,retired_date,status,wkt
        west,CI,150,100,1950,,,"LINESTRING (1000 1000, 1100 1000)"
        west,CI,150,50,1950,,,"LINESTRING (1200 1000, 1250 1000)"
        arc,CI,150,,1950,,,"CIRCULARSTRING (1000 2000, 1100 2100, 1200 2000)"
    """
    log = matched(tmp_path, [",2012-01-01,1240,1000,,", ",2013-01-01,1100,2100,,"], pipes)
    assert log.failures["pipe_id"].tolist() == ["west", "west", "arc"]
    lengths = intake_of(Study.open(tmp_path))[0].pipes["length_m"]
    assert lengths.tolist() == pytest.approx([100 * np.pi, 150], rel=0.001)


def test_a_pipe_known_by_its_middle_reaches_half_its_length(tmp_path):
    pipes = """
        pipe_id,material,diameter_mm,length_m,install_date,x,y
        west,CI,150,200,1950,1000,1000
        short,CI,150,2,1950,1090,1040
    """
    log = matched(tmp_path, [",2012-01-01,1090,1000,,"], pipes, 'columns = { x = "x", y = "y" }')
    assert log.failures["pipe_id"].tolist() == ["west", "west"]


def test_a_simulated_log_without_ids_finds_its_pipes_and_spares_successors(tmp_path):
    pipes, failures = layers()
    survivors = pipes[pipes["retired_date"].isna()].drop(columns="retired_date")
    random = np.random.default_rng(0)
    along = pipes.set_index("pipe_id").geometry[failures["pipe_id"]]
    spots = shapely.line_interpolate_point(along, random.random(len(along)), normalized=True)
    noisy = shapely.get_coordinates(spots) + random.normal(0, 1, (len(along), 2))
    hidden = failures.set_geometry(shapely.points(noisy), crs=pipes.crs).drop(columns="pipe_id")
    files = save(survivors, tmp_path / "p.gpkg"), save(hidden, tmp_path / "f.gpkg")
    found = intake_of(started(tmp_path / "s", *files))[1].failures
    truth = failures.set_index(failures["failure_id"].astype(str))["pipe_id"][found["failure_id"]]
    is_gone = ~truth.isin(survivors["pipe_id"]).to_numpy()
    assert is_gone.sum() > 30
    assert found["pipe_key"][is_gone].notna().mean() < 0.02
    assert (found["pipe_id"].to_numpy() == truth.to_numpy())[~is_gone].mean() > 0.95


def in_degrees(folder, pipes, failure, of_failures=""):
    rows = [f"P{i},CI,150,90,1950,{pipes[0] + i / 1000},{pipes[1]}" for i in range(3)]
    return written_study(
        folder,
        "\n".join(["pipe_id,material,diameter_mm,length_m,install_date,x,y", *rows]),
        f"pipe_id,failure_date,x,y\nP0,2011-01-01,,\n{failure}",
        of_pipes='crs = "EPSG:4326"\ncolumns = { x = "x", y = "y" }',
        of_failures='columns = { x = "x", y = "y" }\n' + of_failures,
    )


@pytest.mark.parametrize(
    ("pipes", "failure", "message"),
    [
        ((43.4, -80.5), ",2012-01-01,-80.5,43.4", r"pipes\.csv has latitude and longitude swapped"),
        ((37.5, 127.0), ",2012-01-01,127,37.5", r"pipes\.csv has latitude and longitude swapped"),
        (
            (-80.5, 43.4),
            ",2012-01-01,43.4,-80.5",
            r"failures\.csv .* latitude and longitude swapped",
        ),
        ((9.1, 48.7), ",2012-01-01,48.7,9.1", r"failures\.csv .* latitude and longitude swapped"),
        (
            (-80.5, 43.4),
            ",2012-01-01,-79.4,43.7",
            r"failures\.csv lie nowhere near.*43.70 N, 79.40 W",
        ),
        ((-80.5, 43.4), ",2012-01-01,540000,4800000", r"failures\.csv .*another coordinate system"),
        ((540000, 4800000), ",2012-01-01,,", r"pipes\.csv, about .* are no place on earth"),
    ],
)
def test_places_that_cannot_be_right_get_their_cause_named(tmp_path, pipes, failure, message):
    with pytest.raises(StudyError, match=message):
        intake_of(in_degrees(tmp_path, pipes, failure))


def test_misplaced_failures_that_all_name_their_pipes_are_used_without_their_places(tmp_path):
    in_degrees(tmp_path, (-80.5, 43.4), "P1,2012-01-01,43.4,-80.5")
    result = pipefail("check", tmp_path)
    assert "2 failures on them" in result.stdout
    assert "failures.csv lie nowhere near the network" in result.stdout


def test_a_log_may_have_a_crs_of_its_own(tmp_path):
    study = in_degrees(tmp_path, (-81.0, 43.4), ",2012-01-01,500162,4805237", 'crs = "EPSG:26917"')
    found = intake_of(study)[1].failures.iloc[-1]
    assert (found.pipe_id, round(found.longitude, 3), round(found.latitude, 3)) == (
        "P2",
        -80.998,
        43.4,
    )
