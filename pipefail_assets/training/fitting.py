"""Fitting models by name."""

from collections.abc import Sequence

import pandas as pd
from threadpoolctl import threadpool_limits

from pipefail_assets.models.catalogue import new_model
from pipefail_assets.models.forecast import Model
from pipefail_assets.models.history import History


def fit_models(
    names: Sequence[str], history: History, training: pd.DataFrame, threads: int
) -> dict[str, Model]:
    models = {name: new_model(name, threads) for name in names}
    # These matrices are too small to gain from threads, and a busy machine makes threads crawl.
    with threadpool_limits(1, "blas"):
        return {name: model.fit(history, training) for name, model in models.items()}
