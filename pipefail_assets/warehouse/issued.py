"""Issued forecasts: kept in the record as they were, and scored as their years' failures arrive."""

import json
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from pipefail_assets.evaluation.capture import Ranked, captures, steps_of
from pipefail_assets.fingerprints import code_version
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import Ledger
from pipefail_assets.study.record import Record, move_into_place, now
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.tables import ISSUED_FORECASTS, ISSUED_RANKINGS


def issued_years(record: Record) -> list[int]:
    return [year for (year,) in record.rows("select forecast_year from issued order by 1")]


def _file(record: Record, year: int) -> Path:
    return record.folder / "issued" / f"{year}.parquet"


def issue(study: Study, warehouse: Warehouse, year: int) -> None:
    """The ranking must be current, and have passed the gate."""
    record = Record(study)
    partial = _file(record, year).with_name("partial")
    partial.parent.mkdir(exist_ok=True)
    ranking = warehouse.frame(
        "select * exclude (pipe_key) from risk_rankings where forecast_year = $year order by rank",
        year=year,
    )
    ranking.to_parquet(partial, index=False)
    move_into_place(partial, _file(record, year))
    inputs = {f"{role}: {name}": copy.name for role, (name, copy) in record.inputs().items()}
    for batch in Ledger(record).arrivals().batches:
        inputs |= {} if batch.fault else {f"{batch.label}: {batch.file_name}": batch.sha256}
    record.rows(
        "insert into issued values (?, ?, ?, ?, ?, ?, ?)",
        *(year, now(), str(warehouse.period().end), study.settings.forecast.model, code_version()),
        *(study.settings.model_dump_json(), json.dumps(inputs)),
    )


def publish_issued(record: Record, warehouse: Warehouse) -> None:
    """Into the attached publication."""
    for row in record.rows("select * from issued order by forecast_year"):
        year = row["forecast_year"]
        ranking = pd.read_parquet(_file(record, year)).reindex(columns=ISSUED_RANKINGS.columns)
        summary = dict(row) | {"expected_failures": ranking["expected_failures"].sum()}
        summary |= _scores(warehouse, ranking, year)
        for table, rows in (
            (ISSUED_RANKINGS, ranking),
            (ISSUED_FORECASTS, pd.DataFrame([summary])),
        ):
            warehouse.insert(f"published.{table.name}", table, rows.reindex(columns=table.columns))


def _scores(warehouse: Warehouse, ranking: pd.DataFrame, year: int) -> dict[str, object]:
    period = warehouse.period()
    if not period.start.year <= year <= period.end.year:
        return {}
    counts = warehouse.frame(
        """
        select pipe_id, count(*) as failures from charges join pipes using (inventory, pipe_key)
        where year(failure_date) = $year and inventory = $inventory
            and coalesce(year(install_date), 0) < $year
        group by pipe_id
        """,
        year=year,
        inventory=warehouse.inventory_of(year),
    )
    failures = ranking["pipe_id"].map(counts.set_index("pipe_id")["failures"]).fillna(0).to_numpy()
    steps = steps_of(ranking["failures_per_km_year"].to_numpy())
    ranked = Ranked(steps, ranking["length_m"].to_numpy(), failures, np.zeros_like(steps))
    return {
        "scored_until": min(period.end, date(year, 12, 31)),
        "failures_scored": failures.sum(),
        **captures(*ranked.curve()),
    }
