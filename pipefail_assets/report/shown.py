"""Pipes and failures as the report, the workbook and the GeoPackage all show them."""

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.network.lines import Shapes, from_stored, middles
from pipefail_assets.study.measures import Measures
from pipefail_assets.warehouse.store import Warehouse

BANDS = {
    "top 1%": (0.01, "#4a0c25"),
    "1 to 5%": (0.05, "#c42b2b"),
    "5 to 10%": (0.1, "#ef7d24"),
    "10 to 20%": (0.2, "#e6c229"),
    "the rest": (2, "#b3bdc7"),
}
"""Each ends at a share of the length. The colours differ in lightness, for the colour-blind."""
PROJECT_COLOUR = "#2b9be0"

_BAND = " ".join(f"when length_share <= {end} then '{name}'" for name, (end, _) in BANDS.items())
_SHOWN = f"""
    rank, ranked.pipe_id, case {_BAND} end as risk_band, ranked.material, ranked.diameter_mm,
    ranked.install_year, ranked.length_m, past_failures, failures_per_km_year, expected_failures,
    probability_1y, survival_10y, median_years, consequence, risk, project,
    plan.year as renewal_year, reason_1, effect_1, reason_2, effect_2, reason_3, effect_3
"""
_JOINED = """
    left join published.survival_forecasts using (forecast_year, pipe_id)
    left join published.reasons using (forecast_year, pipe_id)
    left join published.pipe_risks using (forecast_year, pipe_id)
    left join published.renewal_plan as plan using (forecast_year, pipe_id)
"""
PLAN_YEAR = "(select forecast_year from published.plan_totals)"
PLACES = "x, y, line"


def make_shown(warehouse: Warehouse) -> None:
    """A table `shown` for this connection: the plan's year in the order of the pipes' ids."""
    warehouse.db.execute(
        f"""
        create or replace temp table shown as
        select {_SHOWN}, street_id, zone, {PLACES} from risk_rankings as ranked
        join (select pipe_key, street_id, zone, {PLACES} from pipes) using (pipe_key) {_JOINED}
        where forecast_year = {PLAN_YEAR} order by pipe_key
        """
    )


def in_users_units(rows: pd.DataFrame, measures: Measures) -> pd.DataFrame:
    """With headers for people."""
    scales = {
        "length_m": (f"length ({measures.short})", 1 / measures.short_m),
        "diameter_mm": (f"diameter ({measures.bore})", 1 / measures.bore_mm),
        "failures_per_km_year": (f"failures per {measures.long} and year", measures.long_m / 1000),
    }
    scaled = {name: rows[name] * by for name, (_, by) in scales.items() if name in rows}
    return rows.assign(**scaled).rename(columns={name: to for name, (to, _) in scales.items()})


def shapes_of(rows: pd.DataFrame) -> Shapes:
    """Each row's line, or else its point."""
    lines = from_stored(rows["line"])
    return (
        np.where(shapely.is_missing(lines), middles(rows), lines) if rows["line"].hasnans else lines
    )


def placed_failures(warehouse: Warehouse) -> pd.DataFrame:
    """Newest first. One without a place of its own is at its pipe's middle."""
    return warehouse.frame(
        """
        select failure_id, log.pipe_id, failure_date::varchar as failure_date, cause,
            coalesce(log.x, pipes.x) as x, coalesce(log.y, pipes.y) as y
        from published.failures as log left join published.pipes using (pipe_key)
        where is_deterioration order by 3 desc, 2, 1
        """
    )
