"""Every table that Python writes. Those of dbt are declared in its own project."""

from pipefail_assets.models.forecast import PROBABILITIES
from pipefail_assets.warehouse import comparison_tables, plan_tables, survival_tables
from pipefail_assets.warehouse.table import Table

INVENTORIES = Table(
    "inventories",
    "One row per export of the pipes.",
    "inventory export_date crs file_crs",
)
LATEST_PIPES = Table(
    "pipes",
    "The cleaned inventory: one row per pipe, in metres and millimetres. It holds the latest "
    "export, and the pipes that earlier ones listed and that have since been retired.",
    "pipe_key pipe_id material diameter_mm length_m length_assumed install_date retired_date "
    "zone street_id from_node to_node x y longitude latitude install_year material_code generation "
    "material_imputed diameter_imputed install_year_imputed original_length_m line "
    "purpose burial_environment lining lining_date protection_date pressure_m pressure_range_m "
    "pressure_rises_m elevation_m",
)
PIPES = Table(
    "pipes",
    "The cleaned inventories: one row per export and pipe that was known by then.",
    f"inventory {LATEST_PIPES.column_names} laid_by stated_generation one_end other_end lineage",
)
UNITS = Table(
    "units",
    "The basic units of each inventory. A unit takes the place of a pipe, under the same names.",
    f"{PIPES.column_names} lead_key formed_date",
)
UNIT_PARTS = Table(
    "unit_parts",
    "One row per unit and pipe that it holds a part of.",
    "unit_key pipe_key start_m length_m from_node to_node",
)
UNIT_FAILURES = Table(
    "unit_failures",
    "Each failure on its basic unit, once for each inventory.",
    "inventory pipe_key failure_date is_placed",
)
LATEST_UNITS = Table(
    "units",
    "With `[units]` in the settings: one row per basic unit, retired ones too.",
    "unit_key unit_id length_m material diameter_mm install_year purpose zone street_id "
    "formed_date retired_date failures x y line",
)
UNIT_PIPES = Table(
    "unit_pipes",
    "One row per basic unit and pipe that it holds a part of.",
    "unit_key unit_id pipe_key pipe_id start_m length_m",
)
PIPE_ATTRIBUTES = Table(
    "pipe_attributes",
    "One row per pipe and further feature column that has a value for it.",
    "pipe_key name number label",
)
ABANDONED_PIPES = Table(
    "abandoned_pipes",
    "Where pipes lie that left service on an unknown day.",
    "inventory install_date length_m x y line",
)
OTHER_IDS = Table(
    "other_ids",
    "The ids that a pipe, or the whole of which it is a part, has in other exports.",
    "pipe_key pipe_id kind until",
)
PIPE_CHANGES = Table(
    "pipe_changes",
    "One row per pipe and way in which an export differs from the one before it.",
    "export_date pipe_id change former_id detail",
)
FAILURES = Table(
    "failures",
    "The cleaned log: one row per failure within the records. "
    "A failure of a pipe that is gone has no `pipe_key`.",
    "failure_id pipe_id pipe_key failure_date x y not_charged_because longitude latitude "
    "date_is_partial match_method match_distance_m rival_pipe_id file_name row_number cause "
    "is_deterioration",
)
CHARGES = Table(
    "charges",
    "One row per failure from deterioration and inventory in which a pipe had it.",
    "inventory pipe_key failure_date x y",
)
FINDINGS = Table(
    "findings",
    "What `pipefail check` found in each source.",
    "role finding passed message",
)
ALL_FINDINGS = Table("all_findings", FINDINGS.description, f"asset {FINDINGS.column_names}")
GATE_FINDINGS = Table("gate_findings", "The drift gate's last findings.", FINDINGS.column_names)
DIGESTS = Table(
    "digests",
    "A hash of what each year adds to each inventory.",
    "asset inventory year digest",
)
IMPUTATIONS = Table(
    "imputations",
    "One row per forecast year and pipe that lacks an attribute, filled from the pipes that were "
    "in service on 1 January.",
    "forecast_year pipe_key material generation diameter_mm install_year imputed",
)
RECORD_PERIOD = Table("record_period", "The days that the records cover.", "first_day last_day")
INPUT_ROWS = Table(
    "input_rows",
    "One row per row of each input file: used, or set aside and why.",
    "role file_name row_number row_id used reason note",
)
ALL_ROWS = Table("all_rows", INPUT_ROWS.description, f"asset {INPUT_ROWS.column_names}")
TIMELINES = Table(
    "timelines",
    "One row per feature, pipe and year from which the feature has another value.",
    "asset feature pipe_key from_year number label",
)
DECLARED_FEATURES = Table(
    "declared_features",
    "One row per feature that has a timeline.",
    "asset feature declaration known_share",
)
SCREENING = Table(
    "screening",
    "Each feature on its own against failure in the year that followed, over the whole years "
    "before the forecast year.",
    "forecast_year feature unit test pipe_years correlation statistic degrees_of_freedom p_value "
    "is_significant",
)
FAILURE_RATES = Table(
    "failure_rates",
    "Failures per 100 km and year for each class of each factor, over the same years.",
    "forecast_year first_year last_year factor class failures km_years per_100_km_year low high",
)
TRAINING_SETS = Table(
    "training_sets",
    "The earlier pipe-years that a forecast year's models may learn from. "
    "Quiet ones are sampled and weighted back.",
    "forecast_year snapshot_year pipe_key weight origin",
)
MODELS = Table(
    "models",
    "The model that makes the ranking, fitted on what was known before the forecast year.",
    "forecast_year model fitted",
)
PEER_MODELS = Table(
    "peer_models",
    "The models that it is compared with, fitted on the same past.",
    MODELS.column_names,
)
RISK_RANKINGS = Table(
    "risk_rankings",
    "Every pipe in service on 1 January, ordered by expected failures per km.",
    "forecast_year pipe_id rank length_m failures_per_km_year expected_failures "
    f"{' '.join(PROBABILITIES.values())} length_share material diameter_mm install_year "
    "past_failures generation imputed purpose",
)
UNIT_RANKINGS = Table(
    "unit_rankings",
    "With `[units]` in the settings: the same for every basic unit. `risk_rankings` adds them up.",
    RISK_RANKINGS.column_names.replace("pipe_id", "unit_id"),
)
ISSUED_RANKINGS = Table(
    "issued_rankings",
    "Each issued forecast's ranking, as it was on the day.",
    RISK_RANKINGS.column_names,
)
ISSUED_FORECASTS = Table(
    "issued_forecasts",
    "One row per issued forecast: what made it, and how it has done on its year's failures so far.",
    "forecast_year issued_at last_day model code_version settings inputs expected_failures "
    "scored_until failures_scored capture_1 capture_5 capture_10 capture_20 area",
)
_TOTALS = (
    "forecast_year model pipe_count length_m expected_failures expected_failures_low "
    "expected_failures_high failures_learnt_from provisional survivors_only caveat"
)
_LATER_TOTALS = "unit_count features_used"
FORECAST_TOTALS = Table(
    "forecast_totals",
    "One row per ranking: its totals, and what it rests on.",
    f"{_TOTALS} {_LATER_TOTALS}",
)
FORECAST_YEARS = Table(
    "forecast_years",
    FORECAST_TOTALS.description,
    f"{_TOTALS} is_headline is_current {_LATER_TOTALS}",
)
BACKTEST_SCORES = Table(
    "backtest_scores",
    "Each model's ranking for a past year, scored on the failures that followed.",
    "forecast_year model measure value low high",
)
BACKTEST_RESAMPLES = Table(
    "backtest_resamples",
    "The same scores in each resample, from which intervals over several years are made.",
    "forecast_year model measure value resamples",
)
BACKTEST_YEARS = Table(
    "backtest_years",
    "One row per scored year: how much of it could be scored.",
    "forecast_year watched_share failures_logged failures_scored scored_share stand_ins",
)
BACKTEST_PROBABILITIES = Table(
    "backtest_probabilities",
    "The probabilities of the top tenth of length against the pipes that then failed, "
    "for each horizon that lies wholly inside the records.",
    "forecast_year model horizon expected_failed_pipes failed_pipes",
)
BACKTEST_CALIBRATION = Table(
    "backtest_calibration",
    "Expected and real failures in the recorded part of the year, for each band of the ranking.",
    "forecast_year model length_share expected_failures failures",
)
CAPTURE_CURVES = Table(
    "capture_curves",
    "The share of a year's failures that each share of length caught.",
    "forecast_year model length_share failure_share",
)
BACKTEST_SUMMARY = Table(
    "backtest_summary",
    "Each model's scores over all the scored years.",
    "model measure value low high first_year last_year",
)
BACKTEST_LEADS = Table(
    "backtest_leads",
    "How far the ranking's model is ahead of each peer over those years, with a paired interval.",
    "model peer measure lead low high is_clear",
)

