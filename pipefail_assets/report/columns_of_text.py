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
