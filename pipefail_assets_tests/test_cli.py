import subprocess
import sys
from dataclasses import replace

import pyogrio
import pytest
from click.testing import CliRunner

from pipefail_assets.cli import main
from pipefail_assets.intake.demo_study import create_demo_study
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.studies import pipefail, published, simulated_study


def test_help_imports_no_heavy_library():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from pipefail_assets.cli import main; main()",
    ]
    done = subprocess.run([*command, "run", "--help"], capture_output=True, text=True, check=True)
    assert "--years" in done.stdout
    imported = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"dagster", "pandas", "numpy", "sklearn", "lightgbm", "duckdb"}


def test_the_demo_ends_with_plain_lines(tmp_path):
    result = pipefail("demo", tmp_path / "demo", "--pipes", 1000)
    study = Study.open(tmp_path / "demo")
    for line in (
        "Read 1,0",
        "Backtest 2020-2024",
        "Forecast for 2025:",
        str(study.published_ranking),
    ):
        assert line in result.stdout
    assert "Building risk_rankings for 2025" in result.stderr
    assert len(published(study, "from risk_rankings where forecast_year = 2025")) == 1000

    create_demo_study(study.folder, simulate(Scenario(pipes=900)))
    assert pipefail("run", study.folder, "--up-to", "failures").exit_code == 0


def test_a_village_is_ranked_and_told_how_little_that_rests_on(tmp_path, every_file):
    village = replace(Scenario(), pipes=500, renewal_chance=0)
    study = simulated_study(
        tmp_path,
        village,
        failures=lambda log: log.sample(12, random_state=0).drop(columns=["x", "y"]),
        pipes=lambda pipes: pipes.drop(columns=["x", "y"]),
    )
    output = pipefail("run", tmp_path).stdout
    assert "rests on only 12 failures" in output
    assert "the credibility table stands in" in output
    assert "too few to judge the ranking by" in output
    ranking = published(study, "from risk_rankings where forecast_year = 2025")
    assert len(ranking) == 500
    assert "There is no map" in (study.out / "report.html").read_text(encoding="utf-8")
    assert len(pyogrio.read_dataframe(study.out / "pipefail.gpkg", layer="pipes")) == 500
    assert ranking["probability_1y"].between(0, 1, inclusive="neither").all()


def rewrite(name, change):
    def apply(study):
        file = study.folder / name
        file.write_text(change(file.read_text()))

    return apply


PIPES, FAILURES = "made_up_pipes.csv", "made_up_failures.csv"


@pytest.mark.parametrize(
    ("damage", "arguments", "message"),
    [
        (
            rewrite("pipefail.toml", lambda text: text.replace(PIPES, "m.csv")),
            [],
            "There is no file",
        ),
        (rewrite(PIPES, lambda text: text.replace("length_m", "len")), [], 'no column "length_m"'),
        (rewrite(FAILURES, lambda text: ""), [], "is empty"),
        (rewrite(FAILURES, lambda text: text.replace(",P0", ",Q0")), [], "no usable failure"),
        (rewrite(PIPES, lambda text: text.replace("P0", "Q0")), [], "no usable failure"),
        (
            rewrite("pipefail.toml", lambda text: text.replace("start =", "strat =")),
            [],
            '"strat" is not a setting. Did you mean "start"?',
        ),
        (lambda study: None, ["--years", "2020-2023"], "which allows 2011-2022"),
        (lambda study: None, ["--years", "1990"], "Cannot forecast 1990"),
        (lambda study: None, ["--up-to", "rankings"], 'Did you mean "risk_rankings"?'),
    ],
)
def test_bad_input_gets_one_message_and_harms_nothing(town, damage, arguments, message):
    before = {file: file.read_bytes() for file in town.out.iterdir()}
    damage(town)
    result = pipefail("run", town.folder, *arguments)
    assert result.exit_code == 1
    (line,) = (line for line in result.output.splitlines() if not line.startswith("["))
    assert line.startswith("Error: ")
    assert message in line
    assert {file: file.read_bytes() for file in town.out.iterdir()} == before


def test_a_name_that_the_output_cannot_hold_is_escaped(tmp_path):
    network = simulate(Scenario(pipes=300))
    network.pipes.to_csv(tmp_path / "pipes.csv", index=False)
    network.failures.to_csv(tmp_path / "log.csv", index=False)
    files = "--pipes", str(tmp_path / "pipes.csv"), "--failures", str(tmp_path / "log.csv")
    result = CliRunner(charset="cp1252").invoke(main, ["init", str(tmp_path / "Łomża"), *files])
    assert result.exit_code == 0
    assert r"\u0141om\u017ca" in result.stdout
