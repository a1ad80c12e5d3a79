"""All that Dagster's UI and daemon load of one study."""

import os
from pathlib import Path

import dagster as dg

from pipefail_assets.errors import StudyError
from pipefail_assets.orchestration.jobs import asset_definitions
from pipefail_assets.orchestration.unattended import unattended_definitions
from pipefail_assets.study.folder import Study

STUDY_VARIABLE = "PIPEFAIL_STUDY"


def study_from_environment() -> Study:
    if STUDY_VARIABLE not in os.environ:
        raise StudyError(f"Set {STUDY_VARIABLE} to a study's folder, or use `pipefail ui STUDY`.")
    return Study.open(Path(os.environ[STUDY_VARIABLE]))


def build_definitions(study: Study) -> dg.Definitions:
    return dg.Definitions.merge(asset_definitions(study), unattended_definitions(study))
