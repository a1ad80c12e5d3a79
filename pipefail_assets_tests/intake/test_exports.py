"""Several dated exports as one history."""

import pandas as pd
import pytest

from pipefail_assets.errors import StudyError
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.studies import intake_of

HEADER = "pipe_id,material,diameter_mm,length_m,install_date,street,wkt,was"
COLUMNS = 'columns = { street_id = "street", geometry = "wkt", former_id = "was" }'
DAYS = ("2015-12-31", "2018-06-30", "2020-12-31")


def pipe(name, length=100, laid="1950-01-01", material="CI", street="", start=None, was=""):
    line = (
        "" if start is None else f'"LINESTRING ({1000 + start} 5000, {1000 + start + length} 5000)"'
    )
    return f"{name},{material},150,{length},{laid},{street},{line},{was}"


def history(folder, exports, failures=()):
    """A failure is its id, its day and perhaps how far along the street it lies."""
    sections = []
    for number, rows in enumerate(exports):
        (folder / f"{number}.csv").write_text("\n".join([HEADER, pipe("Z", 7, "1930"), *rows]))
        name = "[pipes]" if number == len(exports) - 1 else "[[pipes.earlier]]"
        sections.append(f'{name}\nfile = "{number}.csv"\nexport_date = {DAYS[number]}\n{COLUMNS}\n')
    rows = [
        f"{name},{day},{1000 + at[0]},5000" if at else f"{name},{day},,"
        for name, day, *at in failures
    ]
    (folder / "log.csv").write_text(
        "\n".join(["pipe_id,failure_date,x,y", "Z,2010-01-01,,", *rows])
    )
    (folder / "pipefail.toml").write_text(
        "".join(reversed(sections))
        + '[failures]\nfile = "log.csv"\ncolumns = { x = "x", y = "y" }\n'
        + "[records]\nstart = 2010-01-01\nend = 2020-12-31"
    )
    return intake_of(Study.open(folder))


def changes(inventories):
    rows = inventories.changes.fillna("").sort_values(["export_date", "pipe_id", "change"])
    return [" ".join(filter(None, row)) for row in rows.to_numpy()[:, 1:]]


def charged(inventories, log, number):
    """The pipe of each failure in one inventory, with a star for a retired one."""
    pipes = inventories.pipes.query("inventory == @number and pipe_id != 'Z'")
    rows = log.charges.merge(pipes, on="pipe_key").sort_values("failure_date")
    return (rows["pipe_id"] + rows["retired_date"].notna().map({True: "*", False: ""})).tolist()


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        ("1950-01-01", "1955-01-01", "A corrected A install_year from 1950 to 1955"),
        ("1950-01-01", "2013-06-01", "A corrected A install_year from 1950 to 2013"),
        ("1950-01-01", "2015-06-01", "A replaced"),
        ("1950-01-01", "2017", "A replaced"),
        ("2015-03-01", "2016-01-10", "A corrected A install_year from 2015 to 2016"),
        ("", "2015-06-01", "A corrected A install_year from blank to 2015"),
        ("", "2017-06-01", "A replaced"),
    ],
)
def test_a_changed_date_is_a_correction_unless_it_is_recent(tmp_path, before, after, change):
    inventories, _ = history(tmp_path, [[pipe("A", laid=before)], [pipe("A", laid=after)]])
    assert changes(inventories) == [change]


def test_a_replaced_pipe_keeps_its_failures(tmp_path):
    exports = [[pipe("A")], [pipe("A", laid="2017-05-01", material="PVC")]]
    found = history(
        tmp_path, exports, [("A", "2012-01-01"), ("A", "2017-04-30"), ("A", "2019-01-01")]
    )
    assert charged(*found, 1) == ["A*", "A*", "A"]
    assert found[0].latest["retired_date"].max() == pd.Timestamp("2017-05-01")


def test_pipes_come_and_go_and_each_inventory_knows_only_its_past(tmp_path):
    exports = [[pipe("A"), pipe("B", 50, "1960")], [pipe("B", 50, ""), pipe("C", 70, "2017")]]
    inventories, log = history(tmp_path, exports, [("A", "2012-01-01"), ("C", "2019-01-01")])
    assert changes(inventories) == ["A retired", "C added"]
    assert (charged(inventories, log, 0), charged(inventories, log, 1)) == (["A"], ["A*", "C"])
    latest = inventories.latest.set_index("pipe_id")
    assert latest["retired_date"]["A"] == pd.Timestamp(DAYS[1])
    assert latest["install_date"]["B"].year == 1960


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (pipe("A"), pipe("N")),
        (pipe("A", start=0), pipe("N", 100.4, "1952", start=0.3)),
        (pipe("A", street="High"), pipe("N", 97, street="High")),
        (pipe("A"), pipe("N", 98, "1960", "DI", was="a")),
    ],
)
def test_a_renumbered_pipe_is_found_under_either_id(tmp_path, old, new):
    found = history(tmp_path, [[old], [new]], [("A", "2012-01-01"), ("N", "2013-01-01")])
    assert "N renumbered A" in changes(found[0])
    assert (charged(*found, 0), charged(*found, 1)) == (["A", "A"], ["N", "N"])
    assert found[1].failures["match_method"].tolist()[1:] == ["former id", "id"]


