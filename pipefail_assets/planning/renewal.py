"""What renewing a pipe avoids. Works count from the start of the year after them."""

from dataclasses import dataclass

import numpy as np

from pipefail_assets.models.history import Floats, Integers
from pipefail_assets.survival.ageing import YEARS
from pipefail_assets.survival.prospects import Prospects

PLAN_YEARS = 30


@dataclass(frozen=True)
class Renewal:
    prospects: Prospects
    new_rates: Floats
    """Failures per km of a new pipe, by age."""
    consequence: Floats
    discount_rate: float

    def avoided(self, year: int, until: int = PLAN_YEARS, discount_rate: float = 0) -> Floats:
        """Each pipe's failures less its successor's, if it is renewed in that year of the plan."""
        later = np.arange(YEARS)
        weights = ((later > year) & (later < until)) / (1 + discount_rate) ** later
        of_new = weights[year + 1 :] @ self.new_rates[: YEARS - year - 1]
        return self.prospects.weighted(weights) - of_new * self.prospects.column("size")

    def risk_avoided(self, year: int) -> Floats:
        """Discounted to the plan's first year."""
        return self.consequence * self.avoided(year, discount_rate=self.discount_rate)

    def by_year(self, renewed_in: Integers, weights: Floats | float = 1.0) -> Floats:
        """The network's failures, each with its pipe's weight. `PLAN_YEARS` stands for never."""
        prospects, years = self.prospects, np.arange(PLAN_YEARS)
        stays = (np.arange(PLAN_YEARS + 1)[:, None] >= years).astype(float)
        grid = PLAN_YEARS + 1, len(prospects.gained)

        def summed(name: str, cell: Integers, cells: int) -> Floats:
            return np.bincount(cell, weights * prospects.column(name), cells).astype(float)

        of_ranking = summed("expected_failures", renewed_in, grid[0]) @ stays
        scales = summed("scale", renewed_in * grid[1] + prospects.cohort, grid[0] * grid[1])
        of_ageing = ((scales.reshape(grid) @ prospects.gained[:, years]) * stays).sum(axis=0)
        of_new = np.convolve(summed("size", renewed_in, grid[0]), np.r_[0, self.new_rates])
        return of_ranking * prospects.fading[years] + of_ageing + of_new[years]
