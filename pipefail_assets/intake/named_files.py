"""The files that the settings name, by their roles in the record."""

import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from pipefail_assets.fingerprints import file_hash
from pipefail_assets.intake.files.formats import files_of
from pipefail_assets.study.folder import Study
from pipefail_assets.study.record import Record
from pipefail_assets.study.sources import Source


def inventory_sources(study: Study) -> dict[str, Source]:
    sources: dict[str, Source] = {}
    for export in study.settings.pipes.exports:
        of_day = "" if export is study.settings.pipes else f" of {export.export_date}"
        sources[f"pipes{of_day}"] = export
        sources |= {f"side table {i}{of_day}": join for i, join in enumerate(export.joins, 1)}
    return sources


def log_sources(study: Study) -> dict[str, Source]:
    return {"failures": study.settings.failures}


def layer_sources(study: Study, roles: Collection[str] | None = None) -> dict[str, Source]:
    """Those of these roles, or else of all."""
    settings = study.settings
    by_role: dict[str, Sequence[Source]] = {
        "fittings": settings.fittings,
        "operations": settings.operations,
        "overlay": settings.overlays,
        "readings": settings.readings,
        "plan layer": [own for own in settings.lookups.values() if own.file],
        "hydraulic model": [settings.pressure.model] if settings.pressure.model else [],
    }
    return {
        f"{role} {getattr(source, 'name', number)}": source
        for role in (by_role if roles is None else roles)
        for number, source in enumerate(by_role[role], 1)
    }


def all_sources(study: Study) -> dict[str, Source]:
    return inventory_sources(study) | log_sources(study) | layer_sources(study)


def files_by_role(study: Study, sources: Mapping[str, Source]) -> dict[str, Path]:
    """The further files of a Shapefile or a folder add their names to its role."""
    files = {}
    for role, source in sources.items():
        named = study.path_of(source)
        for file in files_of(named):
            part = file.relative_to(named.parent).as_posix()
            files[role if file == named else f"{role}: {part}"] = file
    return files


def contents_of(study: Study, sources: Mapping[str, Source]) -> list[object]:
    hashes = [file_hash(file) for file in files_by_role(study, sources).values()]
    return [[source.model_dump() for source in sources.values()], hashes]


def missing_files(study: Study) -> dict[str, Source]:
    sources = all_sources(study)
    return {role: source for role, source in sources.items() if not study.named(source).exists()}


def restore_missing_files(study: Study) -> None:
    """Where a file is gone, the record's last copy of the same name stands in for it."""
    if study.stand_ins.exists():
        shutil.rmtree(study.stand_ins)
    kept = Record(study).inputs()
    for role, source in missing_files(study).items():
        stand_in = study.stand_in(source)
        for kept_role, (name, copy) in kept.items():
            whole, _, part = kept_role.partition(": ")
            if whole == role and Path(part or name).parts[0].startswith(stand_in.stem):
                target = stand_in.parent / (part or name)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(copy, target)
