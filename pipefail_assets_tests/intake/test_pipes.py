import re

import pandas as pd
import pytest

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.files import limits
from pipefail_assets.intake.pipes import clean_pipes
from pipefail_assets_tests.studies import written_study

HEADER = "pipe_id,material,diameter_mm,length_m,install_date"


def cleaned(folder, text, settings=""):
    return clean_pipes(written_study(folder, text, of_pipes=settings))


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\nA,CI,150,1100.5,1955-06-01\nB,PVC,200,50,2012-03-25",
        f"\ufeff{HEADER}\r\nB,PVC,200,50,2012-03-25\r\nA,CI,150,1100.5,1955-06-01\r\n",
        f"Mains, 2024\n\n{HEADER}\n\nA,CI,150,1100.5,1955-06-01\n,,,,\nB,PVC,200,50,2012-03-25",
        f"{HEADER.replace(',', ';')}\nA;CI;150;1.100,5;01.06.1955\nB;PVC;200;50;25.03.2012",
        f"{HEADER.replace(',', chr(9))}\nA\tci\t150 mm\t1 100.5\t6/1/1955\n"
        "B\t pvc \t200\t50\t3/25/2012",
        'Pipe ID, MATERIAL, Diameter (mm), Length (m), Install Date\nA, "CI", 150, "1,100.5", '
        "1 June 1955\nB, PVC, 200.0, 50, 2012-03-25T00:00:00Z",
        f'{HEADER},note\nA,CI,150,1100.5,1955-06-01\nB,PVC,200,50,2012-03-25,"two\nlines"',
        f"{HEADER}\nA,CI,150,1100.5,1955-06-01,\nB,PVC,200,50,2012-03-25,",
        f"{HEADER}\nA,CI,150,1100.5,1955-06-01\n{HEADER}\nB,PVC,200,50,2012-03-25\nTotal,,,1150.5,",
        f"{HEADER}\nA,CI,150,1100.5,1955-06-01\nB,PVC,200,50,2012-03-25\n---\nExported by the GIS",
        f"{HEADER}\nA,\uff23\uff29,\uff11\uff15\uff10,1\u00a0100.5,1955-06-01\nB,PVC,200,50,2012-03-25",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    pipes = cleaned(tmp_path, text).pipes
    assert pipes[HEADER.split(",")].to_numpy().tolist() == [
        ["A", "CI", 150, 1100.5, pd.Timestamp("1955-06-01")],
        ["B", "PVC", 200, 50, pd.Timestamp("2012-03-25")],
    ]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("", "", "is empty"),
        (HEADER, "", "has a header but no rows"),
        (
            "pipe_id,material,diameter_mm,lenght_m,install_date\nA,CI,1,1,1950",
            "",
            'no column "length_m". The nearest is "lenght_m"',
        ),
        (f"{HEADER},material\nA,CI,150,9,1950,DI", "", '2 columns named "material"'),
        (f"{HEADER}\nA,CI,150,9,1950\nB,CI,150,9,5,1950", "", "does not fit its header"),
        (f"{HEADER}\nA,CI,150,9,5,1950\nB,CI,150,9,1950", "", "does not fit its header"),
        (f'{HEADER}\nA,"CI,150,9,1950\nB,CI,150,9,1950', "", "does not fit its header"),
        (f"{HEADER}\nA,CI,150,9,1/2/1950", "", 'row 2: "1/2/1950" can be read in two ways'),
        (f"{HEADER}\nA,CI,150,9,13/2/1950\nB,CI,150,9,2/13/1950", "", "in opposite ways"),
        (f'{HEADER},note\nA,CI,150,9,1950,"Mill\nB,CI,150,9,1950,6"', "", "row 2: a quote opens"),
        (f"{HEADER}\nA,CI,150,9,13/2/20", "", "two-digit year"),
        (f'{HEADER}\nA,CI,150,"1,250",1950', "", '"1,250" can be read in two ways'),
        (f"{HEADER.replace(',', ';')}\nA;CI;1.200;9;1950", "", '"1.200" can be read in two ways'),
        (f"{HEADER}\nA,CI,150,long,1950", "", "which should hold numbers"),
        (f"{HEADER}\nA,CI,6,9,1950", "", "Check diameter_unit"),
        (f"{HEADER}\nA,CI,150,,1950", "", "No pipe has a length"),
        (f"{HEADER}\nA,CI,150,9,1950", 'keep = { material = "PVC" }', "no usable pipe"),
        (
            f"{HEADER}\nA,CI,150,9,13/2/1950\nB,CI,150,9,14/2/1950\nC,CI,150,9,15/2/1950",
            'date_order = "month_first"',
            'contradicts date_order = "month_first"',
        ),
        (
            f"{HEADER},x,y\nA,CI,150,90,1950,-80.51,43.4\nB,CI,150,90,1950,-80.52,43.4",
            'columns = { x = "x", y = "y" }',
            "look like longitude and latitude",
        ),
    ],
)
def test_a_file_that_cannot_be_read_for_sure_gets_its_cause_named(
    tmp_path, text, settings, message
):
    with pytest.raises(StudyError, match=re.escape(message)):
        cleaned(tmp_path, text, settings)


