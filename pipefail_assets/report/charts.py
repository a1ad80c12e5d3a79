"""The report's charts, section by section. They read the attached publication."""

import base64
import calendar
import io
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from pipefail_assets.planning.scenarios import NO_RENEWAL, OWN
from pipefail_assets.report.plots import DASHES, draw_capture_curves, drawing
from pipefail_assets.report.shown import PLAN_YEAR
from pipefail_assets.report.survival import first_year_beyond
from pipefail_assets.report.survival_plots import draw_expert
from pipefail_assets.study.measures import Measures
from pipefail_assets.survival.prospects import SURVIVALS
from pipefail_assets.warehouse.store import Warehouse

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POOLED_CURVES = """
    select model, length_share, weighted_avg(failure_share, watched_share) as failure_share
    from published.capture_curves as curves join published.backtest_years using (forecast_year)
    group by model, length_share order by min(curves.rowid)
"""
_MAIN_MATERIALS = "(select material from shown group by all order by sum(length_m) desc, 1 limit 5)"
_MOST_CLASSES = 12


class Chart(NamedTuple):
    title: str
    caption: str
    svg: str


def _chart(title: str, caption: str, draw: Callable[..., None], *data: object) -> Chart:
    with drawing(svg := io.BytesIO(), (5.2, 3.2), "svg") as figure:
        axes = figure.add_axes((0.16, 0.16, 0.81, 0.8))
        axes.yaxis.set_major_formatter("{x:,g}")
        draw(axes, *data)
    return Chart(title, caption, base64.b64encode(svg.getvalue()).decode())


def _lines(axes: "Axes", rows: pd.DataFrame, by: str, x: str, y: str, label: str) -> None:
    drawn = {
        str(name): axes.plot(own[x], own[y], linestyle=DASHES[n % len(DASHES)], linewidth=1.8)[0]
        for n, (name, own) in enumerate(rows.groupby(by, sort=False))
    }
    axes.set(ylabel=label, ylim=(0, max(rows[y].max(), 1e-9) * 1.08))
    columns = 2 if max(map(len, drawn), default=0) > 8 else 5
    axes.set_position((0.16, 0.16, 0.81, 0.69))
    axes.legend(drawn.values(), drawn.keys(), fontsize=9, loc=(0, 1.01), ncols=columns)


def of_budgets(warehouse: Warehouse, measures: Measures) -> Iterator[Chart]:
    rows = warehouse.frame(
        f"from published.scenarios order by budget = 0, rule != '{OWN}', budget, rule, year"
    )
    budget = rows["budget"][rows["budget"] > 0].median()
    yearly = "year", "expected_failures", "Failures a year"
    yield _chart(
        *("Ways of choosing", f"Each spends {measures.money(budget)} a year.", _lines),
        *(rows[rows["budget"].isin([0, budget])], "rule", *yearly),
    )
    own = rows[rows["rule"].isin([OWN, NO_RENEWAL])]
    names = (own["budget"].map(measures.money) + " a year").where(own["budget"] > 0, NO_RENEWAL)
    caption = "pipefail's plan at half, the same and twice that."
    yield _chart("Budgets", caption, _lines, own.assign(name=names), "name", *yearly)


def of_evidence(warehouse: Warehouse, model: str) -> Iterator[Chart]:
    curves = warehouse.frame(POOLED_CURVES).dropna()
    if curves.empty:
        return
    caption = "Each past year was ranked from earlier years only. Higher is better."
    yield _chart("Failures caught", caption, draw_capture_curves, curves)
    bands = warehouse.frame(
        "select length_share, sum(expected_failures) as forecast, sum(failures)::double as came "
        "from published.backtest_calibration where model = $model group by all order by 1",
        model=model,
    )
    caption = "In the same years, for each band of the ranking. The bars should be alike."
    yield _chart("Calibration", caption, _calibration, bands)


def _calibration(axes: "Axes", bands: pd.DataFrame) -> None:
    ends, at = np.r_[0, 100 * bands["length_share"]], np.arange(len(bands))
    axes.bar(at - 0.2, bands["forecast"], 0.4, label="forecast")
    axes.bar(at + 0.2, bands["came"], 0.4, label="came")
    axes.set_xticks(at, [f"{ends[n]:g}-{ends[n + 1]:g}" for n in at])
    axes.set(xlabel="Length, from the top of the ranking (%)", ylabel="Failures")
    axes.margins(y=0.2)
    axes.legend(ncols=2, loc="upper center")


