{{ config(materialized='table') }}

select
    years.forecast_year,
    counts.pipe_key,
    sum(counts.failures)::integer as past_failures,
    years.forecast_year - max(counts.forecast_year) as years_since_failure
from {{ ref('record_years') }} as years
join {{ ref('failure_counts') }} as counts on counts.forecast_year < years.forecast_year
group by years.forecast_year, counts.pipe_key
order by years.forecast_year