def test_a_file_past_the_row_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1)
    with pytest.raises(StudyError, match="which is the limit"):
        clean_pipes(written_study(tmp_path))


def test_no_pipe_is_lost_to_a_bad_attribute(tmp_path):
    inventory = cleaned(
        tmp_path,
        f"""{HEADER}
A,CI,150,10,1950
B,CI,150,30,1950
C,CI,150,900,2015
D,,,,
E,XXX,-1,-5,1899-12-30
F,CI,wide,40,9999-12-31""",
        'unknown = ["xxx"]',
    )
    pipes = inventory.pipes.set_index("pipe_id")
    assert pipes["length_m"].tolist() == [10, 30, 900, 20, 20, 40]
    assert pipes["length_assumed"].tolist() == [False, False, False, True, True, False]
    assert pipes.loc[["D", "E"]].filter(like="_imputed").all(axis=None)
    assert pipes.loc[["D", "E"], "install_date"].isna().all()
    assert inventory.account["used"].all()
    assert (
        inventory.account["note"].iloc[5]
        == "unreadable diameter_mm; no diameter_mm; impossible install_date"
    )


def test_every_row_is_used_or_set_aside_with_a_reason(tmp_path):
    inventory = cleaned(
        tmp_path,
        f"""{HEADER},retired,status
A,CI,150,10,1950,,active
A,CI,150,10,1950,,active

,CI,150,10,1950,,active
B,CI,150,10,1950,,Planned
C,PVC,150,10,2015,,active
C,CI,150,10,1950,,active
D,CI,150,10,1950,2015-05-05,active
D,PVC,150,10,2015-05-05,,active""",
        'drop = { status = "planned" }\ncolumns = { retired_date = "retired" }',
    )
    assert inventory.account.set_index("row_number")["reason"].fillna("used").to_dict() == {
        2: "used",
        3: "repeats another row",
        5: "no pipe id",
        6: "left out by the filter on status",
        7: "used",
        8: "its id repeats with other values",
        9: "used",
        10: "used",
    }
    assert inventory.pipes["material"].tolist() == ["CI", "PVC", "CI", "PVC"]


@pytest.mark.parametrize(
    ("written", "kept"), [("7.0 12.0", "12 7"), ("7.0 7.1", "7.0 7.1"), ("007 7", "007 7")]
)
def test_ids_are_the_utilitys_own(tmp_path, written, kept):
    rows = [f"{name},CI,150,9,1950" for name in written.split()]
    assert cleaned(tmp_path, "\n".join([HEADER, *rows])).pipes["pipe_id"].tolist() == kept.split()


def test_a_placeholder_retires_no_pipe(tmp_path):
    rows = [f"P{year},CI,150,9,{year},1970-01-01" for year in range(1960, 1990)]
    text = "\n".join([f"{HEADER},retired", *rows, "Q,CI,150,9,1950,2015-05-05"])
    pipes = cleaned(tmp_path, text, 'columns.retired_date = "retired"').pipes
    assert pipes.dropna(subset="retired_date")["pipe_id"].tolist() == ["Q"]


