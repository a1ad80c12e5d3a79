"""A table that Python writes."""

from dataclasses import dataclass, replace
from typing import Self

from pipefail_assets.warehouse.columns import COLUMNS


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    column_names: str

    @property
    def columns(self) -> list[str]:
        return self.column_names.split()

    @property
    def is_yearly(self) -> bool:
        return "forecast_year" in self.columns

    def shared(self) -> Self:
        """For several assets to write, each its own rows."""
        return replace(self, column_names=f"asset {self.column_names}")

    def keyed(self) -> Self:
        """As the cache has it, for joins."""
        return replace(self, column_names=f"{self.column_names} pipe_key")

    def create(self, database: str) -> str:
        columns = ", ".join(f'"{name}" {COLUMNS[name].sql_type}' for name in self.columns)
        return f"create table if not exists {database}.{self.name} ({columns})"
