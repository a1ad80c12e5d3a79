"""Telling a file's format, making sure that it is one, and choosing its sheet or layer."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pipefail_assets.errors import NoRows
from pipefail_assets.intake.files import layer, workbook
from pipefail_assets.intake.files.csv_file import read_csv
from pipefail_assets.intake.files.limits import require_bytes
from pipefail_assets.intake.files.parquet_file import read_parquet
from pipefail_assets.intake.files.table import RawTable, Request


@dataclass(frozen=True)
class Format:
    title: str
    suffixes: str
    signature: bytes
    """A pattern that its first bytes match."""
    read: Callable[[Path, Request], RawTable] | None = None
    parts: Callable[[Path, Request], list[str]] | None = None


_TEXT_START = rb"(\xef\xbb\xbf)?\s*"
CSV = Format("CSV text", ".csv .txt .tsv", rb"", read_csv)
_ZIP = Format("a zip archive", ".zip", rb"PK")
_SHAPEFILE = Format("a Shapefile", ".shp", rb"\0\0\x27\x0a", layer.read_shapefile)
_GEODATABASE = Format("a file geodatabase", ".gdb", rb"", layer.read_layer, layer.list_layers)
_SHEETS = workbook.read_sheet, workbook.list_sheets
_DATA = (
    Format("an Excel workbook", ".xlsx .xlsm .xlsb .ods", rb"PK", *_SHEETS),
    Format("an .xls workbook", ".xls", rb"\xd0\xcf\x11\xe0", *_SHEETS),
    Format("Parquet", ".parquet .geoparquet .pq", rb"PAR1", read_parquet),
    Format("a GeoPackage", ".gpkg", rb"SQLite format 3", layer.read_layer, layer.list_layers),
    Format("GeoJSON", ".geojson .json", _TEXT_START + rb'\{\s*"', layer.read_geojson),
    _SHAPEFILE,
    _GEODATABASE,
    CSV,
)
_BY_SUFFIX = {suffix: kind for kind in (*_DATA, _ZIP) for suffix in kind.suffixes.split()}
_BY_CONTENT = (
    Format("a zip archive or an Excel workbook", "", rb"PK\x03\x04"),
    *(kind for kind in _DATA if kind.signature not in (b"", b"PK")),
    Format("a web page or XML", "", _TEXT_START + rb"(?i:<[?!]|<html|<table)"),
    Format("a PDF", "", rb"%PDF"),
    Format("a gzip archive", "", rb"\x1f\x8b"),
)


def format_of(path: Path) -> Format:
    """A name with no known suffix is taken for CSV, as systems name those in many ways."""
    return _BY_SUFFIX.get(path.suffix.lower(), CSV)


def files_of(path: Path) -> list[Path]:
    """Every file that the data are in."""
    if path.is_dir():
        return sorted(f for f in path.rglob("*") if f.is_file() and not f.name.endswith("lock"))
    return layer.shapefile_parts(path) if format_of(path) is _SHAPEFILE else [path]


def read_table(path: Path, request: Request) -> RawTable:
    with opened(path, request) as parts:
        return parts[chosen_part(list(parts), request)](request)


Reader = Callable[[Request], RawTable]


@contextmanager
def opened(path: Path, request: Request) -> Iterator[dict[str, Reader]]:
    """A reader for each sheet or layer of a file, or of the files in a zip or a folder."""
    require_bytes(sum(file.stat().st_size for file in files_of(path)), request)
    if format_of(path) is _ZIP:
        _require_its_format(path, request)
        with TemporaryDirectory() as folder:
            yield _within(_unpacked(path, Path(folder), request), request)
    elif path.is_dir() and format_of(path) is not _GEODATABASE:
        yield _within(path, request)
    else:
        yield _readers(path, request)


def chosen_part(names: list[str], request: Request) -> str:
    listed = ", ".join(f'"{name}"' for name in names)
    if request.part is None:
        if len(names) > 1:
            raise request.refuse(
                f"has several sheets or layers: {listed}. Name one in pipefail.toml, "
                'as sheet = "..." or layer = "...".'
            )
        return names[0]
    for name in sorted(names, key=lambda name: name != request.part):
        if name.casefold() == request.part.casefold():
            return name
    raise request.refuse(f'has no sheet or layer "{request.part}". It has {listed}.')


def _readers(path: Path, request: Request) -> dict[str, Reader]:
    kind = _require_its_format(path, request)

    def reader(part: str | None) -> Reader:
        def read(asked: Request) -> RawTable:
            assert kind.read
            table = kind.read(path.absolute(), replace(asked, part=part))
            if not len(table.cells):
                raise NoRows(f"{asked.name} has a header but no rows.")
            return table

        return read

    if not kind.parts:
        return {path.stem: reader(None)}
    if not (parts := kind.parts(path.absolute(), request)):
        raise request.refuse("is empty, or is cut short.")
    return {part: reader(part) for part in parts}


def _require_its_format(path: Path, request: Request) -> Format:
    kind = format_of(path)
    if path.suffix.lower() in (".dbf", ".shx", ".prj"):
        raise request.refuse(f"is one part of a Shapefile. Name {path.stem}.shp instead.")
    if kind is _GEODATABASE:
        if not any(path.glob("*.gdbtable")):
            raise request.refuse("is not a file geodatabase, which is a folder of .gdbtable files.")
        return kind
    with path.open("rb") as file:
        start = file.read(512)
    if not start:
        raise request.refuse("is empty.")
    found = next((other for other in _BY_CONTENT if re.match(other.signature, start)), None)
    if not re.match(kind.signature, start) or (kind is CSV and found):
        really = (
            found.title if found else "something else" if b"\0" in start else "text, such as CSV"
        )
        raise request.refuse(
            f"is not {kind.title}, as its name says: it holds {really}. Give it the right ending, "
            "or export it again."
        )
    return kind


def _unpacked(path: Path, folder: Path, request: Request) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            if "[Content_Types].xml" in archive.namelist():
                raise request.refuse("is not a zip of data, as its name says: it is a workbook.")
            require_bytes(sum(member.file_size for member in archive.infolist()), request)
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise request.damaged("a zip archive") from None
    except RuntimeError:
        raise request.refuse("has a password or an unusual compression. Unpack it first.") from None
    # A geodatabase may have been zipped from inside its folder.
    if any(folder.glob("*.gdbtable")):
        files, inner = list(folder.iterdir()), folder / "unpacked.gdb"
        inner.mkdir()
        for file in files:
            file.rename(inner / file.name)
    return folder


def _within(folder: Path, request: Request) -> dict[str, Reader]:
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if _BY_SUFFIX.get(path.suffix.lower()) in _DATA and not path.name.startswith(".")
    ]
    # Beside other data, a .txt or a .json is a read-me or a description.
    found = [path for path in found if path.suffix.lower() not in (".txt", ".json")] or found
    if any(folder.rglob("*.[sS][hH][xX]")) and not any(folder.rglob("*.[sS][hH][pP]")):
        raise request.refuse("is a Shapefile without its .shp part.")
    if not found:
        suffixes = ", ".join(kind.suffixes.split()[0] for kind in _DATA)
        raise request.refuse(f"holds no file of a kind that pipefail reads: {suffixes}.")
    readers = {path: _readers(path, request) for path in found}
    names = [name for parts in readers.values() for name in parts]
    return {
        f"{path.relative_to(folder).as_posix()}:{name}" if names.count(name) > 1 else name: reader
        for path, parts in readers.items()
        for name, reader in parts.items()
    }
