"""Digests of what each forecast year can see, so that a later change leaves it current."""

from collections.abc import Collection
from datetime import date

from pipefail_assets.warehouse.store import Warehouse

_BY_YEAR = """
select asset, inventory, year, digest from digests
union all
select null, inventory, year(failure_date), sum(hash(concat_ws(' ', kind, pipe_key, failure_date)))
from (
    select 'pipe' as kind, inventory, pipe_key, failure_date from charges
    union all select 'unit', inventory, pipe_key, failure_date from unit_failures
) group by all
union all
select null, null, year(failure_date),
    sum(hash(concat(date_is_partial, failure_date, is_deterioration, cause)))
from failures group by all
"""


class Seen:
    def __init__(self, warehouse: Warehouse) -> None:
        self._digests = warehouse.db.execute(_BY_YEAR).fetchall()
        self._period = warehouse.period()
        years = warehouse.db.execute("from year_inventories").fetchall()
        self._inventories = {
            year: (number, only_survivors) for year, number, only_survivors in years
        }

    def by(self, year: int, years_ahead: int, assets: Collection[str]) -> list[object]:
        """All that these assets and the records hold, for the year's inventory, from before its
        1 January or a later one."""
        day, (own, only_survivors) = (
            date(year + years_ahead, 1, 1),
            self._inventories.get(year, (0, None)),
        )
        total = sum(
            digest
            for asset, inventory, since, digest in self._digests
            if since < day.year and inventory in (None, own) and (asset is None or asset in assets)
        )
        return [self._period.start, min(self._period.end, day), own, only_survivors, total]
