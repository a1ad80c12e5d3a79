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


PIPES = Table(
    "pipes",
    "The cleaned inventory: one row per pipe, in metres and millimetres.",
    "pipe_key pipe_id material diameter_mm length_m length_assumed install_date retired_date "
    "zone street_id from_node to_node x y",
)
PIPE_ATTRIBUTES = Table(
    "pipe_attributes",
    "One row per pipe and further feature column that has a value for it.",
    "pipe_key name number label",
)
FAILURES = Table(
    "failures",
    "The cleaned log: one row per failure within the records. "
    "A failure of a pipe that is gone has no `pipe_key`.",
    "failure_id pipe_id pipe_key failure_date x y not_charged_because",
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
    "past_failures",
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

INTAKE_TABLES = (PIPES, PIPE_ATTRIBUTES, FAILURES, RECORD_PERIOD)
RANKING_TABLES = (RISK_RANKINGS, FORECAST_TOTALS)
BACKTEST_TABLES = (BACKTEST_SCORES, BACKTEST_YEARS, BACKTEST_PROBABILITIES, CAPTURE_CURVES)
STORED_TABLES = (
    *INTAKE_TABLES,
    *(PIPE_ROWS, FAILURE_ROWS, TRAINING_SETS, MODELS, PEER_MODELS, BACKTEST_RESAMPLES),
    *RANKING_TABLES,
    *BACKTEST_TABLES,
)
PUBLISHED_TABLES = (
    *(RISK_RANKINGS, FORECAST_YEARS, BACKTEST_SUMMARY, BACKTEST_LEADS),
    *BACKTEST_TABLES,
    INPUT_ROWS,
    *INTAKE_TABLES,
)
