"""The UK paper's sweeps over ratios, on the last years of the past."""

from collections.abc import Iterator
from typing import get_args

import numpy as np
import pandas as pd

from pipefail_assets.errors import CannotFit
from pipefail_assets.evaluation.metrics import of_flags, of_order
from pipefail_assets.models.history import History
from pipefail_assets.training.inputs import Inputs
from pipefail_assets.training.learner import Candidate, Lesson
from pipefail_assets.training.recipes import BALANCED, Over, Recipe, Sampling, Under
from pipefail_assets.training.rows import Rows, later_years

MEASURES = ("f1", "roc_area", "pipes_capture_5", "pipes_capture_20")
_POINTS, _CELLS = 9, 5
_MOST_ROWS = 20_000


def _samplings(failed: float) -> Iterator[tuple[str, Sampling]]:
    """From the share of rows that failed, each sweep passes through balance and beyond."""
    quiet = 1 - failed

    def between(*marks: float, count: int = _POINTS) -> list[float]:
        return [
            float(f"{v:.6g}")
            for v in np.unique([*np.geomspace(marks[0], marks[-1], count), *marks[1:-1]])
        ]

    for under in get_args(Under):
        yield "method", Sampling(under)
    for over in get_args(Over)[1:]:
        yield "method", Sampling(over=over)
    yield "method", Sampling(class_weight=BALANCED)
    for ratio in between(failed / 8, failed, quiet):
        yield "under", Sampling("random", ratio)
    for ratio in between(failed, quiet, 6):
        yield "over", Sampling(over="smote", minority_ratio=ratio)
    for weight in between(1, quiet / failed, 15 * quiet / failed):
        yield "weight", Sampling(class_weight=weight)
    for ratio in between(failed, quiet):
        yield "one size", Sampling("random", ratio, "smote", ratio)
    for majority in between(failed, quiet, count=_CELLS):
        for minority in between(failed, quiet, count=_CELLS):
            yield "two sizes", Sampling("random", majority, "smote", minority, BALANCED)


def sweep(recipe: Recipe, history: History, training: pd.DataFrame, threads: int) -> pd.DataFrame:
    """Each sampling's measures, at the estimator's own threshold, in both parts of the past."""
    table = history.features(training)
    rows = Rows.of(history, training, Inputs(recipe, table, training).matrix(table), 1)
    ((earlier, later),) = later_years(rows, 1, 1)
    earlier = earlier.thinned(min(_MOST_ROWS, recipe.most_rows))
    lesson, failed = (
        Lesson(earlier, threads),
        float(np.average(earlier.label, weights=earlier.weight)),
    )
    results = []
    for name, sampling in _samplings(failed):
        try:
            learner = lesson.learn(Candidate(recipe.estimator[0], sampling, {}))
        except CannotFit:
            continue
        ratios = {k: np.nan if v == BALANCED else v for k, v in sampling._asdict().items()}
        for part, own in (("training", earlier), ("validation", later)):
            scores = learner.score(own.inputs)
            found = of_flags(scores >= 0, own.label, own.weight) | of_order(
                scores, own.failures, own.weight
            )
            results.append(
                {"sweep": name, "part": part, **ratios, **{m: found[m] for m in MEASURES}}
            )
    return pd.DataFrame(results).assign(failed_share=failed)
