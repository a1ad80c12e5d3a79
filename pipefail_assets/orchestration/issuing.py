"""When a year's forecast is issued. One that could not be stays due until its year has passed."""

from datetime import date

from pipefail_assets.errors import StudyError
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.study.folder import Study
from pipefail_assets.study.period import year_ahead
from pipefail_assets.study.record import DUE, Record
from pipefail_assets.warehouse.issued import issue, issued_years


def set_due(study: Study, day: date) -> None:
    Record(study).set_fact(DUE, year_ahead(day, study.settings.records.next_year_from))


def issue_if_due(study: Study, asked_on: date | None) -> tuple[bool, list[str]]:
    """After a whole run has published. Returns whether it issued one, and what to say.

    Records that are too old are an error on the day that asks, and a remark on later runs.
    """
    record, day, settings = Record(study), asked_on or date.today(), study.settings
    if not (year := record.fact(DUE)):
        return False, []
    if year in issued_years(record) or year != year_ahead(day, settings.records.next_year_from):
        record.set_fact(DUE, None)
        return False, [f"The forecast for {year} was already issued, and stays as it was."] * bool(
            asked_on
        )
    with open_warehouse(study) as warehouse:
        period = warehouse.period()
        age = (day - period.end).days
        if age > settings.schedule.stale_after_days or year not in period.forecast_years:
            message = (
                f"No forecast is issued for {year}: the records have stopped coming. They end on "
                f"{period.end}, {age:,} days before {day}. It will be issued once the newer "
                "failures are in the inbox."
            )
            if asked_on:
                raise StudyError(message)
            return False, [message]
        issue(study, warehouse, year)
    return True, [f"Issued the forecast for {year}, from the records up to {period.end}."]
