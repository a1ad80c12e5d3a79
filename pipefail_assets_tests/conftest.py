import shutil

import pytest
from filelock import FileLock
from hypothesis import settings

from pipefail_assets.orchestration.launch import run_study
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.shortcuts import (
    keeping_dagsters_history,
    take_shortcuts,
    writing_every_file,
)
from pipefail_assets_tests.studies import simulated_study

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SLOWEST_FIRST = (
    *("test_ui", "test_real_data", "test_no_leak", "test_crashes", "test_unattended"),
    *("test_further_features", "test_compare", "test_holding", "test_contract", "test_outputs"),
    *("test_cli", "test_cluster", "test_assets", "test_default", "test_publishing"),
)


def pytest_collection_modifyitems(items):
    """So that no process is left with a long file at the end."""
    place = {name: number for number, name in enumerate(SLOWEST_FIRST)}
    items.sort(key=lambda item: place.get(item.path.stem, len(place)))


@pytest.fixture(scope="module")
def every_file(shortcuts):
    with writing_every_file():
        yield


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
