{% test one_row_per(model, key, last_year_only=false) %}
    select {{ key }} from {{ rows_to_test(model, last_year_only) }} group by all having count(*) > 1
{% endtest %}
