"""Small plots, as PNG text for Dagster's UI."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import IO, TYPE_CHECKING, Concatenate, ParamSpec

import numpy as np
import pandas as pd

from pipefail_assets.models.catalogue import title_of_model

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")
DASHES = ("-", "--", "-.", ":")
_STYLE = {
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "text.parse_math": False,  # a user's $ is a $
    "svg.fonttype": "none",
    "svg.hashsalt": "pipefail",
}


@contextmanager
def drawing(
    file: Path | IO[bytes], inches: tuple[float, float], form: str = "png"
) -> Iterator["Figure"]:
    from matplotlib import figure, style  # slow to import, and a current study draws nothing

    with style.context(["tableau-colorblind10", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        # Working out a layout takes longer than a small plot does.
        canvas = figure.Figure(inches, layout="constrained" if isinstance(file, Path) else None)
        yield canvas
        canvas.savefig(file, format=form, dpi=90, metadata={"Date": None})


def _picture(
    draw: Callable[Concatenate["Axes", Arguments], None],
) -> Callable[Arguments, dict[str, str]]:
    @wraps(draw)
    def picture(*args: Arguments.args, **kwargs: Arguments.kwargs) -> dict[str, str]:
        with drawing(png := io.BytesIO(), (6, 3.6)) as canvas:
            draw(canvas.add_axes((0.13, 0.15, 0.84, 0.8)), *args, **kwargs)
        return {"png": base64.b64encode(png.getvalue()).decode()}

    return picture


@_picture
def length_by_decade(axes: "Axes", pipes: pd.DataFrame) -> None:
    km = pipes["length_m"].groupby(pipes["install_date"].dt.year // 10 * 10).sum() / 1000
    axes.bar(km.index + 5, km, width=9)
    axes.set(xlabel="Decade laid", ylabel="Length (km)")


@_picture
def failures_by_year(axes: "Axes", failures: pd.DataFrame) -> None:
    years = failures["pipe_key"].groupby(failures["failure_date"].dt.year)
    charged = years.count()
    axes.bar(charged.index, charged, label="on listed pipes")
    axes.bar(charged.index, years.size() - charged, bottom=charged, label="on no listed pipe")
    axes.set(xlabel="Year", ylabel="Failures", ylim=(0, years.size().max() * 1.15))
    axes.locator_params(integer=True)
    axes.legend(ncols=2, loc="upper center")


@_picture
def rates_down_the_ranking(axes: "Axes", ranking: pd.DataFrame) -> None:
    shares = np.linspace(0.002, 1, 500)
    if len(ranking):
        rates = np.interp(shares, ranking["length_share"], ranking["failures_per_km_year"])
        axes.plot(100 * shares, rates)
    axes.set(xlabel="Length, from the top of the ranking (%)", ylabel="Expected failures per km")
    axes.set_ylim(bottom=0)


def draw_capture_curves(axes: "Axes", curves: pd.DataFrame) -> None:
    for index, (model, curve) in enumerate(curves.groupby("model", sort=False)):
        axes.plot(
            100 * curve["length_share"],
            100 * curve["failure_share"],
            label=title_of_model(str(model)),
            linestyle=DASHES[index % len(DASHES)],
            linewidth=1.4 if index else 2.4,
        )
    axes.set(xlim=(0, 50), ylim=(0, 100))
    axes.set(xlabel="Length, from the top of the ranking (%)", ylabel="Failures caught (%)")
    axes.legend(loc="lower right", frameon=True, edgecolor="none", fontsize=9)


capture_curves = _picture(draw_capture_curves)
