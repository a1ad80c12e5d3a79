from datetime import date

import pytest

from pipefail_assets.study.period import Period


@pytest.mark.parametrize(
    ("end", "headline", "last_built", "provisional"),
    [
        (date(2022, 12, 31), 2023, 2023, False),
        (date(2022, 12, 30), 2023, 2023, True),
        (date(2023, 1, 9), 2023, 2024, False),
        (date(2023, 6, 29), 2023, 2024, False),
        (date(2023, 6, 30), 2024, 2024, True),
    ],
)
def test_the_records_set_the_headline_year(end, headline, last_built, provisional):
    period = Period(date(2000, 1, 1), end)
    assert period.headline_year("07-01") == headline
    assert period.default_years("07-01") == range(headline - 5, last_built + 1)
    assert period.is_provisional(headline) is provisional


def test_short_records_forecast_only_what_they_can():
    period = Period(date(2023, 1, 1), date(2023, 3, 1))
    assert period.headline_year("07-01") == 2024
    assert period.default_years("07-01") == range(2024, 2025)


def test_the_day_on_which_the_headline_turns_is_a_setting():
    assert Period(date(2000, 1, 1), date(2023, 8, 1)).headline_year("10-01") == 2023
