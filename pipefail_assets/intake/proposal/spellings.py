"""How a file writes its numbers, dates and materials, as far as its values show."""

from pipefail_assets.intake.dates import DateColumn
from pipefail_assets.intake.materials import known_material
from pipefail_assets.intake.numbers import ambiguous_numbers, bare_numbers, decimal_evidence
from pipefail_assets.intake.proposal.draft import Choice
from pipefail_assets.intake.proposal.survey import NUMBERS, Survey
from pipefail_assets.intake.sheet import clear_reading, date_order_evidence
from pipefail_assets.study.sources import LANGUAGES


def spellings(survey: Survey) -> dict[str, Choice]:
    """Only those settings that the file gives cause for."""
    found = {"encoding": Choice(survey.table.encoding)} if survey.table.encoding else {}
    return found | _decimal(survey) | _dates(survey) | _language(survey)


def _decimal(survey: Survey) -> dict[str, Choice]:
    numbers = [
        bare_numbers(survey.text(header), with_units=True)[~survey.table.is_stored_number(header)]
        for name, header in survey.columns.items()
        if name in NUMBERS
    ]
    if not numbers:
        return {}
    if mark := clear_reading(decimal_evidence(numbers)):
        return {"decimal": Choice(mark)} if mark == "," else {}
    unclear = ambiguous_numbers(numbers, survey.table.comma_separated)
    return (
        {"decimal": Choice(None, f'"." or ",": {unclear.iloc[0]} fits both')}
        if len(unclear)
        else {}
    )


def _dates(survey: Survey) -> dict[str, Choice]:
    dated = [header for name, header in survey.columns.items() if name.endswith("_date")]
    if not (columns := [DateColumn(survey.text(header)) for header in dated]):
        return {}
    evidence, ambiguous = date_order_evidence(columns)
    found = {}
    if order := clear_reading(evidence):
        found["date_order"] = Choice(order)
    elif len(ambiguous) or any(map(len, evidence.values())):
        found["date_order"] = Choice(None, 'the dates fit both "day_first" and "month_first"')
    if any(len(column.eastern_midnights()) for column in columns):
        found["time_zone"] = Choice(
            None,
            'the dates seem to be local midnights in UTC; give the zone, such as "Europe/Paris"',
        )
    return found


def _language(survey: Survey) -> dict[str, Choice]:
    """The one that knows most of the codes. Where several do and disagree, the headers' own."""
    if "material" not in survey.columns:
        return {}
    codes = survey.sample(survey.columns["material"]).value_counts().index[:50]
    readings = {lang: [known_material(str(code), lang) for code in codes] for lang in LANGUAGES}
    known = {lang: sum(map(bool, materials)) for lang, materials in readings.items()}
    best = [lang for lang in LANGUAGES if known[lang] == max(known.values())]
    of_headers = survey.language
    meaning = "of the material codes"
    if of_headers in best:
        return {"language": Choice(of_headers, meaning)}
    if all(readings[lang] == readings[best[0]] for lang in best):
        return {"language": Choice(best[0], meaning)}
    return {
        "language": Choice(None, f"{meaning}, which fit {' or '.join(best)} and differ in them")
    }
