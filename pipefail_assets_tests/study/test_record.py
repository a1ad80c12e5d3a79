import sqlite3
from contextlib import closing

import pytest

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import file_hash
from pipefail_assets.study.record import FORMAT_VERSION, Record
from pipefail_assets_tests.studies import pipefail, published, written_study

FIRST_FORMAT = """
    create table inputs (role text primary key, file_name text not null, sha256 text not null);
    create table published_years (forecast_year integer primary key);
    insert into published_years values (2014), (2013);
    pragma user_version = 1;
"""


def store(study, script):
    (study.state / "record").mkdir(parents=True)
    with closing(sqlite3.connect(study.state / "record" / "record.sqlite")) as db:
        db.executescript(script)


def test_a_record_in_the_first_format_opens(tmp_path):
    study = written_study(tmp_path)
    store(study, FIRST_FORMAT)
    assert Record(study).published_years() == [2013, 2014]


def test_a_record_from_a_newer_release_is_refused(tmp_path):
    study = written_study(tmp_path)
    store(study, f"pragma user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(StudyError, match="newer pipefail"):
        Record(study)


def test_a_changed_file_replaces_its_earlier_copy(tmp_path):
    study, file = written_study(tmp_path), tmp_path / "log.csv"
    for text in ("first", "second"):
        file.write_text(text)
        Record(study).keep_inputs({"failures": file})
    assert [copy.read_text() for copy in (study.state / "record/inputs").iterdir()] == ["second"]


def test_a_whole_study_of_the_first_format_runs_from_its_record(tmp_path):
    study = written_study(tmp_path)
    rows = [
        (role, f"{role}.csv", file_hash(tmp_path / f"{role}.csv")) for role in ("pipes", "failures")
    ]
    store(study, f"{FIRST_FORMAT} insert into inputs values {rows[0]}, {rows[1]};")
    (study.state / "record" / "inputs").mkdir()
    for _, name, sha256 in rows:
        (tmp_path / name).rename(study.state / "record" / "inputs" / sha256)
    assert pipefail("run", tmp_path, "--years", 2013).exit_code == 0
    assert published(study, "from risk_rankings")["pipe_id"].tolist() == ["A", "B"]
    assert Record(study).published_years() == [2013, 2014]
