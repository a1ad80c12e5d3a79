"""A model's contributions in an engineer's words."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pipefail_assets.features import catalogue as named
from pipefail_assets.intake.findings import counted
from pipefail_assets.models.forecast import COHORT, OWN_RECORD
from pipefail_assets.models.history import Floats, History, Integers
from pipefail_assets.models.surprise import NEARBY
from pipefail_assets.study.measures import Measures

COUNT = 3
_LEAST_EFFECT = 1e-3
_MATERIALS = {
    **{"CI": "cast iron", "DI": "ductile iron", "ST": "steel", "GALV": "galvanised steel"},
    **{"AC": "asbestos cement", "CONC": "concrete", "CU": "copper", "LEAD": "lead"},
    **{"LINER": "liner", "": "pipe of unknown material"},
}
_NEIGHBOURS = {
    NEARBY: "nearby",
    "its street": "in its street",
    "its zone": "in its zone",
    "its laid together": "on the pipes laid with it",
    "its same pipe": "on the rest of the pipe",
}
_Words = tuple[pd.DataFrame, Callable[..., str]]
"""What sets the pipes apart, and the words for a row of that."""


def main_reasons(
    history: History, contributions: pd.DataFrame, measures: Measures, of_units: bool
) -> pd.DataFrame:
    """For a pipe above the network's rate, what raises it most. For any other, what lowers it.

    An effect is a factor on the rate, against the network's average on that topic.
    """
    km = history.km[history.in_service]
    raw = contributions.to_numpy() - contributions.mean().to_numpy()
    effects = raw - np.log(km @ np.exp(raw) / km.sum())
    if OWN_RECORD in contributions:
        # A quiet record can weigh against a pipe only by a quirk of the fit.
        own = effects[:, list(contributions).index(OWN_RECORD)]
        own[(own > 0) & (history.snapshot["past_failures"] == 0)] = 0
    rate = np.exp(raw.sum(axis=1))
    towards = np.where(rate >= np.average(rate, weights=km), 1, -1)[:, None] * effects
    order = np.argsort(np.where(np.abs(effects) < _LEAST_EFFECT, np.inf, -towards), axis=1)[
        :, :COUNT
    ]
    chosen = np.take_along_axis(effects, order, axis=1)
    order[np.abs(chosen) < _LEAST_EFFECT] = -1
    codes, texts = np.full((len(km), COUNT), -1), list[str]()
    for number, topic in enumerate(contributions.columns):
        rows, places = np.nonzero(order == number)
        if len(rows):
            facts, words = _words(topic, history, rows, measures, np.exp(effects[rows, number]))
            groups = facts.assign(raises=effects[rows, number] > 0).groupby(
                [*facts, "raises"], dropna=False
            )
            codes[rows, places] = len(texts) + groups.ngroup().to_numpy()
            where = " (in its riskiest unit)" * (
                of_units and topic in (OWN_RECORD, named.LENGTH.name)
            )
            texts += [words(*key) + where for key in groups.size().index]
    spelt = pd.array(texts, "str")
    factors = np.full(codes.shape, np.nan)
    factors[:, : chosen.shape[1]] = np.exp(chosen)
    table: dict[str, object] = {}
    for place in range(COUNT):
        table[f"reason_{place + 1}"] = spelt.take(codes[:, place], allow_fill=True)
        table[f"effect_{place + 1}"] = np.where(codes[:, place] < 0, np.nan, factors[:, place])
    return pd.DataFrame(table)


def _words(
    topic: str, history: History, rows: Integers, measures: Measures, factors: Floats
) -> _Words:
    pipes = history.in_service[rows]
    if topic in _NEIGHBOURS:
        return (
            pd.DataFrame({"where": np.zeros(len(rows))}),
            lambda _, raises: (
                f"{'more' if raises else 'fewer'} failures than expected {_NEIGHBOURS[topic]}"
            ),
        )
    if topic == OWN_RECORD:
        return _of_the_record(history, pipes)
    if topic == COHORT:
        return _of_the_cohort(history, pipes, factors)
    table = history.features(history.snapshot.iloc[rows])
    feature = next(f for f in table.features if f.name == topic)
    values = table[feature] if feature.is_label else _rounded(table[feature].to_numpy(float))
    spelling: dict[named.Feature, Callable[..., str]] = {
        named.LENGTH: lambda m: f"a length of about {measures.length(m)}",
        named.DIAMETER: lambda mm: f"a diameter of {measures.diameter(mm)}",
        named.AGE: lambda years: f"{counted(round(years), 'year')} old",
        named.INSTALL_YEAR: lambda year: f"laid in {year:.0f}",
        named.MATERIAL: lambda code: f"made of {_MATERIALS.get(code, code)}",
    }
    if feature in spelling and feature != named.LENGTH:
        values = table[feature]

    def words(value: float | str, _: bool) -> str:
        if pd.isna(value):
            return (
                f"{named.title_of(topic)}: {'never' if feature.kept_as == 'event' else 'unknown'}"
            )
        if feature in spelling:
            return spelling[feature](value)
        unit = " m" * topic.endswith("_m")
        return f"{named.title_of(topic)}: {value if feature.is_label else f'{value:,g}{unit}'}"

    return pd.DataFrame({"value": values}), words


def _rounded(values: Floats) -> Floats:
    """To two figures."""
    step = 10 ** (np.floor(np.log10(np.where(values == 0, 1, np.abs(values)))) - 1)
    return np.round(values / step) * step


def _of_the_record(history: History, pipes: Integers) -> _Words:
    first = np.where(
        np.isfinite(failed := history.first_failures()[pipes]),
        failed,
        history.watch[0][pipes],
    )
    counts = history.count_by_pipe(history.failures)[pipes].astype(int)

    def words(count: int, year: int, raises: bool) -> str:
        fact = f"1 failure, in {year}" if count == 1 else f"{count or 'no'} failures since {year}"
        return f"only {fact}" if count and not raises else fact

    return pd.DataFrame({"count": counts, "year": first.astype(int)}), words


def _of_the_cohort(history: History, pipes: Integers, factors: Floats) -> _Words:
    def words(material: str, decade: float, factor: float, raises: bool) -> str:
        name = f"{decade:.0f}s {_MATERIALS.get(material, material)}"
        if raises:
            return f"{name} fails {factor:g} times as often as the network"
        return f"{name} fails at {max(factor, 0.01):.0%} of the network's rate"

    cohorts = {
        "material": history.pipes["material"].astype("str").array.take(pipes),
        "decade": history.install_year[pipes] // 10 * 10,
        "factor": _rounded(factors),
    }
    return pd.DataFrame(cohorts), words
