"""A Parquet file, with its geometry if it is GeoParquet."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pipefail_assets.intake.files.limits import require_bytes, require_rows
from pipefail_assets.intake.files.table import RawTable, Request, typed_table


def read_parquet(path: Path, request: Request) -> RawTable:
    try:
        with pq.ParquetFile(path) as file:
            contents, headers = file.metadata, file.schema_arrow.names
            require_rows(contents.num_rows, request)
            groups = map(contents.row_group, range(contents.num_row_groups))
            require_bytes(sum(group.total_byte_size for group in groups), request)
            positions = request.positions(headers)
            table = file.read([headers[i] for i in positions])
        shapes = None
        if geo := (contents.metadata or {}).get(b"geo"):
            import geopandas

            shapes = geopandas.read_parquet(path, [json.loads(geo)["primary_column"]]).geometry
    except (pa.ArrowException, OSError):
        raise request.damaged("Parquet") from None
    columns = dict(zip(positions, table.columns, strict=True))
    return typed_table(request.name, headers, columns, contents.num_rows, shapes)
