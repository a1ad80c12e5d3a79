<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.22" styleCategories="Symbology">
{% set banded = classes | length > 1 %}
  <renderer-v2 type="{{ 'categorizedSymbol' if banded else 'singleSymbol' }}" attr="risk_band" symbollevels="1">
{% if banded %}
    <categories>
{% for name in classes %}
      <category value="{{ name }}" label="{{ name }}" symbol="{{ loop.index0 }}" render="true"/>
{% endfor %}
    </categories>
{% endif %}
    <symbols>
{% for colour in classes.values() %}
{% set size = {'projects': 2.4, 'failures': 0.6}.get(layer, 0.15 + 0.17 * loop.revindex) %}
      <symbol name="{{ loop.index0 }}" type="{{ symbol }}" alpha="{{ 0.5 if layer == 'projects' else 1 }}">
        <layer class="Simple{{ symbol | capitalize }}" enabled="1" pass="{{ loop.revindex0 }}">
          <Option type="Map">
{% if symbol == 'line' %}
            <Option name="line_color" type="QString" value="{{ colour }}"/>
            <Option name="line_width" type="QString" value="{{ size | round(2) }}"/>
{% else %}
            <Option name="name" type="QString" value="{{ 'cross2' if layer == 'failures' else 'circle' }}"/>
            <Option name="color" type="QString" value="{{ colour }}"/>
            <Option name="outline_color" type="QString" value="{{ colour }}"/>
            <Option name="size" type="QString" value="{{ (2 * size) | round(2) }}"/>
{% endif %}
          </Option>
        </layer>
      </symbol>
{% endfor %}
    </symbols>
  </renderer-v2>
</qgis>
