"""Side tables that lend columns to the pipes."""

from pathlib import Path

import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.sheet import Sheet
from pipefail_assets.intake.spelling import listed_spelling
from pipefail_assets.study.sources import Join


def side_rows(pipes: Sheet, side: Sheet, join: Join) -> pd.Series:
    """For each row of the pipes, the number of its row in the side table, or 0 for none."""
    keys = side.text(join.key)
    side.set_aside(keys.isna(), f"no {join.key}")
    lent = pd.DataFrame({header: side.text(header) for header in [join.key, *join.columns]})
    side.set_aside(lent[side.in_use].duplicated(), "repeats another row")
    side.set_aside(keys[side.in_use].duplicated(keep=False), "its key repeats with other values")

    keys = keys[side.in_use]
    references = listed_spelling(pipes.text(join.on).where(pipes.in_use), keys)
    if references.isna().all():
        raise StudyError(
            f'No "{join.on}" of {pipes.name} matches a "{join.key}" of {side.name}. '
            "Check the join in pipefail.toml."
        )
    row_of_key = pd.Series(keys.index, index=pd.Index(keys))
    rows = row_of_key.reindex(references, fill_value=0).set_axis(references.index)
    side.set_aside(pd.Series(~keys.index.isin(rows), keys.index), "no pipe refers to it")
    pipes.note(rows == 0, f"no row in {Path(side.name).name}")
    return rows