def test_a_new_pipe_in_the_old_ones_place_inherits_nothing(tmp_path):
    exports = [[pipe("A", start=0)], [pipe("N", laid="2017-01-01", start=0, was="A")]]
    failures = [("A", "2012-01-01"), ("", "2013-01-01", 50), ("", "2017-06-01", 50)]
    found = history(tmp_path, exports, failures)
    assert changes(found[0]) == ["A retired", "N added"]
    assert charged(*found, 1) == ["A*", "A*", "N"]


def test_another_material_without_a_date_is_a_replacement(tmp_path):
    exports = [[pipe("A")], *[[pipe("A", laid="", material="PE")]] * 2]
    found = history(tmp_path, exports, [("A", "2012-01-01"), ("A", "2019-01-01")])
    assert changes(found[0]) == ["A replaced"]
    assert charged(*found, 2) == ["A*", "A"]


def test_a_split_is_found_although_its_lines_were_resurveyed(tmp_path):
    parts = [pipe("B", 75, start=0), pipe("C", 25, start=75)]
    exports = [[pipe("A", start=0)], [part.replace("5000", "5003") for part in parts]]
    assert charged(*history(tmp_path, exports, [("A", "2011-01-01", 90)]), 1) == ["C"]


def test_two_pipes_that_swap_their_ids_keep_their_own_failures(tmp_path):
    others = [pipe(name, start=5000 + 200 * i) for i, name in enumerate("PQRSTU")]
    before = [pipe("A", start=0), pipe("B", 40, "1970", start=2000)]
    after = [pipe("B", start=0), pipe("A", 40, "1970", start=2000)]
    failures = [("A", "2011-01-01"), ("A", "2019-01-01")]
    found = history(tmp_path, [before + others, after + others], failures)
    assert changes(found[0]) == ["A renumbered B", "B renumbered A"]
    assert charged(*found, 1) == ["B", "A"]


@pytest.mark.parametrize("keeper", ["A", "B"])
def test_a_split_pipes_failures_go_by_place(tmp_path, keeper):
    exports = [[pipe("A", start=0)], [pipe(keeper, 75, start=0), pipe("C", 25, start=75)]]
    failures = [("A", "2011-01-01", 90), ("A", "2012-01-01", 80), ("A", "2013-01-01", 10)]
    inventories, log = history(tmp_path, exports, [*failures, ("C", "2017-01-01", 90)])
    assert changes(inventories) == [f"{keeper} split A", "C split A"]
    assert charged(inventories, log, 0) == ["A"] * 4
    assert charged(inventories, log, 1) == ["C", "C", keeper, "C"]
    assert inventories.latest["original_length_m"].tolist() == [100, 100, 7]


@pytest.mark.parametrize("street", ["High", ""])
def test_without_places_they_go_by_length(tmp_path, street):
    parts = [pipe("A", 75, street=street), pipe("C", 25, street=street)]
    failures = [("A", f"{year}-01-01") for year in (2011, 2012, 2013, 2014, 2019, 2020)]
    found = history(tmp_path, [[pipe("A", street=street)], parts], failures)
    assert sorted(charged(*found, 1)[:4]) == ["A", "A", "A", "C"]
    assert charged(*found, 1)[4:] == ["A", "A"]


def test_history_and_original_length_pass_through_two_splits(tmp_path):
    halves = [pipe("B", 50, start=0), pipe("C", 50, start=50)]
    thirds = [halves[0], pipe("D", 30, start=50), pipe("E", 20, start=80)]
    failures = [("A", "2011-01-01", 90), ("E", "2012-01-01", 95)]
    found = history(tmp_path, [[pipe("A", start=0)], halves, thirds], failures)
    assert [charged(*found, number) for number in range(3)] == [["A"] * 2, ["C"] * 2, ["E"] * 2]
    assert found[0].latest["original_length_m"].tolist() == [100, 100, 100, 7]


def test_the_renewed_part_of_a_pipe_takes_its_failures_with_it(tmp_path):
    parts = [pipe("A", 40, start=0), pipe("N", 60, "2017-03-01", "PVC", start=40)]
    failures = [("A", "2011-01-01", 20), ("A", "2012-01-01", 70), ("A", "2019-01-01", 70)]
    found = history(tmp_path, [[pipe("A", start=0)], parts, parts], failures)
    assert changes(found[0]) == ["A partly retired", "N added"]
    assert charged(*found, 1) == charged(*found, 2) == ["A", "A*", "A"]


def test_merged_pipes_pool_their_failures(tmp_path):
    exports = [[pipe("A", 60, start=0), pipe("B", 40, start=60)], [pipe("A", start=0)]]
    found = history(tmp_path, exports, [("A", "2011-01-01"), ("B", "2012-01-01")])
    assert changes(found[0]) == ["A merged A", "A merged B"]
    assert charged(*found, 1) == ["A", "A"]


def test_a_pipe_that_one_export_missed_comes_back_whole(tmp_path):
    found = history(tmp_path, [[pipe("A")], [], [pipe("A")]], [("A", "2019-01-01")])
    assert found[0].latest["retired_date"].isna().all()
    assert charged(*found, 2) == ["A"]


@pytest.mark.parametrize(
    ("later", "message"),
    [
        ([pipe(9 - i, start=500 * i) for i in range(10)], "many ids stand for other pipes"),
        ([pipe(i, 328) for i in range(10)], "3.28 times as long"),
    ],
)
def test_exports_that_do_not_describe_one_network_are_refused(tmp_path, later, message):
    with pytest.raises(StudyError, match=message):
        history(tmp_path, [[pipe(i, start=500 * i) for i in range(10)], later])
