"""Dates as people write them. A column may mix spellings; the time of day is dropped."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import get_args

import pandas as pd

from pipefail_assets.intake.spelling import plain_characters
from pipefail_assets.study.settings import DateOrder

_TIME_OF_DAY = r"(?i)(?:T|,?\s+)\d{1,2}[:h]\d{2}.*$"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NO_DATE = r"[0\s./-]+"
_NUMBER = r"(-?\d+)(?:[.,]0*)?|(\d{5})[.,]\d+"
_EXCEL_DAY_ZERO = date(1899, 12, 30)
_UNIX_DAY_ZERO = date(1970, 1, 1)
_SECONDS_A_DAY = 86_400


class DateColumn:
    """A column of text, with each distinct spelling read both day first and month first.

    With `partial`, a year alone or a year and month stand for their first day.
    """

    def __init__(self, text: pd.Series, *, partial: bool) -> None:
        days = plain_characters(text).str.replace(_TIME_OF_DAY, "", regex=True)
        self._days = days.mask(days.str.fullmatch(_NO_DATE, na=False))
        spellings = self._days.dropna().unique().tolist()
        numbers = {s: int(m[1] or m[2]) for s in spellings if (m := re.fullmatch(_NUMBER, s))}
        from_number = _number_reader(list(numbers.values()), partial)

        def parse(spelling: str, order: DateOrder) -> date | None:
            try:
                if spelling in numbers:
                    return from_number(numbers[spelling])
                return _from_parts(spelling.casefold(), order, partial)
            except (ValueError, OverflowError):
                return None

        self._readings = pd.DataFrame(
            {order: [parse(s, order) for s in spellings] for order in get_args(DateOrder)},
            index=pd.Index(spellings, dtype="str"),
            dtype="datetime64[s]",
        )

    @property
    def given(self) -> pd.Series:
        """False for a blank, and for the zeros that a database writes in its place."""
        return self._days.notna()

    def evidence(self) -> dict[DateOrder, pd.Series]:
        """For each order, the values that can be read in that order alone."""
        readable = self._readings.notna()
        alone = readable[readable.sum(axis="columns") == 1]
        return {order: self._rows(alone[order]) for order in get_args(DateOrder)}

    def ambiguous(self) -> pd.Series:
        both = self._readings.dropna()
        return self._rows(both["day_first"] != both["month_first"])

    def with_two_digit_years(self, first: int, last: int) -> pd.Series:
        """Those values whose year, as it was completed, lies in this range."""
        within = self._readings.max(axis="columns").dt.year.between(first, last)
        return self._rows(within & ~self._readings.index.str.contains(r"\d{4}"))

    def values(self, order: DateOrder) -> pd.Series:
        return self._readings[order].reindex(self._days).set_axis(self._days.index)

    def _rows(self, chosen: pd.Series) -> pd.Series:
        return self._days[self._days.isin(chosen.index[chosen])]


def _number_reader(numbers: list[int], partial: bool) -> Callable[[int], date | None]:
    """A number may be a date in several ways. The column's other numbers tell which."""
    years = sum(1700 <= number <= 2200 for number in numbers)
    are_serials = sum(10**4 <= number < 80_000 for number in numbers) > years
    long = [number for number in numbers if abs(number) >= 10**8]
    are_epoch = sum(map(_is_written_out, long)) < 0.9 * len(long)
    are_seconds = sum(abs(number) < 10**10 for number in long) > len(long) / 2

    def read(number: int) -> date | None:
        if are_epoch and abs(number) >= 10**5:
            per_day = _SECONDS_A_DAY * (1 if are_seconds else 1000)
            return _UNIX_DAY_ZERO + timedelta(days=number // per_day)
        if _is_written_out(number):
            return date.fromisoformat(str(number)[:8])
        if are_serials:
            return _EXCEL_DAY_ZERO + timedelta(days=number) if 1 < number < 10**5 else None
        return date(number, 1, 1) if partial and number >= 1000 else None

    return read


def _is_written_out(number: int) -> bool:
    """Such as 20190304, with or without hours, minutes and seconds after it."""
    day = r"(1[789]|20|99)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
    return bool(re.fullmatch(rf"{day}([012]\d([0-5]\d){{0,2}})?", str(number)))


def _from_parts(text: str, order: DateOrder, partial: bool) -> date:
    numbers = re.findall(r"\d+", text)
    named = [word[:3] for word in re.findall(r"[a-z]{3,}", text) if word[:3] in _MONTHS]
    year_last = sorted(numbers, key=lambda digits: len(digits) == 4)
    lacks_day = partial and len(numbers) + bool(named) == 2 and len(year_last[-1]) == 4
    if named:
        month = str(_MONTHS.index(named[0]) + 1)
        day, year = ["1"] * lacks_day + year_last
    elif not re.fullmatch(r"[\d\s./-]+", text):
        raise ValueError(text)
    elif lacks_day:
        day, month, year = "1", *year_last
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
