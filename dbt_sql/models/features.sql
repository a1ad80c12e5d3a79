select
    snapshots.*,
    exposures.years_watched,
    coalesce(histories.past_failures, 0) as past_failures,
    histories.years_since_failure
from {{ ref('snapshots') }} as snapshots
left join {{ ref('exposures') }} as exposures using (forecast_year, first_year, last_year)
left join {{ ref('failure_histories') }} as histories using (forecast_year, pipe_key)
