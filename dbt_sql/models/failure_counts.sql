{{ config(materialized='table') }}

select year(failure_date)::integer as forecast_year, pipe_key, count(*)::integer as failures
from {{ source('intake', 'segment_failures') }}
group by all
