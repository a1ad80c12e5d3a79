"""The units of diameters and lengths, from headers and values."""

import pandas as pd

from pipefail_assets.intake.numbers import UNIT_MARKS
from pipefail_assets.intake.proposal.draft import Choice
from pipefail_assets.intake.proposal.headers import candidates, names_of, unit_in
from pipefail_assets.intake.proposal.survey import Survey, loose_numbers
from pipefail_assets.study.sources import METRES, MILLIMETRES, MIXED

_USUAL_MM = (20, 1200)  # for the median of a network
_ONLY_INCHES = (4, 6, 12, 14, 18, 24, 36, 42, 48)
_ONLY_CENTIMETRES = (12.5, 15, 25, 35, 40, 45, 50)
_AGREES = (0.85, 1.18)


def _stated(survey: Survey, name: str, header: str, units: dict[str, float]) -> str | None:
    values = survey.sample(header).str.lower()
    for unit in filter(UNIT_MARKS.__contains__, units):
        if values.str.fullmatch(rf"[\d\s.,]*(?:{UNIT_MARKS[unit]})[\d\s.,]*").mean() > 0.5:
            return unit
    stated = unit_in(header, names_of(survey.fields[name]))
    return stated if stated in units else None


def _positive(survey: Survey, header: str) -> pd.Series:
    return loose_numbers(survey.sample(header)).loc[lambda values: values > 0]


def diameter_unit(survey: Survey) -> Choice:
    choices = f"one of {', '.join(MILLIMETRES)}"
    if not (header := survey.columns.get("diameter")):
        return Choice(None, choices) if "diameter" in survey.rivals else Choice("mm", choices)
    sizes, stated = _positive(survey, header), _stated(survey, "diameter", header, MILLIMETRES)
    if sizes.empty:
        return Choice(stated or "mm", choices)
    usual, in_inches = sizes.median(), sizes.isin((3, 4, 5, 6, 8, 9)).mean()
    if min(in_inches, (sizes >= 75).mean()) > 0.03:
        return Choice(MIXED, "some sizes are inches, and others millimetres")
    possible = [
        u
        for u, mm in MILLIMETRES.items()
        if u != MIXED and _USUAL_MM[0] <= usual * mm <= _USUAL_MM[1]
    ]
    if stated in possible or (stated and not possible):
        return Choice(stated, choices)
    converted = ((sizes * 25.4).round() % 25 == 0) & (sizes % 0.5 != 0)
    inches, centimetres = sizes.isin(_ONLY_INCHES) | converted, sizes.isin(_ONLY_CENTIMETRES)
    # No network's usual main is a metre wide, or 25 mm, unless nothing else fits.
    if usual >= 50 or usual < 1:
        possible = ["mm" if usual >= 50 else "m"]
    elif usual < 20 and sizes.nunique() >= 3:
        if inches.mean() > 0.1 + 5 * centimetres.mean():
            possible = ["in"]
        elif centimetres.mean() > 0.1 + 2 * inches.mean():
            possible = ["cm"]
    seen = f"the usual value is {usual:g}"
    if len(possible) != 1:
        return Choice(None, f"{seen}, which fits {' or '.join(possible) or 'no unit'}; {choices}")
    return Choice(possible[0], f"{seen}{f', although the header says {stated}' * bool(stated)}")


def length_unit(survey: Survey, measured_m: pd.Series, diameter: object) -> Choice:
    """A column that its lines contradict is taken out of the survey, and the lines are measured."""
    choices = f"one of {', '.join(METRES)}"
    has_lines = measured_m.count() > len(measured_m) / 2
    if has_lines:
        survey.rivals.pop("length", None)
        survey.columns.pop("length", None)
        # A GIS's own Shape_Length is in the units of its CRS, and as distorted.
        for header in candidates(survey.headers, "length", survey.fields["length"][:1])[0]:
            ratio = (measured_m / _positive(survey, header)).median()
            for unit, metres in METRES.items():
                if _AGREES[0] < ratio / metres < _AGREES[1]:
                    survey.columns["length"] = header
                    return Choice(unit, "the lengths agree with the lines")
        return Choice("m", "the lines are measured")
    if "length" not in survey.columns:
        return Choice(None if "length" in survey.rivals else "m", choices)
    header = survey.columns["length"]
    if stated := _stated(survey, "length", header, METRES):
        return Choice(stated, choices)
    usual = _positive(survey, header).median()
    # Where English is spoken, feet go with millimetres too.
    if survey.language != "en" and diameter != "in" and not 0.5 <= usual <= 2:
        unit = "km" if usual < 0.5 else "m"
        return Choice(
            unit, f"the headers are from a metric country, and the usual length is {usual:.3g}"
        )
    fits = "m or ft" if usual > 2 else "km or mi"
    return Choice(None, f"the usual length is {usual:.3g}, which fits {fits}; {choices}")
