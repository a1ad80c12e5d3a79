"""The backtest: past forecasts, and those of the peers, against what then happened."""

import pandas as pd

from pipefail_assets.evaluation.backtest import Backtest, backtest
from pipefail_assets.models.forecast import HORIZONS, PROBABILITIES
from pipefail_assets.orchestration.assets.forecast import fit_into, risk_rankings, training_sets
from pipefail_assets.orchestration.steps import Built, Fitting, step
from pipefail_assets.report.facts import backtest_facts
from pipefail_assets.study.folder import Study
from pipefail_assets.threads import in_threads, with_threads
from pipefail_assets.warehouse import tables
from pipefail_assets.warehouse.fitted_models import read_models, read_past_for
from pipefail_assets.warehouse.outcomes import read_outcome
from pipefail_assets.warehouse.past import read_ranked
from pipefail_assets.warehouse.store import Warehouse

_NOTHING_TO_SCORE = Built({}, {"nothing to score": "The records do not reach this year yet."})


@step(
    "evidence",
    [tables.PEER_MODELS],
    deps=[training_sets],
    reads=lambda study: list(study.settings.methods(study.settings.forecast.other_models).items()),
    sees_years=0,
)
def peer_models(study: Study, warehouse: Warehouse, year: int) -> Built | Fitting:
    if year > warehouse.period().end.year:
        return _NOTHING_TO_SCORE
    return fit_into(
        tables.PEER_MODELS, study.settings.forecast.other_models, study, warehouse, year
    )


@step(
    "evidence",
    [*tables.BACKTEST_TABLES, tables.BACKTEST_RESAMPLES],
    deps=[risk_rankings, peer_models],
    sees_years=HORIZONS[-1],
)
def backtest_scores(study: Study, warehouse: Warehouse, year: int) -> Built:
    if year > warehouse.period().end.year:
        return _NOTHING_TO_SCORE
    peers = read_models(warehouse, tables.PEER_MODELS, year)
    history = read_past_for(warehouse, year, peers)
    outcome = read_outcome(warehouse, history)
    model, threads = study.settings.forecast.model, study.settings.machine.threads
    # The ranking is scored as it is stored, so the evidence is about what is published.
    columns = ["failures_per_km_year", "expected_failures", *PROBABILITIES.values()]
    ranking = read_ranked(warehouse, year, columns, bool(study.settings.units))

    def score(name: str) -> Backtest:
        forecast = ranking if name == model else peers[name].predict(history).columns()
        return backtest(history, forecast, outcome)

    with with_threads(1):
        results = dict(
            zip(names := [model, *peers], in_threads(threads, score, names), strict=True)
        )
    scores, probabilities, curves, bands = (
        pd.concat(getattr(result, part).assign(model=name) for name, result in results.items())
        for part in ("scores", "probabilities", "curve", "calibration")
    )
    stand_ins = ", ".join(name for name, peer in peers.items() if peer.unfitted_because) or None
    rows = {
        tables.BACKTEST_SCORES: scores,
        tables.BACKTEST_RESAMPLES: scores,
        tables.BACKTEST_PROBABILITIES: probabilities,
        tables.BACKTEST_CALIBRATION: bands,
        tables.CAPTURE_CURVES: curves,
        tables.BACKTEST_YEARS: pd.DataFrame([outcome.coverage()]).assign(stand_ins=stand_ins),
    }
    return Built(rows, {**outcome.coverage(), **backtest_facts(scores, curves)})
