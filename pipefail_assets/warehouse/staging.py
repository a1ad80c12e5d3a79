"""Replacing what is in `out/` with files that are already whole."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pipefail_assets.errors import StudyError
from pipefail_assets.study.folder import Study
from pipefail_assets.study.record import move_into_place


@contextmanager
def staging(study: Study) -> Iterator[Path]:
    """A folder for the new files. They are published when the block ends without an error."""
    folder = study.state / "staging"
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()
    yield folder
    move_into_place(folder, study.state / "staged")
    finish_publishing(study)


def finish_publishing(study: Study) -> None:
    """Move staged files into place, the database last. It resumes a swap that was cut short."""
    staged, database = study.state / "staged", study.published_database
    if not staged.exists():
        return
    study.out.mkdir(exist_ok=True)
    for file in sorted(staged.iterdir(), key=lambda file: file.name == database.name):
        with _unless_open(study.out / file.name):
            # Left by someone who opened the old copy; it must not replay onto the new one.
            for journal in (".wal", "-wal", "-shm"):
                (study.out / f"{file.name}{journal}").unlink(missing_ok=True)
            file.replace(study.out / file.name)
    staged.rmdir()


def remove_outdated(study: Study, names: Iterable[str]) -> None:
    for name in names:
        with _unless_open(study.out / name):
            (study.out / name).unlink(missing_ok=True)


@contextmanager
def _unless_open(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise StudyError(
            f"Cannot replace {path}. Close the program that has it open and run again: the new "
            "results are kept until then."
        ) from None
