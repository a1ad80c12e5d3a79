"""Dates as people write them. A column may mix spellings; the time of day is dropped."""

import re
from datetime import date, timedelta
from typing import get_args

import pandas as pd

from pipefail_assets.intake.spelling import plain_characters
from pipefail_assets.study.settings import DateOrder

_TIME_OF_DAY = r"(?i)(?:T|,?\s+)\d{1,2}[:h]\d{2}.*$"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_EXCEL_DAY_ZERO = date(1899, 12, 30)
_UNIX_DAY_ZERO = date(1970, 1, 1)
_MILLISECONDS_A_DAY = 86_400_000


class DateColumn:
    """A column of text, with each distinct spelling read both day first and month first."""

    def __init__(self, text: pd.Series, *, year_alone: bool) -> None:
        self._days = plain_characters(text).str.replace(_TIME_OF_DAY, "", regex=True)
        spellings = self._days.dropna().unique()
        self._readings = pd.DataFrame(
            {
                order: [_parse(spelling, order, year_alone) for spelling in spellings]
                for order in get_args(DateOrder)
            },
            index=spellings,
            dtype="datetime64[s]",
        )

    def evidence(self) -> dict[DateOrder, pd.Series]:
        """For each order, the values that can be read in that order alone."""
        readable = self._readings.notna()
        alone = readable[readable.sum(axis="columns") == 1]
        return {order: self._rows(alone[order]) for order in get_args(DateOrder)}

    def ambiguous(self) -> pd.Series:
        both = self._readings.dropna()
        return self._rows(both["day_first"] != both["month_first"])

    def of_unclear_century(self) -> pd.Series:
        """Values such as 1/6/20, which for a pipe may mean 1920 as well as 2020."""
        recent = self._readings.max(axis="columns").dt.year >= 2000
        return self._rows(recent & ~self._readings.index.str.contains(r"\d{4}"))

    def values(self, order: DateOrder) -> pd.Series:
        return self._readings[order].reindex(self._days).set_axis(self._days.index)

    def _rows(self, chosen: pd.Series) -> pd.Series:
        return self._days[self._days.isin(chosen.index[chosen])]


def _parse(text: str, order: DateOrder, year_alone: bool) -> date | None:
    try:
        if number := re.fullmatch(r"(-?\d{4,})(?:[.,]0*)?|(\d{5})[.,]\d+", text):
            return _from_number(int(number[1] or number[2]), year_alone)
        return _from_parts(text.casefold(), order)
    except (ValueError, OverflowError):
        return None


def _from_number(number: int, year_alone: bool) -> date | None:
    if abs(number) >= 10**8:
        return _UNIX_DAY_ZERO + timedelta(days=number // _MILLISECONDS_A_DAY)
    if number >= 10**7:
        return date.fromisoformat(str(number))
    if 1700 <= number <= 2200 or number == 9999:
        return date(number, 1, 1) if year_alone else None
    return _EXCEL_DAY_ZERO + timedelta(days=number) if 0 < number < 10**5 else None


def _from_parts(text: str, order: DateOrder) -> date:
    numbers = re.findall(r"\d+", text)
    named = [word[:3] for word in re.findall(r"[a-z]{3,}", text) if word[:3] in _MONTHS]
    if named:
        month = str(_MONTHS.index(named[0]) + 1)
        day, year = sorted(numbers, key=lambda digits: len(digits) == 4)
    elif not re.fullmatch(r"[\d\s./-]+", text):
        raise ValueError(text)
    elif numbers and len(numbers[0]) == 4:
        year, month, day = numbers
    elif order == "day_first":
        day, month, year = numbers
    else:
        month, day, year = numbers
    return date(_full_year(year), int(month), int(day))


def _full_year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise ValueError(digits)
    if len(digits) == 4:
        return int(digits)
    recent = 2000 + int(digits)
    return recent if recent <= date.today().year else recent - 100
