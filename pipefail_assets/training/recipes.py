"""A recipe names the parts of a method. Where it lists several, the past chooses among them."""

from itertools import product
from typing import Annotated, Literal, NamedTuple, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from pipefail_assets.survival.experts import Weibull

BALANCED: Literal["balanced"] = "balanced"
OF_RATES = ("linear_regression", "neural_network")
SETS_OF_INPUTS = ("all", "significant", "uk", "barcelona", "etobicoke", "geneva")
MOST_NEIGHBOURS = 10
_MOST_CANDIDATES = 200
_FULL_TRIALS = 5
_INHERITED = ", even where it comes from based_on"

Part = TypeVar("Part")
OneOrMore = Annotated[
    list[Part], BeforeValidator(lambda v: v if isinstance(v, list) else [v]), Field(min_length=1)
]
Under = Literal["none", "random", "tomek", "nearmiss_1", "nearmiss_2", "nearmiss_3"]
Over = Literal["none", "random", "smote", "adasyn"]
Ratio = Annotated[float, Field(gt=0, le=1000)] | Literal["balanced"]
EstimatorName = Literal[
    "random_forest",
    "svm",
    "logistic",
    "xgboost",
    "lightgbm",
    "average",
    "linear_regression",
    "neural_network",
]


class Sampling(NamedTuple):
    """A ratio is a class's size over the size of both before any sampling."""

    under: Under = "none"
    majority_ratio: Ratio = BALANCED
    over: Over = "none"
    minority_ratio: Ratio = BALANCED
    class_weight: Ratio = 1


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True)

    inputs: OneOrMore[str] = ["all"]
    logged: OneOrMore[str] = []
    classes: Literal["indicators", "codes"] = "indicators"
    relabel: OneOrMore[Annotated[int, Field(ge=0, le=MOST_NEIGHBOURS)]] = [0]
    under: OneOrMore[Under] = ["none"]
    majority_ratio: OneOrMore[Annotated[float, Field(gt=0, le=1)] | Literal["balanced"]] = [
        BALANCED
    ]
    over: OneOrMore[Over] = ["none"]
    minority_ratio: OneOrMore[Ratio] = [BALANCED]
    class_weight: OneOrMore[Ratio] = [1]
    estimator: OneOrMore[EstimatorName] = ["xgboost"]
    hidden_nodes: OneOrMore[Annotated[int, Field(ge=1, le=100)]] = [3]
    trials: Annotated[int, Field(ge=0, le=1000)] = 0
    folds: Annotated[int, Field(ge=1, le=10)] = 1
    judged_by: Literal["f1", "f2", "mcc", "r2"] = "f1"
    most_overfit: Annotated[float, Field(gt=0)] | None = None
    horizons: Literal[1, 2, 3, 4] = 1
    tunes_each_horizon: bool = False
    most_rows: Annotated[int, Field(ge=1000, le=100_000)] = 100_000

    @model_validator(mode="after")
    def _parts_go_together(self) -> Self:
        of_rates = [name in OF_RATES for name in self.estimator]
        if any(of_rates) and (self.samplings != [Sampling()] or any(self.relabel)):
            raise ValueError(
                f"a regression of rates takes no sampling, class weight or relabelling{_INHERITED}"
            )
        if self.judged_by == "r2" and not all(of_rates):
            raise ValueError(f'judged_by = "r2" is for regressions of rates{_INHERITED}')
        for ratio, sampler in (("majority_ratio", "under"), ("minority_ratio", "over")):
            if ratio in self.model_fields_set and sampler not in self.model_fields_set:
                raise ValueError(f"{ratio} needs {sampler}, the way to sample")
        if len(self.samplings) > _MOST_CANDIDATES:
            raise ValueError(f"it lists over {_MOST_CANDIDATES} ways to sample, which is the limit")
        return self

    @property
    def samplings(self) -> list[Sampling]:
        found = (
            Sampling(
                *(under, BALANCED if under in ("none", "tomek") else majority),
                *(over, BALANCED if over == "none" else minority),
                weight,
            )
            for under, majority, over, minority, weight in product(
                self.under, self.majority_ratio, self.over, self.minority_ratio, self.class_weight
            )
        )
        return list(dict.fromkeys(found))

    def but(self, **parts: object) -> "Recipe":
        return Recipe.model_validate(self.model_dump(exclude_unset=True) | parts)


class TimeRecipe(BaseModel):
    """A paper's model of the time to the next failure."""

    model_config = ConfigDict(frozen=True)

    location: str
    generates: bool = False
    experts: dict[str, Weibull] = {}
    hidden_nodes: list[int] = [2, 5, 10]
    starts: int = 2


Method = str | Recipe | TimeRecipe
"""A model's name, or a recipe."""

TIME_RECIPES = {
    "coxnet": TimeRecipe(location="coxnet:CoxNet"),
    "coxnet_on_age": TimeRecipe(location="coxnet:CoxNetOnAge"),
    "geneva": TimeRecipe(location="geneva:GenevaNetwork", generates=True),
    "geneva_observed": TimeRecipe(location="geneva:GenevaNetwork"),
}
_UK = Recipe(
    inputs=["uk"],
    under=["random"],
    majority_ratio=[0.02, 0.1, 0.3],
    over=["smote"],
    minority_ratio=[0.02, 0.1],
    class_weight=[BALANCED],
    estimator=["random_forest"],
)
_BARCELONA = Recipe(
    inputs=["barcelona"], over=["smote"], trials=5, folds=5, judged_by="mcc", horizons=4
)
_KOREA = Recipe(
    inputs=["significant"],
    logged=["all"],
    classes="codes",
    relabel=list(range(MOST_NEIGHBOURS + 1)),
    over=["smote"],
    estimator=["xgboost", "lightgbm", "average"],
    trials=6,
    judged_by="f2",
    most_overfit=0.1,
)
_ETOBICOKE = Recipe(
    inputs=["etobicoke"],
    logged=["length_m"],
    estimator=["neural_network"],
    hidden_nodes=[2, 3, 6],
    folds=3,
    judged_by="r2",
)
RECIPES = {
    "uk": _UK,
    "uk_svm": _UK.but(estimator="svm"),
    "barcelona": _BARCELONA,
    "barcelona_logistic": _BARCELONA.but(estimator="logistic"),
    "korea": _KOREA,
    "etobicoke": _ETOBICOKE,
    "etobicoke_regression": _ETOBICOKE.but(estimator="linear_regression"),
}
_FULL_SEARCHES: dict[str, dict[str, object]] = {
    "uk": {
        "majority_ratio": [0.005, 0.02, 0.05, 0.1, 0.3, 0.9],
        "minority_ratio": [0.01, 0.05, 0.15, 0.5],
    },
    "barcelona": {"tunes_each_horizon": True},
    "etobicoke": {"hidden_nodes": list(range(1, 18))},
}


def paper_of(name: str) -> str | None:
    return name.partition("_")[0] if name in RECIPES else None


def in_full(name: str, recipe: Method) -> Method:
    if isinstance(recipe, str):
        return recipe
    if isinstance(recipe, TimeRecipe):
        return recipe.model_copy(update={"hidden_nodes": list(range(1, 26)), "starts": 25})
    wider = _FULL_SEARCHES.get(paper_of(name) or "", {})
    return recipe.but(trials=min(recipe.trials * _FULL_TRIALS, 1000), **wider)
