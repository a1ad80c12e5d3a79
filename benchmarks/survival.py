"""The default long-range model on simulated networks whose records start late.

uv run python benchmarks/survival.py 100 8000   # so many networks, of so many pipes
uv run python benchmarks/survival.py 100 8000 500   # and from another first seed
"""

import sys

import pandas as pd
from pasts import past_of

from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.survival.ageing import Ageing
from pipefail_assets.survival.outlook import outlook
from pipefail_assets.survival.prospects import Prospects
from pipefail_assets.threads import with_threads
from pipefail_assets.training.fitting import fit_model

YEAR, YEARS = 2015, 10
POWERS = (0.4, 0.7, 1.0, 1.5)


def trial(seed: int, pipes: int) -> dict[str, float]:
    scenario = Scenario(
        pipes=pipes,
        first_year=YEAR - 18,
        last_year=YEAR + YEARS - 1,
        last_renewal_year=YEAR - 1,
        seed=seed,
        ageing=POWERS[seed % len(POWERS)],
    )
    past = past_of(simulate(scenario), YEAR)
    ranking = fit_model("default", past.history, past.training, 1).predict(past.history).columns()
    with with_threads(1):
        ageing = Ageing(past.history, {})
        total = outlook(Prospects.of(ageing, ranking), {}, YEARS, level=0.8).iloc[-1]
    power, error = ageing.powers(ageing.pipes["cohort"], ranking["expected_failures"])
    observed = past.later.sum()
    return {
        "true power": scenario.ageing,
        "fitted": power,
        "its standard error": error,
        "its absolute error": abs(power - scenario.ageing),
        "within 15%": abs(power / scenario.ageing - 1) < 0.15,
        "expected / observed": total["total_failures"] / observed,
        "80% range covers": total["total_failures_low"] <= observed <= total["total_failures_high"],
    }


if __name__ == "__main__":
    networks, pipes, first = [*map(int, sys.argv[1:] or sys.exit(__doc__)), 0][:3]
    trials = pd.DataFrame(trial(seed, pipes) for seed in range(first, first + networks))
    print(trials.groupby("true power").mean().round(3).to_string())
    print(trials.mean().round(3).to_string())
