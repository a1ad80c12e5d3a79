"""The manual's page on the published tables, written from their declarations."""

from pipefail_assets.warehouse.columns import COLUMNS
from pipefail_assets.warehouse.tables import PUBLISHED_TABLES

_OPENING = """\
# Published tables

These are the tables of `out/pipefail.duckdb`. [Reading the results](results.md) explains the
measures. To renew this page: `uv run python -m pipefail_assets.report.reference > docs/tables.md`.
"""


def tables_page() -> str:
    lines = [_OPENING]
    for table in PUBLISHED_TABLES:
        lines += [f"## {table.name}", "", table.description, ""]
        lines += ["| column | type | meaning |", "| --- | --- | --- |"]
        lines += ["| `{}` | {} | {} |".format(name, *COLUMNS[name]) for name in table.columns]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(tables_page(), end="")
