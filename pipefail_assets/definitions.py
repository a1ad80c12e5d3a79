"""The Dagster code location, for the study whose folder is in PIPEFAIL_STUDY."""

from pipefail_assets.orchestration.code_location import build_definitions, study_from_environment

defs = build_definitions(study_from_environment())
