{% macro rows_to_test(model, last_year_only) %}
    (
        select * from {{ model }}
        {% set years = ref('record_years') if last_year_only %}
        {% if last_year_only and execute %}
        {# As numbers, so that no other year is worked out. #}
        {% set last = run_query('select max(forecast_year), max(inventory) from ' ~ years)[0] %}
        where forecast_year = {{ last[0] }} and inventory = {{ last[1] }}
        {% endif %}
    )
{% endmacro %}
