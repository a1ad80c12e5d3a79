from datetime import date

import numpy as np
import pandas as pd
import pytest

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.failures import clean_failures
from pipefail_assets.intake.pipes import clean_pipes
from pipefail_assets.intake.record_period import last_plausible_day, proposed_start, quiet_years
from pipefail_assets.study.period import Period
from pipefail_assets_tests.studies import written_study

PIPES = """
    pipe_id,material,diameter_mm,length_m,install_date,retired_date
    10,CI,150,100,1955-06-01,
    20,PVC,200,50,2012-03-25,
    30,CI,150,80,1950-01-01,2013-05-01
    30,PVC,150,80,2013-06-01,
    40,CI,150,80,,
"""


def cleaned(folder, failures, pipes=PIPES, **settings):
    retired = 'columns = { retired_date = "retired_date" }'
    study = written_study(folder, pipes, failures, of_pipes=retired, **settings)
    return clean_failures(study, clean_pipes(study))


def test_every_row_is_charged_to_its_pipe_or_set_aside_with_a_reason(tmp_path):
    rows = {
        "10,2011-02-13 08:00,main": "used",
        "10.0,2011-02-13 17:30,main": "repeats a pipe and day",
        "20,2012-03-24,main": "predates the pipe that now has its id",
        "20,2012-03-25,MAIN": "used",
        "30,2012-04-01,main": "used",
        "30,2013-05-15,main": "after its pipe was retired",
        "30,2014-01-01,main": "used",
        "40,2014-02-02,main": "used",
        "99,2014-03-03,main": "names a pipe that is not listed",
        ",2014-04-04,main": "names no pipe",
        "10,,main": "no date",
        "10,last week,main": "unreadable date",
        "10,2009-12-31,main": "before the records start",
        "10,2091-01-01,main": "dated in the future",
        "10,2014-05-05,service": "left out by the filter on kind",
    }
    log = cleaned(
        tmp_path, "\n".join(["pipe_id,failure_date,kind", *rows]), of_failures='keep.kind = "Main"'
    )
    assert log.account["reason"].fillna("used").tolist() == list(rows.values())
    # Failures of pipes that are gone stay in the network's history, on no pipe.
    assert log.failures["pipe_key"].fillna(-1).tolist() == [0, -1, 1, 2, -1, 3, 4, -1, -1]
    assert log.period.end == date(2014, 4, 4)


@pytest.mark.parametrize(
    ("retired", "successor_laid"),
    [
        ("2015", "2015"),
        ("2015-09-08", "2015-02-01"),
        ("2015-09-08", ""),
        ("2016-05-05", "2015-12-01"),
    ],
)
def test_an_id_passes_from_a_pipe_to_its_successor(tmp_path, retired, successor_laid):
    pipes = f"""
        pipe_id,material,diameter_mm,length_m,install_date,retired_date
        A,PVC,150,80,{successor_laid},
        A,CI,150,80,1950,{retired}
    """
    log = cleaned(tmp_path, "pipe_id,failure_date\nA,2015-03-03\nA,2016-03-03", pipes)
    assert log.failures["pipe_key"].tolist() == [0, 1]


def test_dates_that_may_start_with_a_two_digit_year_are_refused(tmp_path):
    with pytest.raises(StudyError, match="two-digit year"):
        cleaned(tmp_path, "pipe_id,failure_date\n10,14-02-13\n10,15-03-30")


def test_a_stated_end_cuts_the_log(tmp_path):
    log = cleaned(
        tmp_path, "pipe_id,failure_date\n10,2011-02-13\n10,2013-01-10", more="end = 2013-01-09"
    )
    assert log.account["reason"].fillna("used").tolist() == ["used", "after the records end"]
    assert log.period.end == date(2013, 1, 9)


def test_a_log_with_no_usable_failure_says_why(tmp_path):
    with pytest.raises(StudyError, match=r"no usable failure \(names a pipe that is not listed: 1"):
        cleaned(tmp_path, "pipe_id,failure_date\n99,2011-02-13")


