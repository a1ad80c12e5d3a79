{{ config(materialized='table') }}

select
    years.forecast_year,
    first_year,
    last_year,
    coalesce(sum(share), 0)::double as years_watched
from (select distinct first_year, last_year from {{ ref('service_lives') }})
join {{ ref('record_years') }} as years on first_year <= years.forecast_year
left join {{ ref('watched_years') }} as watched
    on watched.forecast_year = years.forecast_year
    and watched.year between first_year and last_year
group by all
