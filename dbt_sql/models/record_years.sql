{{ config(materialized='table') }}

with years as (
    select
        unnest(range(year(first_day), year(last_day) + 2))::integer as forecast_year,
        first_day,
        last_day
    from {{ source('intake', 'record_period') }}
),

exports as (
    select inventory, coalesce(export_date, last_day) as export_date
    from {{ source('intake', 'inventories') }}
    cross join {{ source('intake', 'record_period') }}
),

latest_exports as (
    select forecast_year, max(inventory) as inventory
    from years
    join exports on export_date < make_date(forecast_year, 1, 1)
    group by forecast_year
)

select
    forecast_year,
    greatest(first_day, make_date(forecast_year, 1, 1)) as first_day,
    least(last_day, make_date(forecast_year, 12, 31)) as last_day,
    first_day <= make_date(forecast_year, 1, 1)
        and last_day >= make_date(forecast_year, 12, 31) as is_whole,
    coalesce(latest_exports.inventory, 0) as inventory,
    latest_exports.inventory is null as survivors_only
from years
left join latest_exports using (forecast_year)
