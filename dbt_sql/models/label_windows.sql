{{ config(materialized='table') }}

with whole_years as (
    select forecast_year from {{ ref('record_years') }} where is_whole
)

select
    opening.forecast_year,
    (closing.forecast_year - opening.forecast_year + 1)::integer as horizon,
    (closing.forecast_year + 1)::integer as known_from_year
from whole_years as opening
join whole_years as closing
    on closing.forecast_year - opening.forecast_year between 0 and {{ var('longest_horizon') }} - 1
