"""Text that two systems spell a little differently."""

import pandas as pd

_WHOLE_NUMBER_WITH_POINT = r"^(\d+)[.,]0+$"


def plain_characters(text: pd.Series) -> pd.Series:
    """Ordinary letters, digits and spaces for full-width and no-break ones."""
    unusual = ~text.str.isascii() & text.notna()
    return text.mask(unusual, text[unusual].str.normalize("NFKC")) if unusual.any() else text


def plain_label(text: pd.Series) -> pd.Series:
    """Upper case, single spaces, and 123 for the 123.0 that a spreadsheet makes of it."""
    spaced = plain_characters(text).str.upper().str.replace(r"\s+", " ", regex=True)
    return spaced.str.replace(_WHOLE_NUMBER_WITH_POINT, r"\1", regex=True)


def own_ids(text: pd.Series) -> pd.Series:
    """Ids as the utility has them, unless an export has written them all as 123.0."""
    if text.dropna().str.match(_WHOLE_NUMBER_WITH_POINT).all():
        return plain_label(text)
    return text


def listed_spelling(ids: pd.Series, listed: pd.Series) -> pd.Series:
    """Each id as the list spells it, or missing where it matches no listed id, or several."""
    listed = listed.dropna().drop_duplicates()
    spelling = ids.where(pd.Index(listed).get_indexer(pd.Index(ids)) >= 0)
    unmatched = ids[spelling.isna()].dropna()
    if unmatched.empty:
        return spelling
    by_plain = listed.set_axis(pd.Index(plain_label(listed)))
    by_plain = by_plain[~by_plain.index.duplicated(keep=False)]
    return spelling.fillna(by_plain.reindex(plain_label(unmatched)).set_axis(unmatched.index))
