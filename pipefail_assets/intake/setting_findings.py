"""Settings that quietly do nothing, because the files spell a value otherwise or lack a column."""

import pandas as pd

from pipefail_assets.intake.findings import ChargedLog, Verdict, first_few
from pipefail_assets.intake.sheet import unmatched
from pipefail_assets.network.purposes import RETURN, SUPPLY
from pipefail_assets.study.settings import HEATING

_OF_FEATURES = ["purpose", "lining_date", "protection_date", "pressure_m", "elevation_m"]


def settings_fit_the_files(charged: ChargedLog) -> Verdict:
    """The causes, linings and purposes that the settings name are those that the files have."""
    settings, failures, pipes = charged.settings, charged.log.failures, charged.inventories.latest
    faults = [
        *unmatched("not_deterioration", settings.failures.not_deterioration, failures["cause"]),
        *unmatched("renewing_linings", settings.rehabilitation.renewing_linings, pipes["lining"]),
    ]
    purposes = pd.concat([pipes["purpose"], failures["purpose"]]).dropna()
    others = purposes[~purposes.isin([SUPPLY, RETURN])]
    if settings.kind == HEATING and len(others) > len(failures) / 10:
        codes = first_few(others.value_counts().index)
        faults.append(f"These purposes are neither supply nor return: {codes}. See [purposes].")
    given = charged.inventories.pipes.groupby("inventory")[_OF_FEATURES].count() > 0
    if lacking := [name for name in _OF_FEATURES if given[name].iloc[-1] and not given[name].all()]:
        faults.append(
            f"An earlier export has no {', '.join(lacking)}, so the years that are forecast from "
            "it go without. Name the column for that export too, or lend it by a side table."
        )
    return not faults, " ".join(faults) or "The values that the settings name are in the files."
