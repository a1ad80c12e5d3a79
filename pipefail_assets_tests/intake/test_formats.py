import http.server
import json
import re
import shutil
import threading
import zipfile

import pandas as pd
import pytest
import shapely
import xlsxwriter

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.files import limits
from pipefail_assets.intake.files.formats import read_table
from pipefail_assets.intake.files.table import Request
from pipefail_assets.intake.pipes import clean_pipes
from pipefail_assets_tests.intake.saving import SUFFIXES, UTM, layers, save
from pipefail_assets_tests.studies import intake_of, pipefail, started

PIPES, FAILURES = layers()
OF_A_PIPE = [
    *("pipe_id", "material", "diameter_mm", "length_m", "install_date", "retired_date"),
    *("zone", "street_id", "from_node", "to_node", "x", "y"),
]


def read(path, **options):
    return read_table(path, Request(str(path), ["pipe_id"], everything=True, **options))


def cleaned(folder, pipes, failures, *options, **answers):
    inventories, log = intake_of(started(folder / "study", pipes, failures, *options, **answers))
    failures = log.failures[["failure_id", "pipe_id", "failure_date", "x", "y"]]
    return inventories.pipes[OF_A_PIPE], failures.reset_index(drop=True)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    for name, layer in (("p.csv", PIPES), ("f.csv", FAILURES)):
        table = layer.drop(columns="geometry").assign(x=layer.centroid.x, y=layer.centroid.y)
        table.to_csv(folder / name, index=False)
    return cleaned(folder, folder / "p.csv", folder / "f.csv")


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(one, other, rtol=0, atol=0.02)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_in_feet_inches_and_degrees_reads_like_the_plain_form(tmp_path, plain, suffix):
    pipes = PIPES.assign(
        length_m=PIPES["length_m"] / 0.3048, diameter_mm=PIPES["diameter_mm"] / 25.4
    )
    pipes = pipes.rename(columns={"length_m": "length_ft", "diameter_mm": "diameter_in"})
    files = (
        save(layer.to_crs("EPSG:4326"), tmp_path / f"{name}.{suffix}")
        for name, layer in (("mains", pipes), ("breaks", FAILURES))
    )
    assert_same(cleaned(tmp_path, *files), plain)


@pytest.mark.parametrize("crs", ["EPSG:3857", "EPSG:2253", UTM])
def test_any_crs_gives_the_same_plane_and_lengths_from_the_lines(tmp_path, plain, crs):
    pipes = PIPES.to_crs(crs).drop(columns="length_m")
    pipes["Shape_Length"] = pipes.length
    pipes["geometry"] = [
        shapely.force_3d(shapely.MultiLineString([line])) for line in pipes.geometry
    ]
    files = save(pipes, tmp_path / "p.gpkg"), save(FAILURES.to_crs(4326), tmp_path / "f.geojson")
    assert_same(cleaned(tmp_path, *files), plain)


@pytest.mark.parametrize("name", ["all.gpkg", "all.gdb"])
def test_one_file_may_hold_both_layers_and_others(tmp_path, plain, name):
    for title, layer in (("wMain", PIPES), ("wValve", FAILURES[["geometry"]]), ("Leaks", FAILURES)):
        save(layer, tmp_path / name, layer=title)
    assert_same(cleaned(tmp_path, tmp_path / name, tmp_path / name), plain)

    save(PIPES[:9], tmp_path / name, layer="ssMain")
    files = "--pipes", tmp_path / name, "--failures", tmp_path / name
    assert "Choose one with --pipes-layer" in pipefail("init", tmp_path / "s", *files).output
    assert (
        'layer = "ssMain"'
        in pipefail("init", tmp_path / "s", *files, "--pipes-layer", "ssmain").output
    )
    with pytest.raises(StudyError, match="several sheets or layers"):
        read(tmp_path / name)
    with pytest.raises(StudyError, match=r'no sheet or layer "Mains"\. It has .*"wMain"'):
        read(tmp_path / name, part="Mains")


def test_a_workbook_may_have_a_title_and_mix_numbers_with_text(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "netz.xlsx") as book:
        book.add_worksheet("Hinweise").write(0, 0, "Stand: Mai")
        sheet, day = book.add_worksheet("Leitungen"), book.add_format({"num_format": "dd.mm.yy"})
        sheet.write(1, 2, "Leitungsnetz")
        sheet.write_row(3, 1, ["Nr", "Werkstoff", "DN", "Länge", "Baujahr"])
        sheet.write_row(4, 1, ["007", "GG", 100, 12.125, 1955])
        sheet.write_row(6, 1, [8, "GGG", "DN 150", "7,5"])
        sheet.write_datetime(6, 5, pd.Timestamp("1985-03-04"), day)
        book.add_worksheet("Schäden").write_column(0, 0, ["Schadensdatum", "13.02.2011"])
        book.get_worksheet_by_name("Schäden").write_column(0, 1, ["Leitungsnr", 8])
    inventories, log = intake_of(started(tmp_path / "s", *[tmp_path / "netz.xlsx"] * 2))
    assert inventories.pipes[OF_A_PIPE[:5]].to_numpy().tolist() == [
        ["007", "CI", 100, 12.125, pd.Timestamp("1955-01-01")],
        ["8", "DI", 150, 7.5, pd.Timestamp("1985-03-04")],
    ]
    assert inventories.account["row_number"].tolist() == [5, 7]
    assert set(inventories.account["file_name"]) == {"netz.xlsx (Leitungen)"}
    assert log.failures["pipe_key"].tolist() == [1]


