{% test every_row(model, holds, last_year_only=false) %}
    select * from {{ rows_to_test(model, last_year_only) }} where ({{ holds }}) is not true
{% endtest %}
