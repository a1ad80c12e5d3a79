"""The tables of the long range, and those of its comparison."""

from pipefail_assets.survival.prospects import SURVIVALS
from pipefail_assets.warehouse.table import Table

_TOTAL = "total_failures total_failures_low total_failures_high"

SURVIVAL_FORECASTS = Table(
    "survival_forecasts",
    "Every pipe in service on 1 January: its chance of lasting without a failure, and the time "
    "until its next.",
    f"forecast_year pipe_id {' '.join(SURVIVALS.values())} median_years median_years_low "
    "median_years_high is_beyond_range next_failure expected_failures_10y "
    "expected_failures_10y_low expected_failures_10y_high",
)
OUTLOOK = Table(
    "outlook",
    "Expected failures in each of 50 years if no pipe is renewed or added: for the network, by "
    "material and by zone.",
    "forecast_year factor class year expected_failures expected_failures_low "
    f"expected_failures_high {_TOTAL} unseen_age_share",
)
AGEING = Table(
    "ageing",
    "By material: the power of age with which its failure rate grows.",
    "forecast_year material power low high oldest_age_seen",
)
EXPERT_CURVES = Table(
    "expert_curves",
    "Each curve of `[experts]` against the first recorded failures, by age.",
    "forecast_year material age_years expert_share recorded_share expected_failed_pipes "
    "failed_pipes",
)
OF_A_RUN = (SURVIVAL_FORECASTS, OUTLOOK, AGEING, EXPERT_CURVES)

SURVIVAL_SCORES = Table(
    "survival_scores",
    "Each model of survival, fitted as of the forecast year and scored on up to ten years from "
    "then. `lead` is its figure less the default's.",
    "forecast_year last_year model measure value lead low high is_clear note",
)
SURVIVAL_TOTALS = Table(
    "survival_totals",
    "The default's total for those years, and the failures that came.",
    f"forecast_year last_year factor class {_TOTAL} failures",
)
SURVIVAL_FINDINGS = Table(
    "survival_findings",
    "What Barcelona's and Geneva's papers report of their models, on real failures before the "
    "forecast year. `search` is each network's error on the validation set.",
    "forecast_year model topic class measure value",
)
SURVIVAL_BY_MATERIAL = Table(
    "survival_by_material",
    "The pipes' survival under each model: the quartiles by material and horizon.",
    "forecast_year model material horizon lower_quartile median upper_quartile",
)
SURVIVAL_CURVES = Table(
    "survival_curves",
    "The survival of 500 pipes under each model.",
    "forecast_year model pipe_id horizon survival",
)
GENEVA_TRAINING_SET = Table(
    "geneva_training_set",
    "The failures from which Geneva's network learnt, real and generated.",
    "forecast_year model pipe_id past_failures years_to_failure origin part",
)
OF_A_COMPARISON = (
    *(SURVIVAL_SCORES, SURVIVAL_TOTALS, SURVIVAL_FINDINGS),
    *(SURVIVAL_BY_MATERIAL, SURVIVAL_CURVES, GENEVA_TRAINING_SET),
)
STORED = (*OF_A_RUN, *(table.shared() for table in OF_A_COMPARISON))
PUBLISHED = (*OF_A_RUN, *OF_A_COMPARISON)