def test_typed_columns_keep_their_digits(tmp_path):
    columns = {
        "pipe_id": [123.0, 12345678901234.0],
        "ms": [1294963200000.0, None],
        "day": pd.to_datetime(["2019-03-04 23:30", None]).tz_localize("America/Toronto"),
        "kind": pd.Categorical(["007", None]),
    }
    pd.DataFrame(columns).to_parquet(tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet").cells.to_numpy().tolist() == [
        ["123", "1294963200000", "2019-03-04 23:30:00-05:00", "007"],
        ["12345678901234", "", "", ""],
    ]


@pytest.mark.parametrize("folder", ["it's 100% #1", "mains!new", "réseau"])
def test_a_layer_may_lie_in_any_folder(tmp_path, folder):
    (tmp_path / folder).mkdir()
    for suffix in ("shp", "gpkg", "geojson"):
        save(PIPES, tmp_path / f"p.{suffix}")
    for file in tmp_path.glob("p.*"):
        shutil.move(file, tmp_path / folder)
    for suffix in ("shp", "gpkg", "geojson"):
        assert len(read(tmp_path / folder / f"p.{suffix}").cells) == len(PIPES)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("share", [0.31, 0.9])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix, share):
    path = save(PIPES, tmp_path / f"mains.{suffix}")
    victims = {"gdb": sorted(path.glob("*.gdbtable"))[-1:], "shp": [path, path.with_suffix(".dbf")]}
    for victim in victims.get(suffix, [path]):
        whole = victim.read_bytes()
        victim.write_bytes(whole[: int(len(whole) * share)])
        with pytest.raises(StudyError, match=rf"mains\.{suffix} .*cut short"):
            read(path)
        victim.write_bytes(whole)


@pytest.mark.parametrize(
    ("real", "named", "holds"),
    [
        ("xlsx", "csv", "an Excel workbook"),
        ("csv", "xlsx", "text"),
        ("csv", "gpkg", "text"),
        ("geojson", "csv", "GeoJSON"),
        ("parquet", "geojson", "Parquet"),
        ("gpkg", "shp", "a GeoPackage"),
        ("xlsx", "zip", "a workbook"),
        ("csv", "gdb", "a folder"),
    ],
)
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, real, named, holds):
    path = save(PIPES, tmp_path / f"real.{real}").rename(tmp_path / f"mains.{named}")
    with pytest.raises(StudyError, match=rf"mains\.{named} is not .*{holds}"):
        read(path)


@pytest.mark.parametrize("part", [".dbf", ".shx"])
def test_a_shapefile_without_its_parts_is_refused(tmp_path, part):
    (tmp_path / "all").mkdir()
    path = save(PIPES, tmp_path / "all" / "mains.shp")
    path.with_suffix(part).unlink()
    shutil.make_archive(tmp_path / "mains", "zip", tmp_path / "all")
    for file in (path, tmp_path / "mains.zip"):
        with pytest.raises(StudyError, match=f"{file.name} is a Shapefile without its {part}"):
            read(file)


def test_a_shapefile_without_its_crs_is_asked_for_it(tmp_path, plain):
    files = save(PIPES, tmp_path / "p.shp"), save(FAILURES, tmp_path / "f.gpkg")
    (tmp_path / "p.prj").unlink()
    assert_same(cleaned(tmp_path, *files, crs=f'"{UTM}"'), plain)
    assert ".prj" in (tmp_path / "study" / "pipefail.toml").read_text()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 399), ("MAX_BYTES", 1000)])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, suffix, limit, value):
    path = save(PIPES[:400], tmp_path / f"mains.{suffix}")
    assert len(read(path).cells) == 400
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(StudyError, match="limit"):
        read(path)


@pytest.mark.parametrize("suffix", ["zip", "xlsx"])
def test_a_small_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, suffix):
    with zipfile.ZipFile(tmp_path / f"a.{suffix}", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "0" * 10**6)
    monkeypatch.setattr(limits, "MAX_BYTES" if suffix == "zip" else "MAX_WORKBOOK_BYTES", 10**5)
    with pytest.raises(StudyError, match="unpacked, and the limit is"):
        read(tmp_path / f"a.{suffix}")


def test_a_stray_value_in_a_sheets_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["pipe_id", "A"])
        sheet.write(1_000_000, 16_000, "x")
    with pytest.raises(StudyError, match="1,000,001 rows by 16,001 columns"):
        read(tmp_path / "a.xlsx")


def test_a_link_in_a_file_is_never_followed(tmp_path):
    asked = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever).start()
        path = save(PIPES, tmp_path / "p.geojson")
        link = {"type": "link", "properties": {"href": f"http://127.0.0.1:{server.server_port}/"}}
        path.write_text(json.dumps(json.loads(path.read_text()) | {"crs": link}))
        try:
            read(path)
        finally:
            server.shutdown()
    assert asked == []


def test_a_length_unit_that_the_lines_contradict_is_refused(tmp_path):
    study = started(
        tmp_path / "s", save(PIPES, tmp_path / "p.gpkg"), save(FAILURES, tmp_path / "f.gpkg")
    )
    wrong = study.settings.pipes.model_copy(update={"length_unit": "ft"})
    study = type(study)(study.folder, study.settings.model_copy(update={"pipes": wrong}))
    with pytest.raises(StudyError, match=re.escape("0.305 times those of its lines")):
        clean_pipes(study)
