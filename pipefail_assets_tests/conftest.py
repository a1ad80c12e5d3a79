import shutil

import pytest
from filelock import FileLock
from hypothesis import settings

from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.shortcuts import keeping_dagsters_history, take_shortcuts
from pipefail_assets_tests.studies import simulated_study

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shortcuts():
    with pytest.MonkeyPatch.context() as patch:
        take_shortcuts(patch)
        yield


@pytest.fixture(scope="session")
def finished_town(tmp_path_factory, worker_id):
    """Built once for all the test processes."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "town"
    with FileLock(f"{folder}.lock"), keeping_dagsters_history():
        if not folder.exists():
            run_study(simulated_study(folder))
    return folder


@pytest.fixture
def town(finished_town, tmp_path):
    """A copy of a simulated town, with records for 2010-2021, after a default run."""
    return Study.open(shutil.copytree(finished_town, tmp_path / "town"))
