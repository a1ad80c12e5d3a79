"""A study of a made-up network."""

import shutil
from pathlib import Path

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import file_hash
from pipefail_assets.intake.new_study import create_study
from pipefail_assets.simulation.network import SimulatedNetwork
from pipefail_assets.study.folder import SETTINGS_FILE, Study
from pipefail_assets.study.period import Period

_FILES = ("made_up_pipes.csv", "made_up_failures.csv")


def create_demo_study(folder: Path, network: SimulatedNetwork) -> None:
    """The folder must be new, empty or an earlier demo, whose files are then made anew."""
    pipes_file, failures_file = (folder / name for name in _FILES)
    if folder.exists() and any(folder.iterdir()) and not pipes_file.exists():
        raise StudyError(f"{folder} holds other files. Give the demo a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    before = pipes_file.exists() and file_hash(pipes_file)
    network.pipes.to_csv(pipes_file, index=False)
    network.failures.to_csv(failures_file, index=False)
    if (folder / SETTINGS_FILE).exists():
        # Another network is another study, which the gate must not compare with the last.
        if before != file_hash(pipes_file) and (state := Study.open(folder).state).exists():
            shutil.rmtree(state)
    else:
        create_study(
            folder, [pipes_file], failures_file, Period(network.first_day, network.last_day)
        )
