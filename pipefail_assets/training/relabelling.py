"""Korea's relabelling: the quiet rows that most resemble failures count as high risk too."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from pipefail_assets.errors import CannotFit
from pipefail_assets.evaluation.metrics import Flags
from pipefail_assets.models.history import Floats
from pipefail_assets.training.rows import Rows

PAPERS_K = 2
_SHARE = 0.1


class Relabelling:
    """For each K up to a limit. A row's distance is the mean to its K nearest failures."""

    def __init__(self, rows: Rows, most_k: int) -> None:
        self._rows, failed = rows, rows.failures > 0
        self.most_k = min(most_k, int(failed.sum())) if not failed.all() else 0
        self._distances = np.full((len(rows), self.most_k + 1), np.nan)
        if self.most_k:
            scaled = StandardScaler().fit_transform(rows.inputs.astype(float))
            failures, quiet = scaled[failed], scaled[~failed]
            search = NearestNeighbors(n_neighbors=self.most_k, algorithm="brute").fit(failures)
            # The search's own distances are too rough to tell ties by.
            apart = [
                np.linalg.norm(quiet - failures[nth], axis=1)
                for nth in search.kneighbors(quiet, return_distance=False).T
            ]
            means = np.sort(apart, axis=0).cumsum(axis=0).T / np.arange(1, self.most_k + 1)
            self._distances[~failed, 1:] = means.round(9)

    def distances(self, k: int) -> Floats:
        if k > self.most_k:
            raise CannotFit(f"relabelling with K = {k} needs {k} failures, and other rows")
        return self._distances[:, k]

    def chosen(self, k: int) -> Flags:
        """The nearest tenth of the quiet rows, and all that tie with the last of them."""
        distances = self.distances(k)
        count = int(np.ceil(_SHARE * (~np.isnan(distances)).sum() - 1e-9))
        return distances <= (np.sort(distances)[count - 1] if count else -1)

    def rows(self, k: int) -> Rows:
        return replace(self._rows, label=(self._rows.failures > 0) | self.chosen(k))

    def table(self) -> pd.DataFrame:
        rows = [{"k": 0, "relabelled": 0}] + [
            {
                "k": k,
                "relabelled": self.chosen(k).sum(),
                "pseudo_mean": self.distances(k)[self.chosen(k)].mean(),
                "all_mean": np.nanmean(self.distances(k)),
            }
            for k in range(1, self.most_k + 1)
        ]
        return pd.DataFrame(rows)
