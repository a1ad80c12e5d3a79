"""The warehouse: rows and the fingerprint of what made them, always written together."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
from filelock import FileLock

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import code_version
from pipefail_assets.study.folder import Study
from pipefail_assets.study.period import Period
from pipefail_assets.warehouse.reader import Reader
from pipefail_assets.warehouse.table import Table
from pipefail_assets.warehouse.tables import LATEST_PIPES, STORED_TABLES

Facts = Mapping[str, Any]
"""What a person wants to see of a result, as JSON."""


_VIEWS = {
    # Rule of time 7: the latest export before the year or, with none, the earliest.
    "year_inventories": """
        select forecast_year::integer as forecast_year, coalesce(max(inventory), 0) as inventory,
            max(inventory) is null as survivors_only
        from record_period
        cross join unnest(range(year(first_day), year(last_day) + 2)) as years(forecast_year)
        left join inventories on coalesce(export_date, last_day) < make_date(forecast_year, 1, 1)
        group by forecast_year
    """,
    "latest_pipes": f"""
        select {", ".join(LATEST_PIPES.columns)} from pipes
        where inventory = (select max(inventory) from inventories)
    """,
    "input_rows": "select * exclude (asset) from all_rows",
    "findings": "select * exclude (asset) from all_findings where message is not null",
    "whole_pipes": "select *, pipe_key as lead_key, null::date as formed_date from pipes",
    # A segment is what the models rank: a basic unit or, in a study without them, a pipe.
    "segments": "from units union all from whole_pipes where not exists (from units)",
    "segment_failures": """
        select inventory, pipe_key, failure_date from unit_failures union all
        select inventory, pipe_key, failure_date from charges where not exists (from units)
    """,
    "segment_parts": """
        select unit_key as segment_key, pipe_key, start_m, length_m, from_node, to_node
        from unit_parts union all
        select pipe_key, pipe_key, 0, length_m, from_node, to_node
        from pipes where not exists (from units)
    """,
}


def quoted(text: object, mark: str = "'") -> str:
    """For the statements that take no parameters."""
    return mark + str(text).replace(mark, mark * 2) + mark


def prepare_cache(study: Study) -> None:
    """Start afresh if other code wrote the cache or a crash broke it. It is never repaired."""
    marker = study.cache / f"code-{code_version()}"
    with FileLock(study.dbt_lock):
        if not (marker.exists() and _opens(study)):
            marker.unlink(missing_ok=True)
            if study.cache.exists():
                shutil.rmtree(study.cache)
            study.cache.mkdir(parents=True)
            marker.touch()


def _opens(study: Study) -> bool:
    try:
        duckdb.connect(study.warehouse_file, config=connection_config(study)).close()
    except duckdb.Error as error:
        if "lock" in str(error).lower().split() or "another process" in str(error):
            raise StudyError(f"Close the program that has {study.warehouse_file} open.") from None
        return False
    return True


def connection_config(study: Study) -> dict[str, Any]:
    machine = study.settings.machine
    return {
        "memory_limit": f"{machine.database_memory_mb}MB",
        "threads": machine.threads,
        "autoinstall_known_extensions": False,
    }


class Warehouse(Reader):
    def __init__(self, db: duckdb.DuckDBPyConnection) -> None:
        super().__init__(db)
        if not self.row("select count(*) from duckdb_tables() where table_name = 'versions'")[0]:
            with self.transaction():
                db.execute(
                    "create table versions "
                    "(asset varchar, forecast_year integer, fingerprint varchar, facts varchar)"
                )
                for table in STORED_TABLES:
                    db.execute(table.create("main"))
                for name, query in _VIEWS.items():
                    db.execute(f"create view {name} as {query}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.begin()
        try:
            yield
        except BaseException:
            self.db.rollback()
            raise
        self.db.commit()

    @contextmanager
    def attached(self, file: Path | str, name: str) -> Iterator[None]:
        self.db.execute(f"attach {quoted(file)} as {name}")
        try:
            yield
        finally:
            self.db.execute(f"detach {name}")

    def insert(self, target: str, table: Table, rows: pd.DataFrame) -> None:
        if len(rows):
            self.db.register("incoming", pa.Table.from_pandas(rows[table.columns], None, False))
            self.db.execute(f"insert into {target} by name select * from incoming")
            self.db.unregister("incoming")

    def replace(
        self, table: Table, year: int | None, rows: pd.DataFrame | None, asset: str | None = None
    ) -> None:
        """Put these rows in place of the table's or, if it has years or assets, of their own."""
        keys = {"forecast_year": year, "asset": asset}
        keys = {name: value for name, value in keys.items() if name in table.columns}
        where = "".join(f" and {name} = ${name}" for name in keys)
        self.db.execute(f"delete from {table.name} where true{where}", keys)
        if rows is not None:
            own = pd.Categorical([asset]).repeat(len(rows))
            self.insert(table.name, table, rows.assign(forecast_year=year, asset=own))

    def set_version(self, asset: str, year: int | None, fingerprint: str, facts: Facts) -> None:
        self.db.execute(
            "delete from versions where asset = ? and forecast_year is not distinct from ?",
            [asset, year],
        )
        self.db.execute(
            "insert into versions values (?, ?, ?, ?)",
            [asset, year, fingerprint, json.dumps(facts)],
        )

    def forget_versions(self, assets: Iterable[str]) -> None:
        self.db.execute("delete from versions where list_contains(?, asset)", [list(assets)])

    def versions(self) -> dict[tuple[str, int | None], str]:
        rows = self.db.execute("select asset, forecast_year, fingerprint from versions").fetchall()
        return {(asset, year): fingerprint for asset, year, fingerprint in rows}

    def facts(self, asset: str, year: int | None) -> Facts:
        (text,) = self.row(
            "select facts from versions "
            "where asset = $asset and forecast_year is not distinct from $year",
            asset=asset,
            year=year,
        )
        facts: Facts = json.loads(text)
        return facts

    def period(self) -> Period:
        return Period(*self.row("select first_day, last_day from record_period"))

    def inventory_of(self, year: int) -> int:
        """The export that a forecast year is made from."""
        return self.row(
            "select inventory from year_inventories where forecast_year = $year", year=year
        )[0]
