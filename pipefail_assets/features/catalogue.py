"""Every feature, with its unit and meaning. NAME stands for a name that the settings give."""

from dataclasses import dataclass, replace
from typing import Literal, Self

CLASS = "class"


@dataclass(frozen=True)
class Feature:
    name: str
    unit: str
    meaning: str
    needs: str = ""
    is_offered: bool = True
    """To the default forecaster. It is not offered what it knows in another form."""
    otherwise: float | str | None = None
    """The value of a pipe of which its source says nothing."""
    kept_as: Literal["value", "year", "event"] = "value"
    """A year is read as the years since. So is an event, which a pipe may never have had."""

    @property
    def is_label(self) -> bool:
        return self.unit == CLASS

    def named(self, name: str, is_label: bool = False) -> Self:
        return replace(
            self,
            name=self.name.replace("NAME", name),
            meaning=self.meaning.replace("NAME", name),
            unit=CLASS if is_label else self.unit,
        )


def title_of(name: str) -> str:
    return name.removesuffix("_m").replace("_", " ")


GROUPS: dict[str, list[Feature]] = {}


def _group(title: str, *features: Feature) -> tuple[Feature, ...]:
    GROUPS[title] = list(features)
    return features


def _basic(name: str, unit: str, meaning: str, needs: str = "") -> Feature:
    return Feature(name, unit, meaning, needs, is_offered=False)


def _count(name: str, meaning: str, needs: str) -> Feature:
    return Feature(name, "count", meaning, needs, otherwise=0)


