import logging
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

from pipefail_assets.errors import StudyError
from pipefail_assets.fingerprints import run_if_same_code
from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.studies import published

RANKINGS = "from risk_rankings order by forecast_year, rank"


def backfill_on(town, address):
    settings = town.folder / "pipefail.toml"
    settings.write_text(f'{settings.read_text()}[machine]\ncluster = "{address}"\n')
    with open_warehouse(town) as warehouse:
        warehouse.forget_versions(["models", "risk_rankings", "published"])
    run_study(Study.open(town.folder), range(2017, 2023), "risk_rankings")


def stop_a_worker_midway(cluster):
    """Once a fit has come back, kill a worker that is at another."""
    with Client(cluster, set_as_default=False) as client:
        for _ in range(6000):
            busy = [address for address, tasks in client.processing().items() if tasks]
            if busy and sum(
                client.run(lambda dask_worker: dask_worker.state.executed_count).values()
            ):
                nanny = next(n for n in cluster.workers.values() if n.worker_address == busy[0])
                psutil.Process(nanny.pid).kill()
                return busy[0]
            time.sleep(0.02)
    raise AssertionError("No worker was busy")


@pytest.mark.filterwarnings("ignore")  # Dask's own, as it loses a worker
def test_a_backfill_on_a_cluster_that_loses_a_worker_gives_the_local_rankings(town):
    local = published(town, RANKINGS)
    quiet = {
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.CRITICAL,
        "threads_per_worker": 1,
    }
    with (
        LocalCluster(n_workers=2, host="127.0.0.1", **quiet) as cluster,
        ThreadPoolExecutor() as aside,
    ):
        stopped = aside.submit(stop_a_worker_midway, cluster)
        backfill_on(town, cluster.scheduler_address)
        assert stopped.result() not in cluster.scheduler.workers
    pd.testing.assert_frame_equal(published(town, RANKINGS), local, check_exact=True)


@pytest.mark.filterwarnings("ignore")
def test_an_unreachable_cluster_gets_a_clear_message(town, monkeypatch):
    monkeypatch.setattr("pipefail_assets.orchestration.cluster._PATIENCE_S", 0.5)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(
            StudyError, match=r"Cannot reach the Dask cluster at tcp://127\.0\.0\.1"
        ):
            backfill_on(town, f"tcp://127.0.0.1:{not_listening.getsockname()[1]}")


def test_a_worker_with_other_code_refuses_to_fit():
    with pytest.raises(StudyError, match="another version"):
        run_if_same_code("other", b"")
