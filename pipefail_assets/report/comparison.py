"""The comparison in lines for the terminal. They read the attached publication."""

from collections.abc import Iterator

import pandas as pd

from pipefail_assets.evaluation.comparison import HEADLINE, REFERENCE
from pipefail_assets.evaluation.pooling import FEWEST_FAILURES_TO_JUDGE
from pipefail_assets.intake.findings import counted
from pipefail_assets.report.columns_of_text import aligned, leads_as_text, spelt
from pipefail_assets.report.survival import survival_comparison_lines
from pipefail_assets.study.folder import Study
from pipefail_assets.study.period import span
from pipefail_assets.warehouse.store import Warehouse

_SHOWN = {
    "capture_5": ("5%", ".3f"),
    HEADLINE: ("10%", ".3f"),
    "against": ("less the default's", ""),
    "area": ("area", ".3f"),
    "expected_over_observed": ("exp/obs", ".2f"),
    "roc_area": ("ROC", ".3f"),
    "mcc": ("MCC", ".3f"),
    "seconds": ("s/year", ".1f"),
    "own": ("own protocol* | later years", ""),
}


def comparison_lines(study: Study, warehouse: Warehouse) -> Iterator[str]:
    yield from survival_comparison_lines(warehouse)
    table = warehouse.frame("from published.comparison")
    if table.empty:
        return
    first, last, failures = warehouse.row(
        "select first_year, last_year, value from published.comparison_scores "
        "where model = $model and measure = 'observed'",
        model=REFERENCE,
    )
    end = warehouse.period().end
    yield (
        f"{span(range(first, last + 1))}: forecast from earlier years, and scored on "
        f"{counted(round(failures), 'real failure')}. 5% and 10% are the shares caught in that "
        "much length."
    )
    if last not in warehouse.period().whole_years:
        yield f"The records end on {end}, and ROC and MCC are of whole years only."
    yield ""
    yield from aligned(comparison_table(table))
    yield ""
    for protocol, models in table.groupby("own_protocol", sort=False)["model"]:
        yield f"* {', '.join(models)}: {protocol}."
    for note, models in table.groupby("note", sort=False)["model"]:
        yield f"{', '.join(models)}: {note}"
    yield f"\n{which_to_use(table, failures, study.settings.forecast.model)}"
    yield f"Every measure: {study.out / 'comparison.csv'}"


def comparison_table(table: pd.DataFrame) -> pd.DataFrame:
    own, fair = (spelt(table[name], ".2f") for name in ("own_value", "fair_value"))
    table = table.assign(
        against=leads_as_text(table, ".3f"),
        own=table["own_measure"].astype("str").str.upper()
        + " "
        + own
        + " | "
        + fair.fillna("none"),
    )
    columns = {title: spelt(table[name], form) for name, (title, form) in _SHOWN.items()}
    return pd.DataFrame({"model": table["model"], **columns})


def which_to_use(table: pd.DataFrame, failures: float, in_use: str) -> str:
    """Among many, one leads by luck. So it must lead clearly, and not trail on the area."""
    area = table.set_index("model")["area"][REFERENCE]
    ahead = table[table["is_clear"] & (table["lead"] > 0) & (table["area"] >= area)]
    if failures < FEWEST_FAILURES_TO_JUDGE:
        best, why = REFERENCE, "there are too few failures to choose another by"
    elif ahead.empty:
        best, why = REFERENCE, "no other is clearly ahead at 10% and as good over the whole curve"
    else:
        best = ahead["model"].iloc[0]
        why = f"it is clearly ahead of the default at 10% of length, by {ahead['lead'].iloc[0]:.3f}"
    how = f' Set model = "{best}" under [forecast].' * (best != in_use)
    return f"Use {'the default' if best == REFERENCE else best}: {why}.{how}"
