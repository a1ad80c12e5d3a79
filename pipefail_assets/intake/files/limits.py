"""The largest files that are read. Each limit is tested before the work that it guards."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from pipefail_assets.intake.files.table import Request

MAX_ROWS = 3_000_000
MAX_BYTES = 4 * 10**9
MAX_WORKBOOK_BYTES = 10**9
MAX_WORKBOOK_CELLS = 40_000_000
_BLOCK = 16 * 10**6


def require_rows(rows: int, request: Request) -> None:
    if rows > MAX_ROWS:
        raise request.refuse(f"has over {MAX_ROWS:,} rows, which is the limit.")


def require_bytes(unpacked: int, request: Request, limit: int | None = None) -> None:
    if unpacked > (limit := limit or MAX_BYTES):
        raise request.refuse(
            f"holds {unpacked / 1e9:,.1f} GB unpacked, and the limit is {limit / 1e9:g} GB. "
            "Export only the layer and the columns that you need."
        )


def require_few_marks(path: Path, row_mark: bytes, request: Request, header: bool = False) -> None:
    """Counting what each row holds once takes a small part of the time that parsing does."""
    rows, tail = -header, b""
    with path.open("rb") as file:
        for block in blocks(file):
            marks = (tail + block).count(row_mark)
            if len(block) == _BLOCK and not marks and b"\r" not in block:
                raise request.refuse(f"has a row of over {_BLOCK // 10**6} MB, which is the limit.")
            # A mark may lie across two blocks.
            rows, tail = rows + marks, block[len(block) + 1 - len(row_mark) :]
            require_rows(rows, request)


def blocks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, _BLOCK), b"")
