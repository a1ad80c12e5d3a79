"""The stored ranking, continued by the long-range model."""

from pipefail_assets.errors import StudyError, nearest
from pipefail_assets.models.forecast import PROBABILITIES
from pipefail_assets.models.history import History
from pipefail_assets.study.folder import Study
from pipefail_assets.survival.ageing import Ageing
from pipefail_assets.survival.experts import Experts
from pipefail_assets.survival.prospects import Prospects
from pipefail_assets.threads import with_threads
from pipefail_assets.warehouse.past import read_unit_parts
from pipefail_assets.warehouse.store import Warehouse


def read_prospects(
    study: Study, warehouse: Warehouse, history: History, more: str = "zone"
) -> Prospects:
    """Of whole pipes, in the order of their `pipe_key`, with `more` columns of either table."""
    ranking = warehouse.frame(
        f"""
        select pipe_key, ranked.pipe_id, ranked.length_m, ranked.material, {more},
            expected_failures, {", ".join(PROBABILITIES.values())}
        from risk_rankings as ranked join pipes using (pipe_key)
        where forecast_year = $year order by pipe_key
        """,
        year=history.year,
    )
    parts = read_unit_parts(warehouse, history.year)[0] if study.settings.units else None
    with with_threads(1):
        return Prospects.of(Ageing(history, known_experts(study, warehouse)), ranking, parts)


def known_experts(study: Study, warehouse: Warehouse) -> Experts:
    experts = study.settings.expert_curves
    if experts:
        names = "select distinct unnest([material, generation]) as name from pipes order by name"
        known = warehouse.frame(names)["name"].dropna().tolist()
        for name in (name for name in experts if known and name not in known):
            raise StudyError(
                f'[experts] names "{name}", and no pipe is of that material. Did you mean '
                f'"{nearest(name, known)}"? The materials are {", ".join(known)}.'
            )
    return experts
