"""What the UI shows of a result."""

from collections.abc import Iterator, Mapping

import dagster as dg
import pandas as pd

from pipefail_assets.fingerprints import fingerprint
from pipefail_assets.warehouse.store import Facts

Results = Mapping[int | None, tuple[str, Facts]]
"""The fingerprint and the facts of each year, or of None for an asset without years."""


def materialised(
    context: dg.AssetExecutionContext, name: str, results: Results
) -> dg.MaterializeResult[None]:
    """Dagster takes one data version a step, so a range of years gets a digest of theirs."""
    partitions = [None] if None in results else map(int, context.partition_keys)
    for year in partitions:
        if year in results:
            version, facts = results[year]
            metadata = {key: _value(fact) for key, fact in facts.items()} | {"fingerprint": version}
        else:
            metadata = {
                "nothing built": "It lies outside the records, or only the headline year is built."
            }
        context.add_asset_metadata(metadata, name, None if year is None else str(year))
    versions = sorted({version for version, _ in results.values()})
    data_version = versions[0] if len(versions) == 1 else fingerprint(versions)
    return dg.MaterializeResult(asset_key=name, data_version=dg.DataVersion(data_version))


def check_results(
    context: dg.AssetExecutionContext, findings: pd.DataFrame, holds: bool
) -> Iterator[dg.AssetCheckResult]:
    """Errors if they hold the forecast, and else warnings."""
    for asset, name, passed, message in findings.itertuples(index=False):
        if dg.AssetCheckKey(dg.AssetKey(asset), name) in context.selected_asset_check_keys:
            yield dg.AssetCheckResult(
                asset_key=asset,
                check_name=name,
                passed=passed,
                severity=dg.AssetCheckSeverity.ERROR if holds else dg.AssetCheckSeverity.WARN,
                metadata={
                    "found": dg.MetadataValue.text(message if pd.notna(message) else "No source.")
                },
            )


def _value(fact: object) -> object:
    """A list is a table, whose cells the UI shows as plain text. A dict holds a picture."""
    if isinstance(fact, list):
        return dg.MetadataValue.table([dg.TableRecord(row) for row in fact]) if fact else "none"
    if isinstance(fact, dict):
        return dg.MetadataValue.md(f"![plot](data:image/png;base64,{fact['png']})")
    return fact
