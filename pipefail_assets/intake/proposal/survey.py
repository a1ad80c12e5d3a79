"""One file, opened whole, and the columns whose names and values both fit a field."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.dates import DateColumn
from pipefail_assets.intake.files.formats import Reader, chosen_part, opened
from pipefail_assets.intake.files.table import DETECT, RawTable, Request
from pipefail_assets.intake.materials import known_material
from pipefail_assets.intake.numbers import bare_numbers, parse_numbers
from pipefail_assets.intake.proposal.headers import (
    LANGUAGE_WORDS,
    PIPE_HEADERS,
    Headers,
    candidates,
    every_name,
)
from pipefail_assets.intake.sheet import ALWAYS_UNKNOWN, holds
from pipefail_assets.intake.spelling import plain_word
from pipefail_assets.study.folder import existing_file
from pipefail_assets.study.sources import LANGUAGES

_SAMPLE = 20_000
_PIPE_PARTS = (
    "main|pipe|line|inventory|network|condui|canalis|troncon|reseau|leitung|rohr|tuberia|tramo"
)
_FAILURE_PARTS = "break|leak|fail|burst|repair|incident|fuite|casse|schad|bruch|averia|rotura|fuga"
MOST_PARTS_TRIED = 8
NUMBERS = ("diameter", "length", "x", "y", "start_x", "start_y", "end_x", "end_y")


@dataclass
class Survey:
    path: Path
    table: RawTable
    part: str | None
    fields: Headers
    columns: dict[str, str] = field(default_factory=dict)
    """The header of each field that has one."""
    rivals: dict[str, list[str]] = field(default_factory=dict)
    """The headers that fit a field equally well."""

    @cached_property
    def headers(self) -> list[str]:
        """Those that can be named: not blank, and not there twice."""
        names = [header.strip() for header in self.table.headers]
        return [name for name in names if name and names.count(name) == 1]

    @property
    def language(self) -> str:
        """Of the headers that were recognised."""
        words = [plain_word(header) for header in self.columns.values()]
        votes = {
            lang: sum(bool(re.search(p, w)) for w in words) for lang, p in LANGUAGE_WORDS.items()
        }
        return max(votes, key=votes.__getitem__) if any(votes.values()) else "en"

    def text(self, header: str) -> pd.Series:
        cells = self.table.column(header)
        return cells.mask(holds(cells, ALWAYS_UNKNOWN))

    def sample(self, header: str) -> pd.Series:
        cells = self.table.column(header)
        cells = cells[cells != ""]
        cells = cells.iloc[:: len(cells) // _SAMPLE + 1]
        return cells[~holds(cells, [*ALWAYS_UNKNOWN, header])]

    def fitting(self, name: str) -> list[list[str]]:
        """By how usual their names are, the columns whose values could be this field's."""
        tiers = candidates(self.headers, name, self.fields[name])
        return [kept for tier in tiers if (kept := [h for h in tier if self._fits(name, h)])]

    def choose_columns(self) -> None:
        # Beside a latitud, longitud is no length.
        spanish = {plain_word(header): header for header in self.headers}
        if {"latitud", "longitud"} <= spanish.keys() and "x" in self.fields:
            self.columns = {"x": spanish["longitud"], "y": spanish["latitud"]}
        for name in sorted(self.fields, key=lambda name: name == "install_date"):
            if name in self.columns:
                continue
            taken = self.columns.values()
            tiers = [[h for h in tier if h not in taken] for tier in self.fitting(name)]
            best = next(filter(None, tiers), None) or self._by_values(name)
            # A usual name counts for little on a column that is mostly empty.
            filled = {h: (self.table.column(h) != "").mean() for h in {*best, *chain(*tiers)}}
            fuller = [
                h
                for h in chain(*tiers)
                if best and filled[h] > 2 * max(map(filled.__getitem__, best))
            ]
            if fuller and name in (
                "x",
                "y",
                "install_date",
                "failure_date",
                "material",
                "diameter",
            ):
                best = fuller[:1] if name in ("x", "y") else [*best, fuller[0]]
            if len({tuple(self.sample(header)[:200]) for header in best}) == 1:
                self.columns[name] = best[0]
            elif best:
                self.rivals[name] = best

    def _fits(self, name: str, header: str) -> bool:
        values = self.sample(header)
        if values.empty:
            # An empty column with the field's very name, as the plain form allows.
            return plain_word(header).startswith(plain_word(name))
        if name in NUMBERS:
            return bool(loose_numbers(values).notna().mean() > 0.5)
        if name.endswith("_date"):
            column = DateColumn(values)
            days = column.values("day_first").fillna(column.values("month_first"))[column.given]
            return days.empty or bool((days.dt.year >= 1700).mean() > 0.5)
        if name == "geometry":
            return bool(
                values.str.match(
                    r"(?i)(SRID=\d+;)?(MULTI)?(POINT|LINE|CURVE|COMPOUND|CIRCULAR)|0[01][0-9A-F]{40}"
                ).mean()
                > 0.5
            )
        return True

    def _by_values(self, name: str) -> list[str]:
        free = [header for header in self.headers if header not in self.columns.values()]
        if name == "material" and self.fields is PIPE_HEADERS:
            return [header for header in free if _holds_materials(self.sample(header))]
        if name == "failure_date":
            dated = [h for h in free if re.search("date|datum|fecha", plain_word(h))]
            edited = "updat|edit|creat|modif|install|status|retire|abandon"
            return [
                h for h in dated if not re.search(edited, plain_word(h)) and self._fits(name, h)
            ]
        return []


