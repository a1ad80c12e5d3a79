"""A day's pressures in an EPANET model, solved through WNTR."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import shapely

from pipefail_assets.errors import StudyError
from pipefail_assets.features.catalogue import PRESSURE, PRESSURE_RANGE, PRESSURE_RISES
from pipefail_assets.intake.files.limits import require_bytes
from pipefail_assets.intake.files.table import Request

_HOUR, _DAY = 3600, 24 * 3600
_VACUUM_M = -10.3  # EPANET gives a node that is cut off a pressure far below it
_MOST_CUT_OFF = 0.1
_NOT_SOLVED = r"(?im)^\s*(WARNING: System (unbalanced|ill-conditioned).*|(Input )?Error \d+:.*)"


def model_pipes(path: Path, encoding: str | None) -> geopandas.GeoDataFrame:
    """By the model's id: `length_m`, the line, and the features of pressure in metres."""
    require_bytes(path.stat().st_size, Request(str(path), ()))
    try:
        text = path.read_text(encoding or "utf-8-sig").removeprefix("\ufeff")
    except UnicodeError:
        raise StudyError(
            f"{path} is not text in {encoding or 'UTF-8'}. Export the model as an .inp file, or "
            'set its encoding, such as encoding = "cp1252".'
        ) from None
    # EPANET leaves scratch files in the working folder.
    with TemporaryDirectory() as folder, chdir(folder), _quietly():
        Path("given.inp").write_text(text, encoding="utf-8")
        model, at_nodes = _solve(path)
    pipes = dict(model.pipes())
    one, other = (
        at_nodes[[getattr(pipe, end) for pipe in pipes.values()]].to_numpy(float)
        for end in ("start_node_name", "end_node_name")
    )
    hourly = np.where(np.minimum(one, other) < _VACUUM_M, np.nan, (one + other) / 2)
    if (share := np.isnan(hourly).any(axis=0).mean()) > _MOST_CUT_OFF:
        raise _unsolved(path, f"{share:.0%} of its pipes are cut off from any source, or run dry")
    columns = {
        "length_m": [pipe.length for pipe in pipes.values()],
        PRESSURE.name: hourly.mean(axis=0),
        PRESSURE_RANGE.name: np.ptp(hourly, axis=0),
        PRESSURE_RISES.name: np.diff(hourly, axis=0).clip(min=0).sum(axis=0),
    }
    index = pd.Index(list(pipes), dtype="str")
    return geopandas.GeoDataFrame(columns, index, geometry=list(map(_line, pipes.values())))


def _solve(path: Path) -> tuple[Any, pd.DataFrame]:
    try:
        import wntr
    except ImportError:
        raise StudyError(
            f"Reading {path.name} needs WNTR. Install pipefail again with its extra `epanet`, "
            "as in `uv sync --extra epanet`."
        ) from None
    # WNTR raises whatever its parser happens to meet.
    try:
        model = wntr.network.WaterNetworkModel("given.inp")
    except Exception as error:
        fault = " ".join(str(error.__cause__ or error).split())[:300]
        raise StudyError(f"{path} cannot be read as an EPANET model: {fault}") from None
    if not model.num_pipes:
        raise StudyError(f"{path} has no pipe. Export the model from EPANET as an .inp file.")
    options = model.options
    options.time.duration, options.time.report_start = _DAY, 0
    options.time.report_timestep, options.time.statistic = _HOUR, "NONE"
    options.quality.parameter = "NONE"
    # A model may name files to write, which are not pipefail's to touch.
    options.hydraulic.hydraulics = options.report.report_filename = None
    options.hydraulic.inpfile_pressure_units = None
    simulator, pressures, cause = wntr.sim.EpanetSimulator(model), None, None
    try:
        pressures = simulator.run_sim("run", convergence_error=True).node["pressure"]
    except Exception as error:
        cause = str(error)
        if "Error 200" in cause:  # its report, with the real cause, is written only on closing
            simulator.enData.ENclose()
    report = Path("run.rpt").read_text(errors="replace") if Path("run.rpt").exists() else ""
    if found := re.search(_NOT_SOLVED, report):
        cause = found[1].removeprefix("WARNING: ")
    if cause or pressures is None:
        raise _unsolved(path, f'EPANET says "{" ".join(str(cause).split())}"')
    return model, pressures


def _unsolved(path: Path, cause: str) -> StudyError:
    return StudyError(
        f"The model {path} does not solve over 24 hours: {cause}. Mend it in EPANET, or take "
        "[pressure.model] out of pipefail.toml."
    )


def _line(pipe: Any) -> shapely.LineString | None:
    """WNTR puts a node that has no coordinates at 0, 0."""
    ends = tuple(pipe.start_node.coordinates), tuple(pipe.end_node.coordinates)
    return None if (0, 0) in ends else shapely.LineString([ends[0], *pipe.vertices, ends[1]])


@contextmanager
def _quietly() -> Iterator[None]:
    logger = logging.getLogger("wntr")
    logger.propagate = False
    with warnings.catch_warnings(action="ignore"):
        yield
