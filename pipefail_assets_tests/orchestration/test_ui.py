"""The real UI and daemon, driven as a person would in headless Chromium."""

import socket
import subprocess
import sys
import time
from dataclasses import replace

import dagster as dg
import pytest
from playwright.sync_api import expect

from pipefail_assets.orchestration.home import dagster_home
from pipefail_assets_tests.browser import PATIENCE_S, needs_chromium, open_page
from pipefail_assets_tests.studies import TOWN, drop, pipefail, published, simulated_study, status

WATCHER = """
import sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.bind"):
        address = arguments if event == "socket.getaddrinfo" else arguments[1]
        if isinstance(address, tuple):
            with open({log!r}, "a") as log:
                print(address[0], file=log)

sys.addaudithook(watch)
"""


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(1)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def ui(tmp_path):
    study = simulated_study(tmp_path, replace(TOWN, pipes=1_000))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # As a script's background job, which ignores SIGINT and must still stop when told to.
    ignore = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
    command = [sys.executable, "-c", f"{ignore}; from pipefail_assets.cli import main; main()"]
    with subprocess.Popen([*command, "ui", tmp_path, "--port", str(port)]) as server:
        try:
            wait_for(lambda: is_listening(port), "the UI")
            yield study, f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
            server.wait(PATIENCE_S)
    assert not is_listening(port)


@pytest.fixture
def watched_network(tmp_path_factory, monkeypatch):
    """A file with every host that any Python process started from here on looks up or calls."""
    folder = tmp_path_factory.mktemp("hooks")
    (folder / "sitecustomize.py").write_text(WATCHER.format(log=str(folder / "hosts")))
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return folder / "hosts"


@pytest.fixture
def page():
    with open_page("http://127.0.0.1:") as page:
        yield page


def materialise_all(page, address, years):
    page.goto(f"{address}/locations/pipefail/jobs/forecast")
    page.get_by_role("button", name="Materialize all").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_placeholder("ex:").fill(years)
    dialog.get_by_placeholder("ex:").press("Enter")
    dialog.get_by_role("button", name="Launch").click()
    dialog.wait_for(state="hidden")


@needs_chromium
def test_materialising_and_backfilling_in_the_ui_publishes_rankings(ui, page):
    study, address = ui

    with dg.DagsterInstance.from_config(str(dagster_home(study))) as instance:

        def has_published(year):
            assert not any(run.is_failure for run in instance.get_runs())
            return year in instance.get_materialized_partitions(dg.AssetKey("published"))

        materialise_all(page, address, "2022")
        wait_for(lambda: has_published("2022"), "the ranking of 2022")
        assert len(published(study, "from risk_rankings where forecast_year = 2022")) == 1_000

        materialise_all(page, address, "[2018...2020]")
        wait_for(lambda: has_published("2020"), "the backfill")
        whole_range = {
            "dagster/asset_partition_range_start": "2018",
            "dagster/asset_partition_range_end": "2020",
        }
        assert instance.get_runs_count(dg.RunsFilter(tags=whole_range)) == 1

    assert set(published(study, "from risk_rankings")["forecast_year"]) == {2018, 2019, 2020, 2022}
    assert set(published(study, "from backtest_scores")["forecast_year"]) == {2018, 2019, 2020}
    page.goto(f"{address}/assets/risk_rankings?view=partitions&partition=2019")
    (top,) = published(study, "from risk_rankings where forecast_year = 2019 and rank = 1")[
        "pipe_id"
    ]
    expect(page.get_by_text(top).first).to_be_visible(timeout=PATIENCE_S * 1000)


def test_the_daemon_retrains_on_a_dropped_batch_and_nothing_calls_out(watched_network, ui):
    study, _ = ui
    assert pipefail("run", study.folder).exit_code == 0
    ranks = "select pipe_id, rank from risk_rankings where forecast_year = 2022 and length_m > 50"
    before = published(study, ranks).set_index("pipe_id")["rank"].sort_values()
    failed = before.iloc[100:400:75]
    drop(
        study, "december.csv", "pipe_id,failure_date\n" + ",2021-12-20\n".join([*failed.index, ""])
    )

    def is_done():
        found = status(study)
        return found["batches"] and not found["needs_a_run"] and not found["running"]

    wait_for(is_done, "the sensor's run")
    assert status(study)["last_run"]["outcome"] == "published"
    assert (published(study, ranks).set_index("pipe_id")["rank"][failed.index] < failed).all()
    with dg.DagsterInstance.from_config(str(dagster_home(study))) as instance:
        assert instance.get_runs_count(dg.RunsFilter(tags={"dagster/sensor_name": "inbox"})) == 1
    assert set(watched_network.read_text().split()) - {"localhost", "::1"} == {"127.0.0.1"}


def test_a_taken_port_gets_a_message(town):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = pipefail("ui", town.folder, "--port", taken.getsockname()[1])
    assert result.exit_code == 1
    assert "is taken" in result.output
