{% macro rows_to_test(model, last_year_only) %}
    (
        select * from {{ model }}
        {% if last_year_only %}
        where forecast_year = {{ var('last_year') }}
            and inventory = (select max(inventory) from {{ ref('record_years') }})
        {% endif %}
    )
{% endmacro %}
