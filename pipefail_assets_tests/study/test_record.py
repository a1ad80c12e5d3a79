import sqlite3
from contextlib import closing

import pytest

from pipefail_assets.errors import StudyError
from pipefail_assets.study.record import FORMAT_VERSION, Record
from pipefail_assets_tests.studies import written_study


def store(study, script):
    (study.state / "record").mkdir(parents=True)
    with closing(sqlite3.connect(study.state / "record" / "record.sqlite")) as db:
        db.executescript(script)


def test_a_record_in_the_first_format_opens(tmp_path):
    study = written_study(tmp_path)
    store(
        study,
        """
        create table inputs (role text primary key, file_name text not null, sha256 text not null);
        create table published_years (forecast_year integer primary key);
        insert into published_years values (2014), (2013);
        pragma user_version = 1;
        """,
    )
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
