"""The inbox: which files are there and whole, and taking them into the ledger."""

import json
import shutil
import time
import tomllib
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import code_version, file_hash, fingerprint
from pipefail_assets.intake.batch_reading import parts_to_read, read_batch
from pipefail_assets.intake.dates import date_in_name
from pipefail_assets.intake.files.formats import files_of
from pipefail_assets.intake.files.limits import require_bytes
from pipefail_assets.intake.files.table import Request
from pipefail_assets.intake.log_merge import merged_log
from pipefail_assets.intake.log_places import Network
from pipefail_assets.intake.waiting import SEEN, Arrival, arrivals_in, declaration_of, waiting_in
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import (
    KINDS,
    NAMED_EXPORT,
    NO_ARRIVALS,
    PIPES,
    Arrivals,
    Batch,
    Ledger,
)
from pipefail_assets.study.record import Record, whole_folder

_NOWHERE = Network(pd.DataFrame(columns=["x", "y", "length_m"], dtype=float), None, None)
# However a file trips its reader, it must hold up no other.
_BAD_FILE = StudyError, ValueError, TypeError, LookupError
_REPLACED = "a whole copy of the same file came after it"


def take_in(study: Study) -> list[str]:
    """Put each new, whole file in the ledger. Returns the names of those still being written."""
    record = Record(study)
    ledger, seen = Ledger(record), record.fact(SEEN) or {}
    new = waiting_in(study, record)
    time.sleep(max((file.unsettled_s for file in new), default=0))
    still = {file.name: file for file in arrivals_in(study)}
    unfinished = []
    for file in new:
        now = still.get(file.name)
        if now and now.signature == file.signature and _add(study, ledger, file):
            seen[file.name] = file.signature
        elif now:
            unfinished.append(file.name)
    record.set_fact(SEEN, {name: signature for name, signature in seen.items() if name in still})
    _read_batches(study, ledger)
    return unfinished


def _add(study: Study, ledger: Ledger, file: Arrival) -> bool:
    """False if the file changed while it was being copied."""
    declared, parts = _declared(file), [""]
    try:
        sources = files_of(file.path)
        require_bytes(sum(source.stat().st_size for source in sources), Request(file.name, []))
        # The same content under another name is the same batch.
        names = [
            s.relative_to(file.path) if file.path.is_dir() else s.suffix.lower() for s in sources
        ]
        sha256 = _content_hash(names, sources)
    except (StudyError, PermissionError) as error:
        ledger.add(file.name, file.signature, parts, declared | {"refused": str(error)})
        return True
    except FileNotFoundError:
        return False
    batches = ledger.batches()
    same = [batch for batch in batches if batch.sha256 == sha256]
    if same:
        # It keeps its place in the order, whatever is now said of it.
        for batch in same:
            if batch.declared != declared and (declared or batch.file_name == file.name):
                said = json.dumps(declared, sort_keys=True)
                ledger.update(batch, declared=said, read_under=None, export_date=None)
        return True
    copy = ledger.copies / sha256 / file.path.name
    with whole_folder(copy.parent) as folder:
        for source in sources:
            target = folder / source.relative_to(file.path.parent)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    if file.has_changed():
        shutil.rmtree(copy.parent)
        return False
    for batch in batches:
        if (
            batch.file_name == file.name
            and batch.withdrawn is None
            and _was_unfinished(batch, copy)
        ):
            ledger.update(batch, withdrawn=_REPLACED)
    with suppress(*_BAD_FILE):  # the reading will say what is wrong with it
        parts = parts_to_read(study, copy, declared)
    ledger.add(file.name, sha256, parts, declared)
    return True


def _content_hash(names: list[Any], files: list[Path]) -> str:
    hashes = list(map(file_hash, files))
    return hashes[0] if len(files) == 1 else fingerprint(names, hashes)


def _was_unfinished(batch: Batch, whole: Path) -> bool:
    """It could not be read, or is just the start of the new file."""
    if batch.state[1]:
        return True
    if not (whole.is_file() and batch.copy.is_file()):
        return False
    with whole.open("rb") as file:
        return file.read(batch.copy.stat().st_size) == batch.copy.read_bytes()


def _declared(file: Arrival) -> dict[str, Any]:
    folders = [name.lower() for name in Path(file.name).parent.parts]
    kinds = [name for name in folders if name in KINDS]
    declared: dict[str, Any] = {"kind": kinds[-1]} if kinds else {}
    declared |= {"full": True} if "full" in folders else {}
    if (own := declaration_of(file.path)).exists():
        try:
            declared |= tomllib.loads(own.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            declared["refused"] = f"{own.name} is not valid TOML: {error}."
    return json.loads(json.dumps(declared, default=str))


def _read_batches(study: Study, ledger: Ledger) -> None:
    """Work out how to read each new batch, and all of them again when the settings change."""
    settings = study.settings
    under = fingerprint(settings.pipes.model_dump(), settings.failures.model_dump(), code_version())
    for batch in ledger.batches():
        if batch.read_under != under and batch.withdrawn is None:
            try:
                kind, reading, day = read_batch(study, batch)
                found = {"kind": kind, "reading": json.dumps(reading), "unreadable": None}
                day = (
                    day
                    or batch.export_date
                    or (date_in_name(batch.file_name) if kind == PIPES else None)
                )
                ledger.update(batch, **found, export_date=day and str(day), read_under=under)
            except _BAD_FILE as error:
                ledger.update(batch, unreadable=batch.explained(error), read_under=under)
    _date_inventories(study, ledger)


def _date_inventories(study: Study, ledger: Ledger) -> None:
    """An undated inventory dates from the end of the records that had come with or before it."""

    def records_end(arrivals: Arrivals) -> date:
        return merged_log(study, arrivals, _NOWHERE).period.end

    arrivals = ledger.arrivals()
    for batch in arrivals.of(PIPES):
        if not batch.export_date:
            ledger.update(batch, export_date=str(records_end(arrivals)))
    if arrivals.of(PIPES) and not study.settings.pipes.export_date:
        named = fingerprint(list(map(file_hash, files_of(study.path_of(study.settings.pipes)))))
        if (ledger.record.fact(NAMED_EXPORT) or {}).get("content") != named:
            ledger.record.set_fact(
                NAMED_EXPORT, {"content": named, "date": records_end(NO_ARRIVALS)}
            )
