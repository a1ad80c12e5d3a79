"""Dates as people write them. A column may mix spellings; the time of day is dropped."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import get_args

import pandas as pd

from pipefail_assets.intake.spelling import plain_characters, without_accents
from pipefail_assets.study.sources import DateOrder

_TIME_OF_DAY = (
    r"(?i)(?:(?:T|:|,?\s+(?:à |a las |um |at )?)\d{1,2}[:h]\d{2}|[\s-]\d\d\.\d\d\.\d\d(?:\D|$)).*$"
)
_ZONED_TIME = r"(?i)[T\s](\d{1,2}):(\d\d)[:.,\d]*\s*(?:Z|UTC|GMT|([+-])(\d\d):?(\d\d)?)$"
# How each month's name starts in English, French, German and Spanish.
_MONTHS = (
    *("jan|ene", "feb|fev", "mar|mrz|maer", "apr|avr|abr", "may|mai", "jun|juin"),
    *("jul|juil", "aug|aou|ago", "sep|set", "oct|okt", "nov", "dec|dez|dic"),
)
_NO_DATE = r"[0\s./-]+"
_NUMBER = r"(-?\d+)(?:[.,]0*)?|(\d{5})[.,]\d+"
_YEAR_ALONE = r"\d{4}(?:[.,]0*)?"
_MONTH_ALONE = r"\D*\d{4}\D*|\d{4}\D\d\d?|\d\d?\D\d{4}"
_DATE_IN_A_NAME = r"(?<!\d)((?:19|20)\d\d)[-_.]?(0[1-9]|1[0-2])(?:[-_.]?([0-3]\d))?(?!\d)"
_EXCEL_DAY_ZERO = date(1899, 12, 30)
_UNIX_DAY_ZERO = date(1970, 1, 1)
_MINUTES_A_DAY = 1440


class DateColumn:
    """A column of text, with each distinct spelling read both day first and month first.

    A year alone, or a year and month, stand for their first day.
    """

    def __init__(self, text: pd.Series) -> None:
        self._text = plain_characters(text)
        days = self._text.str.replace(_TIME_OF_DAY, "", regex=True)
        days = _with_whole_years(days)
        self._days = days.mask(days.str.fullmatch(_NO_DATE, na=False))
        spellings = self._days.dropna().unique().tolist()
        numbers = {s: int(m[1] or m[2]) for s in spellings if (m := re.fullmatch(_NUMBER, s))}
        from_number, per_minute = _number_reader(list(numbers.values()))
        self._epoch_minutes = {
            spelling: number // per_minute % _MINUTES_A_DAY
            for spelling, number in numbers.items()
            if per_minute and abs(number) >= 10**5
        }

        def parse(spelling: str, order: DateOrder) -> date | None:
            try:
                if spelling in numbers:
                    return from_number(numbers[spelling])
                return _from_parts(without_accents(spelling), order)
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

    def half_converted(self) -> pd.Series:
        """The real dates, if they all have a day up to 12 and the rest, left as text, do not."""
        days = self._readings["day_first"].fillna(self._readings["month_first"]).dt.day.dropna()
        real = days[days.index.str.match(r"\d{4}-\d\d-\d\d")]
        text = days[days.index.str.fullmatch(r"\d\d?\D\d\d?\D\d+")]
        unread = self._readings.loc[text.index].isna().any(axis="columns")
        found = len(text) >= 10 and unread.all() and real.nunique() >= 6 and real.max() <= 12
        return self._rows((real > 0) & bool(found))

    def eastern_midnights(self) -> pd.Series:
        """The values, if they are local midnights that UTC has moved into the day before."""
        times = self._times(self._text[self.given].drop_duplicates())
        minutes = times["minutes"][times["offset"] == 0]
        usual = minutes.value_counts().index[:3]
        usual = usual[(usual >= 11 * 60) & (usual % 30 == 0)]
        found = len(minutes) >= 5 and minutes.isin(usual).mean() >= 0.9 and list(usual) != [12 * 60]
        return self._text[self._text.isin(minutes.index[minutes.isin(usual) & found])]

    def values(self, order: DateOrder, time_zone: str | None = None) -> pd.Series:
        """With a time zone, a moment that states its own zone falls on its day there."""
        days = self._readings[order].reindex(self._days).set_axis(self._days.index)
        if time_zone is None:
            return days
        times = self._times(self._text.dropna().drop_duplicates()).reindex(self._text)
        # Midnight on the dot is a day that was never a moment.
        minutes = (times["minutes"] - times["offset"]).where(times["minutes"] > 0)
        moments = days.where(days.dt.year.between(1700, 2200))
        moments += pd.to_timedelta(minutes.to_numpy(), "min").as_unit("s")
        local = moments.dt.tz_localize("UTC").dt.tz_convert(time_zone).dt.tz_localize(None)
        return local.dt.normalize().where(local.notna(), days)

    def last_days(self, values: pd.Series) -> pd.Series:
        """The last day that each value can stand for: a year alone lasts until 31 December."""
        years = self._days.str.fullmatch(_YEAR_ALONE, na=False)
        months = self._days.str.fullmatch(_MONTH_ALONE, na=False) & ~years
        spelt_so = values.dt.year == self._days.where(years).str[:4].astype(float)
        last = values.mask(spelt_so, values.where(spelt_so) + pd.offsets.YearEnd(0))
        return last.mask(months, values.where(months) + pd.offsets.MonthEnd(0))

    def _times(self, spellings: pd.Series) -> pd.DataFrame:
        """Of each spelling that is a moment, the minutes past midnight and its zone's offset."""
        zoned = spellings[spellings.str.contains(r"(?i):.*(?:Z|UTC|GMT|[+-][\d:]+)$")]
        parts = zoned.set_axis(pd.Index(zoned)).str.extract(_ZONED_TIME).dropna(subset=0)
        hour, minute, zone_hours, zone_minutes = (
            parts[i].astype(float).fillna(0) for i in (0, 1, 3, 4)
        )
        offset = (60 * zone_hours + zone_minutes) * (1 - 2 * (parts[2] == "-"))
        written = pd.DataFrame({"minutes": 60 * hour + minute, "offset": offset})
        counted = pd.DataFrame(
            {"minutes": pd.Series(self._epoch_minutes, dtype=float), "offset": 0}
        )
        return pd.concat([written, counted])

    def _rows(self, chosen: pd.Series) -> pd.Series:
        return self._days[self._days.isin(chosen.index[chosen])]