PIPE_TABLES = (
    PIPES,
    INVENTORIES,
    PIPE_ATTRIBUTES,
    plan_tables.PLAN_ATTRIBUTES,
    ABANDONED_PIPES,
    OTHER_IDS,
    PIPE_CHANGES,
    DIGESTS,
)
FAILURE_TABLES = (FAILURES, CHARGES, RECORD_PERIOD)
LAYER_TABLES = (TIMELINES, DECLARED_FEATURES, DIGESTS, ALL_ROWS, ALL_FINDINGS)
RANKED_PIPES, RANKED_UNITS = RISK_RANKINGS.keyed(), UNIT_RANKINGS.keyed()
RANKING_TABLES = (RANKED_PIPES, RANKED_UNITS, FORECAST_TOTALS)
DESCRIPTION_TABLES = (SCREENING, FAILURE_RATES)
BACKTEST_TABLES = (
    BACKTEST_SCORES,
    BACKTEST_YEARS,
    BACKTEST_PROBABILITIES,
    BACKTEST_CALIBRATION,
    CAPTURE_CURVES,
)
STORED_TABLES = (
    *PIPE_TABLES,
    *FAILURE_TABLES,
    *(ALL_ROWS, ALL_FINDINGS),
    *(GATE_FINDINGS, IMPUTATIONS, TRAINING_SETS, MODELS, PEER_MODELS, BACKTEST_RESAMPLES),
    *(UNITS, UNIT_PARTS, UNIT_FAILURES, TIMELINES, DECLARED_FEATURES),
    *RANKING_TABLES,
    *comparison_tables.STORED,
    *survival_tables.STORED,
    *plan_tables.STORED,
    *DESCRIPTION_TABLES,
    *BACKTEST_TABLES,
)
PUBLISHED_TABLES = (
    *(RISK_RANKINGS, FORECAST_YEARS, BACKTEST_SUMMARY, BACKTEST_LEADS),
    *BACKTEST_TABLES,
    *DESCRIPTION_TABLES,
    *(UNIT_RANKINGS, LATEST_UNITS, UNIT_PIPES),
    *plan_tables.PUBLISHED,
    *survival_tables.PUBLISHED,
    *comparison_tables.PUBLISHED,
    *(ISSUED_FORECASTS, ISSUED_RANKINGS),
    *(INPUT_ROWS, FINDINGS, GATE_FINDINGS),
    *(LATEST_PIPES, PIPE_ATTRIBUTES, INVENTORIES, PIPE_CHANGES, FAILURES, RECORD_PERIOD),
)
