"""Imputations, training sets, the fitted model and its ranking."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from pipefail_assets.intake.gaps import imputed_rows
from pipefail_assets.models.forecast import Model
from pipefail_assets.models.ranking import forecast_totals, of_whole_pipes, rank_pipes
from pipefail_assets.orchestration.assets.features import DBT_STEPS
from pipefail_assets.orchestration.assets.layers import LAYERS
from pipefail_assets.orchestration.steps import Built, Fitting, step
from pipefail_assets.report.facts import (
    imputation_facts,
    model_facts,
    ranking_facts,
    training_facts,
)
from pipefail_assets.study.folder import Study
from pipefail_assets.training.fitting import fit_model
from pipefail_assets.training.sampling import sample_pipe_years
from pipefail_assets.warehouse import tables
from pipefail_assets.warehouse.fitted_models import Past, model_rows, read_models, read_past_for
from pipefail_assets.warehouse.past import (
    read_ranked_pipes,
    read_recorded_pipes,
    read_unit_parts,
)
from pipefail_assets.warehouse.store import Warehouse
from pipefail_assets.warehouse.table import Table


@step(
    "forecast",
    [tables.IMPUTATIONS],
    deps=[DBT_STEPS["service_lives"], DBT_STEPS["record_years"]],
    reads=lambda study: study.settings.materials.generations,
    sees_years=0,
)
def imputations(study: Study, warehouse: Warehouse, year: int) -> Built:
    rows = imputed_rows(read_recorded_pipes(warehouse, year), study.settings.materials)
    return Built({tables.IMPUTATIONS: rows}, imputation_facts(rows))


@step(
    "forecast",
    [tables.TRAINING_SETS],
    deps=[DBT_STEPS["features"], DBT_STEPS["labels"], imputations, *LAYERS],
    sees_years=0,
)
def training_sets(study: Study, warehouse: Warehouse, year: int) -> Built:
    sample = sample_pipe_years(warehouse.db, year, warehouse.inventory_of(year))
    return Built({tables.TRAINING_SETS: sample}, training_facts(sample))


def fit_into(
    table: Table, names: Sequence[str], study: Study, warehouse: Warehouse, year: int
) -> Fitting:
    methods, threads = study.settings.methods(names), study.settings.machine.threads
    past = Past(warehouse, year, methods.values())

    def finish(results: Iterator[Model]) -> Built:
        fitted = dict(zip(methods, results, strict=True))
        return Built({table: model_rows(fitted)}, model_facts(fitted, past.history))

    return Fitting(
        [partial(fit_model, *past.for_a_fit(m), threads) for m in methods.values()], finish
    )


@step(
    "forecast",
    [tables.MODELS],
    deps=[training_sets],
    reads=lambda study: study.settings.methods([study.settings.forecast.model]),
    sees_years=0,
)
def models(study: Study, warehouse: Warehouse, year: int) -> Fitting:
    return fit_into(tables.MODELS, [study.settings.forecast.model], study, warehouse, year)


@step("forecast", tables.RANKING_TABLES, deps=[models], sees_years=0)
def risk_rankings(study: Study, warehouse: Warehouse, year: int) -> Built:
    ((name, model),) = read_models(warehouse, tables.MODELS, year).items()
    history = read_past_for(warehouse, year, {name: model})
    forecast, rows = model.predict(history), {}
    pipes = read_ranked_pipes(warehouse, year).join(forecast.columns())
    if study.settings.units:
        rows[tables.RANKED_UNITS] = rank_pipes(pipes).rename(columns={"pipe_id": "unit_id"})
        parts, own = read_unit_parts(warehouse, year)
        whole = of_whole_pipes(pipes, parts).drop(columns=[*own.columns, "pipe_key"])
        pipes = whole.join(own).reset_index()
    ranking = rank_pipes(pipes)
    (survivors_only,) = warehouse.row(
        "select survivors_only from record_years where forecast_year = $year", year=year
    )
    totals = {
        "model": name,
        "pipe_count": len(ranking),
        "unit_count": len(history.snapshot) if study.settings.units else None,
        "provisional": warehouse.period().is_provisional(year),
        "survivors_only": survivors_only,
        **forecast_totals(history, model, forecast),
    }
    rows |= {tables.RANKED_PIPES: ranking, tables.FORECAST_TOTALS: pd.DataFrame([totals])}
    return Built(rows, ranking_facts(ranking.drop(columns="pipe_key"), totals))
