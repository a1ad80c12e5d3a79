select failures.*
from {{ source('intake', 'failures') }} as failures
left join {{ ref('service_lives') }} as lives using (pipe_key)
where failures.pipe_key is not null
    and (lives.pipe_key is null or failure_date < install_date or failure_date > retired_date)
