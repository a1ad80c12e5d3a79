"""What lies in the inbox, judged by names, sizes and times alone."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pipefail_assets.fingerprints import fingerprint
from pipefail_assets.study.folder import Study
from pipefail_assets.study.record import Record

SEEN = "seen in the inbox"
"""The fact of each file's signature when it was last taken in."""
# Hidden and temporary files, declarations, and the parts that belong to another file.
_NOT_A_BATCH = re.compile(
    r"(?i)^(\.|~|readme|thumbs\.db$|desktop\.ini$)|(\.(toml|tmp|temp|part|partial|filepart|crdownload"
    r"|download|lock|shx|dbf|prj|cpg|sbn|sbx|qix|qmd|shp\.xml)|\.gpkg-(wal|shm|journal)|~)$"
)


@dataclass(frozen=True)
class Arrival:
    name: str
    path: Path
    signature: str
    written_at: float
    unsettled_s: float
    """How much longer it must stay as it is to count as whole."""

    def has_changed(self) -> bool:
        return _signature(self.path)[0] != self.signature


def declaration_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.toml")


def arrivals_in(study: Study) -> list[Arrival]:
    """In the order in which they were written."""
    found, settle_s = [], study.settings.inbox.settle_seconds
    for path in _walk(study.inbox):
        with suppress(FileNotFoundError):
            signature, touched_at = _signature(path)
            unsettled_s = min(max(touched_at + settle_s - time.time(), 0), settle_s)
            name = path.relative_to(study.inbox).as_posix()
            found.append(Arrival(name, path, signature, path.stat().st_mtime, unsettled_s))
    return sorted(found, key=lambda file: (file.written_at, file.name))


def waiting_in(study: Study, record: Record) -> list[Arrival]:
    seen = record.fact(SEEN) or {}
    return [file for file in arrivals_in(study) if seen.get(file.name) != file.signature]


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if _NOT_A_BATCH.search(path.name):
            continue
        if path.is_dir() and path.suffix.lower() != ".gdb":
            yield from () if path.is_symlink() else _walk(path)
        elif path.is_dir() or path.is_file():
            yield path


def _signature(path: Path) -> tuple[str, float]:
    """Of the file with its parts and its declaration, and when any of them last changed."""
    files = [path, declaration_of(path), *path.rglob("*")]
    if path.suffix.lower() == ".shp":
        files += [file for file in path.parent.iterdir() if file.stem == path.stem]
    stats = {file.name: file.stat() for file in files if file == path or file.exists()}
    sizes = sorted((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items())
    # A copy may keep the original's time of writing, but not its time of change.
    return fingerprint(sizes), max(max(stat.st_mtime, stat.st_ctime) for stat in stats.values())