def steady_log(first, last, count, *strays):
    days = np.random.default_rng(0).choice(pd.date_range(first, last), count)
    return pd.Series(pd.to_datetime([first, last, *days, *strays]))


@pytest.mark.parametrize(
    ("days", "start", "end"),
    [
        (steady_log("2005-01-03", "2015-10-25", 900), "2005-01-01", "2015-10-25"),
        (steady_log("2005-06-20", "2015-10-25", 900), "2005-06-01", "2015-10-25"),
        (
            steady_log(
                "2005-01-03",
                "2015-10-25",
                900,
                "1900-01-01",
                "2003-05-05",
                "2004-09-09",
                "2021-03-03",
                "2105-01-01",
            ),
            "2005-01-01",
            "2015-10-25",
        ),
        (steady_log("2005-09-03", "2015-10-25", 10), "2005-01-01", "2015-10-25"),
        (steady_log("2005-09-03", "2015-10-25", 10, "1905-05-05"), "2005-01-01", "2015-10-25"),
        (pd.Series(pd.to_datetime(["2005-09-03"])), "2005-01-01", "2005-09-03"),
    ],
)
def test_stray_dates_do_not_stretch_the_records(days, start, end):
    assert (str(proposed_start(days)), str(last_plausible_day(days))) == (start, end)


@pytest.mark.parametrize(
    ("counts", "start", "quiet"),
    [
        ([5, 4, 6, 5, 5, 4, 6, 5, 50, 45, 60, 20], 2008, list(range(2000, 2008))),
        ([50, 45, 60, 0, 0, 0, 50, 45, 60], 2006, [2003, 2004, 2005]),
        ([50, 45, 60, 0, 50, 45, 60], 2000, [2003]),
        ([20, 25, 30, 35, 150, 40, 50, 60, 70, 80], 2000, []),
        ([1, 0, 0, 0, 3, 2, 0, 0, 4, 1], 2000, []),
    ],
)
def test_years_in_which_the_log_was_not_kept(counts, start, quiet):
    days = pd.concat(
        pd.Series(pd.date_range(f"{year}-01-01", f"{year}-12-31", count)).dt.normalize()
        for year, count in enumerate(counts, 2000)
    ).reset_index(drop=True)
    assert proposed_start(days) == date(start, 1, 1)
    assert quiet_years(days, Period(date(2000, 1, 1), days.max().date())) == quiet


def test_a_failure_in_the_year_of_a_pipe_dated_by_year_is_its_predecessors(tmp_path):
    pipes = "pipe_id,material,diameter_mm,length_m,install_date,retired_date\nA,PVC,150,9,2015,"
    log = cleaned(tmp_path, "pipe_id,failure_date\nA,2015-03-03\nA,2016-01-01", pipes)
    assert log.failures["pipe_key"].notna().tolist() == [False, True]


def test_failures_dated_by_year_alone_all_count_but_need_a_stated_end(tmp_path):
    failures = "pipe_id,failure_date\n10,2011\n10,2011\n20,2012\n20,2013"
    with pytest.raises(StudyError, match="by year or month alone"):
        cleaned(tmp_path, failures)
    log = cleaned(tmp_path, failures, more="end = 2013-12-31")
    assert log.failures["pipe_key"].fillna(-1).tolist() == [0, 0, -1, 1]


def test_a_time_zone_moves_moments_but_not_days(tmp_path):
    days = ["2012-01-01T03:00:00Z", "2013/01/01 00:00:00+00", "2014-01-01 03:00", "1420081200000"]
    failures = "\n10,".join(["pipe_id,failure_date", *days])
    log = cleaned(tmp_path, failures, of_failures='time_zone = "America/Toronto"')
    found = log.failures["failure_date"].astype(str).tolist()
    assert found == ["2011-12-31", "2013-01-01", "2014-01-01", "2014-12-31"]