def loose_numbers(text: pd.Series) -> pd.Series:
    """Whatever the decimal mark and the unit: enough to tell sizes by, and no more."""
    bare = bare_numbers(text, with_units=True)
    plainly = parse_numbers(bare.str.replace(",", "."), ".")
    return plainly.fillna(parse_numbers(bare, ".")).fillna(parse_numbers(bare, ","))


def _holds_materials(values: pd.Series) -> bool:
    common = values.value_counts(normalize=True).head(20)
    known = [any(known_material(str(code), lang) for lang in LANGUAGES) for code in common.index]
    return sum(len(str(code)) > 1 for code in common.index[known]) > 1 and common[known].sum() > 0.7


def survey(path: Path, fields: Headers, part: str | None) -> Survey:
    request = Request(str(path), every_name(fields), everything=True, encoding=DETECT, part=part)

    def read(name: str, reader: Reader, pinned: bool) -> Survey:
        found = Survey(path, reader(request), name if pinned else None, fields)
        found.choose_columns()
        return found

    with opened(existing_file(path), request) as parts:
        if part or len(parts) == 1:
            name = chosen_part(list(parts), request)
            return read(name, parts[name], len(parts) > 1)
        of_pipes = fields is PIPE_HEADERS
        # A geodatabase may have dozens of layers, and then only likely names are worth opening.
        words = _PIPE_PARTS if of_pipes else _FAILURE_PARTS
        few = len(parts) <= MOST_PARTS_TRIED
        likely = [name for name in parts if few or re.search(words, plain_word(name))]
        fitting = []
        for name in likely if len(likely) <= MOST_PARTS_TRIED else ():
            with suppress(StudyError):
                found = read(name, parts[name], True)
                has = {*found.columns, *found.rivals}
                is_placed = found.table.shapes is not None or has & {"x", "geometry", "pipe_id"}
                is_a_log = re.search(_FAILURE_PARTS, plain_word(name))
                is_inventory = {"material", "diameter"} <= has and not is_a_log
                if is_inventory if of_pipes else "failure_date" in has and is_placed:
                    fitting.append(found)
    if len(fitting) != 1:
        listed = ", ".join(f'"{name}"' for name in parts)
        option = "--pipes-layer" if of_pipes else "--failures-layer"
        raise request.refuse(f"has several sheets or layers: {listed}. Choose one with {option}.")
    return fitting[0]
