"""Choosing the pipe-years that a forecast year's models learn from."""

import duckdb
import pandas as pd

MOST_FAILED_ROWS = 50_000
QUIET_ROWS_PER_FAILED = 10
FEWEST_QUIET_ROWS = 60_000
MOST_QUIET_ROWS = 200_000
_EVENLY = {"most_failed": 20_000, "per_failed": 30, "most_quiet": 100_000}

# A quiet row's chance follows its likely risk, since long pipes and those that have failed before
# say most about a rate. Integer sums and a hash of the id make the sample repeatable.
_SAMPLE = """
with windows as (
    select forecast_year from label_windows where horizon = 1 and known_from_year <= $year
),
failed as (
    select forecast_year, pipe_key from labels semi join windows using (forecast_year)
    where horizon = 1 and inventory = $inventory
),
candidates as not materialized (
    select forecast_year, pipe_key, pipe_id,
        if($evenly, 1, 10 + least(length_m, 1000))::integer as size
    from snapshots semi join windows using (forecast_year)
    where inventory = $inventory
),
totals as (
    select
        least(1, $most_failed / count(*)) as failed_chance,
        least(greatest($per_failed * count(*), $fewest_quiet), $most_quiet)
            / (select sum(size) from candidates) as chance_per_size
    from failed
),
chances as (
    select forecast_year, pipe_key, pipe_id,
        case
            when failed.pipe_key is not null then failed_chance
            else least(1, chance_per_size * size * if(past_failures > 0 and not $evenly, 4, 1))
        end as chance
    from candidates
    left join failed using (forecast_year, pipe_key)
    left join failure_histories using (forecast_year, pipe_key)
    cross join totals
)
select forecast_year as snapshot_year, pipe_key, 1 / chance as weight, 'real' as origin
from chances
where hash(xor(hash(pipe_id), hash(forecast_year))) / 2 ** 64 <= chance
order by snapshot_year, pipe_key
"""


def sample_pipe_years(
    db: duckdb.DuckDBPyConnection, year: int, inventory: int, evenly: bool = False
) -> pd.DataFrame:
    """Snapshots whose one-year label was complete before the year, with weights that undo the
    sampling. They serve longer horizons too, wherever that label was complete as well.

    The papers' methods count rows, so for them every quiet row is drawn `evenly`.
    """
    limits = {
        "most_failed": MOST_FAILED_ROWS,
        "per_failed": QUIET_ROWS_PER_FAILED,
        "fewest_quiet": FEWEST_QUIET_ROWS,
        "most_quiet": MOST_QUIET_ROWS,
    }
    limits |= _EVENLY if evenly else {}
    return db.execute(
        _SAMPLE, {"year": year, "inventory": inventory, "evenly": evenly, **limits}
    ).df()
