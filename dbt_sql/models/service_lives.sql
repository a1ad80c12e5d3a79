select
    pipes.* exclude (line, material, generation, diameter_mm, install_year),
    -- What was imputed from the whole inventory may rest on pipes that were laid later.
    if(material_imputed, null, material) as material,
    if(material_imputed or install_year_imputed, stated_generation, generation) as generation,
    if(diameter_imputed, null, diameter_mm) as diameter_mm,
    year(install_date)::integer as install_year,
    greatest(year(install_date) + 1, year(formed_date) + 1, year(period.first_day))::integer
        as first_year,
    coalesce(year(retired_date), 9999)::integer as last_year
from {{ source('intake', 'segments') }} as pipes
cross join {{ source('intake', 'record_period') }} as period
