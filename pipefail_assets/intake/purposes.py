"""Supply and return, as heating utilities write them."""

import re

import pandas as pd

from pipefail_assets.intake.spelling import plain_label, plain_word
from pipefail_assets.network.purposes import RETURN, SUPPLY
from pipefail_assets.study.settings import HEATING, Settings

_WORDS = {
    SUPPLY: "s|sup|(supply|flow|feed|forward)(pipe|line)?|f|vl?|vorlauf|"
    "a|aller|depart|i|ida|impulsion",
    RETURN: "r|ret|return(pipe|line)?|rl|rue?cklauf|retour|retorno",
}


def known_purpose(code: str) -> str | None:
    return next((p for p, words in _WORDS.items() if re.fullmatch(words, plain_word(code))), None)


def read_purposes(text: pd.Series, settings: Settings) -> pd.Series:
    """Any other code stays as it is, in capitals."""
    codes = plain_label(text)
    if settings.kind != HEATING:
        return codes
    own = {plain_word(code): name for name, given in settings.purposes.items() for code in given}
    meanings = {c: own.get(plain_word(c)) or known_purpose(c) or c for c in codes.dropna().unique()}
    return codes.map(meanings).astype("str")
