"""Pipes with their missing attributes filled and marked."""

import pandas as pd

from pipefail_assets.intake.materials import generations
from pipefail_assets.network.imputation import IMPUTED, impute
from pipefail_assets.study.settings import Materials


def with_gaps_filled(pipes: pd.DataFrame, materials: Materials) -> pd.DataFrame:
    filled = impute(pipes)
    marks = {mark: pipes[name].isna() & filled[name].notna() for name, mark in IMPUTED.items()}
    pipes = pipes.assign(**{name: filled[name] for name in IMPUTED}, **marks)
    return pipes.assign(generation=generations(pipes, materials))


def imputed_rows(pipes: pd.DataFrame, materials: Materials) -> pd.DataFrame:
    """Those that had a gap, with the names of what was `imputed`."""
    pipes = with_gaps_filled(pipes, materials)
    pipes = pipes[pipes[list(IMPUTED.values())].any(axis="columns")]
    names = pd.Series("", pipes.index, "str")
    for name, mark in IMPUTED.items():
        names = names.mask(pipes[mark], names + f", {name}")
    return pipes.assign(imputed=names.str[2:])
