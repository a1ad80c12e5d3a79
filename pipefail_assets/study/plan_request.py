"""The budget in force: that of the last `pipefail plan`, until the settings' own is changed."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from pipefail_assets.errors import StudyError
from pipefail_assets.study.folder import Study, explained
from pipefail_assets.study.planning import Request
from pipefail_assets.study.record import Record

_FACT, AS_OF = "plan request", "plan as of"


@contextmanager
def asking(
    study: Study, budget: float | None, km: float | None, years: int | None, as_of: int | None
) -> Iterator[None]:
    """A request that cannot be met, or is about the past, leaves the last one in force."""
    record, of_settings = Record(study), study.settings.plan.request
    limit = request_in_force(study)
    limit = limit if (budget, km) == (None, None) else Request(years=limit.years)
    given = {"budget": budget, "km": km, "years": years}
    try:
        asked = Request(**limit.model_dump() | {k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        raise StudyError(f"Cannot plan: {explained(error)}") from None
    before = record.fact(_FACT)
    record.set_fact(_FACT, {"asked": asked.model_dump(), "over": of_settings.model_dump()})
    record.set_fact(AS_OF, as_of)
    stays = False
    try:
        yield
        stays = not as_of
    finally:
        if not stays:
            record.set_fact(_FACT, before)
        record.set_fact(AS_OF, None)


def request_in_force(study: Study) -> Request:
    of_settings, last = study.settings.plan.request, Record(study).fact(_FACT)
    return (
        Request(**last["asked"])
        if last and last["over"] == of_settings.model_dump()
        else of_settings
    )
