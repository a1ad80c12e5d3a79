"""The dbt project: what it declares, and building it in a study's warehouse."""

import errno
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass

import yaml

from pipefail_assets.fingerprints import DBT_PROJECT
from pipefail_assets.models.forecast import HORIZONS
from pipefail_assets.study.folder import Study
from pipefail_assets.warehouse.store import connection_config

# dbt outlives a run that is killed, so it holds a lock of its own for the next run to wait on.
_LOCKED_DBT = """
import gc, sys, filelock
gc.disable()  # it is too short-lived to gain from collecting
with filelock.FileLock(sys.argv.pop(1)):
    from dbt.cli.main import cli
    try:
        cli()
    finally:
        gc.freeze()
"""


@dataclass(frozen=True)
class DbtModel:
    name: str
    description: str
    reads: list[str]
    sees: str


def dbt_models() -> list[DbtModel]:
    """Read from the project's files, because a manifest would cost a start of dbt."""
    folder = DBT_PROJECT / "models"
    models = []
    for entry in yaml.safe_load((folder / "models.yml").read_text(encoding="utf-8"))["models"]:
        sql = (folder / f"{entry['name']}.sql").read_text(encoding="utf-8")
        reads = sorted(set(re.findall(r"(?:ref\(|source\('intake', )'(\w+)'", sql)))
        sees = entry["config"]["meta"]["sees"]
        models.append(DbtModel(entry["name"], entry["description"].strip(), reads, sees))
    return models


def build_dbt_project(study: Study, last_year: int) -> int:
    """Build and test every model for every year; return how many tests passed.

    dbt opens the warehouse itself, so no connection to it may be open.
    """
    config, target = connection_config(study), study.cache / "dbt"
    variables = {"longest_horizon": HORIZONS[-1], "last_year": last_year}
    command = [
        *(sys.executable, "-c", _LOCKED_DBT, str(study.dbt_lock), "build", "--quiet"),
        *("--project-dir", str(DBT_PROJECT), "--profiles-dir", str(DBT_PROJECT)),
        *("--target-path", str(target), "--log-path", str(target)),
        *("--vars", json.dumps(variables)),
    ]
    # The user's settings for other dbt projects must not reach this one.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("DBT_")}
    environment |= {
        "DO_NOT_TRACK": "1",
        "PIPEFAIL_WAREHOUSE": study.warehouse_file.name,
        "PIPEFAIL_MEMORY_LIMIT": config["memory_limit"],
        "PIPEFAIL_THREADS": str(config["threads"]),
    }
    done = subprocess.run(
        command, env=environment, cwd=study.cache, capture_output=True, errors="replace"
    )
    if done.returncode:
        if re.search("No space left|not enough space|File too large", done.stdout + done.stderr):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        raise RuntimeError(f"dbt failed:\n{done.stdout}{done.stderr}")
    results = json.loads((target / "run_results.json").read_text(encoding="utf-8"))["results"]
    return sum(result["status"] == "pass" for result in results)
