"""A study: one folder with its settings, its results and the product's own state."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import fingerprint
from pipefail_assets.study.settings import Settings
from pipefail_assets.study.sources import Source

SETTINGS_FILE = "pipefail.toml"
REPORT, WORKBOOK, GEOPACKAGE = "report.html", "renewal_plan.xlsx", "pipefail.gpkg"
_OF_PYDANTIC = r"\[|^constrained-"  # its names for the branches of a type


@dataclass(frozen=True)
class Study:
    folder: Path
    settings: Settings

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(folder.resolve(), _read_settings(folder / SETTINGS_FILE))

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def published_database(self) -> Path:
        return self.out / "pipefail.duckdb"

    @property
    def published_ranking(self) -> Path:
        return self.out / "risk_rankings.csv"

    @property
    def published_unit_ranking(self) -> Path:
        return self.out / "unit_rankings.csv"

    @property
    def check_workbook(self) -> Path:
        return self.folder / "check.xlsx"

    @property
    def state(self) -> Path:
        return self.folder / ".pipefail"

    @property
    def cache(self) -> Path:
        return self.state / "cache"

    @property
    def warehouse_file(self) -> Path:
        return self.cache / "warehouse.duckdb"

    @property
    def dbt_folder(self) -> Path:
        return self.state / "dbt"

    @property
    def dbt_lock(self) -> Path:
        return self.state / "dbt.lock"

    @property
    def inbox(self) -> Path:
        return self.folder / "inbox"

    @property
    def stand_ins(self) -> Path:
        return self.cache / "inputs"

    def named(self, source: Source) -> Path:
        return self.folder / Path(source.file).expanduser()

    def stand_in(self, source: Source) -> Path:
        """Where a run puts the record's copy of a file that is gone."""
        return self.stand_ins / fingerprint(source.file) / Path(source.file).name

    def path_of(self, source: Source) -> Path:
        named, stand_in = self.named(source), self.stand_in(source)
        return stand_in if stand_in.exists() and not named.exists() else existing_file(named)


def existing_file(path: Path) -> Path:
    """A geodatabase is a folder, and so may a Shapefile's parts be."""
    if not path.exists():
        raise StudyError(f"There is no file {path}.")
    return path


def _read_settings(path: Path) -> Settings:
    if not path.is_file():
        raise StudyError(
            f"{path.parent} is not a study: it has no {SETTINGS_FILE}. "
            "Make one with `pipefail init`."
        )
    try:
        return Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise StudyError(f"{path} must be saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise StudyError(
            f"{path} is not valid TOML: {error}. Text needs quotes, and text with backslashes "
            "needs single quotes."
        ) from None
    except ValidationError as error:
        raise StudyError(f"{path}: {explained(error)}") from None


def explained(errors: ValidationError) -> str:
    error = errors.errors()[0]
    key = ".".join(
        part for part in error["loc"] if isinstance(part, str) and not re.search(_OF_PYDANTIC, part)
    )
    if error["type"] == "missing":
        return f"the setting {key} is missing."
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "model_type":
        message = f"this must be a section, headed [{key}]"
    stop = "" if message.endswith("?") else "."
    return f"in {key}: {message}{stop}" if key else f"{message}{stop}"
