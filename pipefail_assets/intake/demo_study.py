"""A study of a made-up network."""

import shutil
from pathlib import Path

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import file_hash
from pipefail_assets.intake.new_study import create_study
from pipefail_assets.simulation.heating import HeatingNetwork
from pipefail_assets.simulation.network import SimulatedNetwork
from pipefail_assets.study.folder import SETTINGS_FILE, Study
from pipefail_assets.study.period import Period
from pipefail_assets.study.settings import HEATING, WATER

_FILES = ("made_up_pipes.csv", "made_up_failures.csv")
_SURFACES, _READINGS = "made_up_surfaces.csv", "made_up_insulation.csv"
_OF_HEATING = f"""
[[overlays]]
name = "burial_environment"
file = "{_SURFACES}"
columns = {{ geometry = "geometry" }}
take = "class"
column = "class"
outside = "other"

[[readings]]
name = "insulation_level"
file = "{_READINGS}"
columns = {{ pipe_id = "pipe_id", date = "date", value = "level" }}
"""


def create_demo_study(folder: Path, network: SimulatedNetwork) -> None:
    """The folder must be new, empty or an earlier demo, whose files are then made anew."""
    pipes_file, failures_file = (folder / name for name in _FILES)
    settings_file = folder / SETTINGS_FILE
    kind = HEATING if isinstance(network, HeatingNetwork) else WATER
    if folder.exists() and any(folder.iterdir()) and not pipes_file.exists():
        raise StudyError(f"{folder} holds other files. Give the demo a new folder.")
    if settings_file.exists() and (earlier := Study.open(folder).settings.kind) != kind:
        raise StudyError(f"{folder} holds a {earlier} demo. Give this one a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    tables = {pipes_file: network.pipes, failures_file: network.failures}
    if isinstance(network, HeatingNetwork):
        tables[folder / _SURFACES] = network.surfaces.to_wkt(rounding_precision=2)
        tables[folder / _READINGS] = network.readings
    before = [file.exists() and file_hash(file) for file in tables]
    for file, table in tables.items():
        table.to_csv(file, index=False)
    if not settings_file.exists():
        period = Period(network.first_day, network.last_day)
        create_study(folder, [pipes_file], failures_file, period, kind=kind)
        with settings_file.open("a", encoding="utf-8") as settings:
            settings.write(_OF_HEATING * (kind == HEATING))
    # Another network is another study, which the gate must not compare with the last.
    elif before != list(map(file_hash, tables)) and (state := Study.open(folder).state).exists():
        shutil.rmtree(state)
