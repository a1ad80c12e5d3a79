import pytest

from pipefail_assets.orchestration.resource import open_warehouse
from pipefail_assets.training import sampling


def test_weights_undo_the_sampling(town, monkeypatch):
    for name, value in {"MOST_QUIET_ROWS": 4_000, "MOST_FAILED_ROWS": 200}.items():
        monkeypatch.setattr(sampling, name, value)
    with open_warehouse(town) as warehouse:
        warehouse.db.register("sample_rows", sampling.sample_pipe_years(warehouse.db, 2021, 0))
        rows, length, failures = warehouse.row(
            """
            select count(*), sum(weight * length_m), sum(weight * (failures is not null)::int)
            from sample_rows join pipes using (pipe_key)
            left join labels on labels.pipe_key = pipes.pipe_key
                and forecast_year = snapshot_year and horizon = 1
            """
        )
        every = warehouse.row(
            "select count(*), sum(length_m) from snapshots where forecast_year < 2021"
        )
        (failed,) = warehouse.row(
            "select count(*) from labels where horizon = 1 and forecast_year < 2021"
        )
    assert rows < every[0] / 5
    assert length == pytest.approx(every[1], rel=0.05)
    assert failures == pytest.approx(failed, rel=0.1)
