"""The gate on a real city's files, and on villages, without a ranking."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pipefail_assets.gate.judging import findings_of
from pipefail_assets.gate.profile import ATTRIBUTES, Profile
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.studies import (
    NO_WAITING,
    SHARED,
    drop,
    needs_real_data,
    pipefail,
    started,
)

PLAIN = SHARED / "data" / "kitchener" / "plain"


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    folder = tmp_path_factory.mktemp("city")
    log = pd.read_csv(PLAIN / "failures.csv")
    log[log["failure_date"] < "2019"].to_csv(folder / "log.csv", index=False)
    started(folder, PLAIN / "pipes.csv", folder / "log.csv")
    with (folder / "pipefail.toml").open("a") as settings:
        settings.write(NO_WAITING)
    assert pipefail("run", folder, "--up-to", "failures").exit_code == 0
    return folder


def three_times(log):
    log = log[log["failure_date"].dt.year == 2019]
    return pd.concat(
        log.assign(
            failure_id=log["failure_id"] + 10**5 * n,
            failure_date=log["failure_date"] + pd.Timedelta(days=n),
        )
        for n in range(3)
    )


def renumbered(pipes):
    blurred = pipes["length_m"].round()
    return pipes.assign(pipe_id=pipes.index + 10**7, length_m=blurred).drop(
        columns=["street_id", "x", "y"]
    )


@needs_real_data
@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("pipes", lambda p: p.assign(length_m=p["length_m"] / 0.3048), "feet"),
        ("pipes", lambda p: p.assign(diameter_mm=p["diameter_mm"] / 25.4), "inches"),
        ("pipes", lambda p: p.assign(install_date=p["install_date"][::2]), "50% .* install date"),
        ("pipes", lambda p: p[p.index % 3 > 0], "Part of the network seems to be missing"),
        ("pipes", renumbered, "renumbered"),
        ("failures", three_times, "2019-01-01 .* more than once"),
        (
            "failures",
            lambda log: log[log["failure_date"] >= "2019-07"],
            "January 2019 to June 2019",
        ),
    ],
)
def test_a_broken_export_is_held_with_its_cause(city, tmp_path, file, damage, cause):
    study = Study.open(shutil.copytree(city, tmp_path / "city"))
    rows = pd.read_csv(PLAIN / f"{file}.csv", parse_dates=["failure_date"] * (file == "failures"))
    drop(study, "export.csv", damage(rows))
    result = pipefail("run", study.folder, "--up-to", "failures")
    assert result.exit_code == 1
    assert re.search(f"(?s)is held.*{cause}", result.stderr, re.IGNORECASE)


def profile_of(network, year):
    pipes, log, end = network.pipes, network.failures, f"{year}-12-31"
    pipes = pipes[(pipes["install_date"] <= end) & ~(pipes["retired_date"] <= end)]
    return Profile(
        pipes=pipes.assign(install_year=pipes["install_date"].dt.year, former_id=None),
        failures=log[log["failure_date"] <= end].assign(date_is_partial=False),
        rankings=pd.DataFrame({"forecast_year": []}),
        first_day=str(network.first_day),
        last_day=end,
        missing=dict.fromkeys([*ATTRIBUTES.values(), "soil"], 0),
        stated_end=None,
        recipe=[],
        batches={},
        named="",
        implausible=None,
    )


def failed_checks(now, before):
    return {finding.name for finding in findings_of(now, before)[0] if not finding.passed}


CITY = simulate(Scenario(pipes=8_000, severity=3, seed=2))


def ranked(profile, year, rates=CITY.true_rates):
    rows = profile.pipes[["pipe_id", "length_m"]].assign(forecast_year=year)
    rows["failures_per_km_year"] = rows["pipe_id"].map(rates).fillna(0) + 0.001
    rows = rows.sort_values("failures_per_km_year", ascending=False)
    rows["expected_failures"] = rows["failures_per_km_year"] * rows["length_m"] / 1000
    return replace(
        profile,
        rankings=rows.assign(length_share=rows["length_m"].cumsum() / rows["length_m"].sum()),
    )


BEFORE, NOW = ranked(profile_of(CITY, 2023), 2024), ranked(profile_of(CITY, 2024), 2025)
IS_NEW = NOW.failures["failure_date"] >= "2024"
SHUFFLED = CITY.true_rates.set_axis(np.random.default_rng(0).permutation(CITY.true_rates.index))


def with_failures(**columns):
    return replace(NOW, failures=NOW.failures.assign(**columns))


@pytest.mark.parametrize(
    ("now", "checks"),
    [
        (NOW, set()),
        (ranked(NOW, 2025, SHUFFLED), {"top_of_the_ranking"}),
        (
            ranked(NOW, 2025, CITY.true_rates * 0 + 1e-4 * np.arange(8000) / 8000 + 1),
            {"top_of_the_ranking", "distributions"},
        ),
        (
            with_failures(pipe_id=NOW.failures["pipe_id"].mask(IS_NEW)),
            {"match_rate", "last_forecast"},
        ),
        (
            with_failures(
                pipe_id=NOW.failures["pipe_id"].mask(
                    IS_NEW, "P" + NOW.failures["failure_id"].astype(str).str.zfill(7)
                )
            ),
            {"last_forecast"},
        ),
        (replace(NOW, failures=NOW.failures[NOW.failures.index % 2 == 0]), {"failure_counts"}),
        (replace(NOW, missing=NOW.missing | {"soil": 1}), {"missing_values"}),
        (profile_of(CITY, 2020), {"failure_counts", "pipe_ids"}),
        (
            replace(
                NOW, pipes=NOW.pipes.assign(material=NOW.pipes["material"].replace("DI", "CI"))
            ),
            {"pipe_ids", "distributions"},
        ),
    ],
)
def test_each_check_sees_its_own_fault(now, checks):
    assert failed_checks(now, BEFORE) == checks


@pytest.mark.parametrize(
    ("first", "checks"),
    [
        (NOW, set()),
        (replace(NOW, pipes=NOW.pipes.assign(diameter_mm=15)), {"units"}),
        (replace(NOW, pipes=NOW.pipes.assign(length_m=0.06)), {"units"}),
        (replace(NOW, pipes=NOW.pipes.assign(length_m=1)), {"failure_counts"}),
        (replace(NOW, missing=NOW.missing | {"a material": 0.5}), {"missing_values"}),
        (with_failures(pipe_id=NOW.failures["pipe_id"].where(IS_NEW)), {"match_rate"}),
    ],
)
def test_a_first_run_is_held_to_plausible_ranges(first, checks):
    assert failed_checks(first, None) == checks


def test_a_withdrawal_excuses_nothing_but_itself():
    before = replace(BEFORE, batches={"1": "a"})
    shrunk = replace(BEFORE, pipes=BEFORE.pipes[::2])
    assert failed_checks(shrunk, before) == set()
    for changed in ({"batches": {"2": "b"}}, {"named": "another file"}):
        assert "total_length" in failed_checks(replace(shrunk, **changed), before)


def test_an_older_export_does_not_pass_for_the_newest():
    assert failed_checks(replace(NOW, pipes=profile_of(CITY, 2021).pipes), BEFORE) == {"pipe_ids"}


def test_villages_raise_at_most_one_false_alarm_in_a_hundred_years(monkeypatch):
    # Evidently holds nothing under a thousand pipes, and its report would take most of the time.
    monkeypatch.setattr("pipefail_assets.gate.judging.drift", lambda now, before: ([], None))
    alarms = 0
    for seed in range(10):
        village = simulate(Scenario(pipes=500, seed=seed))
        years = [
            ranked(profile_of(village, year), year + 1, village.true_rates)
            for year in range(2014, 2025)
        ]
        alarms += sum(map(bool, map(failed_checks, years[1:], years)))
    assert alarms <= 1
