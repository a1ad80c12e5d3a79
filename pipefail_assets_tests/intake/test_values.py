from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipefail_assets.intake.dates import DateColumn
from pipefail_assets.intake.numbers import bare_numbers, parse_numbers
from pipefail_assets.intake.spelling import listed_spelling

EARLY_SERIALS = {str(3654 + day): f"1910-01-{day + 1:02}" for day in range(12)}


def text(*values):
    return pd.Series(values, dtype="str")


@pytest.mark.parametrize(
    "spelling",
    [
        "2019-03-04",
        "2019/03/04 15:15:00+00",
        "2019-03-04T00:00:00.0000000",
        "2019-03-04T23:30:00-05:00",
        "3/4/2019 11:59:00 PM",
        "03-04-19",
        "20190304",
        "4 March 2019",
        "04-Mar-19",
        "March 4th, 2019",
        "Mon, 4 Mar 2019",
        "04-Mar-19 10.30.00.000000 AM",
        "04MAR2019:10:30:00",
        "2019-03-04-10.30.00.000000",
        "4 mars 2019 à 10h30",
        "43528",
        "43528.75",
        "1551657600000",
        "1551657600",
        "201903041515",
        "20190304151500",
    ],
)
def test_spellings_of_a_day(spelling):
    values = DateColumn(text(spelling)).values("month_first")
    assert values.tolist() == [pd.Timestamp("2019-03-04")]


@pytest.mark.parametrize("spelling", ["31/31/2019", "2019-02-30", "soon", "0", "3/4", "-1"])
def test_what_is_not_a_day_is_not_guessed(spelling):
    assert DateColumn(text(spelling)).values("month_first").isna().all()


@pytest.mark.parametrize(
    "days",
    [
        {"1955": "1955-01-01", "1979-06": "1979-06-01", "6/1979": "1979-06-01", "99999": "NaT"},
        {"00.00.1955": "1955-01-01", "1955-06-00": "1955-06-01", "195506": "1955-06-01"},
        {"2002-03": "2002-01-01", "1999/00": "1999-01-01"},
        {"2002-03": "2002-03-01", "1999-07": "1999-07-01"},
        {"June 1979": "1979-06-01", "0000-00-00": "NaT", "0": "NaT", "1111": "1111-01-01"},
        {"20000": "1954-10-03", "30000": "1982-02-18", "1955": "1955-01-01"},
        {"20000": "1954-10-03", "1828": "1905-01-01"} | EARLY_SERIALS,
        {"4 juin 1979": "1979-06-04", "4 juil. 1979": "1979-07-04", "März 1960": "1960-03-01"},
        {"mar, 4 de dic. de 1979": "1979-12-04", "1. Okt 1979": "1979-10-01"},
        {"-315619200": "1960-01-01", "31536000": "1971-01-01", "946684800": "2000-01-01"},
        {"-315619200000": "1960-01-01", "189302400000": "1976-01-01", "86400000": "1970-01-02"},
    ],
)
def test_a_number_is_read_like_the_rest_of_its_column(days):
    values = DateColumn(text(*days)).values("day_first")
    assert [str(value)[:10] for value in values] == list(days.values())


@given(st.dates(date(1750, 1, 1), date(2099, 12, 31)), st.sampled_from("/.-"))
def test_any_day_survives_either_order(day, mark):
    for order, parts in (("day_first", "%d %m %Y"), ("month_first", "%m %d %Y")):
        column = DateColumn(text(day.strftime(parts.replace(" ", mark))))
        assert column.values(order).iloc[0].date() == day


@given(st.integers(-(10**11), 10**11), st.sampled_from(["", " ", "'", "other"]))
def test_any_number_survives_either_decimal_mark(hundredths, grouping):
    for mark, other in (".,", ",."):
        spelt = f"{hundredths / 100:_.2f}".replace(".", mark)
        spelt = spelt.replace("_", other if grouping == "other" else grouping)
        assert parse_numbers(bare_numbers(text(spelt)), mark).iloc[0] == hundredths / 100


def test_what_is_not_a_number_is_not_guessed():
    assert parse_numbers(text("1,5", "6 in", "inf", "1e999", "1.2.3", None), ".").isna().all()


def test_ids_meet_across_spreadsheet_spellings_but_keep_their_zeros():
    found = listed_spelling(
        text("123.0", "ab1", "7", "007", "X", "x2"), text("123", "AB1", "007", "x2", "X2")
    )
    assert found.fillna("").tolist() == ["123", "AB1", "", "007", "", "x2"]


def test_ids_meet_without_braces_and_separators():
    found = listed_spelling(text("ab-1f", "1,000"), text("{AB-1F}", "1000", "1"))
    assert found.tolist() == ["{AB-1F}", "1000"]


def test_ids_that_all_lost_their_zeros_still_meet():
    found = listed_spelling(text("7", "12", "345", "9999"), text("0007", "0012", "0345"))
    assert found.fillna("").tolist() == ["0007", "0012", "0345", ""]
