with lives as (
    select * from {{ ref('service_lives') }}
),

-- Exposure depends on the service interval alone, and there are few distinct intervals.
intervals as (
    select years.forecast_year, first_year, last_year, coalesce(sum(share), 0) as years_watched
    from (select distinct first_year, last_year from lives)
    join {{ ref('record_years') }} as years on first_year <= years.forecast_year
    left join {{ ref('watched_years') }} as watched
        on watched.forecast_year = years.forecast_year
        and watched.year between first_year and last_year
    group by all
)

select forecast_year, pipe_key, years_watched::double as years_watched
from lives
join intervals using (first_year, last_year)
