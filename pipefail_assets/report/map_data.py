"""What the report's map and search hold, packed small. It reads the attached publication."""

import base64
import gzip
import json

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.report.shown import (
    BANDS,
    PLAN_YEAR,
    PROJECT_COLOUR,
    in_users_units,
    placed_failures,
    shapes_of,
)
from pipefail_assets.study.measures import Measures
from pipefail_assets.warehouse.store import Warehouse

MOST_DESCRIBED = 100_000
MOST_DRAWN = 1_200_000
FAILURE_YEARS, _MOST_FAILURES = 10, 50_000
_MOST_BENDS = 400_000
_STEPS_PER_M = 2
_DESCRIBED = """
    pipe_id, rank, material, diameter_mm, install_year, length_m, past_failures,
    failures_per_km_year, probability_1y, survival_10y, project, renewal_year,
    reason_1, effect_1, reason_2, effect_2, reason_3, effect_3
"""
_FORMS = {
    **dict.fromkeys(["rank", "project"], ",.0f"),
    **dict.fromkeys(["probability", "survival"], ".1%"),
    **{"failures per": ".3g", "length": ",.1f", "diameter": ".4g", "effect": ".2f"},
}
_TITLES = {
    "install_year": "laid in",
    "probability_1y": "chance of a failure in the year",
    "survival_10y": "chance of none in ten years",
    "renewal_year": "to be renewed in",
}


def map_data(warehouse: Warehouse, measures: Measures) -> str:
    """Gzipped JSON in base 64. The plan's pipes and the top of the ranking come first, and only
    they are described."""
    warehouse.db.execute(
        "create or replace temp table described as select rank from shown "
        f"order by project is null, rank limit {MOST_DESCRIBED}"
    )
    band = f"list_position({list(BANDS)}, risk_band) - 1 as band, project > 0 as is_planned"
    first = warehouse.frame(
        f"select {_DESCRIBED}, {band}, x, y, line from shown semi join described using (rank) "
        "order by pipe_id"
    )
    others = warehouse.frame(
        f"select {band}, x, y, line from shown anti join described using (rank) "
        f"where x is not null and rank <= {MOST_DRAWN} order by y // 100, x, rank"
    )
    places, counts = (
        np.concatenate(pair) for pair in zip(_lines(first), _chords(others), strict=True)
    )
    (year,) = warehouse.row(f"select {PLAN_YEAR}")
    failures = placed_failures(warehouse).dropna(subset="x")
    is_recent = failures["failure_date"] >= str(year - FAILURE_YEARS)
    failures = failures[is_recent].head(_MOST_FAILURES).sort_values(["y", "x"])
    drawn, facts = pd.concat([first[others.columns], others]), first.drop(columns=others.columns)
    data = {
        "bands": drawn["band"].tolist(),
        "planned": np.flatnonzero(drawn["is_planned"].fillna(False).to_numpy(bool)).tolist(),
        "counts": counts.tolist(),
        "places": _steps(places),
        "failures": _steps(failures[["x", "y"]].to_numpy()),
        "stepsPerMetre": _STEPS_PER_M,
        "ids": facts.pop("pipe_id").tolist(),
        "ranks": facts["rank"].tolist(),
        "projects": facts["project"].fillna(0).astype(int).tolist(),
        "reasons": [_coded(facts.pop(name)) for name in facts.filter(like="reason").columns],
        "effects": [_coded(facts.pop(name)) for name in facts.filter(like="effect").columns],
        "facts": [
            [_TITLES.get(str(name), str(name).replace("_", " ")), _coded(values)]
            for name, values in in_users_units(facts, measures).items()
        ],
        "colours": [colour for _, colour in BANDS.values()],
        "projectColour": PROJECT_COLOUR,
        "isImperial": measures.short == "ft",
    }
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 4, mtime=0)
    return base64.b64encode(packed).decode()


def _coded(values: pd.Series) -> dict[str, list[object]]:
    """As text, with each text once."""
    codes, known = pd.factorize(values)
    form = next((f for start, f in _FORMS.items() if str(values.name).startswith(start)), ".0f")
    spelt = [value if isinstance(value, str) else format(value, form) for value in known.tolist()]
    again, texts = pd.factorize(np.array(spelt, object))
    return {"codes": np.append(again, -1)[codes].tolist(), "texts": texts.tolist()}


def _lines(pipes: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Their vertices, and how many each has. Of a pipe in several parts, the longest is drawn."""
    shapes = shapes_of(pipes)
    parts, pipe = shapely.get_parts(shapes, return_index=True)
    order = np.argsort(shapely.length(parts), kind="stable")
    shapes[pipe[order]] = parts[order]
    for tolerance_m in (0.5, 2, 8, 30, 1e5):
        shapes = shapely.simplify(shapes, tolerance_m, preserve_topology=False)
        if shapely.get_num_coordinates(shapes).sum() <= 2 * len(shapes) + _MOST_BENDS:
            break
    return shapely.get_coordinates(shapes), shapely.get_num_coordinates(shapes)


def _chords(pipes: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Straight from end to end, and to the nearest few metres."""
    if not pipes["line"].count():
        return pipes[["x", "y"]].to_numpy(float).round(), np.ones(len(pipes), int)
    places, pipe = shapely.get_coordinates(shapes_of(pipes), return_index=True)
    is_end = (np.diff(pipe, prepend=-1) > 0) | (np.diff(pipe, append=len(pipes)) > 0)
    return (places[is_end] / 2).round() * 2, np.bincount(pipe[is_end], minlength=len(pipes))


def _steps(places: np.ndarray) -> list[int]:
    """East and north from the place before."""
    return (
        np.diff(np.rint(places * _STEPS_PER_M).astype(np.int64), axis=0, prepend=0).ravel().tolist()
    )
