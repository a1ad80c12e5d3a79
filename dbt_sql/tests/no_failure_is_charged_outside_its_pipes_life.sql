select charges.*
from {{ source('intake', 'segment_failures') }} as charges
left join {{ ref('service_lives') }} as lives using (pipe_key)
where lives.pipe_key is null or failure_date < laid_by or failure_date > retired_date
