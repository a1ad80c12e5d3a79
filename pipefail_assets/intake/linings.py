"""A structural lining ends its host's life, and starts that of a new pipe under the same id."""

import pandas as pd

from pipefail_assets.intake.materials import LINER
from pipefail_assets.intake.sheet import holds


def after_linings(
    pipes: pd.DataFrame, successors: pd.DataFrame, renewing: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """As `after_works` has them. A pipe that is dated from its lining is already the new one."""
    day = pipes["lining_date"]
    is_renewed = holds(pipes["lining"], renewing) & day.notna()
    is_renewed &= ~(day <= pipes["laid_by"]) & ~(day >= pipes["retired_date"])
    if not is_renewed.any():
        return pipes, successors
    liners = pipes[is_renewed].assign(
        install_date=day,
        laid_by=day,
        material=LINER,
        material_code=pipes["lining"],
        original_length_m=pipes["length_m"],
    )
    liners = liners.drop(columns=["protection_date", "stated_generation"])
    labels = pipes.index.union(successors.index).max() + 1 + pd.RangeIndex(len(liners))
    return (
        pipes.assign(retired_date=pipes["retired_date"].mask(is_renewed, day)),
        pd.concat([successors, liners.set_axis(labels)]).sort_values(["laid_by", "pipe_id"]),
    )
