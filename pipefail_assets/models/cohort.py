"""The failure rate of pipes that are alike on paper."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import SplineTransformer

from pipefail_assets.features.catalogue import DIAMETER, LENGTH
from pipefail_assets.models.encoding import CommonLabels
from pipefail_assets.models.forecast import COHORT
from pipefail_assets.models.history import Floats, History, Integers
from pipefail_assets.models.poisson import fit_ridge_poisson

_VINTAGE_KNOTS = np.arange(1880, 2061, 12)
_LOG_LENGTH_KNOTS = np.linspace(np.log(1), np.log(600), 5)
_LENGTH_COLUMNS = len(_LOG_LENGTH_KNOTS) + 1
_LOG_STEP = 0.2
_RIDGE = 10.0


class CohortRate:
    """Ridge Poisson regression on material, generation, vintage by material, size and length."""

    def __init__(self, history: History) -> None:
        self._materials = CommonLabels(history.pipes["material"])
        self._generations = CommonLabels(history.pipes["generation"])
        cell, design = self._cell, self._design = self._cells(history)
        failures = np.bincount(cell, history.count_by_pipe(history.watched_failures)).astype(float)
        exposure = np.bincount(cell, history.km_years) * history.network_rate
        seen = np.flatnonzero(exposure > 0)
        self._regression = fit_ridge_poisson(design[seen], failures[seen], exposure[seen], _RIDGE)
        self.per_km_year: Floats = self._regression.predict(design)[cell] * history.network_rate

    def contributions(self, pipes: Integers) -> pd.DataFrame:
        terms = sparse.csr_array(self._design * self._regression.coef_)
        length = slice(-_LENGTH_COLUMNS - 2, -2)
        of_size = {
            LENGTH.name: terms[:, length].sum(axis=1),
            DIAMETER.name: terms[:, [-2]].sum(axis=1),
        }
        table = pd.DataFrame({COHORT: terms.sum(axis=1) - sum(of_size.values()), **of_size})
        return table.iloc[self._cell[pipes]].reset_index(drop=True)

    def _cells(self, history: History) -> tuple[Integers, sparse.csr_array]:
        """Like pipes share a row of the design, so a million pipes fit as fast as a town's."""
        traits = pd.DataFrame(
            {
                "material": self._materials.codes(history.pipes["material"]),
                "generation": self._generations.codes(history.pipes["generation"]),
                "vintage": history.install_year.astype(np.int64),
                "undated": history.pipes["laid"].isna(),
                "diameter": np.rint(history.log_diameter / _LOG_STEP).astype(np.int64),
                "length": np.rint(np.log(history.km * 1000) / _LOG_STEP).astype(np.int64),
            }
        )
        groups = traits.groupby(list(traits.columns))
        cells = groups.size().reset_index()
        material = sparse.csr_array(self._materials.indicators(cells["material"].to_numpy()))
        vintage = _splines(cells["vintage"], _VINTAGE_KNOTS)
        blocks = [
            2 * material,  # a column twice as large is held back a quarter as much
            self._generations.indicators(cells["generation"].to_numpy()),
            vintage,
            *(material[:, [code]].multiply(vintage) for code in range(material.shape[1])),
            _splines(cells["length"] * _LOG_STEP, _LOG_LENGTH_KNOTS),
            cells[["diameter"]].to_numpy() * _LOG_STEP,
            cells[["undated"]].to_numpy(float),
        ]
        return groups.ngroup().to_numpy(), sparse.csr_array(sparse.hstack(blocks))


def _splines(values: pd.Series, knots: Floats | Integers) -> sparse.csr_array:
    basis = SplineTransformer(knots=knots.reshape(-1, 1), degree=2, sparse_output=True)
    inside = np.clip(values.to_numpy(float), knots[0], knots[-1])
    return sparse.csr_array(basis.fit(knots.reshape(-1, 1)).transform(inside.reshape(-1, 1)))