MATERIAL, DIAMETER, LENGTH, INSTALL_YEAR, AGE, ASPECT_RATIO, LENGTH_RATIO, ZONE, PURPOSE = _group(
    "The pipe",
    _basic("material", CLASS, "Its material, as recorded or imputed."),
    _basic("diameter_mm", "mm", "Its diameter, likewise."),
    _basic("length_m", "m", "Its length."),
    _basic("install_year", "year", "When it was laid, as recorded or imputed."),
    _basic("age_years", "years", "The snapshot's year less the install year."),
    _basic("aspect_ratio", "m/m", "Diameter over length."),
    Feature(
        "length_ratio",
        "m/m",
        "Its length over its original length, from the export that showed a split or a cut.",
        otherwise=1,
    ),
    _basic("zone", CLASS, "Its pressure zone or district.", "the column `zone`"),
    Feature(
        "purpose",
        CLASS,
        "Supply or return in district heating. For water, the kind of network, such as transport.",
        "the column `purpose`",
    ),
)
PAST_FAILURES, FAILURE_HISTORY, BREAK_CATEGORY, YEARS_SINCE_FAILURE = _group(
    "Its failures",
    _basic("past_failures", "count", "Its recorded failures before the snapshot."),
    _basic(
        "failure_history",
        "count",
        "The same, with those of the other parts of the pipe that it was split or cut from.",
    ),
    _basic(
        "break_category",
        "0 to 4",
        "0 for no past failure, 1 for one, 2 for two to four, 3 for five to nine, 4 for more.",
    ),
    _basic("years_since_failure", "years", "Since the year of its last failure."),
)
_LINKED, _FITTED = "lines or nodes", "`[[fittings]]`"
CONNECTED_PIPES, CONNECTED_AGE, CONNECTED_AGE_RATIO = _group(
    "Connected pipes",
    _count("connected_pipes", "Pipes in service that it meets at an end or a T.", _LINKED),
    Feature("connected_age_years", "years", "The mean age of those.", _LINKED, kept_as="year"),
    _basic("connected_age_ratio", "years/years", "That mean over its own age.", _LINKED),
)
FITTINGS, VALVES, HYDRANTS, OTHER_FITTINGS, FITTING_AGE, FITTING_AGE_RATIO = _group(
    "Fittings",
    _count("fittings", "Fittings in service on it, of any kind.", _FITTED),
    _count("valves", "The valves among them.", _FITTED),
    _count("hydrants", "The hydrants.", _FITTED),
    _count("other_fittings", "The others.", _FITTED),
    Feature("fitting_age_years", "years", "Their mean age.", _FITTED, kept_as="year"),
    _basic("fitting_age_ratio", "years/years", "That mean over its own age.", _FITTED),
)
_OPERATED = "`[[operations]]`"
PIPE_OPERATIONS, ACCESSORY_OPERATIONS, OTHER_OPERATIONS = _group(
    "Operations",
    _count("pipe_operations", "Repairs of pipes within 2 m, in the year before.", _OPERATED),
    _count("accessory_operations", "Likewise, repairs of fittings.", _OPERATED),
    _count("other_operations", "Likewise, any other works.", _OPERATED),
)
PRESSURE, PRESSURE_RANGE, PRESSURE_RISES = _group(
    "Pressure",
    Feature("pressure_m", "m of water", "The mean over a day.", "a model, a column or heads"),
    Feature(
        "pressure_range_m", "m of water", "The highest less the lowest.", "a model or a column"
    ),
    Feature(
        "pressure_rises_m",
        "m of water",
        "The sum of the rises from one hour to the next.",
        "a model or a column",
    ),
)
YEARS_SINCE_LINING, YEARS_SINCE_PROTECTION = _group(
    "Rehabilitation",
    Feature(
        "years_since_lining",
        "years",
        "Since a lining that does not renew the pipe, such as cement. Empty before that.",
        "the column `lining_date`",
        kept_as="event",
    ),
    Feature(
        "years_since_protection",
        "years",
        "Since cathodic protection. Empty before that.",
        "the column `protection_date`",
        kept_as="event",
    ),
)
_BOTH = "both features"
(
    INSULATION_LEVEL,
    BURIAL_ENVIRONMENT,
    DIAMETER_BY_ENVIRONMENT,
    INSULATION_BY_ENVIRONMENT,
    PURPOSE_BY_ENVIRONMENT,
) = _group(
    "District heating",
    Feature(
        "insulation_level",
        "grade",
        "The latest reading of its sensor wire. Empty while that is disconnected.",
        "`[[readings]]` of this name",
    ),
    Feature(
        "burial_environment",
        CLASS,
        "What lies above it, such as a road or a river.",
        "an overlay or a column of this name",
    ),
    _basic("diameter_by_environment", CLASS, "Diameter and burial environment together.", _BOTH),
    _basic("insulation_by_environment", CLASS, "Likewise for the insulation level.", _BOTH),
    _basic("purpose_by_environment", CLASS, "Likewise for the purpose.", _BOTH),
)
_SHARED, _OWN_UNIT = '`take = "share"`', "the file's"
MAIN_CLASS, SHARE, LENGTH_INSIDE, IS_INSIDE, NEAREST_VALUE, DISTANCE, READING, COLUMN = _group(
    "Named in the settings",
    Feature("NAME", CLASS, "The class of NAME that holds most of its length.", '`take = "class"`'),
    Feature("NAME_share", "m/m", "The share of its length inside NAME.", _SHARED, otherwise=0),
    Feature("NAME_length_m", "m", "Its length inside NAME.", _SHARED, False, 0),
    Feature("in_NAME", "0 or 1", "Whether any of it lies inside NAME.", _SHARED, False, 0),
    Feature("NAME", _OWN_UNIT, "The value of NAME nearest to its middle.", '`take = "nearest"`'),
    Feature(
        "NAME_distance_m",
        "m",
        "From its middle to the nearest of NAME.",
        '`take = "nearest"`, and no `column`',
    ),
    Feature("NAME", _OWN_UNIT, "The latest reading of NAME before the snapshot.", "`[[readings]]`"),
    Feature("NAME", _OWN_UNIT, "The inventory's column NAME.", "`features`"),
)
BY_NAME = {f.name: f for group in GROUPS.values() for f in group if "NAME" not in f.name}
TAKEN_NAMES = {*BY_NAME, "forecast_year", "pipe_id", "unit_id"}
