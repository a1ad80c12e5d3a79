"""The settings file as `init` writes it, with what to tell the user about it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import tomlkit

from pipefail_assets.study.sources import UNDECIDED


class Choice(NamedTuple):
    """A setting's value with the reason for it or, for no value, the question to ask."""

    value: object
    comment: str = ""


def quoted(value: object) -> str:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table.as_string()
    return tomlkit.item(value).as_string()


@dataclass
class Draft:
    lines: list[str] = field(default_factory=list)
    chosen: list[str] = field(default_factory=list)
    noticed: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    section: str = ""

    def begin(self, section: str, *, one_of_many: bool = False) -> None:
        self.section = section
        self.lines += ["", f"[[{section}]]" if one_of_many else f"[{section}]"]

    def set(self, key: str, value: object, comment: str = "") -> None:
        """A run refuses an undecided value, so that no open question passes for an answer."""
        line = f"{key} = {quoted(UNDECIDED if value is None else value)}"
        remark = f"  # {_one_line(comment)}" * bool(comment)
        self.lines.append(line + remark)
        inside = f"{self.section}." * bool(self.section)
        if value is None:
            self.undecided.append(f"{inside}{key}: {comment}")
        else:
            self.chosen.append(f"{inside}{line}{remark}")

    def hint(self, *lines: str) -> None:
        self.lines += [f"# {_one_line(line)}" for line in lines]

    def notice(self, remark: str) -> None:
        self.noticed.append(remark)
        self.hint(remark)


def _one_line(text: str) -> str:
    """A header may hold a line break, which would end a comment."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
