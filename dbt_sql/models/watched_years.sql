{{ config(materialized='table') }}

-- The calendar counts as this many failures, so that a handful cannot distort the season.
{% set calendar_weight = 20 %}

with years as (
    select * from {{ ref('record_years') }}
),

failures_of_whole_years as (
    select years.forecast_year as year, strftime(failure_date, '%m-%d') as day, count(*) as failures
    from {{ source('intake', 'failures') }}
    join years on years.forecast_year = year(failure_date) and years.is_whole
    where is_deterioration and not date_is_partial
    group by all
),

earlier_years as (
    select
        forecast.forecast_year,
        earlier.forecast_year as year,
        earlier.is_whole,
        strftime(earlier.first_day, '%m-%d') as first_day,
        strftime(earlier.last_day, '%m-%d') as last_day,
        (earlier.last_day - earlier.first_day + 1)
            / dayofyear(make_date(earlier.forecast_year, 12, 31)) as share_of_days
    from years as forecast
    join years as earlier on earlier.forecast_year < forecast.forecast_year
),

seasons as (
    select
        earlier_years.forecast_year,
        earlier_years.year,
        share_of_days,
        coalesce(sum(failures) filter (day between first_day and last_day), 0) as in_season,
        coalesce(sum(failures), 0) as all_year
    from earlier_years
    left join failures_of_whole_years as known
        on known.year < earlier_years.forecast_year and not earlier_years.is_whole
    group by all
)

select
    forecast_year,
    year,
    -- A decimal, because its sums do not depend on the order of the rows.
    greatest(
        (in_season + {{ calendar_weight }} * share_of_days) / (all_year + {{ calendar_weight }}),
        0.000001
    )::decimal(9, 6) as share
from seasons
