"""Runs that are killed, that run out of disk, or that start together."""

import random
import shutil
import subprocess
import sys
import time

import pandas as pd
import pytest

from pipefail_assets_tests.studies import PIPEFAIL, drop, pipefail, published, status

BATCH = "pipe_id,failure_date\nP0001500,2021-06-15"
QUICKLY = ["--years", "2022", "--up-to", "risk_rankings"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}


def assert_whole(study):
    headline = published(study, "from risk_rankings where forecast_year = 2022 order by rank")
    assert pd.read_csv(study.published_ranking)["pipe_id"].tolist() == headline["pipe_id"].tolist()
    assert len(headline) == 3000


def assert_recovers(study):
    assert pipefail("run", study.folder, *QUICKLY).exit_code == 0
    assert_whole(study)
    assert [batch["state"] for batch in status(study)["batches"]] == ["taken in"]
    assert len(published(study, "from failures where file_name like 'a.csv%'")) == 1


def test_killed_runs_need_no_repair(town):
    drop(town, "a.csv", BATCH)
    for step in ("Building failures", "with dbt", "Building models", "Publishing"):
        with subprocess.Popen([*PIPEFAIL, "run", town.folder, *QUICKLY], **QUIET) as run:
            assert any(step in line for line in run.stderr)
            time.sleep(random.Random(step).random() / 10)
            run.kill()
        assert_whole(town)
        assert status(town)["last_run"]["outcome"] == "interrupted"
    assert_recovers(town)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_run_that_cannot_write_says_so_and_a_broken_cache_is_rebuilt(town):
    drop(town, "a.csv", BATCH)
    shutil.rmtree(town.cache)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))"
    done = subprocess.run(
        [sys.executable, "-c", f"{limit}; {PIPEFAIL[-1]}", "run", town.folder], **QUIET
    )
    assert done.stderr.splitlines()[-1].startswith("Error: The disk is full")
    assert_whole(town)
    town.warehouse_file.write_bytes(b"half a header")
    assert_recovers(town)


def test_two_runs_at_once_take_turns(town):
    drop(town, "a.csv", BATCH)
    runs = [subprocess.Popen([*PIPEFAIL, "run", town.folder, *QUICKLY], **QUIET) for _ in range(2)]
    told = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert sum("Building failures" in text for text in told) == 1
    assert_recovers(town)
