"""Batches, from the inbox to the cleaned tables."""

import shutil
import threading
from datetime import date

import pandas as pd
import pytest

from pipefail_assets.intake.inbox import take_in
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import Ledger
from pipefail_assets.study.record import Record
from pipefail_assets_tests.intake.saving import SUFFIXES, layers, save
from pipefail_assets_tests.studies import NO_WAITING, drop, intake_of, started, written_study

PIPES = """
    pipe_id,material,diameter_mm,length_m,install_date
    A,CI,150,100,1955-06-01
    B,CI,150,80,1950-01-01
    C,PVC,200,50,2008-03-25
"""
HEADER = "failure_id,pipe_id,failure_date,status\n"


@pytest.fixture
def study(tmp_path):
    log = f"{HEADER}1,A,2011-02-13,done\n2,B,2012-03-14,done\n3,A,2013-04-15,done"
    settings = 'columns.failure_id = "failure_id"\ndrop.status = "cancelled"'
    return written_study(tmp_path, PIPES, log, of_failures=settings, more="end = 2013-12-31")


def standing(study):
    failures = intake_of(study)[1].failures
    return " ".join(failures["pipe_id"] + failures["failure_date"].dt.strftime("%y"))


def states(study):
    return [(batch.kind, *batch.state) for batch in Ledger(Record(study)).batches()]


@pytest.mark.parametrize(
    ("name", "rows", "failures"),
    [
        ("new.csv", "4,C,2014-01-20,done", "A11 B12 A13 C14"),
        ("overlap.csv", "3,A,2013-04-15,done\n4,C,2014-01-20,done", "A11 B12 A13 C14"),
        ("late.csv", "4,C,2010-05-20,done", "C10 A11 B12 A13"),
        ("other pipe.csv", "2,C,2012-03-14,done", "A11 C12 A13"),
        ("other day.csv", "2,B,2010-03-14,done", "B10 A11 A13"),
        ("cancels.csv", "2,B,2012-03-14,Cancelled", "A11 A13"),
        ("loses its date.csv", "2,B,,done\n4,C,2014-01-20,done", "A11 B12 A13 C14"),
        ("counts from 1.csv", "1,C,2014-01-20,done\n2,A,2014-02-20,done", "A11 B12 A13 C14 A14"),
        ("repeat break.csv", "1,A,2014-01-20,done\n2,C,2014-02-20,done", "A11 B12 A13 A14 C14"),
        ("both wrong.csv", "2,C,2010-03-15,done", "C10 A11 A13"),
        ("cancels without id.csv", ",B,2012-03-14,cancelled", "A11 A13"),
        ("cancels a double.csv", "92,B,2012-03-14,cancelled", "A11 B12 A13"),
        ("new ids.csv", "91,A,2011-02-13,done", "A11 B12 A13"),
        ("full/all.csv", "1,A,2011-02-13,done\n4,C,2014-01-20,done", "A11 C14"),
    ],
)
def test_a_batch_adds_corrects_or_withdraws(study, name, rows, failures):
    drop(study, name, HEADER + rows)
    assert standing(study) == failures


def test_the_same_content_is_one_batch_and_undoes_no_correction(study):
    first = drop(study, "a.csv", HEADER + "4,C,2014-01-20,done")
    take_in(study)
    drop(study, "b.csv", HEADER + "4,B,2014-01-20,done")
    take_in(study)
    shutil.copy(first, study.inbox / "a again.csv")
    assert standing(study) == "A11 B12 A13 B14"
    drop(study, "failures/a.csv", first.read_text())
    assert standing(study) == "A11 B12 A13 B14"
    assert len(states(study)) == 2


def test_a_batch_outlives_its_file_and_never_touches_it(study):
    path = drop(study, "a.csv", HEADER + "4,C,2014-01-20,done")
    before = path.read_bytes(), path.stat().st_mtime_ns
    assert intake_of(study)[1].period.end == date(2014, 1, 20)
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    shutil.rmtree(study.inbox)
    assert standing(study) == "A11 B12 A13 C14"


