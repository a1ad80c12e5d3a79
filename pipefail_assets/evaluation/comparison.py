"""Every model on the same later years, in one table."""

import pandas as pd

from pipefail_assets.evaluation.backtest import EXPECTED_OVER_OBSERVED, Outcome, backtest
from pipefail_assets.evaluation.capture import LENGTH_PERCENTS
from pipefail_assets.evaluation.pooling import leads, pool_years
from pipefail_assets.models.forecast import Forecast
from pipefail_assets.models.history import History

REFERENCE, HEADLINE = "default", "capture_10"
BY_LENGTH = [
    *(f"capture_{p}" for p in LENGTH_PERCENTS),
    "area",
    "never_failed_capture_5",
    EXPECTED_OVER_OBSERVED,
]
BY_PIPE = [
    *("precision", "recall", "f1", "f2", "mcc", "accuracy", "specificity", "roc_area", "pr_area"),
    *("brier", "r2", *(f"pipes_capture_{p}" for p in LENGTH_PERCENTS)),
]


def scores_of(history: History, forecast: Forecast, outcome: Outcome) -> pd.DataFrame:
    """The backtest's measures with their resamples, and the papers' for each whole horizon."""
    from pipefail_assets.evaluation.metrics import per_pipe_measures  # slow to import

    km = history.km[history.in_service]
    by_pipe = [
        {"horizon": horizon, "measure": measure, "value": value}
        for horizon, failures in outcome.within_horizon.items()
        for measure, value in per_pipe_measures(
            forecast.expected_failures[:, horizon - 1],
            forecast.probability[:, horizon - 1],
            forecast.flagged.get(horizon),
            failures,
            km,
        ).items()
    ]
    by_length = backtest(history, forecast.columns(), outcome).scores.assign(horizon=1)
    return pd.concat([by_length, pd.DataFrame(by_pipe)]).assign(watched_share=outcome.watched_share)


def pooled(scores: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each model's measures over the years, and the default's lead over each other model."""
    is_by_pipe = scores["measure"].isin(BY_PIPE)
    summary = pool_years(scores[~is_by_pipe]).assign(horizon=1)
    means = scores[is_by_pipe].groupby(["model", "horizon", "measure"], as_index=False, sort=False)
    by_pipe = means.agg(
        value=("value", "mean"),
        first_year=("forecast_year", "min"),
        last_year=("forecast_year", "max"),
    )
    return pd.concat([summary, by_pipe]), leads(summary, REFERENCE)


def one_table(
    fits: pd.DataFrame, summary: pd.DataFrame, ahead: pd.DataFrame, own: pd.DataFrame
) -> pd.DataFrame:
    """A row for each model, the best first. `own` has the scores of the papers' own protocols."""
    by_model = fits.groupby("model", sort=False)
    table = by_model[["seconds"]].mean().join(by_model["note"].last())
    wide = summary[summary["horizon"] == 1].pivot(index="model", columns="measure", values="value")
    table = table.join(wide.reindex(columns=[*BY_LENGTH, *BY_PIPE]))
    of_peers = ahead[ahead["measure"] == HEADLINE].set_index("peer")
    table = table.assign(
        lead=-of_peers["lead"],
        low=-of_peers["high"],
        high=-of_peers["low"],
        is_clear=of_peers["is_clear"].reindex(table.index, fill_value=False),
    )
    for model, rows in fits[fits["unfitted_because"].notna()].groupby("model"):
        cause, years = rows["unfitted_because"].iloc[-1], ", ".join(map(str, rows["forecast_year"]))
        table.loc[str(model), "note"] = (
            f"Not fitted for {years}, as {cause}. The credibility table stood in."
        )
        if len(rows) == fits["forecast_year"].nunique():
            table.loc[str(model), "note"] = f"Not fitted, as {cause}."
            table.loc[str(model), [*BY_LENGTH, *BY_PIPE, "lead", "low", "high"]] = None
            table.loc[str(model), "is_clear"] = False
    table = table.join(_beside_their_own(summary, own)).reset_index()
    return table.sort_values(HEADLINE, ascending=False, kind="stable")


def _beside_their_own(summary: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """The paper's leading measure under its protocol, and on later years at the nearest horizon."""
    leading = own[own["is_leading"]].rename(columns={"value": "own_value"})
    pairs = leading.merge(summary, "left", ["model", "measure"], suffixes=("_own", ""))
    is_alike = pairs["horizon"] == pairs["horizon_own"]
    has_several = pairs.groupby("model")["horizon_own"].transform("nunique") > 1
    pairs = pairs[is_alike.where(has_several, pairs["horizon"] == 1) | pairs["horizon"].isna()]
    pairs = (
        pairs.sort_values("horizon_own").drop_duplicates("model", keep="last").set_index("model")
    )
    names = {
        "measure": "own_measure",
        "own_value": "own_value",
        "value": "fair_value",
        "protocol": "own_protocol",
    }
    return pairs[list(names)].rename(columns=names)
