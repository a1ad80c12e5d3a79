"""What a model may see: the warehouse as it stood on 1 January of a forecast year."""

import numpy as np
import pandas as pd

from pipefail_assets.models.forecast import HORIZONS
from pipefail_assets.models.history import History
from pipefail_assets.warehouse.store import Warehouse

_FEATURES = "age_years, years_watched, past_failures, years_since_failure"


def _decimal_year(day: str) -> str:
    return f"year({day}) + (dayofyear({day}) - 0.5) / 366"


def read_history(warehouse: Warehouse, year: int) -> History:
    places = ", ".join(
        f"if({name} is null, 0, hash({name})) as {name}"
        for name in ("zone", "street_id", "from_node", "to_node")
    )
    pipes = warehouse.frame(
        f"""
        select pipe_key, hash(pipe_id) as id_hash, coalesce(material, '') as material,
            diameter_mm, length_m, install_year::double as install_year,
            {_decimal_year("install_date")} as laid,
            if(last_year < $year, {_decimal_year("retired_date")}, null) as retired,
            first_year, least(last_year, $year) as last_year, years_watched, x, y, {places}
        from service_lives join exposures using (pipe_key)
        where forecast_year = $year
        order by pipe_key
        """,
        year=year,
    ).astype({"material": "category"})
    snapshot = warehouse.frame(
        f"select pipe_key, forecast_year as year, {_FEATURES} from features "
        "where forecast_year = $year order by pipe_key",
        year=year,
    )
    failures = warehouse.frame(
        f"""
        select pipe_key, year(failure_date) as year, {_decimal_year("failure_date")} as time
        from failures where pipe_key is not null and year(failure_date) < $year
        order by all
        """,
        year=year,
    )
    watched = warehouse.frame(
        "select year, share::double as share from watched_years "
        "where forecast_year = $year order by year",
        year=year,
    )
    return History(
        year=year,
        pipes=pipes,
        attributes=_attributes(warehouse, pipes),
        snapshot=_by_position(snapshot, pipes),
        failures=_by_position(failures, pipes),
        watched=watched.set_index("year")["share"],
    )


def read_training_set(warehouse: Warehouse, history: History) -> pd.DataFrame:
    """Features as of each snapshot, with the labels that were complete before the forecast year."""
    labels = ", ".join(
        f"""if(
            snapshot_year + {horizon} <= (select max(known_from_year) from known_windows),
            coalesce(sum(failures) filter (horizon = {horizon}), 0), null
        )::double as failures_{horizon}"""
        for horizon in HORIZONS
    )
    rows = warehouse.frame(
        f"""
        with known_windows as (select * from label_windows where known_from_year <= $year),
        labelled as (
            select snapshot_year as year, sample.pipe_key, weight, {labels}
            from training_sets as sample
            left join labels on labels.forecast_year = snapshot_year
                and labels.pipe_key = sample.pipe_key
            where sample.forecast_year = $year
            group by snapshot_year, sample.pipe_key, weight
        )
        select labelled.*, {_FEATURES}
        from labelled
        join features on forecast_year = year and features.pipe_key = labelled.pipe_key
        order by year, labelled.pipe_key
        """,
        year=history.year,
    )
    return _by_position(rows, history.pipes)


def _by_position(rows: pd.DataFrame, pipes: pd.DataFrame) -> pd.DataFrame:
    positions = np.searchsorted(pipes["pipe_key"].to_numpy(), rows["pipe_key"].to_numpy())
    return rows.drop(columns="pipe_key").assign(pipe=positions)


def _attributes(warehouse: Warehouse, pipes: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for name in warehouse.frame("select distinct name from pipe_attributes order by name")["name"]:
        values = warehouse.frame("select * from pipe_attributes where name = $name", name=name)
        kind = "number" if values["number"].notna().any() else "label"
        column = values.set_index("pipe_key")[kind].reindex(pipes["pipe_key"])
        columns[name] = column.set_axis(pipes.index)
    return pd.DataFrame(columns, index=pipes.index)
