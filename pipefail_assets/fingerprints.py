"""Hashes that say whether a stored result still follows from its inputs."""

import hashlib
import json
import pickle
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pipefail_assets.errors import StudyError

PACKAGE = Path(__file__).parent
# A wheel carries the dbt project inside the package; a checkout has it alongside.
DBT_PROJECT = PACKAGE / "dbt_sql" if (PACKAGE / "dbt_sql").is_dir() else PACKAGE.parent / "dbt_sql"

_LIBRARIES = ("duckdb", "lightgbm", "numpy", "pandas", "scikit-learn", "scipy")


def fingerprint(*parts: object) -> str:
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_version() -> str:
    """Changes with any of the product's code, and with any library that shapes its results."""
    sources = [*PACKAGE.rglob("*.py"), *DBT_PROJECT.rglob("*.sql"), *DBT_PROJECT.rglob("*.yml")]
    sources += PACKAGE.glob("report/static/*.*")
    return fingerprint(sorted(map(file_hash, sources)), [version(name) for name in _LIBRARIES])


def run_if_same_code(wanted: str, pickled_job: bytes) -> object:
    """On a worker. Other code would give another result under the run's fingerprint."""
    if code_version() != wanted:
        raise StudyError(
            "A worker of the cluster has another version of pipefail or of its libraries. "
            "Install the same on every machine."
        )
    return pickle.loads(pickled_job)()
