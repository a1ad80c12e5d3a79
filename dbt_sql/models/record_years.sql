{{ config(materialized='table') }}

with years as (
    select
        unnest(range(year(first_day), year(last_day) + 2))::integer as forecast_year,
        first_day,
        last_day
    from {{ source('intake', 'record_period') }}
)

select
    forecast_year,
    greatest(first_day, make_date(forecast_year, 1, 1)) as first_day,
    least(last_day, make_date(forecast_year, 12, 31)) as last_day,
    first_day <= make_date(forecast_year, 1, 1)
        and last_day >= make_date(forecast_year, 12, 31) as is_whole,
    inventory,
    survivors_only
from years
join {{ source('intake', 'year_inventories') }} using (forecast_year)
