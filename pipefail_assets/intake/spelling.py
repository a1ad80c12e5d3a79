"""Text that two systems spell a little differently."""

import re
import unicodedata

import pandas as pd

TOTAL = r"(grand |sub ?)?(totals?|sum|summe|gesamt|somme|suma)( [^0-9]*)?(:.*)?"
REMARK = r"\S+(\s+\S+){2,}|[-=*_`#]+"  # several words, or none
_ALREADY_PLAIN = "[A-Z0-9_-]*"
_WHOLE_NUMBER_WITH_POINT = r"^(\d+)[.,]0+$"


def without_accents(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def plain_word(text: str) -> str:
    """A header or a code without its case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", without_accents(text))


def plain_characters(text: pd.Series) -> pd.Series:
    """Ordinary letters, digits and spaces for full-width and no-break ones."""
    unusual = ~text.str.isascii() & text.notna()
    return text.mask(unusual, text[unusual].str.normalize("NFKC")) if unusual.any() else text


def plain_label(text: pd.Series) -> pd.Series:
    """Upper case, single spaces, and 123 for the 123.0 that a spreadsheet makes of it."""
    if text.str.fullmatch(_ALREADY_PLAIN, na=True).all():
        return text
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
    if (unmatched := ids[spelling.isna()].dropna()).empty:
        return spelling
    plain, plain_listed = _plain_id(unmatched), _plain_id(listed)
    spelling = spelling.fillna(_look_up(plain, plain_listed, listed))
    if (unmatched := ids[spelling.isna()].dropna()).empty:
        return spelling
    # One 7 is not the pipe 007. Where most stray ids are like that, a spreadsheet ate the zeros.
    bare = plain.loc[unmatched.index].str.lstrip("0")
    unpadded = _look_up(bare, plain_listed.str.lstrip("0"), listed)
    found = unmatched[unpadded.notna()].nunique()
    return spelling.fillna(unpadded) if found > max(2, unmatched.nunique() / 2) else spelling


def _plain_id(ids: pd.Series) -> pd.Series:
    """Without a GUID's braces, or the commas that a spreadsheet puts between thousands."""
    is_grouped = ids.str.fullmatch(r"[1-9]\d{0,2}(,\d{3})+")
    return plain_label(ids.mask(is_grouped, ids.str.replace(",", ""))).str.strip("{}")


def _look_up(wanted: pd.Series, keys: pd.Series, values: pd.Series) -> pd.Series:
    """The value of each wanted key, where exactly one has that key."""
    by_key = values.set_axis(pd.Index(keys))
    return by_key[~by_key.index.duplicated(keep=False)].reindex(wanted).set_axis(wanted.index)
