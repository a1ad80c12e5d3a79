"""A batch's settings: those of the study's own file, as far as the batch is like that file."""

from typing import Any

from pipefail_assets.intake.places import stated_crs
from pipefail_assets.intake.proposal import filters
from pipefail_assets.intake.proposal.draft import Choice
from pipefail_assets.intake.proposal.further import settle_purposes
from pipefail_assets.intake.proposal.spellings import spellings
from pipefail_assets.intake.proposal.survey import Survey
from pipefail_assets.intake.proposal.units import diameter_unit, length_unit
from pipefail_assets.intake.proposal.whereabouts import Whereabouts, measured_lengths
from pipefail_assets.intake.spelling import plain_word
from pipefail_assets.intake.works import mentions_work, work_of
from pipefail_assets.network.coordinates import DEGREES
from pipefail_assets.study.ledger import FAILURES, PIPES, WORKS
from pipefail_assets.study.settings import Settings
from pipefail_assets.study.sources import Export, FailureSource, WorksSource

SOURCES: dict[str, type[FailureSource | Export | WorksSource]] = {
    FAILURES: FailureSource,
    PIPES: Export,
    WORKS: WorksSource,
}
_NEEDED = {
    FAILURES: ["failure_date", "pipe_id"],
    PIPES: ["pipe_id"],
    WORKS: ["pipe_id", "work_date"],
}
_NOT_INHERITED = {"file", "sheet", "layer", "encoding", "export_date", "earlier"}
_ALWAYS_WELCOME = ("retired_date", "former_id")  # they say what became of the last export's pipes


def counterpart(header: str | None, survey: Survey) -> str | None:
    """The batch's column of that name, which a Shapefile may have cut."""
    words = [plain_word(header or ""), plain_word((header or "")[:10])]
    found = (own for word in words for own in survey.headers if plain_word(own) == word)
    return next(found, None) if header else None


def column_of_works(survey: Survey) -> str | None:
    """The one whose values say that pipes were renewed or abandoned."""
    for header in survey.headers:
        shares = survey.sample(header).value_counts(normalize=True).head(10)
        if shares[[mentions_work(str(value)) for value in shares.index]].sum() >= 0.75:
            return header
    return None


def implied_work(survey: Survey) -> str | None:
    """What its headers say was done to every pipe."""
    names_a_successor = any(
        plain_word(header).startswith("new") for header in survey.columns.values()
    )
    return work_of(survey.columns.get("work_date", "")) or (
        "renewed" if names_a_successor else None
    )


