"""The manual's pages on tables and on features, written from their declarations."""

from pathlib import Path

from pipefail_assets.features.catalogue import GROUPS
from pipefail_assets.warehouse import pipe_features
from pipefail_assets.warehouse.columns import COLUMNS
from pipefail_assets.warehouse.tables import PUBLISHED_TABLES

_RENEW = "To renew this page: `uv run python -m pipefail_assets.report.reference`."
_OF_TABLES = f"""\
# Published tables

These are the tables of `out/pipefail.duckdb`. [Reading the results](results.md) explains the
measures. {_RENEW}
"""
_OF_FEATURES = f"""\
# Features

Each describes a pipe, or a basic unit, as it was known on 1 January of a snapshot's year.
[Further sources](sources.md) says how to supply them. NAME stands for a name in the settings.

The default forecaster takes a feature that is marked as offered
[where it helps](methods.md#the-default-forecaster). It knows the others in another form.
{_RENEW}
"""


def tables_page() -> str:
    lines = [_OF_TABLES]
    for table in PUBLISHED_TABLES:
        lines += [f"## {table.name}", "", table.description, ""]
        lines += ["| column | type | meaning |", "| --- | --- | --- |"]
        lines += ["| `{}` | {} | {} |".format(name, *COLUMNS[name]) for name in table.columns]
        lines.append("")
    lines += ["## pipe_features", "", pipe_features.DESCRIPTION, ""]
    return "\n".join(lines)


def features_page() -> str:
    lines = [_OF_FEATURES]
    for title, features in GROUPS.items():
        lines += [f"## {title}", "", "| feature | unit | meaning | needs | offered |"]
        lines.append("| --- " * 5 + "|")
        lines += [
            f"| `{f.name}` | {f.unit} | {f.meaning} | {f.needs} | {'yes' * f.is_offered} |"
            for f in features
        ]
        lines.append("")
    return "\n".join(lines)


PAGES = {"tables.md": tables_page, "features.md": features_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path("docs", name).write_text(page(), encoding="utf-8")
