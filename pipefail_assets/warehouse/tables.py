"""Every table that Python writes. Those of dbt are declared in its own project."""

from dataclasses import dataclass

from pipefail_assets.models.forecast import PROBABILITIES
from pipefail_assets.warehouse.columns import COLUMNS


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    column_names: str

    @property
    def columns(self) -> list[str]:
        return self.column_names.split()

    @property
    def is_yearly(self) -> bool:
        return "forecast_year" in self.columns

    def create(self, database: str) -> str:
        columns = ", ".join(f'"{name}" {COLUMNS[name].sql_type}' for name in self.columns)
        return f"create table if not exists {database}.{self.name} ({columns})"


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
    "material_imputed diameter_imputed install_year_imputed original_length_m line",
)
PIPES = Table(
    "pipes",
    "The cleaned inventories: one row per export and pipe that was known by then.",
    f"inventory {LATEST_PIPES.column_names} laid_by stated_generation one_end other_end",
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
    "date_is_partial match_method match_distance_m rival_pipe_id file_name row_number",
)
CHARGES = Table(
    "charges",
    "One row per failure and inventory in which a pipe had it.",
    "inventory pipe_key failure_date",
)
FINDINGS = Table(
    "findings",
    "What `pipefail check` found in the pipes and in the failures.",
    "role finding passed message",
)
PIPE_FINDINGS = Table("pipe_findings", "The pipes' part of `findings`.", FINDINGS.column_names)
FAILURE_FINDINGS = Table("failure_findings", "The log's part of `findings`.", FINDINGS.column_names)
GATE_FINDINGS = Table("gate_findings", "The drift gate's last findings.", FINDINGS.column_names)
PIPE_DIGESTS = Table(
    "pipe_digests",
    "A hash of what each year adds to each inventory.",
    "inventory year digest",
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
PIPE_ROWS = Table("pipe_rows", "The inventory's part of `input_rows`.", INPUT_ROWS.column_names)
FAILURE_ROWS = Table("failure_rows", "The log's part of `input_rows`.", INPUT_ROWS.column_names)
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
    "past_failures generation imputed",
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
FORECAST_TOTALS = Table(
    "forecast_totals",
    "One row per ranking: its totals, and what it rests on.",
    "forecast_year model pipe_count length_m expected_failures expected_failures_low "
    "expected_failures_high failures_learnt_from provisional survivors_only caveat",
)
FORECAST_YEARS = Table(
    "forecast_years",
    FORECAST_TOTALS.description,
    f"{FORECAST_TOTALS.column_names} is_headline is_current",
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
    "forecast_year watched_share failures_logged failures_scored scored_share",
)
BACKTEST_PROBABILITIES = Table(
    "backtest_probabilities",
    "The probabilities of the top tenth of length against the pipes that then failed, "
    "for each horizon that lies wholly inside the records.",
    "forecast_year model horizon expected_failed_pipes failed_pipes",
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
    ABANDONED_PIPES,
    OTHER_IDS,
    PIPE_CHANGES,
    PIPE_DIGESTS,
)
FAILURE_TABLES = (FAILURES, CHARGES, RECORD_PERIOD)
PARTS = {INPUT_ROWS: (PIPE_ROWS, FAILURE_ROWS), FINDINGS: (PIPE_FINDINGS, FAILURE_FINDINGS)}
"""Tables that the pipes and the failures each write a part of."""
RANKING_TABLES = (RISK_RANKINGS, FORECAST_TOTALS)
BACKTEST_TABLES = (BACKTEST_SCORES, BACKTEST_YEARS, BACKTEST_PROBABILITIES, CAPTURE_CURVES)
STORED_TABLES = (
    *PIPE_TABLES,
    *FAILURE_TABLES,
    *(part for parts in PARTS.values() for part in parts),
    *(GATE_FINDINGS, IMPUTATIONS, TRAINING_SETS, MODELS, PEER_MODELS, BACKTEST_RESAMPLES),
    *RANKING_TABLES,
    *BACKTEST_TABLES,
)
PUBLISHED_TABLES = (
    *(RISK_RANKINGS, FORECAST_YEARS, BACKTEST_SUMMARY, BACKTEST_LEADS),
    *BACKTEST_TABLES,
    *(ISSUED_FORECASTS, ISSUED_RANKINGS),
    *PARTS,
    *(LATEST_PIPES, PIPE_ATTRIBUTES, INVENTORIES, PIPE_CHANGES, FAILURES, RECORD_PERIOD),
)
