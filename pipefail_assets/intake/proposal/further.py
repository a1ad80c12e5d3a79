"""What `init` proposes of causes, linings, district heating and further sources."""

import re

from pipefail_assets.intake.proposal.draft import Choice, Draft, quoted
from pipefail_assets.intake.proposal.survey import Survey
from pipefail_assets.intake.purposes import known_purpose
from pipefail_assets.intake.spelling import plain_label, without_accents
from pipefail_assets.study.settings import HEATING

# Patterns for values without case and accents.
_BY_OTHERS = (
    r"excava|(third|3rd).?party|contractor|\bdig(ging|ger)?\b|dig.?in|\bdug\b|backhoe|\bhit\b|"
    r"\bstruck\b|(line|utility|pipe|main).?strike|(external|construction).damage|vandal|"
    r"\btiers\b|terrassement|accrochage|fremd(einw|besch|versch)|bagger|\bdritte|tiefbau|tercero"
)
_STRUCTURAL = "cipp|cured.in.place|^(full?y?.)?structural|slip|close.?fit|tubage|inliner"
_MOST_VALUES = 2_000


def _values(survey: Survey, name: str) -> list[str]:
    if not (header := survey.columns.get(name)):
        return []
    return list(plain_label(survey.text(header)).value_counts().index[:_MOST_VALUES])


def _matching(values: list[str], pattern: str) -> list[str]:
    return sorted(value for value in values if re.search(pattern, without_accents(value)))


def causes(log: Survey) -> Choice | None:
    found = _matching(_values(log, "cause"), _BY_OTHERS)
    return Choice(found, "damage by others, which is kept out of the labels") if found else None


def settle_purposes(survey: Survey, kind: str) -> None:
    """In heating, the column that says supply or return, whatever its name. For water, none."""
    named = survey.columns.pop("purpose", None)
    survey.rivals.pop("purpose", None)
    if kind != HEATING:
        return
    for header in (header for header in survey.headers if header not in survey.columns.values()):
        shares = survey.sample(header).value_counts(normalize=True).head(10)
        purposes = [known_purpose(str(code)) for code in shares.index]
        if shares[[bool(p) for p in purposes]].sum() > 0.8 and len({*purposes} - {None}) == 2:
            survey.columns["purpose"] = header
            return
    if named:
        survey.columns["purpose"] = named


def describe_further_sources(draft: Draft, pipes: Survey, kind: str) -> None:
    linings = _values(pipes, "lining") if "lining_date" in pipes.columns else []
    if linings:
        draft.begin("rehabilitation")
        draft.set(
            "renewing_linings",
            _matching(linings, _STRUCTURAL),
            f"those of {quoted(linings[:12])} that make a pipe as new",
        )
    if kind == HEATING:
        if not any(map(known_purpose, codes := _values(pipes, "purpose"))) and codes:
            draft.begin("purposes")
            for purpose in ("supply", "return"):
                draft.set(purpose, None, f"which of {quoted(codes[:12])} mean {purpose}?")
        draft.begin("units")
        draft.set("longest_m", 36, "rank basic units as well as pipes")
    overlay, readings = (
        ("burial_environment", "insulation_level") if kind == HEATING else ("soil", "grade")
    )
    draft.lines.append("")
    draft.hint(
        "Further sources, such as these, fittings and pressure, are in the manual.",
        "[[overlays]]",
        f'name = "{overlay}"',
        'file = "map.gpkg"',
        'take = "class"',
        'column = "TYPE"',
        "[[readings]]",
        f'name = "{readings}"',
        'file = "readings.csv"',
        'columns = { pipe_id = "ID", date = "DATE", value = "VALUE" }',
    )
