"""The tables of the renewal plan, and of the reasons."""

from pipefail_assets.planning.plan import SUMS
from pipefail_assets.warehouse.table import Table

_SUMS = " ".join(SUMS)

PLAN_ATTRIBUTES = Table(
    "plan_attributes",
    "One row per pipe and column of the inventory that the plan reads.",
    "pipe_key name number label",
)
PLAN_LAYERS = Table(
    "plan_layers",
    "What each layer of costs or road works says of each pipe.",
    PLAN_ATTRIBUTES.column_names,
)
RENEWAL_PLAN = Table(
    "renewal_plan",
    "The pipes to renew, project by project. A pipe's `cost` is without the site's.",
    f"forecast_year project year pipe_id street material diameter_mm install_year {_SUMS}",
)
PLAN_PROJECTS = Table(
    "plan_projects",
    "One row per project: by year, and then by what it avoids for the money.",
    f"forecast_year project year streets pipe_count {_SUMS} is_required shares_a_trench",
)
PLAN_TOTALS = Table(
    "plan_totals",
    "One row: what the plan could spend, and what it comes to.",
    f"forecast_year years budget budget_length_m project_count pipe_count {_SUMS} holding_budget "
    "currency caveat",
)
PLAN_BASIS = Table(
    "plan_basis",
    "The costs and rules that the plan rests on.",
    "forecast_year term detail is_assumed",
)
PIPE_RISKS = Table(
    "pipe_risks",
    "What a failure of each pipe would cost, and what its renewal would.",
    "forecast_year pipe_id consequence risk cost",
)
SCENARIOS = Table(
    "scenarios",
    "Thirty years under each rule and yearly budget. `length_m` is renewed in the year.",
    "forecast_year rule budget year expected_failures risk length_m",
)
PLAN_BACKTEST = Table(
    "plan_backtest",
    "For a plan as of a past year: the failures of up to ten years that fell on each rule's plan.",
    "forecast_year last_year rule length_m failures failure_share",
)
OF_THE_PLAN = (
    *(RENEWAL_PLAN, PLAN_PROJECTS, PLAN_TOTALS, PLAN_BASIS),
    *(PIPE_RISKS, SCENARIOS, PLAN_BACKTEST),
)
REASONS = Table(
    "reasons",
    "The three things that do most to set each pipe's rate apart from the network's.",
    "forecast_year pipe_id reason_1 effect_1 reason_2 effect_2 reason_3 effect_3",
)
PUBLISHED = (*OF_THE_PLAN, REASONS)
STORED = (*PUBLISHED, PLAN_LAYERS)
