"""The errors that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class StudyError(Exception):
    """A fault in the user's files, settings or request. Its message says what to do about it."""


class Implausible(StudyError):  # noqa: N818
    """A file that can be read, but whose units or ids cannot be right."""


class NoRows(StudyError):  # noqa: N818
    """A file with a header alone."""


class CannotFit(Exception):  # noqa: N818
    """Why a recipe cannot be fitted on a past. It completes the sentence "... as"."""


class Held(StudyError):  # noqa: N818
    """The drift gate has kept a forecast from being published."""


def nearest(word: str, valid: Iterable[str]) -> str:
    """The valid word that a misspelt one most resembles."""
    spellings = {choice.casefold(): choice for choice in valid}
    return spellings[get_close_matches(word.casefold(), spellings, n=1, cutoff=0)[0]]
