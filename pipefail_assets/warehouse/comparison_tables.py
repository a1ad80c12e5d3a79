"""The tables of `pipefail compare`, and those of Korea's relabelling."""

from pipefail_assets.evaluation.comparison import BY_LENGTH, BY_PIPE
from pipefail_assets.warehouse.table import Table

RELABELLED_TRAINING_SETS = Table(
    "relabelled_training_sets",
    "Korea's training set with K = 2: an even sample of earlier pipe-years, in which the tenth of "
    "the quiet ones that lie nearest to failures count as high risk.",
    "forecast_year snapshot_year pipe_id weight origin is_high_risk distance",
)
RELABELLING = Table(
    "relabelling",
    "What relabelling does to that sample, for each K.",
    "forecast_year k relabelled pseudo_mean all_mean",
)
RELABELLING_TABLES = (RELABELLED_TRAINING_SETS, RELABELLING)

COMPARED_MODELS = Table(
    "compared_models",
    "Every model and recipe, fitted on what was known before the forecast year, and scored on it.",
    "forecast_year model seconds note unfitted_because fitted",
)
COMPARED_YEARS = Table(
    "compared_years",
    "Their scores for one year.",
    "forecast_year model horizon measure value resamples watched_share",
)
RECIPE_TRIALS = Table(
    "recipe_trials",
    "Every candidate that a recipe tried, and how it did inside the past.",
    "forecast_year model horizon candidate measure value overfit threshold is_chosen",
)
OWN_PROTOCOL_SCORES = Table(
    "own_protocol_scores",
    "Each paper's recipe under that paper's own protocol, on the records before the last compared "
    "year. These are no measure of a forecast. `horizon` is the years that a label covers.",
    "forecast_year model protocol horizon measure value is_leading",
)
RECIPE_IMPORTANCE = Table(
    "recipe_importance",
    "What each recipe made of its inputs in that year. `coefficient` is per standard deviation, "
    "with a `p_value` in the linear regression. `shap` is the mean absolute SHAP value, with a "
    "`shap_direction`. `gain` is a share of the trees' gain. `left_out` is the share of R "
    "squared that is lost without the feature.",
    "forecast_year model horizon feature class measure value",
)
RECIPE_PROJECTIONS = Table(
    "recipe_projections",
    "Etobicoke's projection: a regression's failures per 100 km and year on the treated pipes.",
    "forecast_year model treated length_m rate_now rate_in_ten_years",
)
SWEEPS = Table(
    "sweeps",
    "With `--full`: the UK paper's sweeps, learnt on the earlier years of the past and validated "
    "on "
    "its last quarter.",
    "forecast_year model sweep part under majority_ratio over minority_ratio class_weight "
    "failed_share f1 roc_area pipes_capture_5 pipes_capture_20",
)
OF_EACH_YEAR = (COMPARED_MODELS, COMPARED_YEARS, RECIPE_TRIALS)
OF_THE_LAST_YEAR = (OWN_PROTOCOL_SCORES, RECIPE_IMPORTANCE, RECIPE_PROJECTIONS, SWEEPS)

COMPARISON = Table(
    "comparison",
    "After `pipefail compare`: one row per model, over the compared years and one year ahead. "
    "`lead` is its `capture_10` less the default's.",
    f"model {' '.join(BY_LENGTH)} lead low high is_clear {' '.join(BY_PIPE)} seconds own_measure "
    "own_value fair_value own_protocol note",
)
COMPARISON_SCORES = Table(
    "comparison_scores",
    "The same measures for every horizon, with intervals for those by length.",
    "model horizon measure value low high first_year last_year",
)
COMPARISON_LEADS = Table(
    "comparison_leads",
    "How far the default is ahead of each other model, with a paired interval.",
    "model peer measure lead low high is_clear",
)
STORED = (*RELABELLING_TABLES, *(table.shared() for table in (*OF_EACH_YEAR, *OF_THE_LAST_YEAR)))
PUBLISHED = (
    *(COMPARISON, COMPARISON_SCORES, COMPARISON_LEADS, RECIPE_TRIALS),
    *OF_THE_LAST_YEAR,
    *RELABELLING_TABLES,
)
