"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class StudyError(Exception):
    """A fault in the user's files, settings or request. Its message says what to do about it."""


def nearest(word: str, valid: Iterable[str]) -> str:
    """The valid word that a misspelt one most resembles."""
    spellings = {choice.casefold(): choice for choice in valid}
    return spellings[get_close_matches(word.casefold(), spellings, n=1, cutoff=0)[0]]