def _with_whole_years(days: pd.Series) -> pd.Series:
    """00.00.1955 is a year, and 195506 a month. 2002-03 is one too, but among fiscal years."""
    spellings = pd.Series(days.dropna().unique(), dtype="str")
    pairs = spellings[spellings.str.fullmatch(r"\d{4}[-/]\d\d")]
    is_fiscal = (
        len(pairs) > 1
        and ((pairs.str[:4].astype(int) + 1) % 100 == pairs.str[5:].astype(int)).all()
    )
    plain = spellings.str.replace(r"^(?:00\D){1,2}((?:\d\d\D)?[12]\d{3})$", r"\1", regex=True)
    plain = plain.str.replace(r"^([12]\d{3}(?:\D\d\d)??)(?:\D00){1,2}$", r"\1", regex=True)
    plain = plain.str.replace(r"^((?:18|19|20)\d\d)(0[1-9]|1[0-2])$", r"\1-\2", regex=True)
    plain = plain.mask(spellings.isin(pairs) & bool(is_fiscal), spellings.str[:4])
    changed = plain[plain != spellings].set_axis(pd.Index(spellings[plain != spellings]))
    return days.map(changed).fillna(days).astype("str") if len(changed) else days


def date_in_name(name: str) -> date | None:
    """Such as 2024-11-30 or 20241130. A month counts as its last day, or as today."""
    match = re.search(_DATE_IN_A_NAME, name)
    column = DateColumn(pd.Series([match and "-".join(filter(None, match.groups()))], dtype="str"))
    last = column.last_days(column.values("day_first")).iloc[0]
    return None if pd.isna(last) else min(last.date(), date.today())


def _number_reader(numbers: list[int]) -> tuple[Callable[[int], date | None], int]:
    """A number may be a date in several ways, and the column's other numbers tell which.

    Also returns how many make a minute, or 0 if they do not count from 1970.
    """
    years = sum(1700 <= number <= 2200 for number in numbers)
    serials = sum(10**4 <= number < 80_000 for number in numbers)
    # 1955 is also a day in 1905, but only among other days of that age.
    are_early_serials = serials and sum(1 < number < 10**4 for number in numbers) > 10 * years
    long = [number for number in numbers if abs(number) >= 10**8]
    are_epoch = sum(map(_is_written_out, long)) < 0.9 * len(long)
    are_seconds = sum(abs(number) < 10**10 for number in long) > len(long) / 2
    per_minute = are_epoch * 60 * (1 if are_seconds else 1000)

    def read(number: int) -> date | None:
        if are_epoch and abs(number) >= 10**5:
            return _UNIX_DAY_ZERO + timedelta(days=number // (per_minute * _MINUTES_A_DAY))
        if _is_written_out(number):
            return date.fromisoformat(str(number)[:8])
        # Among many years, a lone 19555 is a slip of the hand.
        is_serial = 10**4 <= number < 80_000 and serials > years / 20
        if is_serial or (are_early_serials and 1 < number < 10**4):
            return _EXCEL_DAY_ZERO + timedelta(days=number)
        return date(number, 1, 1) if number >= 1000 else None

    return read, per_minute


def _is_written_out(number: int) -> bool:
    """Such as 20190304, with or without hours, minutes and seconds after it."""
    day = r"(1[789]|20|99)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
    return bool(re.fullmatch(rf"{day}([012]\d([0-5]\d){{0,2}})?", str(number)))


def _from_parts(text: str, order: DateOrder) -> date:
    numbers = re.findall(r"\d+", text)
    named = [
        month
        for word in re.findall(r"[a-z]{3,}", text)
        for month, starts in enumerate(_MONTHS, start=1)
        if re.match(starts, word)
    ]
    year_last = sorted(numbers, key=lambda digits: len(digits) == 4)
    lacks_day = len(numbers) + bool(named) == 2 and len(year_last[-1]) == 4
    if named:
        month = str(named[-1])  # before it may stand a weekday, such as mardi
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