def test_a_file_beside_a_batch_declares_it(study):
    drop(study, "a.csv", "Rohr;Tag\nA;2/1/2011")
    take_in(study)
    assert states(study)[0][1] == "set aside"
    drop(
        study,
        "a.csv.toml",
        """
        kind = "failures"
        full = true
        export_date = 2012-12-31
        date_order = "day_first"
        columns = { pipe_id = "Rohr", failure_date = "Tag" }
        """,
    )
    assert standing(study) == "A11 A13"
    assert intake_of(study)[1].failures["failure_date"].iloc[0] == pd.Timestamp("2011-01-02")
    declaration = study.inbox / "a.csv.toml"
    declaration.write_text(declaration.read_text().replace("true", "false"))
    assert standing(study) == "A11 A11 B12 A13"
    assert states(study) == [("failures", "taken in", None)]


@pytest.mark.parametrize(
    "declaration", ['encoding = "klingon"', 'columns = "x"', "full = ", "ful = 1"]
)
def test_a_bad_declaration_sets_only_its_batch_aside(study, declaration):
    drop(study, "a.csv", HEADER + "4,C,2014-01-20,done")
    drop(study, "a.csv.toml", declaration)
    assert standing(study) == "A11 B12 A13"
    assert states(study)[0][1] == "set aside"


def test_a_header_alone_says_that_nothing_has_failed(study):
    drop(study, "a.csv", HEADER)
    drop(study, "a.csv.toml", "export_date = 2014-06-30")
    assert intake_of(study)[1].period.end == date(2014, 6, 30)


@pytest.mark.parametrize(
    ("contents", "kind", "failures", "retired"),
    [
        (f"{HEADER[:-1]},action\n4,C,2014-01-20,done,Replaced", "failures", 4, 0),
        ("pipe_id,date,WO Status\nC,2014-01-20,Closed\nB,2014-01-21,Cancelled", "failures", 4, 0),
        ("pipe_id,Completed Date,New Material\nA,2014-01-20,PE", "works", 3, 1),
        ("pipe_id,Completed Date\nA,2014-01-20", None, 3, 0),
        ("pipe_id,renewal_date,status\nA,2014-01-20,Done\nB,2014-01-20,Deferred", "works", 3, 1),
        ("pipe_id,date,work\nA,2014-01-20,Renewed\nB,2014-01-20,Valve replaced", "works", 3, 1),
        (
            "pipe_id,material,length_m,install_date,work_date,work\nA,PE,9,1955,2014-01-20,renewed",
            "works",
            3,
            1,
        ),
    ],
)
def test_failures_and_works_are_told_apart(study, contents, kind, failures, retired):
    drop(study, "a.csv", contents)
    inventories, log = intake_of(study)
    found = states(study)[0][0], len(log.failures), inventories.pipes["retired_date"].count()
    assert found == (kind, failures, retired)


@pytest.mark.parametrize(
    ("name", "contents", "reason"),
    [
        ("a.xlsx", "pipe_id,failure_date\nA,2014-01-01", "a.xlsx is not an Excel workbook"),
        ("a.csv", "", "a.csv is empty"),
        ("a.csv", "name,phone\nx,1", "neither of failures, nor of pipes"),
        ("a.csv", "pipe_id,failure_date\nA,1/2/2014", "leaves open date_order"),
        ("a.csv", "failure_date,note\n2014-01-01,x", "columns.pipe_id"),
        ("a.pdf", b"%PDF-1.4\0", "a PDF"),
    ],
)
def test_an_unreadable_batch_is_set_aside_and_holds_up_no_other(study, name, contents, reason):
    drop(study, name, contents)
    drop(study, "b.csv", HEADER + "4,C,2014-01-20,done")
    assert standing(study) == "A11 B12 A13 C14"
    (_, state, said), good = states(study)
    assert (state, good) == ("set aside", ("failures", "taken in", None))
    assert reason in said


