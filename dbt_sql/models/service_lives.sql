select
    pipes.*,
    year(install_date)::integer as install_year,
    greatest(year(install_date) + 1, year(period.first_day))::integer as first_year,
    coalesce(year(retired_date), 9999)::integer as last_year
from {{ source('intake', 'pipes') }} as pipes
cross join {{ source('intake', 'record_period') }} as period
