import shutil
from pathlib import Path
from unittest.mock import Mock

import duckdb
import pandas as pd
import pytest

from pipefail_assets.errors import StudyError
from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.study.folder import Study
from pipefail_assets.warehouse.staging import finish_publishing, remove_outdated, staging
from pipefail_assets.warehouse.tables import RISK_RANKINGS
from pipefail_assets_tests.studies import published, written_study

RANKINGS = "from risk_rankings order by forecast_year, rank"


def test_the_csv_is_the_headline_ranking(town):
    ranking = published(
        town,
        "select risk_rankings.*, columns('^reason') from risk_rankings "
        "join reasons using (forecast_year, pipe_id) where forecast_year = 2022 order by rank",
    )
    sheet = pd.read_csv(
        town.published_ranking, dtype=(blank := {"imputed": "str", "purpose": "str"})
    )
    pd.testing.assert_frame_equal(sheet, ranking.astype(blank), check_dtype=False)
    assert ranking["rank"].tolist() == list(range(1, 3001))
    assert ranking["failures_per_km_year"].is_monotonic_decreasing


def test_users_text_stays_text(tmp_path):
    ids = ["=1+1", "@x", "-7", "x'); drop table pipes; --", "{{ 1 }}"]
    pipes = "".join(f"{name},+ODD,150,100,1950\n" for name in ids)
    study = written_study(
        tmp_path / "it's {{ odd }} é",
        f"pipe_id,material,diameter_mm,length_m,install_date\n{pipes}",
        "pipe_id,failure_date\n=1+1,2010-02-02",
    )
    run_study(study)
    assert set(published(study, RANKINGS)["pipe_id"]) == set(ids)
    sheet = pd.read_csv(study.published_ranking)
    assert set(sheet["pipe_id"]) == {"'=1+1", "'@x", *ids[2:]}
    assert set(sheet["material"]) == {"'+ODD"}


def test_a_lost_cache_loses_no_published_ranking(town):
    before = published(town, RANKINGS)
    shutil.rmtree(town.cache)
    summary = run_study(town, range(2022, 2023), "risk_rankings")
    assert "2017-2021. A run without --years renews them" in summary
    pd.testing.assert_frame_equal(published(town, RANKINGS), before)


def test_years_that_the_records_no_longer_allow_are_withdrawn_by_name(town):
    settings = town.folder / "pipefail.toml"
    settings.write_text(settings.read_text().replace("end = 2021-12-31", "end = 2014-12-31"))
    summary = run_study(Study.open(town.folder), up_to="failures")
    assert "No longer published, as the records do not allow it: 2017-2022." in summary
    assert published(town, RANKINGS).empty
    assert not town.published_ranking.exists()


def test_a_reader_of_the_published_database_blocks_nothing(town):
    with duckdb.connect(town.published_database, read_only=True):
        run_study(town, range(2016, 2017), "risk_rankings")
    assert published(town, RANKINGS)["forecast_year"].min() == 2016


def test_a_failed_write_leaves_the_year_as_it_was(town):
    with open_warehouse(town) as warehouse:
        rows = warehouse.frame("from risk_rankings where forecast_year = 2022")
        with pytest.raises(duckdb.ConversionException), warehouse.transaction():
            warehouse.replace(RISK_RANKINGS, 2022, rows.assign(rank="first"))
        assert warehouse.frame("from risk_rankings where forecast_year = 2022").equals(rows)


def test_an_outdated_file_that_is_open_gets_the_same_advice(town, monkeypatch):
    monkeypatch.setattr(Path, "unlink", Mock(side_effect=PermissionError))
    with pytest.raises(StudyError, match=r"renewal_plan\.xlsx. Close the program"):
        remove_outdated(town, ["renewal_plan.xlsx"])


def test_a_swap_that_an_open_file_prevented_is_finished_later(town, monkeypatch):
    old, replace = town.published_database.read_bytes(), Path.replace

    def refuse_the_csv(file, target):
        if file.suffix == ".csv":
            raise PermissionError
        return replace(file, target)

    with monkeypatch.context() as windows:
        windows.setattr(Path, "replace", refuse_the_csv)
        with pytest.raises(StudyError, match="Close the program"), staging(town) as folder:
            for file in (town.published_database, town.published_ranking):
                (folder / file.name).write_text("new")
    assert town.published_database.read_bytes() == old
    finish_publishing(town)
    assert [file.read_text() for file in (town.published_database, town.published_ranking)] == [
        "new",
        "new",
    ]
