select
    years.forecast_year,
    lives.inventory,
    lives.pipe_key,
    lives.pipe_id,
    lives.material,
    lives.generation,
    lives.diameter_mm,
    lives.length_m,
    lives.install_year,
    years.forecast_year - lives.install_year as age_years,
    lives.first_year,
    lives.last_year,
    lives.purpose,
    lives.zone,
    lives.street_id,
    years.survivors_only
from {{ ref('service_lives') }} as lives
join {{ ref('record_years') }} as years
    on years.forecast_year between lives.first_year and lives.last_year
    and lives.inventory >= years.inventory
