"""Which pipes a contractor would take together.

Pipes are put in runs: end to end where lines or nodes show how, and else by street. A run is cut
into sites, and a project is a stretch of one site.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pipefail_assets.models.history import Floats, Integers
from pipefail_assets.network.chains import chains
from pipefail_assets.network.lines import counting_up
from pipefail_assets.network.purposes import circuits

_USUAL_SITE_M = 500
_MOST_CUTS = 12


def runs_of(pipes: pd.DataFrame, least_m: float, snap_m: float) -> pd.DataFrame:
    """Each pipe's `run`, its `place` along it, and the `block` that it belongs with."""
    street, length_m = pd.factorize(pipes["street_id"])[0], pipes["length_m"].to_numpy()
    laid_together = pipes.groupby(["material", "install_year"], dropna=False).ngroup().to_numpy()
    block = np.where(street >= 0, street, -1 - laid_together)
    linked = chains(pipes, circuits(pipes["purpose"]).astype(int) + 1, snap_m, 0, block)
    place = np.argsort(linked["pipe"].to_numpy())
    run = linked["is_first"].cumsum().to_numpy()[place]
    is_loose = (np.bincount(run) == 1) | (np.bincount(run, length_m) < least_m)
    is_loose = is_loose[run] & (street >= 0)
    places = pipes.loc[is_loose, ["x", "y"]]
    spreads = places.groupby(street[is_loose]).transform("std")
    along = places["x"].where(spreads["x"] >= spreads["y"], places["y"]).fillna(0)
    runs = pd.DataFrame({"run": np.where(is_loose, -1 - street, run), "place": place.astype(float)})
    runs.loc[is_loose, "place"] = along
    return runs.assign(block=block, length_m=length_m)


@dataclass(frozen=True)
class Stretches:
    """Every project that could be made. Each holds the pipes `order[start:stop]` of one site."""

    order: Integers
    site_of_pipe: Integers
    start: Integers
    stop: Integers
    site: Integers

    @classmethod
    def of(cls, runs: pd.DataFrame, merit: Floats, least_m: float) -> Self:
        """Pipes of a street that nothing else puts in order are in that of their merit."""
        order = np.lexsort([-merit, runs["place"].to_numpy(), runs["run"].to_numpy()])
        run, block, length_m = (
            runs[name].to_numpy()[order] for name in ("run", "block", "length_m")
        )
        site = _sites(run, block, length_m, least_m)
        counts = np.bincount(site)
        parts = np.minimum(counts, _MOST_CUTS)
        owner, first = counting_up(parts)
        pair, more = counting_up(parts[owner] - first)
        owner, first = owner[pair], first[pair]
        offset = (counts.cumsum() - counts)[owner]
        start, stop = (
            offset + n * counts[owner] // parts[owner] for n in (first, first + more + 1)
        )
        every = cls(order, site[np.argsort(order)], start, stop, owner)
        return every.where(every.sum(runs["length_m"].to_numpy()) >= least_m - 1e-6)

    def where(self, chosen: np.ndarray) -> Self:
        parts = self.start[chosen], self.stop[chosen], self.site[chosen]
        return type(self)(self.order, self.site_of_pipe, *parts)

    def sum(self, of_pipes: np.ndarray) -> np.ndarray:
        running = np.r_[0, of_pipes[self.order].cumsum()]
        return running[self.stop] - running[self.start]

    def pipes(self) -> tuple[Integers, Integers]:
        """Each stretch's position, as often as it has pipes, and those pipes."""
        stretch, nth = counting_up(self.stop - self.start)
        return stretch, self.order[self.start[stretch] + nth]


def _sites(run: Integers, block: Integers, length_m: Floats, least_m: float) -> Integers:
    """A block that is too short joins its neighbour, and a long one is cut into equal parts."""

    def changes(values: np.ndarray) -> np.ndarray:
        return np.r_[True, values[1:] != values[:-1]]

    def lengths(starts: np.ndarray) -> Floats:
        return np.bincount(starts.cumsum(), length_m)[starts.cumsum()]

    is_first = changes(run)
    starts = is_first | changes(block)
    starts &= is_first | (lengths(starts) >= least_m)
    starts &= is_first | (np.roll(lengths(starts), 1) >= least_m)
    before, total = length_m.cumsum() - length_m, lengths(starts)
    middle = before - np.maximum.accumulate(before * starts) + length_m / 2
    parts = np.maximum(total // max(_USUAL_SITE_M, 4 * least_m), 1)
    return (starts | changes(middle * parts // total)).cumsum() - 1