def of_the_long_range(warehouse: Warehouse) -> Iterator[Chart]:
    rows = warehouse.frame(
        f"from published.outlook where forecast_year = {PLAN_YEAR} and factor != 'zone'"
    )
    caption = "With no renewal. The band is the 90% range of a year's failures."
    yield _chart("The next fifty years", caption, _outlook, rows[rows["factor"] == "network"])
    means = warehouse.frame(
        f"""
        select material, 1.0::double as now, avg(columns('^survival_'))
        from published.survival_forecasts
        join (select pipe_id, material from shown semi join {_MAIN_MATERIALS} using (material))
            using (pipe_id)
        where forecast_year = {PLAN_YEAR} group by material order by material
        """
    )
    if len(means):
        means = (100 * means.set_index("material")).set_axis([0, *SURVIVALS], axis="columns")
        points = means.reset_index().melt("material", var_name="years", value_name="share")
        yield _chart("Survival", "Of today's pipes, for the main materials.", _survival, points)
        main = rows[(rows["factor"] == "material") & rows["class"].isin(means.index)]
        yearly = "year", "expected_failures", "Failures a year"
        yield _chart("By material", "With no renewal.", _lines, main, "class", *yearly)
    experts = warehouse.frame(f"from published.expert_curves where forecast_year = {PLAN_YEAR}")
    for name, own in experts.groupby("material"):
        yield _chart(
            f"Expert opinion on {name}", "Against first recorded failures.", draw_expert, own
        )


def _survival(axes: "Axes", points: pd.DataFrame) -> None:
    _lines(axes, points, "material", "years", "share", "Pipes with no further failure (%)")
    axes.set(xlabel="Years ahead", ylim=(0, 102))


def _outlook(axes: "Axes", rows: pd.DataFrame) -> None:
    ends = rows["expected_failures_low"], rows["expected_failures_high"]
    axes.fill_between(rows["year"], *ends, alpha=0.2, linewidth=0)
    axes.plot(rows["year"], rows["expected_failures"], linewidth=2)
    axes.set(ylabel="Failures a year", ylim=(0, max(ends[1].max(), 1) * 1.2))
    if beyond := first_year_beyond(rows):
        unseen = "mostly at ages that the records have not seen"
        axes.axvspan(
            beyond, rows["year"].max(), color="grey", alpha=0.15, linewidth=0, label=unseen
        )
        axes.legend(loc="upper left", fontsize=9)


def of_rates(warehouse: Warehouse, measures: Measures) -> Iterator[Chart]:
    rates = warehouse.frame("from published.failure_rates where class != 'unknown'")
    spellings: dict[str, tuple[str, Callable[[str], str]]] = {
        "material": ("Material", lambda name: name[:8]),
        "diameter": (
            f"Diameter ({measures.bore})",
            lambda mm: measures.diameter(float(mm)).split()[0],
        ),
        "vintage": ("Decade laid", str),
        "month": ("Month", lambda number: calendar.month_abbr[int(number)]),
    }
    for factor, (label, spelt) in spellings.items():
        own = rates[rates["factor"] == factor]
        main = own[own["km_years"] >= 0.002 * own["km_years"].sum()]
        main = main.nlargest(8 if factor == "material" else _MOST_CLASSES, "km_years").sort_index()
        if len(main):
            caption = (
                f"{main['first_year'].iloc[0]} to {main['last_year'].iloc[0]}, with 95% intervals."
            )
            caption += " Rare classes are left out." * (len(main) < len(own))
            names = main["class"].map(spelt)
            yield _chart(f"By {factor}", caption, _rates, main, names, label, measures)


def _rates(
    axes: "Axes", rows: pd.DataFrame, names: pd.Series, label: str, measures: Measures
) -> None:
    rate, low, high = (rows[n] * measures.long_m / 1000 for n in ("per_100_km_year", "low", "high"))
    at = np.arange(len(rows))
    axes.bar(at, rate, 0.7)
    axes.vlines(at, low, high, color="black", linewidth=1)
    axes.set_xticks(at, names.tolist(), fontsize=8.5)
    axes.set_xlim(-0.6, max(len(rows), 4) - 0.4)
    axes.set(xlabel=label, ylabel=f"Failures per 100 {measures.long} and year")
    axes.set_ylim(0, min(high.max(), 2 * rate.max() or np.inf) * 1.05)
