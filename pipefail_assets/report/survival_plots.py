"""Survival and experts' curves as pictures. They read the attached publication."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from pipefail_assets.report.plots import DASHES, drawing
from pipefail_assets.warehouse.store import Warehouse

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FILES = ("expert_opinion.png", "survival_comparison.png")
_MOST_MATERIALS = 6


def write_survival_plots(warehouse: Warehouse, folder: Path) -> None:
    experts = warehouse.frame(
        "from published.expert_curves semi join (from published.forecast_years where is_headline) "
        "using (forecast_year) order by age_years"
    )
    if count := experts["material"].nunique():
        with drawing(folder / FILES[0], (1 + 4 * min(count, 3), 3.6 * -(-count // 3))) as figure:
            _experts(figure, experts)
    curves = warehouse.frame("from published.survival_curves")
    if len(curves):
        by_material = warehouse.frame(
            """
            from published.survival_by_material semi join (
                select material from published.pipes group by all
                order by sum(length_m) desc limit $most
            ) using (material)
            """,
            most=_MOST_MATERIALS,
        )
        with drawing(folder / FILES[1], (1 + 2.8 * curves["model"].nunique(), 6.5)) as figure:
            _models(figure, curves, by_material)


def _experts(figure: "Figure", curves: pd.DataFrame) -> None:
    count = curves["material"].nunique()
    for number, (name, rows) in enumerate(curves.groupby("material"), start=1):
        axes = figure.add_subplot(-(-count // 3), min(count, 3), number)
        draw_expert(axes, rows)
        axes.set_title(str(name))


def draw_expert(axes: "Axes", rows: pd.DataFrame) -> None:
    axes.plot(rows["age_years"], 100 * rows["expert_share"], "--", label="the expert's curve")
    axes.plot(rows["age_years"], 100 * rows["recorded_share"], label="the records")
    axes.set(xlabel="Age (years)", ylabel="Pipes that have failed (%)", ylim=(0, 100))
    axes.legend(loc="upper left")


def _models(figure: "Figure", curves: pd.DataFrame, by_material: pd.DataFrame) -> None:
    grid = figure.subplots(2, curves["model"].nunique(), sharex=True, sharey=True, squeeze=False)
    for (above, below), (model, rows) in zip(
        grid.T, curves.groupby("model", sort=False), strict=True
    ):
        wide = rows.pivot(index="horizon", columns="pipe_id", values="survival")
        above.plot(wide.index, wide.to_numpy(), color="C0", alpha=0.15, linewidth=0.6)
        above.set_title(str(model))
        for n, (name, own) in enumerate(
            by_material[by_material["model"] == model].groupby("material")
        ):
            style = DASHES[n % len(DASHES)]
            below.plot(own["horizon"], own["median"], style, label=str(name))
            below.fill_between(
                own["horizon"], own["lower_quartile"], own["upper_quartile"], alpha=0.12
            )
        below.set(xlabel="Years ahead", ylim=(0, 1.02))
    grid[0, 0].set_ylabel("Survival of 500 pipes")
    grid[1, 0].set_ylabel("Median and quartiles")
    figure.legend(*grid[1, 0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
