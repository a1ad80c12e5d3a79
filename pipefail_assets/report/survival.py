"""The long range and its comparison, for the terminal. They read the attached publication."""

from collections.abc import Iterator

import pandas as pd

from pipefail_assets.evaluation.comparison import REFERENCE
from pipefail_assets.report.columns_of_text import aligned, leads_as_text
from pipefail_assets.study.period import span
from pipefail_assets.warehouse.store import Warehouse

_MOSTLY = 0.5
_SHOWN = {"brier": ("Brier", ".4f"), "concordance": ("concordance", ".3f")}


def first_year_beyond(network: pd.DataFrame) -> int | None:
    """From when most of an outlook's failures are at ages that the records have not seen."""
    return min(network["year"][network["unseen_age_share"] > _MOSTLY], default=None)


def outlook_lines(warehouse: Warehouse, year: int) -> Iterator[str]:
    network = warehouse.frame(
        "from published.outlook where forecast_year = $year and factor = 'network' order by year",
        year=year,
    )
    if len(network):
        later = [
            f"{row['expected_failures']:,.0f} in {row['year']} "
            f"({row['expected_failures_low']:,.0f} "
            f"to {row['expected_failures_high']:,.0f})"
            for row in network.iloc[[10, 30]].to_dict("records")
        ]
        beyond = first_year_beyond(network)
        yield f"With no renewal, the year's failures come to {' and '.join(later)}." + (
            f" From {beyond}, most are at ages that the records have not seen." * bool(beyond)
        )
    for name, by_expert, failed in warehouse.frame(
        "select material, sum(expected_failed_pipes), sum(failed_pipes)::integer "
        "from published.expert_curves where forecast_year = $year group by all order by all",
        year=year,
    ).itertuples(index=False):
        yield (
            f"By the expert's curve, {by_expert:,.0f} {name} pipes would have failed. {failed:,} "
            "did."
        )


def survival_comparison_lines(warehouse: Warehouse) -> Iterator[str]:
    scores, totals = (warehouse.frame(f"from published.survival_{n}") for n in ("scores", "totals"))
    if scores.empty:
        return
    first, last = scores[["forecast_year", "last_year"]].iloc[0]
    yield (
        f"Survival, fitted as of {first} and scored on {span(range(first, last + 1))}. A lower "
        "Brier score is better, and a higher concordance.\n"
    )
    yield from aligned(survival_table(scores))
    for note, models in scores.drop_duplicates("model").groupby("note", sort=False)["model"]:
        yield f"{', '.join(models)}: {note}"
    counts = totals.filter(like="failures").map("{:,.0f}".format)
    yield ""
    yield from aligned(
        pd.DataFrame(
            {
                "the default's failures": totals["factor"] + " " + totals["class"],
                "expected": counts["total_failures"],
                "90% range": counts["total_failures_low"] + " to " + counts["total_failures_high"],
                "observed": counts["failures"],
            }
        )
    )
    yield ""


def survival_table(scores: pd.DataFrame) -> pd.DataFrame:
    of = {name: rows.set_index("model") for name, rows in scores.groupby("measure")}
    columns = {"model": of["brier"].index.to_series()}
    for measure, (title, form) in _SHOWN.items():
        columns[title] = of[measure]["value"].map(f"{{:{form}}}".format)
        columns[f"{title} less the default's"] = leads_as_text(of[measure], form).drop(REFERENCE)
    columns["failed pipes, exp/obs"] = of["failed_pipes_ratio"]["value"].map("{:.2f}".format)
    return pd.DataFrame(columns, of["brier"].index)
