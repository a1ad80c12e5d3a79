"""A layer of a Shapefile, a GeoPackage, GeoJSON or an Esri file geodatabase."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import geopandas
import pandas as pd
import pyarrow as pa
import pyogrio
import pyogrio.errors
import pyogrio.raw
import shapely

from pipefail_assets.intake.files.limits import require_few_marks, require_rows
from pipefail_assets.intake.files.table import DETECT, RawTable, Request, typed_table

pyogrio.set_gdal_config_options(
    {
        # GeoJSON may give its CRS as a link, which GDAL would fetch. No such proxy can exist.
        "GDAL_HTTP_PROXY": "offline://offline",
        "OGR_GEOJSON_MAX_OBJ_SIZE": "0",
    }
)


def list_layers(path: Path, request: Request) -> list[str]:
    with _readable(request, "a set of layers"):
        return [name for name, _ in pyogrio.list_layers(_local(path))]


def read_layer(path: Path, request: Request) -> RawTable:
    with _readable(request, "a GIS layer"):
        info = pyogrio.read_info(_local(path), request.part, _encoding(request))
        require_rows(info["features"], request)
        headers = list(info["fields"])
        wanted = [headers[i] for i in request.positions(headers)]
        table = _read(_local(path), request, headers, info["fid_column"], columns=wanted)
    if len(table.cells) < info["features"]:
        raise request.damaged("a GIS layer")
    return table


def read_geojson(path: Path, request: Request) -> RawTable:
    """In one call, since every opening parses the whole file."""
    with path.open("rb") as file:
        start = file.read(100_000)
    is_esri = b'"attributes"' in start and b'"Feature"' not in start
    require_few_marks(path, b'"attributes"' if is_esri else b'"Feature"', request)
    with _readable(request, "GeoJSON"):
        return _read(
            f"{'ESRIJSON' if is_esri else 'GeoJSON'}:{path}",
            request,
            None,
            None,
            DATE_AS_STRING="YES",
        )


def read_shapefile(path: Path, request: Request) -> RawTable:
    """GDAL would read a Shapefile without its table, or one that is cut short, in silence."""
    parts = {part.suffix.lower(): part for part in shapefile_parts(path)}
    if missing := [suffix for suffix in (".shx", ".dbf") if suffix not in parts]:
        raise request.refuse(
            f"is a Shapefile without its {' and '.join(missing)} part. Keep "
            f"{path.stem}.shp, .shx, .dbf and .prj together in one folder or zip."
        )
    for suffix in (".shp", ".shx", ".dbf"):
        with parts[suffix].open("rb") as file:
            header = file.read(28).ljust(28, b"\xff")
        rows, start, row_size = struct.unpack_from("<IHH", header, 4)
        (words,) = struct.unpack_from(">I", header, 24)
        if parts[suffix].stat().st_size < (
            start + rows * row_size if suffix == ".dbf" else 2 * words
        ):
            raise request.refuse(
                f"is cut short: its {suffix} part ends too soon. Export or copy it again."
            )
    with _readable(request, "a Shapefile, with its .prj and other parts"):
        require_rows(rows, request)
        headers = list(pyogrio.read_info(_local(path), encoding=_encoding(request))["fields"])
        wanted = [headers[i] for i in request.positions(headers)]
        return _read(_local(path), request, headers, None, columns=wanted)


def _read(
    source: str, request: Request, headers: list[str] | None, id_field: str | None, **options: Any
) -> RawTable:
    # Not through Arrow, which would leave a geodatabase's curves as curves.
    meta, ids, wkb, fields = pyogrio.raw.read(
        source,
        request.part,
        _encoding(request),
        force_2d=True,
        return_fids=True,
        datetime_as_string=True,
        **options,
    )
    values = dict(zip(meta["fields"], fields, strict=True))
    headers = list(values) if headers is None else headers
    if id_field and id_field not in headers:
        headers, values[id_field] = [*headers, id_field], ids
    columns = {i: _arrow(values[headers[i]]) for i in request.positions(headers)}
    shapes = None
    if wkb is not None:
        shapes = geopandas.GeoSeries.from_wkb(wkb, crs=meta["crs"], on_invalid="ignore")
    return typed_table(request.name, headers, columns, len(ids), shapes)


def _encoding(request: Request) -> str | None:
    """A layer states its own."""
    return None if request.encoding == DETECT else request.encoding


def _arrow(values: Any) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # JSON allows numbers and text in one field
        return pa.array([None if value is None else str(value) for value in values])


def straightened(shapes: pd.Series) -> Any:
    """WKT or hexadecimal WKB with curves, which only GDAL turns into lines."""
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        shapes.rename("WKT").to_csv(file := Path(folder, "shapes.csv"), index_label="row")
        return shapely.from_wkb(pyogrio.raw.read(file, columns=[])[2], "ignore")


def shapefile_parts(path: Path) -> list[Path]:
    suffixes = (".shp", ".shx", ".dbf", ".prj", ".cpg")
    siblings = (file for file in path.parent.iterdir() if file.stem == path.stem)
    return sorted(file for file in siblings if file.suffix.lower() in suffixes)


def _local(path: Path) -> str:
    """pyogrio takes a "!" in a plain path for the name of an archive."""
    return f"/vsicached?file={path.as_posix()}" if "!" in str(path) else str(path)


@contextmanager
def _readable(request: Request, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnicodeError:
        raise request.refuse(
            'holds text in another encoding than it declares. Set one, such as encoding = "cp1252".'
        ) from None
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError):
        raise request.damaged(kind) from None
