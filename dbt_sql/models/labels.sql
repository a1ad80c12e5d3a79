{{ config(materialized='table') }}

select
    windows.forecast_year,
    windows.horizon,
    lives.inventory,
    counts.pipe_key,
    sum(counts.failures)::integer as failures,
    windows.known_from_year
from {{ ref('label_windows') }} as windows
join {{ ref('failure_counts') }} as counts
    on counts.forecast_year >= windows.forecast_year
    and counts.forecast_year < windows.known_from_year
join {{ ref('service_lives') }} as lives
    on lives.pipe_key = counts.pipe_key
    and windows.forecast_year between lives.first_year and lives.last_year
group by all
order by windows.horizon, windows.forecast_year
