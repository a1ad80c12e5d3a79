"""A table for the terminal."""

import pandas as pd


def aligned(table: pd.DataFrame) -> list[str]:
    """Of cells that are text. The first column is set to the left, and the others to the right."""
    columns = [[str(title), *cells.fillna("")] for title, cells in table.items()]
    padded = [
        [(cell.rjust if n else cell.ljust)(max(map(len, column))) for cell in column]
        for n, column in enumerate(columns)
    ]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def spelt(values: pd.Series, form: str) -> pd.Series:
    return values.map(f"{{:{form}}}".format, na_action="ignore").astype("str")


def leads_as_text(rows: pd.DataFrame, form: str) -> pd.Series:
    lead, low, high = (spelt(rows[name], f"+z{form}") for name in ("lead", "low", "high"))
    return lead + " (" + low + " to " + high + ")"
