"""What a person wants to see of each asset: counts, a preview and a plot."""

import json
from collections.abc import Mapping

import pandas as pd

from pipefail_assets.evaluation.comparison import HEADLINE
from pipefail_assets.models.catalogue import title_of_model
from pipefail_assets.models.forecast import Model
from pipefail_assets.models.history import History
from pipefail_assets.network.imputation import IMPUTED
from pipefail_assets.report import plots
from pipefail_assets.report.charts import POOLED_CURVES
from pipefail_assets.report.comparison import comparison_lines
from pipefail_assets.report.summary import summary_lines
from pipefail_assets.study.folder import Study
from pipefail_assets.study.period import Period
from pipefail_assets.study.verdicts import Verdict
from pipefail_assets.warehouse.store import Facts, Warehouse
from pipefail_assets.warehouse.tables import FAILURES, LATEST_PIPES

ROW_COUNT = "dagster/row_count"
SUMMARY, COMPARED = "summary", "comparison"


def preview(rows: pd.DataFrame, most: int = 10) -> list[dict[str, object]]:
    rows = rows.head(most)
    days = {
        str(name): days.dt.strftime("%Y-%m-%d")
        for name, days in rows.select_dtypes("datetime").items()
    }
    records: list[dict[str, object]] = json.loads(
        rows.assign(**days).to_json(orient="records", double_precision=4)
    )
    return records


def _set_aside(account: pd.DataFrame) -> list[dict[str, object]]:
    return preview(account.value_counts(["file_name", "reason"]).reset_index(name="rows"), 50)


def pipe_facts(pipes: pd.DataFrame, account: pd.DataFrame) -> Facts:
    return {
        ROW_COUNT: len(pipes),
        "length (km)": round(float(pipes["length_m"].sum()) / 1000, 1),
        "set aside": _set_aside(account),
        "preview": preview(pipes.head(10)[LATEST_PIPES.columns].drop(columns="line")),
        "length by decade": plots.length_by_decade(pipes),
    }


def failure_facts(failures: pd.DataFrame, account: pd.DataFrame, period: Period) -> Facts:
    return {
        ROW_COUNT: len(failures),
        "on listed pipes": int(failures["pipe_key"].count()),
        "records": f"{period.start} to {period.end}",
        "set aside": _set_aside(account),
        "preview": preview(failures.head(10)[FAILURES.columns]),
        "failures by year": plots.failures_by_year(failures),
    }


def unit_facts(units: pd.DataFrame) -> Facts:
    latest = units[(units["inventory"] == units["inventory"].max()) & units["retired_date"].isna()]
    lengths = latest["length_m"].describe().round(1).dropna()
    return {ROW_COUNT: len(latest), "length (m)": preview(pd.DataFrame([lengths.drop("count")]))}


def unit_failure_facts(rows: pd.DataFrame) -> Facts:
    latest = rows[rows["inventory"] == rows["inventory"].max()]
    return {ROW_COUNT: len(latest), "placed by coordinates": int(latest["is_placed"].sum())}


def layer_facts(declared: pd.DataFrame, message: str | None) -> Facts:
    features = preview(declared.drop(columns="declaration"), len(declared))
    if not features:
        return {"nothing built": "The study has no such source."}
    return {"features": features, **({"found": message} if message else {})}


def description_facts(tests: pd.DataFrame, rates: pd.DataFrame) -> Facts:
    by_material = rates[rates["factor"] == "material"]
    return {"tests": preview(tests, len(tests)), "rates by material": preview(by_material, 30)}


def imputation_facts(rows: pd.DataFrame) -> Facts:
    counts = {name: int(rows["imputed"].str.contains(name).sum()) for name in IMPUTED}
    return {
        ROW_COUNT: len(rows),
        "imputed": [{"attribute": name, "pipes": count} for name, count in counts.items()],
    }


def training_facts(sample: pd.DataFrame) -> Facts:
    years = sample.groupby("snapshot_year")["weight"].agg(rows="size", stand_for="sum").round()
    return {
        ROW_COUNT: len(sample),
        "pipe-years stood for": round(float(sample["weight"].sum())),
        "by snapshot": preview(years.reset_index(), len(years)),
    }


def model_facts(models: Mapping[str, Model], history: History) -> Facts:
    return {
        "failures learnt from": len(history.failures),
        "years of records": round(float(history.watched.sum()), 1),
        "models": [{"model": title_of_model(n), "caveat": m.caveat} for n, m in models.items()],
    }


def ranking_facts(ranking: pd.DataFrame, totals: Mapping[str, object]) -> Facts:
    first = ["rank", "pipe_id"]
    return {
        ROW_COUNT: len(ranking),
        **{name: value for name, value in preview(pd.DataFrame([totals]))[0].items() if value},
        "top of the ranking": preview(ranking[[*first, *ranking.columns.drop(first)]]),
        "rate down the ranking": plots.rates_down_the_ranking(ranking),
    }


def survival_facts(forecasts: pd.DataFrame, network: pd.DataFrame) -> Facts:
    classes = forecasts["next_failure"].value_counts(sort=False).reset_index(name="pipes")
    return {
        ROW_COUNT: len(forecasts),
        "next failure": preview(classes),
        "preview": preview(forecasts),
        "outlook": preview(network.iloc[::5].drop(columns=["factor", "class"])),
    }


def backtest_facts(scores: pd.DataFrame, curves: pd.DataFrame) -> Facts:
    table = scores.pivot(index="model", columns="measure", values="value")
    table = table.loc[scores["model"].unique(), scores["measure"].unique()].reset_index()
    return {"scores": preview(table, len(table)), "capture curves": plots.capture_curves(curves)}


def relabelling_facts(rows: pd.DataFrame, by_k: pd.DataFrame) -> Facts:
    counts = rows.value_counts(["origin", "is_high_risk"]).reset_index(name="rows")
    return {ROW_COUNT: len(rows), "rows": preview(counts), "by K": preview(by_k, len(by_k))}


def comparison_facts(fits: pd.DataFrame, scores: pd.DataFrame | None) -> Facts:
    table = fits[["model", "seconds", "note"]]
    if scores is not None:
        table = scores.loc[scores["measure"] == HEADLINE, ["model", "value"]].merge(table)
    return {"models": preview(table.rename(columns={"value": HEADLINE}), len(table))}


def paper_facts(own: pd.DataFrame | None) -> Facts:
    leading = pd.DataFrame() if own is None else own[own["is_leading"]]
    shown = leading.filter(["model", "horizon", "measure", "value", "protocol"])
    return {"own protocols": preview(shown, len(shown))}


def verdict_facts(verdict: Verdict, findings: pd.DataFrame) -> Facts:
    return {
        "verdict": "held" if verdict.is_held else "accepted" if verdict.accepted_at else "passed",
        "findings": preview(findings.drop(columns="role"), len(findings)),
        "drift report": str(verdict.report or "none, as there was nothing to compare with"),
    }


def publication_facts(study: Study, warehouse: Warehouse, withdrawn: list[int]) -> Facts:
    """Reads the attached publication."""
    years = warehouse.frame("from published.forecast_years")
    scores = warehouse.frame("from published.backtest_summary")
    curves = warehouse.frame(POOLED_CURVES)
    return {
        SUMMARY: "\n".join(summary_lines(study, warehouse, withdrawn)),
        COMPARED: "\n".join(comparison_lines(study, warehouse)) or "none; see `pipefail compare`",
        "forecast years": preview(years, len(years)),
        **(backtest_facts(scores, curves) if len(scores) else {}),
    }
