"""Files as cities publish them."""

from collections import Counter

import geopandas
import numpy as np
import pandas as pd
import pytest

from pipefail_assets.intake.pipes import clean_pipes
from pipefail_assets_tests.studies import SHARED, intake_of, needs_real_data, started

pytestmark = needs_real_data

FORMATS, KITCHENER = SHARED / "data" / "formats", SHARED / "data" / "kitchener"
PLAIN = KITCHENER / "plain"


def test_akrons_mains(tmp_path):
    (tmp_path / "f.csv").write_text("pipe_id,failure_date\n622347,2011-02-13")
    study = started(tmp_path, FORMATS / "akron_mains" / "data_600.shp", tmp_path / "f.csv")
    inventories = clean_pipes(study)
    reasons = Counter(inventories.account["reason"].fillna("used"))
    assert reasons == {"used": 599, "left out by the filter on MAIN_TYPE": 1}
    pipe = inventories.pipes.set_index("pipe_id").loc["622347"]
    assert (pipe.material, pipe.install_year) == ("CI", 1955)
    assert (pipe.diameter_mm, pipe.length_m) == pytest.approx((6 * 25.4, 355 * 0.3048))
    assert (pipe.longitude, pipe.latitude) == pytest.approx((-81.56, 41.12), abs=0.01)


@pytest.mark.parametrize(
    ("name", "answers", "centre", "count", "days", "impossible"),
    [
        (
            "toronto_breaks.xlsx",
            {"crs": '"EPSG:7991"'},
            (-79.42, 43.73),
            35_465,
            "1990-01-01 2016-12-31",
            [15663, 30450, 30469, 30470],
        ),
        ("toronto_breaks_wgs84.zip", {}, (-79.42, 43.73), 35_465, "1990-01-01 2016-12-31", []),
        (
            "syracuse_breaks.csv",
            {},
            (-76.14, 43.05),
            3_042,
            "2004-01-03 2019-05-22",
            [2933, 2934, 2935, 2936],
        ),
    ],
)
def test_logs_that_name_no_pipe(tmp_path, name, answers, centre, count, days, impossible):
    (tmp_path / "p.csv").write_text(
        "pipe_id,material,diameter_mm,length_m,install_date,lon,lat\n"
        "A,CI,150,9000,1950,{},{}".format(*centre)
    )
    log = intake_of(started(tmp_path, tmp_path / "p.csv", FORMATS / name, **answers))[1]
    assert len(log.account) == count
    assert f"{log.failures['failure_date'].min().date()} {log.period.end}" == days
    assert tuple(log.failures[["longitude", "latitude"]].median()) == pytest.approx(
        centre, abs=0.01
    )
    assert (
        log.account.query("reason == 'impossible coordinates'")["row_number"].tolist() == impossible
    )


def test_failures_find_real_lines_without_their_ids(tmp_path):
    mains = geopandas.read_file(KITCHENER / "some_mains.geojson")["WATMAINID"].astype(str)
    log = pd.read_csv(PLAIN / "failures.csv", dtype=str)
    log = log[log["pipe_id"].isin(mains)]
    log.drop(columns="pipe_id").to_csv(tmp_path / "hidden.csv", index=False)
    study = started(
        tmp_path, KITCHENER / "some_mains.geojson", tmp_path / "hidden.csv", crs='"EPSG:26917"'
    )
    inventories, found = intake_of(study)
    truth = log.merge(inventories.pipes, on="pipe_id").set_index("failure_id")
    is_own = pd.to_datetime(truth["failure_date"]) >= truth["install_date"]
    charged = found.failures.set_index("failure_id")["pipe_key"].reindex(truth.index)
    assert (is_own.sum(), (~is_own).sum()) == (253, 37)
    assert (charged == truth["pipe_key"])[is_own].sum() >= 0.97 * 253
    assert charged[~is_own].isna().all()


def test_three_exports_make_one_history(tmp_path):
    exports = sorted(KITCHENER.glob("export-*/Water_Mains.csv"))
    study = started(
        tmp_path, exports, exports[-1].with_name("Water_Main_Breaks.csv"), length_unit='"m"'
    )
    inventories, log = intake_of(study)
    serving = inventories.pipes[inventories.pipes["retired_date"].isna()]
    assert serving["inventory"].value_counts(sort=False).tolist() == [15_551, 15_903, 16_062]
    changes = inventories.changes
    assert 0 < (changes["change"] == "replaced").sum() < 10
    assert changes["detail"].str.startswith("install_year").sum() > 440
    assert log.failures["pipe_key"].count() > 2_100


@pytest.mark.parametrize(("hidden", "aim"), [("pipe_id", 0.3), ("street_id", 0.55)])
def test_hidden_install_years_are_imputed_well(tmp_path, hidden, aim):
    pipes = pd.read_csv(PLAIN / "pipes.csv", dtype=str).set_index("pipe_id", drop=False)
    years, units = pipes["install_date"].str[:4].astype(float), pipes[hidden].dropna().unique()
    chosen = np.random.default_rng(7).choice(units, len(units) // 10, replace=False)
    is_hidden = pipes[hidden].isin(chosen)
    pipes["install_date"] = pipes["install_date"].mask(is_hidden)
    pipes.to_csv(tmp_path / "p.csv", index=False)
    study = started(tmp_path, tmp_path / "p.csv", PLAIN / "failures.csv")
    imputed = clean_pipes(study).pipes.set_index("pipe_id")["install_year"]
    medians = years.mask(is_hidden).groupby(pipes["material"]).transform("median")
    error, of_medians = ((guess - years).abs()[is_hidden].mean() for guess in (imputed, medians))
    assert error <= aim * of_medians
