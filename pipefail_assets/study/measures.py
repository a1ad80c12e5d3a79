"""Lengths, diameters and money in the user's units."""

from dataclasses import dataclass
from typing import Self

from pipefail_assets.study.settings import Settings
from pipefail_assets.study.sources import METRES, MILLIMETRES


@dataclass(frozen=True)
class Measures:
    short: str
    long: str
    bore: str
    currency: str

    @classmethod
    def of(cls, settings: Settings) -> Self:
        is_imperial = settings.pipes.length_unit in ("ft", "mi")
        bore = "in" if settings.pipes.diameter_unit == "in" else "mm"
        return cls(*(("ft", "mi") if is_imperial else ("m", "km")), bore, settings.costs.currency)

    @property
    def short_m(self) -> float:
        return METRES[self.short]

    @property
    def long_m(self) -> float:
        return METRES[self.long]

    @property
    def bore_mm(self) -> float:
        return MILLIMETRES[self.bore]

    def length(self, metres: float) -> str:
        return f"{metres / self.short_m:,.{int(metres < 10)}f} {self.short}"

    def distance(self, metres: float) -> str:
        return f"{metres / self.long_m:,.{2 if metres < 10_000 else 1}f} {self.long}"

    def diameter(self, millimetres: float) -> str:
        return f"{round(millimetres / self.bore_mm, 1):g} {self.bore}"

    def money(self, amount: float) -> str:
        gap = " " * self.currency[-1:].isalpha()
        return f"{self.currency}{gap}{amount:,.{2 * (0 < abs(amount) < 10)}f}"
