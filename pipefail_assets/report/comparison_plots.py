"""The comparison and the UK paper's sweeps as pictures. They read the attached publication."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pipefail_assets.evaluation.comparison import HEADLINE
from pipefail_assets.report.plots import drawing
from pipefail_assets.warehouse.store import Warehouse

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = ("comparison.png", "sweep_curves.png", "sweep_heat_maps.png")
_MEASURES = {
    "f1": "F1",
    "roc_area": "ROC area",
    "pipes_capture_5": "Caught in 5% of pipes",
    "pipes_capture_20": "Caught in 20% of pipes",
}
_CURVES = {
    "under": ("majority_ratio", "Under-sampling: majority ratio"),
    "over": ("minority_ratio", "SMOTE: minority ratio"),
    "weight": ("class_weight", "Weight of a failure"),
    "one size": ("minority_ratio", "Both to one ratio"),
}


def write_comparison_plots(warehouse: Warehouse, folder: Path) -> None:
    table, sweeps = (warehouse.frame(f"from published.{name}") for name in ("comparison", "sweeps"))
    table = table.dropna(subset=HEADLINE)
    if len(table):
        with drawing(folder / FILES[0], (11, 1.5 + 0.3 * len(table))) as figure:
            _leads_and_gaps(figure, table)
    if len(sweeps):
        with drawing(folder / FILES[1], (13, 10)) as figure:
            _curves(figure, sweeps)
        with drawing(folder / FILES[2], (14, 3.4 * sweeps["model"].nunique())) as figure:
            _heat_maps(
                figure, sweeps[(sweeps["sweep"] == "two sizes") & (sweeps["part"] == "validation")]
            )


def _leads_and_gaps(figure: "Figure", table: pd.DataFrame) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    rows = np.arange(len(table))
    left.axvline(0, color="grey", linewidth=0.8)
    left.hlines(rows, table["low"], table["high"])
    left.plot(table["lead"].fillna(0), rows, "o")
    labels = table["model"] + table[HEADLINE].map("  {:.3f}".format)
    left.set(yticks=rows, yticklabels=labels, ylim=(len(table) - 0.5, -0.5))
    left.set_xlabel("Failures caught in 10% of length, less the default's (95% interval)")
    right.hlines(rows, table["fair_value"], table["own_value"], color="lightgrey")
    right.plot(table["fair_value"], rows, "o", label="on later years")
    right.plot(table["own_value"], rows, "D", label="by the paper's own protocol")
    for row, (measure, value) in enumerate(
        zip(table["own_measure"], table[["own_value", "fair_value"]].max(axis=1), strict=True)
    ):
        if pd.notna(measure):
            right.annotate(measure.upper(), (value, row), (7, -3), textcoords="offset points")
    right.set(xlabel="The paper's leading measure", xlim=(min(-0.05, right.get_xlim()[0]), 1.1))
    figure.legend(loc="outside upper right", ncols=2)


def _curves(figure: "Figure", sweeps: pd.DataFrame) -> None:
    grid, failed = (
        figure.subplots(len(_MEASURES), len(_CURVES), sharex="col", sharey="row"),
        sweeps["failed_share"].iloc[0],
    )
    balance = {"under": failed, "over": 1 - failed, "weight": (1 - failed) / failed}
    for column, (sweep, (ratio, title)) in zip(grid.T, _CURVES.items(), strict=True):
        for axes, measure in zip(column, _MEASURES, strict=True):
            for n, (model, rows) in enumerate(sweeps[sweeps["sweep"] == sweep].groupby("model")):
                for part, style in (("validation", "o-"), ("training", ":")):
                    own = rows[rows["part"] == part]
                    axes.semilogx(
                        own[ratio],
                        own[measure],
                        style,
                        color=f"C{n}",
                        markersize=3,
                        label=f"{model}, {part}",
                    )
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
            if sweep in balance:
                axes.axvline(balance[sweep], color="grey", linewidth=0.8, label="balance")
        column[-1].set_xlabel(title)
    for axes, title in zip(grid[:, 0], _MEASURES.values(), strict=True):
        axes.set_ylabel(title)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5)


def _heat_maps(figure: "Figure", cells: pd.DataFrame) -> None:
    grid = figure.subplots(cells["model"].nunique() or 1, len(_MEASURES), squeeze=False)
    for row, (model, rows) in zip(grid, cells.groupby("model"), strict=False):
        for axes, (measure, title) in zip(row, _MEASURES.items(), strict=True):
            values = rows.pivot_table(measure, "majority_ratio", "minority_ratio")
            figure.colorbar(axes.imshow(values, origin="lower", cmap="cividis"), shrink=0.75)
            axes.set_xticks(
                range(values.shape[1]), [f"{ratio:.2g}" for ratio in values.columns], size=8
            )
            axes.set_yticks(range(len(values)), [f"{ratio:.2g}" for ratio in values.index], size=8)
            axes.set(title=f"{model}\n{title}", xlabel="Minority ratio", ylabel="Majority ratio")
