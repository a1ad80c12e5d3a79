"""What the layers are laid over, and what each gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pipefail_assets.features.timelines import ALWAYS, NEVER, Timeline
from pipefail_assets.intake.log_places import Network
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.network.lines import with_lines
from pipefail_assets.warehouse.store import Warehouse


@dataclass(frozen=True)
class Reading:
    """In its timelines, `pipe` is a position among the segments."""

    timelines: list[Timeline]
    accounts: list[pd.DataFrame]
    remarks: list[tuple[bool, str]]
    """Each says whether all is well."""

    @classmethod
    def of_file(cls, sheet: Sheet, account: pd.DataFrame, is_sound: bool, remark: str) -> Self:
        faults = [(False, fault) for fault in sheet.unmatched_filters()]
        return cls([], [account], [(is_sound, remark), *faults])

    @classmethod
    def of_all(cls, readings: Iterable[Self]) -> Self:
        whole = cls([], [], [])
        for part in readings:
            whole.timelines.extend(part.timelines)
            whole.accounts.extend(part.accounts)
            whole.remarks.extend(part.remarks)
        return whole


class Segments:
    """The basic units of every inventory or, without units, the pipes. Each part is read once."""

    def __init__(self, warehouse: Warehouse, table: str = "segments") -> None:
        self.warehouse, self._table = warehouse, table

    def columns(self, names: str) -> pd.DataFrame:
        return self.warehouse.frame(f"select {names} from {self._table} order by pipe_key")

    def have(self, *names: str) -> bool:
        """Whether any has a value in one of these columns."""
        counts = " + ".join(f"count({name})" for name in names)
        return bool(self.warehouse.row(f"select {counts} from {self._table}")[0])

    @cached_property
    def lives(self) -> pd.DataFrame:
        """The first and the last year that each begins in service. Keys are positions."""
        return self.columns(
            f"""
            inventory, length_m, install_date, year(install_date)::double as install_year,
            coalesce(greatest(year(install_date), year(formed_date)) + 1, {ALWAYS}) as first_year,
            coalesce(year(retired_date), {NEVER}) as last_year,
            retired_date is null and inventory = max(inventory) over () as is_present
            """
        )

    @cached_property
    def shapes(self) -> pd.DataFrame:
        return with_lines(self.columns("x, y, length_m, purpose, line"))

    @cached_property
    def network(self) -> Network:
        return Network.of(self.columns("x, y, length_m"), self.warehouse.frame("from inventories"))

    @cached_property
    def ids(self) -> pd.DataFrame:
        """Each `pipe` by the `pipe_id` of each `whole` that it holds a part of, in any export.

        The part runs from `start` to `end`, in shares of the whole. A unit's longest comes first.
        """
        return self.warehouse.frame(
            """
            select segment_key as pipe, pipe_key as whole, names.pipe_id,
                start_m / pipes.length_m as start,
                (start_m + parts.length_m) / pipes.length_m as "end"
            from segment_parts as parts join pipes using (pipe_key) join (
                select pipe_key, pipe_id from pipes union select pipe_key, pipe_id from other_ids
            ) as names using (pipe_key)
            order by pipe, parts.length_m desc, whole, names.pipe_id
            """
        )

    def share_with(self, timeline: Timeline) -> float:
        """Of today's length, the share that has a value from the source."""
        present = np.flatnonzero(self.lives["is_present"])
        length_m = self.lives["length_m"].to_numpy()[present]
        is_known = timeline.at(present, NEVER).notna().to_numpy()
        return float(length_m[is_known].sum() / (length_m.sum() or 1))