def test_many_diameters_of_zero_are_unknown_and_not_a_wrong_unit(tmp_path):
    text = f"{HEADER}\nA,CI,0,9,1950\nB,CI,0,9,1950\nC,CI,150,9,1950"
    assert cleaned(tmp_path, text).pipes["diameter_imputed"].tolist() == [True, True, False]


def test_a_pipe_whose_id_reads_like_a_total_is_kept(tmp_path):
    text = f"{HEADER}\nSomme Nord,CI,150,9,1950\nSomme,,150,9,"
    assert cleaned(tmp_path, text).pipes["pipe_id"].tolist() == ["Somme Nord"]


@pytest.mark.parametrize(
    ("unit", "sizes"),
    [
        ("mm", ["6 in", "150", "15cm"]),
        ("in", ["6", "DN150", "150 mm"]),
        ("mixed", ["6", "150", "150mm"]),
    ],
)
def test_inches_and_millimetres_may_share_a_column(tmp_path, unit, sizes):
    text = HEADER + "".join(f"\nP{i},CI,{size},9,1950" for i, size in enumerate(sizes))
    pipes = cleaned(tmp_path, text, f'diameter_unit = "{unit}"').pipes
    assert pipes["diameter_mm"].tolist() == pytest.approx([152.4, 150, 150])


def test_dates_that_a_spreadsheet_has_half_converted_are_refused(tmp_path):
    days = [
        f"1960-{day:02}-{day % 7 + 1:02}" if day < 13 else f"{day}/03/1960" for day in range(1, 29)
    ]
    with pytest.raises(StudyError, match="day and month swapped"):
        cleaned(tmp_path, HEADER + "".join(f"\nP{day},CI,150,9,{day}" for day in days))


def test_units_are_converted(tmp_path):
    settings = 'length_unit = "ft"\ndiameter_unit = "in"'
    pipes = cleaned(tmp_path, f"{HEADER}\nA,CI,6,100,1950", settings).pipes
    assert pipes[["diameter_mm", "length_m"]].iloc[0].tolist() == pytest.approx([152.4, 30.48])


def test_longitude_and_latitude_become_metres(tmp_path):
    pipes = cleaned(
        tmp_path,
        f"{HEADER},x,y\nA,CI,150,9,1950,9,48\nB,CI,150,9,1950,9,48.01\nC,CI,150,9,1950,0,0",
        'crs = "EPSG:4326"\ncolumns = { x = "x", y = "y" }',
    ).pipes
    assert pipes["y"].diff().iloc[1] == pytest.approx(1112, abs=2)
    assert pipes["x"].isna().tolist() == [False, False, True]


def test_a_side_table_lends_places_and_features(tmp_path):
    (tmp_path / "roads.csv").write_text(
        "id;x1;x2;y1;y2;traffic;surface\n1;1000;3000;500;700;12,5;Paved\n2;0;4000;0;900;;gravel\n"
        "3;1;1;1;1;1;a\n4;1;1;1;1;1;a\n4;2;2;2;2;2;b\n"
    )
    inventory = cleaned(
        tmp_path,
        f"{HEADER},road\nA,CI,150,9,1950,1.0\nB,CI,150,9,1950,2\nC,CI,150,9,1950,4",
        """
        features = ["traffic", "surface"]
        columns = { x = ["x1", "x2"], y = ["y1", "y2"], street_id = "road" }
        [[pipes.joins]]
        file = "roads.csv"
        on = "road"
        key = "id"
        columns = ["x1", "x2", "y1", "y2", "TRAFFIC", "surface"]
        """,
    )
    assert inventory.pipes[["x", "y"]].fillna(-1).to_numpy().tolist() == [
        [2000, 600],
        [4000, 900],
        [-1, -1],
    ]
    assert inventory.attributes.astype(object).fillna("").to_numpy().tolist() == [
        [0, "traffic", 12.5, ""],
        [0, "surface", "", "PAVED"],
        [1, "surface", "", "GRAVEL"],
    ]
    roads = inventory.account.query("file_name == 'roads.csv'")
    assert roads["reason"].fillna("used").tolist() == [
        *["used"] * 2,
        "no pipe refers to it",
        *["its key repeats with other values"] * 2,
    ]
