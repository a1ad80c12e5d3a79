"""One study in feet and degrees, whose ids and streets try to be markup and formulas."""

from dataclasses import replace
from functools import partial

import geopandas
import numpy as np
import openpyxl
import pandas as pd
import pytest
import shapely

from pipefail_assets.report.aside import writing_aside
from pipefail_assets.report.workbook import write_workbook
from pipefail_assets.simulation.layout import lines_of
from pipefail_assets.simulation.network import simulate
from pipefail_assets_tests.browser import needs_chromium, open_page
from pipefail_assets_tests.studies import TOWN, built, pipefail, published, written_study

ODD_IDS = ["=1+1", "</script><img src=x onerror=\"console.error('run')\">", 'O\'Brien & "co"']
ODD_STREET = '=<B>MAIN</B> "ST" $1$'
SETTINGS = """
end = 2021-12-31
[forecast]
peers = ["oldest_first"]
[experts.pe]
shape = 2
scale_years = 60
[costs]
currency = "$"
repair = { 4 = 1000, 8 = 3000 }
renewal = 100
surface = { column = "cover", factors = { rock = 2 } }
[[consequences]]
name = "customers"
column = "homes"
each = 10
[[consequences]]
name = "hospital"
file = "sites.csv"
crs = "EPSG:32635"
columns = { x = "x", y = "y" }
within_m = 1
each = 500000
[[consequences]]
name = "meters"
file = "sites.csv"
crs = "EPSG:32635"
columns = { x = "x", y = "y" }
column = "meters"
take = "sum"
each = 7
[plan]
include = ["=1+1", "nowhere"]
not_ours = { owner = ["02"] }
street_name = "name"
road_works = { streets = { "1" = 2023 }, saving = 0.5 }
"""


@pytest.fixture(scope="module")
def network():
    network = simulate(replace(TOWN, pipes=1500, severity=5, renewal_chance=0))
    old = network.pipes.query("install_date < '2000' and length_m > 60")["pipe_id"][:3]
    names = dict(zip(old, ODD_IDS, strict=True))
    pipes = network.pipes.replace({"pipe_id": names})
    return replace(network, pipes=pipes, failures=network.failures.replace({"pipe_id": names}))


@pytest.fixture(scope="module")
def planned(network, tmp_path_factory, every_file):
    pipes, folder = network.pipes, tmp_path_factory.mktemp("planned")
    lines = geopandas.GeoSeries(lines_of(pipes), crs=32635).to_crs(4326)
    export = pipes.drop(columns=["x", "y", "from_node", "to_node"]).assign(
        length_m=pipes["length_m"] / 0.3048,
        diameter_mm=pipes["diameter_mm"] // 25,
        shape=lines.to_wkt(rounding_precision=9),
        name=np.where(
            pipes["pipe_id"] == ODD_IDS[0], ODD_STREET, "Road " + pipes["street_id"].astype(str)
        ),
        owner=np.where(pipes["zone"] == 2, "02", "01"),
        cover=np.where(pipes["pipe_id"] == ODD_IDS[0], "Rock", "clay"),
        homes=pipes.index % 5,
    )
    sites = pipes[pipes["pipe_id"] == ODD_IDS[1]][["x", "y"]]
    pd.concat([sites.assign(meters=n) for n in (3, 4)]).to_csv(folder / "sites.csv", index=False)
    study = written_study(
        folder,
        export.to_csv(index=False),
        network.failures[["pipe_id", "failure_date"]].to_csv(index=False),
        of_pipes='crs = "EPSG:4326"\nlength_unit = "ft"\ndiameter_unit = "in"\n'
        'columns = { geometry = "shape", street_id = "street_id" }',
        more=SETTINGS.replace('"nowhere"', '"nowhere", "' + pipes["pipe_id"][1] + '"'),
    )
    result = pipefail("plan", folder, "--budget", "0.5M", "--years", 2)
    assert result.exit_code == 0, result.output
    return study, result.stdout


def test_the_plan_follows_the_settings(network, planned):
    study, said = planned
    pipes = network.pipes.assign(homes=network.pipes.index % 5).set_index("pipe_id")
    risks = published(study, "from pipe_risks join risk_rankings using (forecast_year, pipe_id)")
    risks = risks.set_index("pipe_id")
    repair = np.interp(pipes["diameter_mm"] // 25, [4, 8], [1000, 3000]) * (
        1 + (pipes.index == ODD_IDS[0])
    )
    due = repair + 10 * pipes["homes"] + (500_000 + 7 * 7) * (pipes.index == ODD_IDS[1])
    np.testing.assert_allclose(risks["consequence"], due[risks.index])
    np.testing.assert_allclose(risks["risk"], risks["expected_failures"] * risks["consequence"])

    plan = published(study, "from renewal_plan").set_index("pipe_id")
    projects = published(study, "from plan_projects").set_index("project")
    assert {*ODD_IDS[:2]} <= {*plan.index}
    assert (pipes["zone"][plan.index] != 2).all()
    share = np.where(plan.index == ODD_IDS[0], 2, 1) * np.where(plan["street"] == "ROAD 1", 0.5, 1)
    np.testing.assert_allclose(plan["cost"], plan["length_m"] / 0.3048 * 100 * share, atol=0.02)
    assert {*plan["year"][plan["street"] == "ROAD 1"]} == {2023}
    np.testing.assert_allclose(projects["cost"], plan.groupby("project")["cost"].sum() + 10_000)
    assert projects.groupby("year")["cost"].sum().between(490_000, 500_000).tolist() == [True] * 2
    assert "1 id named no pipe in service: nowhere." in said
    assert "do not give them: new pipes, discount rate, site cost, least length." in said
    assert "PE pipes would have failed" in said
    assert (study.out / "expert_opinion.png").exists()
    assert "homes" not in published(study, "from pipe_features")


