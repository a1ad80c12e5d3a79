"""Rankings beside the plain recipe of ../shared/yardstick, on the same files, as whole processes.

uv run python benchmarks/yardstick.py 2020-2024 120000 937000   # simulated networks of these sizes
uv run python benchmarks/yardstick.py 2014-2023 path/to/folder  # the plain form
"""

import sys
import tempfile
from pathlib import Path

from measuring import PIPEFAIL, measure
from whole_run import new_study

RECIPE = Path(__file__).parents[2] / "shared" / "yardstick" / "plain_recipe.py"


def benchmark(years: str, source: str, scratch: Path) -> None:
    study, files = new_study(source, scratch)
    only_rankings = ["--years", years, "--up-to", "risk_rankings"]
    own = measure("pipefail", [*PIPEFAIL, "run", str(study.folder), *only_rankings])
    arguments = [str(RECIPE), str(files), years, str(scratch / "plain.parquet")]
    plain = measure("the plain recipe", [sys.executable, *arguments])
    print(
        f"  {own.seconds / plain.seconds:.2f} of its time, {own.peak / plain.peak:.2f} of its "
        "memory"
    )


if __name__ == "__main__":
    for argument in sys.argv[2:] or sys.exit(__doc__):
        with tempfile.TemporaryDirectory() as temporary:
            benchmark(sys.argv[1], argument, Path(temporary))