def test_a_file_that_is_still_growing_waits(study):
    settings = study.folder / "pipefail.toml"
    settings.write_text(settings.read_text().replace("settle_seconds = 0", "settle_seconds = 1"))
    study, stop = Study.open(study.folder), threading.Event()
    path = drop(study, "a.csv", HEADER)
    drop(study, "b.csv.part", "half")

    def keep_writing():
        while not stop.wait(0.02):
            with path.open("a") as file:
                file.write("4,C,2014-01-20,done\n")

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        assert take_in(study) == ["a.csv"]
    finally:
        stop.set()
        writer.join()
    assert standing(study) == "A11 B12 A13 C14"
    assert len(states(study)) == 1


def test_the_start_of_a_file_gives_way_to_the_whole(study):
    drop(study, "a.csv", HEADER + "4,C,2014-01-2")
    take_in(study)
    drop(study, "a.csv", HEADER + "4,C,2014-01-20,done")
    assert standing(study) == "A11 B12 A13 C14"
    assert [state for _, state, _ in states(study)] == ["withdrawn", "taken in"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_batches_come_in_every_format(tmp_path, suffix):
    pipes, failures = layers()
    is_late, is_new = failures["failure_date"] >= "2022", pipes["install_date"] >= "2022"
    started(
        tmp_path,
        save(pipes[~is_new], tmp_path / "p.gpkg"),
        save(failures[~is_late], tmp_path / "f.gpkg"),
    )
    with (tmp_path / "pipefail.toml").open("a") as settings:
        settings.write(NO_WAITING)
    study = Study.open(tmp_path)
    (tmp_path / "made").mkdir()
    works = pipes[["pipe_id", "geometry"]][:1].assign(
        work="abandoned", date=pd.Timestamp("2025-03-01")
    )
    for name, layer in (("breaks", failures[is_late]), ("mains", pipes), ("works", works)):
        save(layer.to_crs(4326), tmp_path / "made" / f"{name}.{suffix}")
    for path in (tmp_path / "made").glob("*.*"):
        shutil.move(path, study.inbox)
    inventories, log = intake_of(study)
    assert sorted(states(study)) == [
        (kind, "taken in", None) for kind in ("failures", "pipes", "works")
    ]
    assert inventories.exports["export_date"].dt.year.tolist() == [2021, 2024]
    assert inventories.latest["pipe_id"].tolist() == pipes["pipe_id"].tolist()
    assert inventories.latest["retired_date"].iloc[0] == pd.Timestamp("2025-03-01")
    assert log.failures["pipe_key"].count() == len(
        failures.drop_duplicates(["pipe_id", "failure_date"])
    )
    assert log.failures["match_distance_m"].max() < 0.1


def test_works_renew_and_abandon_pipes(study):
    drop(
        study,
        "works.csv",
        """
        Pipe ID,Completion date,Work,New material
        A,2012-06-01,Renewed,
        B,2013-06-01,Abandoned,
        C,2008-05-01,Replaced,PE
        A,2020-06-01,Renewed,PE
        X,2013-06-01,Renewed,
        B,2013-07-01,Flushed,
        """,
    )
    inventories, log = intake_of(study)
    lives = inventories.pipes.assign(retired=inventories.pipes["retired_date"].dt.year.fillna(0))
    assert lives[["pipe_id", "material", "install_year", "retired"]].to_numpy().tolist() == [
        ["A", "CI", 1955, 2012],
        ["B", "CI", 1950, 2013],
        ["C", "PVC", 2008, 0],
        ["A", "PVC", 2012, 2020],
        ["A", "PE", 2020, 0],
    ]
    assert log.failures["pipe_key"].tolist() == [0, 1, 3]
    reasons = inventories.account.query("role == 'works'")["reason"].dropna().tolist()
    assert reasons == ["names a pipe that is not listed", "neither renewed nor abandoned"]


@pytest.mark.parametrize("laid", ["1955-06-01", "2014-06-10"])
def test_a_later_export_does_not_repeat_a_work_whether_it_shows_it_or_not(study, laid):
    drop(study, "works.csv", "pipe_id,renewal_date,material\nA,2014-06-01,PE")
    drop(study, "mains 2015-03.csv", PIPES.replace("1955-06-01", laid))
    latest = intake_of(study)[0].latest.query("pipe_id == 'A'")
    assert latest["install_year"].tolist() == [1955, 2014]
    assert latest["retired_date"].iloc[0] == pd.Timestamp("2014-06-01")
