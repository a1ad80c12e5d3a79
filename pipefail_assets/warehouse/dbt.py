"""The dbt project: what it declares, and building it in a study's warehouse."""

import errno
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from pipefail_assets.fingerprints import DBT_PROJECT
from pipefail_assets.models.forecast import HORIZONS
from pipefail_assets.study.folder import Study
from pipefail_assets.warehouse.store import connection_config

# It starts and parses at once, and builds when it is told to. It outlives a run that is killed, so
# it holds a lock of its own for the next run to wait on.
_DBT = """
import gc, sys, filelock
gc.disable()  # it is too short-lived to gain from collecting
from dbt.cli.main import dbtRunner
import dbt.task.build, pandas, pyarrow.dataset  # what a build would import
_, lock, *options = sys.argv
done = dbtRunner().invoke(["parse", "--no-write-json", *options])
if done.success and sys.stdin.readline():
    with filelock.FileLock(lock):
        done = dbtRunner(done.result).invoke(["build", *options])
print(done.exception or "")
gc.freeze()
sys.exit(not done.success)
"""
_standing_by: dict[Path, subprocess.Popen[str]] = {}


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


@contextmanager
def dbt_standing_by(study: Study) -> Iterator[None]:
    """dbt takes longer to start than to build, so it starts while other work goes on."""
    if study.folder in _standing_by:
        yield
        return
    with _start(study) as process:
        _standing_by[study.folder] = process
        try:
            yield
        finally:
            _standing_by.pop(study.folder, None)
            process.kill()


def _start(study: Study) -> subprocess.Popen[str]:
    config, target = connection_config(study), str(study.dbt_folder)
    command = [
        *(sys.executable, "-c", _DBT, str(study.dbt_lock), "--quiet"),
        *("--project-dir", str(DBT_PROJECT), "--profiles-dir", str(DBT_PROJECT)),
        *("--target-path", target, "--log-level-file", "none", "--log-path", target),
        *("--vars", json.dumps({"longest_horizon": HORIZONS[-1]})),
    ]
    # The user's settings for other dbt projects must not reach this one.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("DBT_")}
    environment |= {
        "DO_NOT_TRACK": "1",
        "PIPEFAIL_WAREHOUSE": study.warehouse_file.relative_to(study.state).as_posix(),
        "PIPEFAIL_MEMORY_LIMIT": config["memory_limit"],
        "PIPEFAIL_THREADS": str(config["threads"]),
    }
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        cwd=study.state,
        errors="replace",
    )


def build_dbt_project(study: Study) -> int:
    """Build and test every model for every year; return how many tests passed.

    dbt opens the warehouse itself, so no connection to it may be open.
    """
    with dbt_standing_by(study):
        process = _standing_by.pop(study.folder)
        output, _ = process.communicate("build\n")
    if process.returncode:
        if re.search("No space left|not enough space|File too large", output):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        raise RuntimeError(f"dbt failed:\n{output}")
    results = json.loads((study.dbt_folder / "run_results.json").read_text(encoding="utf-8"))
    return sum(result["status"] == "pass" for result in results["results"])
