"""Layers for the GIS, in the inventory's own CRS. It reads the attached publication."""

import warnings
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pyogrio
import shapely

from pipefail_assets.network.lines import Shapes, middles
from pipefail_assets.report.shown import BANDS, PROJECT_COLOUR, placed_failures, shapes_of
from pipefail_assets.report.templates import rendered
from pipefail_assets.warehouse.store import Warehouse

_CHUNK = 250_000
_WHOLE = ["project", "renewal_year", "install_year"]
_KINDS = {"MultiLineString": "line", "MultiPoint": "marker", "Point": "marker"}


def write_geopackage(warehouse: Warehouse, path: Path) -> None:
    crs, file_crs = warehouse.row(
        "select arg_max(crs, inventory), arg_max(file_crs, inventory) from inventories"
    )
    count, lines, placed = warehouse.row("select count(*), count(line), count(x) from shown")
    styles = {}

    def write(layer: str, rows: pd.DataFrame, shapes: Shapes, kind: str) -> None:
        rows = rows.drop(columns=["x", "y", "line"], errors="ignore")
        if placed:
            geometry = geopandas.array.from_shapely(shapes, crs)
            geometry = geometry.to_crs(file_crs) if crs != file_crs else geometry
            rows = geopandas.GeoDataFrame(rows, geometry=geometry)
            styles[layer] = _KINDS[kind]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            pyogrio.write_dataframe(
                *(
                    rows.astype(dict.fromkeys(rows.columns.intersection(_WHOLE), "Int32")),
                    path,
                    layer,
                ),
                geometry_type=kind if placed else None,
                promote_to_multi=kind.startswith("Multi"),
                use_arrow=True,
                append=layer in pyogrio.list_layers(path)[:, 0] if path.exists() else False,
                dataset_options={"VERSION": "1.3"},
            )

    # A layer has one kind of shape, so among lines the pipes that have none get their own.
    kind = "MultiLineString" if lines else "Point"
    for start in range(0, count, _CHUNK):
        rows = warehouse.frame(f"from shown limit {_CHUNK} offset {start}")
        shapes = shapes_of(rows)
        is_apart = (shapely.get_type_id(shapes) == shapely.GeometryType.POINT) & bool(lines)
        write("pipes", rows[~is_apart], shapes[~is_apart], kind)
        if is_apart.any():
            write("pipes_without_lines", rows[is_apart], shapes[is_apart], "Point")
    projects = warehouse.frame("select * exclude (forecast_year) from published.plan_projects")
    kind = "MultiLineString" if lines else "MultiPoint"
    write("projects", projects, _of_projects(warehouse, len(projects), bool(lines)), kind)
    failures = placed_failures(warehouse)
    write("failures", failures, middles(failures), "Point")
    if styles:
        pyogrio.write_dataframe(_layer_styles(styles), path, "layer_styles")


def _of_projects(warehouse: Warehouse, count: int, are_lines: bool) -> Shapes:
    rows = warehouse.frame(
        "select project, x, y, line from shown where project > 0 and "
        f"{'line' if are_lines else 'x'} "
        "is not null order by project"
    )
    parts, row = shapely.get_parts(shapes_of(rows), return_index=True)
    gather = shapely.multilinestrings if are_lines else shapely.multipoints
    shapes = np.full(count, None)
    return (
        gather(parts, indices=rows["project"].to_numpy(int)[row] - 1, out=shapes)
        if len(rows)
        else shapes
    )


def _layer_styles(symbols: dict[str, str]) -> pd.DataFrame:
    """The table in which QGIS looks for a layer's default style."""
    colours = {name: colour for name, (_, colour) in BANDS.items()}
    classes = {"projects": {"": PROJECT_COLOUR}, "failures": {"": "#000000"}}
    qml = [
        rendered("style.qml", layer=layer, symbol=symbol, classes=classes.get(layer, colours))
        for layer, symbol in symbols.items()
    ]
    return pd.DataFrame(
        {
            **dict.fromkeys(["f_table_catalog", "f_table_schema"], ""),
            **{"f_table_name": list(symbols), "f_geometry_column": "geom"},
            **{"styleName": "pipefail", "styleQML": qml, "styleSLD": "", "useAsDefault": True},
            **dict.fromkeys(["description", "owner", "ui", "update_time"], ""),
        }
    )
