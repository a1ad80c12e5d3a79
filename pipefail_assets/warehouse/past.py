"""What a model may see: the warehouse as it stood on 1 January of a forecast year."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from pipefail_assets.models.forecast import HORIZONS
from pipefail_assets.models.history import History
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.timelines import read_timelines

_FEATURES = "age_years, years_watched, past_failures, years_since_failure"


def decimal_year(day: str) -> str:
    return f"year({day}) + (dayofyear({day}) - 0.5) / 366"


def _filled(column: str) -> str:
    """SQL for a column of the table called `recorded`, with that year's imputations."""
    return f"coalesce(recorded.{column}, imputations.{column})"


def read_ranked_pipes(warehouse: Warehouse, year: int) -> pd.DataFrame:
    """What a ranking says of each pipe of the snapshot, in the snapshot's order."""
    names = "material", "generation", "diameter_mm", "install_year"
    return warehouse.frame(
        f"""
        select pipe_key, pipe_id, length_m, past_failures, imputed, purpose,
            {", ".join(f"{_filled(name)} as {name}" for name in names)}
        from features as recorded left join imputations using (forecast_year, pipe_key)
        where forecast_year = $year and inventory = $inventory
        order by pipe_key
        """,
        year=year,
        inventory=warehouse.inventory_of(year),
    )


def read_ranked(
    warehouse: Warehouse, year: int, columns: Collection[str], of_units: bool = False
) -> pd.DataFrame:
    """Columns of the year's stored ranking, in the snapshot's order."""
    return warehouse.frame(
        f"select {', '.join(columns)} from {'unit_rankings' if of_units else 'risk_rankings'} "
        "where forecast_year = $year order by pipe_key",
        year=year,
    )


def read_segment_ids(warehouse: Warehouse, history: History) -> pd.Series:
    """Row for row with the history's pipes."""
    ids = warehouse.frame("select pipe_key, pipe_id from segments").set_index("pipe_key")["pipe_id"]
    return ids[history.pipes["pipe_key"].to_numpy()].reset_index(drop=True)


def read_recorded_pipes(warehouse: Warehouse, year: int) -> pd.DataFrame:
    """The pipes laid before the year with their gaps, or no rows if none has a gap."""
    return warehouse.frame(
        """
        with laid as (
            select pipe_key, material, stated_generation, diameter_mm,
                install_year::double as install_year, zone, street_id, x, y, one_end, other_end,
                if(last_year < $year, last_year, null)::double as retired_year
            from service_lives where inventory = $inventory and first_year <= $year
        )
        from laid
        where exists (from laid where material is null or diameter_mm + install_year is null)
        order by pipe_key
        """,
        year=year,
        inventory=warehouse.inventory_of(year),
    )


def read_unit_parts(warehouse: Warehouse, year: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The parts of the snapshot's units, and what a ranking says of their pipes alone."""
    as_of = {"year": year, "inventory": warehouse.inventory_of(year)}
    parts = warehouse.frame(
        """
        select unit, pipe_key, length_m from unit_parts join (
            select pipe_key as unit_key, row_number() over (order by pipe_key) - 1 as unit
            from snapshots where forecast_year = $year and inventory = $inventory
        ) using (unit_key)
        order by pipe_key, start_m
        """,
        **as_of,
    )
    pipes = warehouse.frame(
        """
        select pipe_key, pipe_id, length_m, coalesce(failures, 0) as past_failures
        from pipes left join (
            select pipe_key, count(*) as failures from charges
            where year(failure_date) < $year group by all
        ) using (pipe_key)
        where inventory = $inventory
        """,
        **as_of,
    )
    return parts, pipes.set_index("pipe_key")


def read_months_and_causes(warehouse: Warehouse, years: range) -> pd.DataFrame:
    """Of those years' failures on pipes that were watched, whatever caused them."""
    return warehouse.frame(
        """
        select if(date_is_partial, null, month(failure_date))::double as month, cause,
            is_deterioration
        from failures join pipes using (pipe_key)
        where year(failure_date) between greatest($first, year(install_date) + 1) and $last
        """,
        first=years.start,
        last=years.stop - 1,
    )


def read_history(
    warehouse: Warehouse, year: int, features: Collection[str] | None = None
) -> History:
    """With the timelines of these features, or else of all."""
    places = ", ".join(
        f"if({name} is null, 0, hash({name})) as {name}"
        for name in ("zone", "street_id", "from_node", "to_node")
    )
    as_of = {"year": year, "inventory": warehouse.inventory_of(year)}
    pipes = warehouse.frame(
        f"""
        select pipe_key, hash(pipe_id) as id_hash, coalesce({_filled("material")}, '') as material,
            coalesce({_filled("generation")}, '') as generation,
            {_filled("diameter_mm")} as diameter_mm, length_m,
            {_filled("install_year")}::double as install_year,
            {decimal_year("install_date")} as laid,
            if(last_year < $year, {decimal_year("retired_date")}, null) as retired,
            {decimal_year("formed_date")} as formed, lineage,
            first_year, least(last_year, $year) as last_year, years_watched, x, y, {places}
        from service_lives as recorded join exposures using (first_year, last_year)
        left join imputations using (forecast_year, pipe_key)
        where forecast_year = $year and inventory = $inventory
        order by pipe_key
        """,
        **as_of,
    ).astype({"material": "category", "generation": "category"})
    snapshot = warehouse.frame(
        f"select pipe_key, forecast_year as year, {_FEATURES} from features "
        "where forecast_year = $year and inventory = $inventory order by pipe_key",
        **as_of,
    )
    failures = warehouse.frame(
        f"""
        select pipe_key, year(failure_date) as year, {decimal_year("failure_date")} as time
        from segment_failures where inventory = $inventory and year(failure_date) < $year
        order by all
        """,
        **as_of,
    )
    watched = warehouse.frame(
        "select year, share::double as share from watched_years "
        "where forecast_year = $year order by year",
        year=year,
    )
    return History(
        year=year,
        pipes=pipes,
        timelines=read_timelines(warehouse, year, pipes["pipe_key"], features),
        snapshot=_by_position(snapshot, pipes),
        failures=_by_position(failures, pipes),
        watched=watched.set_index("year")["share"],
    )


def read_training_set(
    warehouse: Warehouse, history: History, sample: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Features as of each snapshot, with the labels that were complete before the forecast year.

    The rows are those of `training_sets`, or of another sample like it.
    """
    if sample is not None:
        warehouse.db.register("other_sample", sample.assign(forecast_year=history.year))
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
            from {"training_sets" if sample is None else "other_sample"} as sample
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