class BatchSettings:
    def __init__(self, study: Settings, kind: str, survey: Survey) -> None:
        self._kind, self._survey = kind, survey
        usual = (study.failures if kind == FAILURES else study.pipes).model_dump(
            exclude=_NOT_INHERITED
        )
        self._usual = {key: v for key, v in usual.items() if key in SOURCES[kind].model_fields}
        self._lent = {
            plain_word(h) for join in self._usual.get("joins", []) for h in join["columns"]
        }
        settle_purposes(survey, study.kind)
        self._places = Whereabouts(survey)
        self._named = {
            n: h for n, h in usual["columns"].items() if n in survey.fields and n not in ("x", "y")
        }
        self._alike = {n: found for n, h in self._named.items() if (found := self._here(h))}
        self._is_alike = kind != WORKS and all(
            n in self._alike for n, h in self._named.items() if h
        )
        self._is_alike &= all(
            counterpart(header, survey) for header in (*usual["keep"], *usual["drop"])
        )
        survey.columns |= {n: h for n, h in self._alike.items() if h in survey.headers}

    def with_declared(self, declared: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        """The settings, and the questions that nothing answers."""
        choices = self._spellings() | self._units()
        of_places, columns = self._whereabouts()
        choices |= of_places
        columns = self._columns() | columns | declared.get("columns", {})
        if self._kind == WORKS and not columns.setdefault("work", column_of_works(self._survey)):
            work = implied_work(self._survey) or work_of(self._survey.path.stem)
            choices["work"] = Choice(work, '"renewed" or "abandoned"')

        questions = {
            k: c.comment for k, c in choices.items() if c.value is None and k not in declared
        }
        is_placed = self._places.is_placed or columns.get("x") or columns.get("geometry")
        for name in _NEEDED[self._kind][: 1 if self._kind == FAILURES and is_placed else None]:
            if not columns.get(name):
                questions[f"columns.{name}"] = "which column is it?"
        chosen = {key: choice.value or None for key, choice in choices.items()}
        settings = self._usual | chosen | self._filters() | self._further_columns() | declared
        return settings | {"columns": columns}, questions

    def _here(self, header: str | None) -> str | None:
        is_lent = plain_word(header or "") in self._lent
        return header if is_lent else counterpart(header, self._survey)

    def _columns(self) -> dict[str, Any]:
        """In a file like the study's own, a column that the settings leave out stays out."""
        fields = SOURCES[self._kind](file="").columns.model_dump().keys() - {"x", "y"}
        recognised = {
            name: header
            for name, header in self._survey.columns.items()
            if name in fields and (name in _ALWAYS_WELCOME or not self._is_alike)
        }
        return dict.fromkeys(self._named) | recognised | self._alike

    def _spellings(self) -> dict[str, Choice]:
        """What the batch's values prove stands. The study's settings answer the rest."""
        return {
            key: choice
            for key, choice in spellings(self._survey).items()
            if not (
                self._alike and self._usual.get(key) and (key == "language" or not choice.value)
            )
        }

    def _units(self) -> dict[str, Choice]:
        """A column with the study's own header has its unit, so that the gate sees any change."""
        survey, choices, diameter = self._survey, {}, diameter_unit(self._survey)
        if "diameter" in survey.columns and "diameter" not in self._alike:
            if diameter.value or self._kind == PIPES:
                choices["diameter_unit"] = diameter
            else:
                del survey.columns["diameter"]
        if self._kind == PIPES and "length" not in self._alike:
            measured_m = measured_lengths(self._places, self._places.in_metres())
            choices["length_unit"] = length_unit(survey, measured_m, diameter.value)
        return choices

    def _whereabouts(self) -> tuple[dict[str, Choice], dict[str, Any]]:
        """The CRS, if it is not the study's, and the columns of the place."""
        if self._kind == WORKS or "geometry" in self._alike:
            return {}, {}
        axes = {axis: list(map(self._here, self._usual["columns"][axis])) for axis in "xy"}
        if axes["x"] and all(axes["x"] + axes["y"]):
            # The same headers hold degrees in one export, and metres in the next.
            usual, own = stated_crs(self._usual["crs"], None, "the study"), self._places.places.crs
            was_degrees, is_degrees = (bool(crs and crs.is_geographic) for crs in (usual, own))
            if self._places.columns.x and self._places.is_placed and is_degrees != was_degrees:
                return {"crs": Choice(DEGREES if is_degrees else "")}, axes
            return {}, axes
        crs = self._places.crs or (Choice("") if self._places.places.crs else None)
        return {"crs": crs} if crs else {}, self._places.columns.model_dump()

    def _filters(self) -> dict[str, Any]:
        """The study's own on the columns that the batch has, and `init`'s if its headers differ."""
        proposed = {
            FAILURES: {"drop": filters.of_failures},
            PIPES: {"drop": filters.of_pipes, "abandoned": filters.abandoned},
            WORKS: {"drop": filters.of_works},
        }[self._kind]
        settings = {}
        for key in {"keep", "drop", "unknown_in", "abandoned"} & self._usual.keys():
            own = {
                found: v
                for h, v in self._usual[key].items()
                if (found := counterpart(h, self._survey))
            }
            more = proposed[key](self._survey) if key in proposed and not self._is_alike else {}
            settings[key] = more if self._kind == WORKS else more | own
        return settings

    def _further_columns(self) -> dict[str, Any]:
        if self._kind != PIPES:
            return {}
        joins = [join | {"on": self._here(join["on"])} for join in self._usual["joins"]]
        return {
            **{
                key: list(filter(None, map(self._here, self._usual.get(key, []))))
                for key in ("features", "plan_columns")
            },
            "joins": [join for join in joins if join["on"]],
        }
