"""The models that the settings can name. Each is imported only when it is used."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pipefail_assets.models.forecast import Model


class Entry(NamedTuple):
    title: str
    location: str
    reads_features: bool = False


MODELS = {
    "default": Entry("default forecaster", "default:DefaultForecaster", reads_features=True),
    "oldest_first": Entry("oldest first", "oldest_first:OldestFirst"),
    "past_failures": Entry("past failures per km", "past_failures:PastFailures"),
    "credibility": Entry("credibility table", "credibility:CredibilityTable"),
    "leyp": Entry("LEYP", "leyp:Leyp"),
}


def title_of_model(name: str) -> str:
    return MODELS[name].title if name in MODELS else name


def new_model(name: str, threads: int = 1) -> "Model":
    model: Model = resolve_name(f"pipefail_assets.models.{MODELS[name].location}")(threads)
    return model
