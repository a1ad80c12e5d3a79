"""`pipefail check`, on a town whose files have known faults."""

from dataclasses import replace

import dagster as dg
import pandas as pd
import pytest

from pipefail_assets.orchestration.home import dagster_home
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.shortcuts import keeping_dagsters_history
from pipefail_assets_tests.studies import TOWN, pipefail, simulated_study, written_study


def faulty_pipes(pipes):
    pipes["grade"] = pipes.index % 2
    pipes.loc[5, ["pipe_id", "install_date"]] = "=1+1", pd.NaT
    pipes.loc[6, "pipe_id"] = None
    pipes.loc[7, "y"] = 12.0
    return pipes


def faulty_failures(failures):
    failures = failures[~failures["failure_date"].between("2016-01-01", "2016-06-30")].copy()
    failures.loc[failures.index[60:360:10], "failure_date"] = pd.Timestamp("2018-07-07")
    failures.loc[failures.index[:50], "pipe_id"] = None
    return failures


@pytest.fixture(scope="module")
@keeping_dagsters_history()
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checked")
    study = simulated_study(
        folder, replace(TOWN, severity=5), pipes=faulty_pipes, failures=faulty_failures
    )
    pipes, log = (
        pd.read_csv(study.path_of(s)) for s in (study.settings.pipes, study.settings.failures)
    )
    pipes["grade"] += 5 * pipes["pipe_id"].isin(log["pipe_id"].dropna())
    pipes.to_csv(study.path_of(study.settings.pipes), index=False)
    settings = folder / "pipefail.toml"
    settings.write_text(
        settings.read_text().replace('# features = ["joint"]', 'features = ["grade"]')
    )
    return Study.open(folder), pipefail("check", folder)


def test_the_terminal_names_each_fault_and_nothing_is_trained(checked):
    study, result = checked
    assert result.exit_code == 0
    warnings = [line for line in result.stdout.splitlines() if line.startswith("  LOOK")]
    expected = ["no pipe id (1)", "row 9", "2016-01 to 2016-06", "2018-07-07 (2", "failures: grade"]
    assert len(warnings) == len(expected)
    assert all(part in line for part, line in zip(expected, warnings, strict=True))
    assert "Enough to forecast" in result.stdout
    assert "models" not in result.stderr
    assert not study.out.exists()


def test_the_workbook_lists_the_rows(checked):
    sheets = pd.read_excel(checked[0].check_workbook, None, engine="openpyxl")
    fixes = sheets["Rows to fix"].query("`file name` == 'made_up_pipes.csv'")
    assert dict(zip(fixes["row number"], fixes["remark"], strict=True)) == {
        7: "no install_date",
        8: "no pipe id",
        9: "impossible coordinates",
    }
    # A formula would be read back as its value.
    assert sheets["Imputed"][["pipe id", "install year imputed"]].to_numpy().tolist() == [
        ["=1+1", True]
    ]
    assert sheets["Matched"]["match method"].tolist() == ["place"] * 50
    years = sheets["Failures per year"].set_index("year")
    assert years.index[years["on bulk edit days"] > 0].tolist() == [2018]


def test_the_findings_are_asset_checks(checked):
    findings = pd.read_excel(checked[0].check_workbook, "Findings", engine="openpyxl")
    with dg.DagsterInstance.from_config(str(dagster_home(checked[0]))) as instance:
        for asset, verdict, message, name in findings.to_numpy():
            key = dg.AssetCheckKey(dg.AssetKey(asset), name)
            evaluation = instance.get_latest_asset_check_evaluation_record(key).evaluation
            assert (evaluation.passed, evaluation.metadata["found"].value) == (
                verdict == "ok",
                message,
            )
    assert len(findings) == 14


def test_a_clean_town_passes_and_a_hamlet_has_too_little(town, tmp_path):
    assert "LOOK" not in pipefail("check", town.folder).stdout
    hamlet = written_study(tmp_path / "hamlet")
    assert "Not enough for the full forecaster" in pipefail("check", hamlet.folder).stdout
