"""Numbers as people write them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pipefail_assets.intake.spelling import plain_characters
from pipefail_assets.study.sources import METRES, MILLIMETRES, MIXED, DecimalMark

_GROUPING = "[ '\u2019]"
# 1,234 is either a little over one or over a thousand.
_EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
UNIT_MARKS = {
    "mm": "^(?:dn|\u00f8)|mm$",
    "cm": "cm$",
    "m": "m$",
    "km": "km$",
    "in": "(?:\"|''|\u201d|\u2032\u2032|in\\.?|inch|inches)$",
    "ft": "(?:'|ft\\.?|feet)$",
    "mi": "(?:mi|miles?)$",
}
_MILLIMETRES = {unit: 1000 * metres for unit, metres in METRES.items()} | MILLIMETRES
_LARGE_INCHES = (21, 24, 27, 30, 33, 36, 42, 48)


def _pattern(decimal: DecimalMark) -> str:
    thousands = "," if decimal == "." else "."
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


def bare_numbers(text: pd.Series, with_units: bool = False) -> pd.Series:
    """The text without spaces between digits and, if it may have one, without its unit."""
    bare = plain_characters(text)
    if with_units:
        bare = bare.str.lower().str.replace("|".join(UNIT_MARKS.values()), "", regex=True)
    return bare.str.replace(_GROUPING, "", regex=True)


def in_unit(values: pd.Series, text: pd.Series, unit: str) -> pd.Series:
    """A value that states another unit than its column's is converted."""
    sizes = pd.Series(_MILLIMETRES[unit], values.index)
    if unit == MIXED:
        sizes = sizes.mask((values <= 18) | values.isin(_LARGE_INCHES), _MILLIMETRES["in"])
    marked = plain_characters(text[text.str.contains(r"[^\d.,\s]", na=False)]).str.lower()
    for name in sorted(UNIT_MARKS, key=lambda name: name not in ("m", "ft")):  # mm ends in m too
        sizes.loc[marked.index[marked.str.contains(UNIT_MARKS[name])]] = _MILLIMETRES[name]
    return values * (sizes / _MILLIMETRES[unit])


def decimal_evidence(columns: Iterable[pd.Series]) -> dict[DecimalMark, pd.Series]:
    """For each decimal mark, the values that can be read with that mark alone."""
    text = pd.concat(list(columns)).dropna()
    point, comma = text.str.fullmatch(_pattern(".")), text.str.fullmatch(_pattern(","))
    return {".": text[point & ~comma], ",": text[comma & ~point]}


def ambiguous_numbers(columns: Iterable[pd.Series], comma_separated: bool) -> pd.Series:
    """Those who separate values by commas do not group thousands by points."""
    text = pd.concat(list(columns))
    unclear = text[text.str.fullmatch(_EITHER_WAY, na=False)]
    return unclear[unclear.str.contains(",")] if comma_separated else unclear


def parse_numbers(text: pd.Series, decimal: DecimalMark) -> pd.Series:
    """Floats, with NaN for whatever is not a finite number."""
    readable = text.where(text.str.fullmatch(_pattern(decimal), na=False))
    digits = readable.str.replace("," if decimal == "." else ".", "").str.replace(",", ".")
    values = digits.astype("float64[pyarrow]").astype("float64")
    return values.where(np.isfinite(values))
