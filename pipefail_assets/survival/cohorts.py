"""Pipes of one material and install year, and the terms of their rate in each calendar year."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pipefail_assets.models.encoding import CommonLabels
from pipefail_assets.models.history import Floats, History, Integers
from pipefail_assets.survival.experts import Experts, made_of

USUAL_POWER = 0.6
"""Of age, before any record is seen."""
_USUAL_AGE, _YOUTH_YEARS = 40, 3
_VINTAGE_YEARS = 10


class Term(NamedTuple):
    """Some columns of the design, whose coefficients share a normal prior."""

    name: str
    part: str
    """`steady`, `youth` and `ageing` have a row for each cohort, and `period` one for each year."""
    columns: Floats
    spread: float
    is_learnt: bool = False
    """Whether the records may change the spread."""


def log_age(year: Integers | Floats | float, install_year: Integers | Floats) -> Floats:
    return np.log(np.maximum(year - install_year, 1) / _USUAL_AGE)


def youth(log_ages: Floats) -> Floats:
    """Faults of laying show in the first years, and must not be taken for a lack of ageing."""
    return np.exp((1 - _USUAL_AGE * np.exp(log_ages)) / _YOUTH_YEARS)


class Cohorts:
    """Each material also has a cohort that is laid in the forecast year, for renewals."""

    def __init__(self, history: History, experts: Experts) -> None:
        labels = CommonLabels(history.pipes["material"])
        self.materials = labels.labels
        material, kinds = labels.codes(history.pipes["material"]), len(labels.labels) + 1
        new = np.arange(kinds) * 10_000 + history.year
        codes, keys = pd.factorize(
            np.r_[new, material * 10_000 + history.install_year.astype(np.int64)], sort=True
        )
        self.new_of_material, self.of_pipe = codes[:kinds], codes[kinds:]
        self.material, self.install_year = np.divmod(keys, 10_000)
        self.terms = [*self._of_cohorts(labels.indicators(self.material)), *_of_years(history)]
        for name in experts:
            # So that an opinion of one material says little of the others.
            own = np.isin(self.material, material[made_of(history.pipes, name)])[:, None]
            self.terms.append(Term(f"ageing of {name}", "ageing", own.astype(float), 0.6))

    def __len__(self) -> int:
        return len(self.material)

    def _of_cohorts(self, of_material: Floats) -> list[Term]:
        """A material's vintages walk at random from decade to decade. That walk can mimic ageing,
        and so the fit stays in doubt about ageing wherever the vintages differ."""
        every = np.ones((len(self), 1))
        terms = [
            Term("level", "steady", every, 3),
            Term("material", "steady", of_material, 1),
            Term("early failures", "youth", every, 0.7),
            Term("ageing", "ageing", every, 0.6),
            Term("ageing by material", "ageing", of_material, 0.15),
        ]
        for code in range(of_material.shape[1]):
            laid = self.install_year[self.material == code][:-1]
            if len(laid) > 1:
                knots = np.arange(laid.min(), laid.max(), _VINTAGE_YEARS)
                steps = np.clip((self.install_year[:, None] - knots) / _VINTAGE_YEARS, 0, 1)
                steps = (steps - (knots < np.median(laid))) * of_material[:, [code]]
                terms.append(Term(f"vintage {code}", "steady", steps, 0.2, is_learnt=True))
        return terms

    def part(self, name: str) -> Floats:
        """The whole design's columns, with zeros for the terms of other parts."""
        rows = next(len(term.columns) for term in self.terms if term.part == name)
        return np.hstack(
            [
                t.columns if t.part == name else np.zeros((rows, t.columns.shape[1]))
                for t in self.terms
            ]
        )


def _of_years(history: History) -> list[Term]:
    """Weather passes. Drift, such as a change of pressure, stays. Both are 0 for the next year."""
    years = len(history.watched)
    return [
        Term("weather", "period", np.eye(years), 0.2, is_learnt=True),
        Term("drift", "period", np.triu(np.ones((years, years))), 0.02, is_learnt=True),
    ]
