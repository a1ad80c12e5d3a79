"""Evidently's comparison of the pipes and their scores with the last accepted ones."""

import warnings

import numpy as np
import pandas as pd

from pipefail_assets.gate.profile import Profile
from pipefail_assets.gate.ranking_checks import comparable_rankings

_SAMPLE = 20_000
_FEWEST_PIPES = 1_000  # below this the report is kept, and holds nothing
# Distances rather than tests of significance, which any large network would fail.
_METHODS = {
    "num_method": "wasserstein",
    "num_threshold": 0.5,
    "cat_method": "jensenshannon",
    "cat_threshold": 0.2,
}
_MATERIAL = "material"


def drift(now: Profile, before: Profile) -> tuple[list[str], str | None]:
    """What has drifted, and the report as HTML if there was anything to compare."""
    rankings = comparable_rankings(now, before) or (None, None)
    current, reference = map(_columns, (now, before), rankings)
    names = [
        name for name in current if min(current[name].nunique(), reference[name].nunique()) > 1
    ]
    if not names:
        return [], None
    with warnings.catch_warnings(action="ignore"):
        # Slow to import, and a run with nothing new never needs it.
        from evidently import DataDefinition, Dataset, Report
        from evidently.presets import DataDriftPreset

        definition = DataDefinition(
            numerical_columns=[name for name in names if name != _MATERIAL],
            categorical_columns=[name for name in names if name == _MATERIAL],
        )
        datasets = (Dataset.from_pandas(rows[names], definition) for rows in (current, reference))
        snapshot = Report([DataDriftPreset(**_METHODS)]).run(*datasets)
        metrics, page = snapshot.dict()["metrics"], snapshot.get_html_str(as_iframe=False)
    is_judged = min(len(current), len(reference)) >= _FEWEST_PIPES
    drifted = [
        f"The pipes' {config['column']} is distributed quite differently from before (a distance "
        f"of {metric['value']:.2f}, where {config['threshold']} is allowed)."
        for metric in metrics
        if "column" in (config := metric["config"])
        and is_judged
        and metric["value"] > config["threshold"]
    ]
    return drifted, page


def _columns(profile: Profile, ranking: pd.DataFrame | None) -> pd.DataFrame:
    pipes = profile.pipes.sample(min(len(profile.pipes), _SAMPLE), random_state=0)
    columns = {
        # The report writes labels into a script, so they keep only harmless letters.
        _MATERIAL: pipes["material"].str.replace(r"[<>&\"'`\\]", " ", regex=True).astype(object),
        "diameter (mm)": pipes["diameter_mm"],
        "length (log10 m)": np.log10(pipes["length_m"]),
        "install year": pipes["install_year"],
    }
    if ranking is not None:
        # Against the network's own rate, which a hard winter moves for all alike.
        rates = pipes["pipe_id"].map(ranking.set_index("pipe_id")["failures_per_km_year"])
        columns["relative risk (log10)"] = np.log10(rates / rates.mean())
    return pd.DataFrame(columns).reset_index(drop=True)