def test_each_file_has_the_databases_figures_and_keeps_text_as_text(network, planned):
    study, _ = planned
    book = openpyxl.load_workbook(study.out / "renewal_plan.xlsx")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    sheets = pd.read_excel(study.out / "renewal_plan.xlsx", None)
    projects = published(study, "from plan_projects order by project")
    np.testing.assert_allclose(sheets["Projects"]["cost"], projects["cost"])
    np.testing.assert_allclose(sheets["Projects"]["length (ft)"] * 0.3048, projects["length_m"])
    assert ODD_STREET in sheets["Pipes to renew"]["street"].array
    ranking = published(study, "from risk_rankings where forecast_year = 2022 order by rank")
    assert sheets["Top pipes"]["pipe id"].tolist() == ranking["pipe_id"].tolist()
    rows = pd.read_csv(study.out / "renewal_plan.csv").set_index("pipe_id")
    assert rows["street"]["'=1+1"] == f"'{ODD_STREET}"

    layer = geopandas.read_file(study.out / "pipefail.gpkg", layer="pipes").sort_values("rank")
    assert layer.crs == "EPSG:4326"
    assert layer["expected_failures"].tolist() == ranking["expected_failures"].tolist()
    places = network.pipes.set_index("pipe_id").loc[layer["pipe_id"], ["x", "y"]]
    assert shapely.distance(layer.to_crs(32635).centroid.array, shapely.points(places)).max() < 0.01
    drawn = geopandas.read_file(study.out / "pipefail.gpkg", layer="projects").to_crs(32635)
    np.testing.assert_allclose(drawn.length, projects["length_m"], atol=0.05)
    styles = geopandas.read_file(study.out / "pipefail.gpkg", layer="layer_styles")
    assert all(f'value="{band}"' in styles["styleQML"][0] for band in layer["risk_band"].unique())


@needs_chromium
def test_the_report_works_offline_and_finds_a_pipes_reasons(planned):
    (study, _), errors = planned, []
    totals = published(study, "from plan_totals").iloc[0]
    reasons = published(study, "from reasons").set_index("pipe_id")
    with open_page((study.out / "report.html").as_uri()) as page:
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto((study.out / "report.html").as_uri())
        answer = page.inner_text("#answer")
        for figure in (
            f"${totals['cost']:,.0f}",
            f"{totals['length_m'] / 1609.344:.2f} mi",
            "oldest tenth",
            "over 2 years",
        ):
            assert figure in answer
        for pipe_id in ODD_IDS:
            page.fill("#pipe-id", pipe_id.lower())
            page.press("#pipe-id", "Enter")
            assert page.inner_text("#pipe h3") == f"Pipe {pipe_id}"
            shown = [
                text.partition(" (risk")[0] for text in page.locator("#pipe li").all_inner_texts()
            ]
            assert shown == reasons.loc[pipe_id].filter(like="reason").tolist()
        page.fill("#pipe-id", "none such")
        page.press("#pipe-id", "Enter")
        assert "No pipe here" in page.inner_text("#pipe")
        page.click("#map")  # which the search left on its last pipe
        assert page.inner_text("#pipe h3") == f"Pipe {ODD_IDS[-1]}"
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert errors == []


def test_reasons_and_explain_tell_the_pipes_own_facts(network, planned):
    study, _ = planned
    counts = network.failures.groupby("pipe_id")["failure_date"].agg(["size", "min"])
    worst, (count, first) = counts["size"].idxmax(), counts.loc[counts["size"].idxmax()]
    said = pipefail("explain", study.folder, worst.lower()).stdout
    for fact in (
        f"{count} failures since {first.year}",
        f"{first:%Y-%m-%d}",
        " in, ",
        "per mi and year",
    ):
        assert fact in said
    life = published(
        study, f"from survival_forecasts where forecast_year = 2022 and pipe_id = '{worst}'"
    )
    assert f"{life['survival_10y'][0]:.1%}" in said
    assert 'Did you mean "=1+1"' in pipefail("explain", study.folder, "=1+2").output
    reasons = published(study, "from reasons join risk_rankings using (forecast_year, pipe_id)")
    assert (reasons.nsmallest(50, "rank")["effect_1"] > 1).all()
    assert reasons.nlargest(50, "rank")["reason_1"].str.contains("of the network's rate").all()


def test_a_budget_stays_in_force_and_one_too_small_says_what_the_cheapest_costs(town, every_file):
    for budget, message in (("1.500", "write it like"), ("0", "greater than 0")):
        assert message in pipefail("plan", town.folder, "--budget", budget).output
    result = pipefail("plan", town.folder, "--budget", "20,000")
    assert built(result) == {"renewal_plan for 2022"}
    assert "too small for any project: the cheapest takes 40,0" in result.stdout
    assert "the cheapest takes" in (town.out / "report.html").read_text(encoding="utf-8")
    assert built(pipefail("run", town.folder)) == set()


def test_a_sheet_that_is_cut_says_where_the_rest_is(tmp_path):
    write_workbook(
        tmp_path / "a.xlsx",
        [("Long", pd.DataFrame({"n": ["<r>&</r>", *range(1, 9)]}))],
        3,
        "See the rest.",
    )
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "a.xlsx")["Long"].values]
    assert cells == ["n", "<r>&</r>", 1, 2, None, "Only the first 3 rows are here. See the rest."]


def test_a_file_that_fails_on_the_other_core_fails_the_block(tmp_path):
    write = partial(write_workbook, sheets=[("a/b", pd.DataFrame())], most_rows=1, the_rest="")
    with (
        pytest.raises(RuntimeError, match="InvalidWorksheetName"),
        writing_aside(tmp_path / "a.xlsx", write),
    ):
        pass
