"""The days that the failure records cover, and the forecast years that follow from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

from pipefail_assets.errors import StudyError

EVIDENCE_YEARS = 5
FOLLOW_UP_YEARS = 10


@dataclass(frozen=True)
class Period:
    start: date
    end: date

    @property
    def forecast_years(self) -> range:
        """Every year that has records before it and no unrecorded year just before it."""
        return range(self.start.year + 1, self.end.year + 2)

    @property
    def whole_years(self) -> range:
        first = (self.start - timedelta(days=1)).year + 1
        return range(first, (self.end + timedelta(days=1)).year)

    def headline_year(self, next_year_from: str) -> int:
        year = year_ahead(self.end + timedelta(days=1), next_year_from)
        return min(max(year, self.forecast_years[0]), self.forecast_years[-1])

    def default_years(self, next_year_from: str) -> range:
        first = max(self.headline_year(next_year_from) - EVIDENCE_YEARS, self.forecast_years[0])
        return range(first, self.forecast_years.stop)

    def scored_years(self, asked: range | None, next_year_from: str) -> range:
        """Those asked for, or else the default ones, that the records have reached."""
        years = asked or self.default_years(next_year_from)
        self.require(years)
        if years.start > self.end.year:
            raise StudyError(
                f"There is nothing to score {span(years)} on: the records run from {self.start} to "
                f"{self.end}."
            )
        return range(years.start, min(years.stop, self.end.year + 1))

    @property
    def survival_test_year(self) -> int:
        """It leaves ten whole years to score or, of shorter records, half."""
        whole = self.whole_years
        return max(whole.stop - min(FOLLOW_UP_YEARS, len(whole) // 2), self.forecast_years[0])

    def is_provisional(self, year: int) -> bool:
        return self.end < date(year - 1, 12, 31)

    def require(self, years: range) -> None:
        possible = self.forecast_years
        if years[0] < possible[0] or years[-1] > possible[-1]:
            raise StudyError(
                f"Cannot forecast {span(years)}: the records run from {self.start} to {self.end}, "
                f"which allows {span(possible)}."
            )


def year_ahead(day: date, next_year_from: str) -> int:
    """The year that is being planned for on that day."""
    return day.year + (f"{day:%m-%d}" >= next_year_from)


def span(years: Iterable[int]) -> str:
    """Such as "2011, 2014-2023"."""
    runs = groupby(enumerate(sorted(years)), key=lambda pair: pair[1] - pair[0])
    ends = ([year for _, year in run] for _, run in runs)
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in ends)
