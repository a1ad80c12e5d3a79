import pandas as pd
import pytest

from pipefail_assets.intake.pipes import clean_pipes
from pipefail_assets.simulation.network import Scenario, simulate
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.studies import intake_of, pipefail, started


def init(folder, pipes, failures, encoding="utf-8"):
    (folder / "p.csv").write_text(pipes, encoding=encoding)
    (folder / "f.csv").write_text(failures, encoding=encoding)
    return pipefail(
        "init", folder / "s", "--pipes", folder / "p.csv", "--failures", folder / "f.csv"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_init_pins_what_the_files_show(tmp_path, encoding):
    result = init(
        tmp_path,
        "Réseau d'eau\nPIPE_ID;Material;Diameter (in);Length (ft);Install date;Score\n"
        "A;béton;6;100,5;25/03/1960;3\n",
        "Pipe id;Failure date\nA;13/02/2011\n",
        encoding=encoding,
    )
    assert "Could not decide" not in result.output
    study = Study.open(tmp_path / "s")
    pipes = study.settings.pipes
    assert (pipes.encoding, pipes.decimal, pipes.date_order) == (encoding, ",", "day_first")
    assert pipes.features == []
    assert str(study.settings.records.start) == "2011-01-01"
    row = clean_pipes(study).pipes.iloc[0]
    assert (row.material_code, round(row.diameter_mm), round(row.length_m, 2)) == (
        "BÉTON",
        152,
        30.63,
    )


def test_init_leaves_open_what_the_files_do_not_show(tmp_path):
    result = init(
        tmp_path,
        "Thing,material,diameter,length_m,install_date\nB,CI,6,100,1/2/1960\n",
        "pipe_id,failure_date\nA,2011-02-13\n",
    )
    undecided = result.output.partition("Could not decide:")[2]
    for key in ("pipes.date_order", "pipes.diameter_unit", "pipes.columns.pipe_id"):
        assert key in undecided
    refused = pipefail("run", tmp_path / "s")
    assert refused.exit_code == 1
    assert 'is still "?"' in refused.output


def test_the_records_start_when_failures_begin_to_name_their_pipes(tmp_path):
    rows = [
        f"{'A' * (year > 2012)},{year}-01-15\n" for year in range(2005, 2020) for _ in range(30)
    ]
    result = init(tmp_path, "pipe_id,length_m\nA,1\n", "pipe_id,failure_date\n" + "".join(rows))
    assert "records.start = 2013-01-01" in result.output


def test_init_never_overwrites_settings(tmp_path):
    files = "pipe_id,length_m\nA,1\n", "pipe_id,failure_date\nA,2011-02-13\n"
    init(tmp_path, *files)
    (tmp_path / "s" / "pipefail.toml").write_text("# mine")
    assert "already exists" in init(tmp_path, *files).output
    assert (tmp_path / "s" / "pipefail.toml").read_text() == "# mine"


def test_the_demo_never_writes_among_other_files(tmp_path):
    (tmp_path / "mine.csv").write_text("x")
    assert "holds other files" in pipefail("demo", tmp_path, "--pipes", 200).output
    assert [file.name for file in tmp_path.iterdir()] == ["mine.csv"]


@pytest.mark.parametrize(
    ("pipes", "failures", "encoding"),
    [
        (
            "OBJECTID,FACILITYID,INSTALLDATE,MATERIAL,DIAMETER,Length_Feet\n"
            "1,W7,1960/03/25,CAS,6,328.08\n2,W8,1985/01/01,DIP,8,10\n3,W9,1985/01/01,DIP,12,10",
            "OBJECTID,Leak_Date,Main_ID\n1,2/13/2011,W7",
            "utf-8",
        ),
        (
            "Liste des tronçons\n\nN° tronçon;Matériau;Diamètre;Longueur;Date de pose\n"
            "W7;FG;150;100,0;25 mars 1960\nW8;FD;200;3,5;1985",
            "Date de la fuite;Id tronçon\n13/02/2011;W7",
            "cp1252",
        ),
        (
            "Leitungsnetz Übersicht;;;;\nLeitungs-Nr.;Werkstoff;Nennweite;Länge [m];Baujahr\n"
            "W7;GG;DN 150;100,0;1960\nW8;GGG;DN 200;1.003,5;1985",
            "Schäden\nSchadensdatum;Leitung\n13.02.2011;W7",
            "cp1252",
        ),
        (
            "Código tramo;Material;Diámetro (cm);Longitud (km);Año de instalación\n"
            "W7;Fundición gris;15;0,1;1960\nW8;FD;20;0,0035;1985",
            "Fecha de avería;Tramo\n13-feb-2011;W7",
            "cp1252",
        ),
        (
            "Vodovodní řady města Plzně\nSchluessel;Art;diameter_mm;length_m;install_date\n"
            "W7;cast iron;150;100,0;1960\nW8;ductile iron;200;3,5;1985",
            "Hlášení poruch, středisko Plzeň\npipe_id;failure_date\nW7;2011-02-13",
            "cp1250",
        ),
    ],
)
def test_usual_exports_need_no_edit(tmp_path, pipes, failures, encoding):
    assert "Could not decide" not in init(tmp_path, pipes, failures, encoding).output
    study = Study.open(tmp_path / "s")
    assert study.settings.pipes.encoding == encoding
    inventories, log = intake_of(study)
    assert inventories.pipes["material"][:2].tolist() == ["CI", "DI"]
    first = inventories.pipes.iloc[0]
    assert (first.pipe_id, first.install_year) == ("W7", 1960)
    assert (first.diameter_mm, first.length_m) == pytest.approx((150, 100), rel=0.02)
    assert log.charges[["pipe_key", "failure_date"]].to_numpy().tolist() == [
        [0, pd.Timestamp("2011-02-13")]
    ]


LOG = "pipe_id,failure_date\nA,2011-02-13"
HEADER = "pipe_id,material,diameter_mm,length_m,install_date"


@pytest.mark.parametrize(
    ("pipes", "failures", "question"),
    [
        ("pipe_id,material,diameter_in,length,install_date\nA,CI,6,90,1950", LOG, "m or ft"),
        (f"{HEADER},pipe_material\nA,CI,150,9,1950,DI", LOG, '"material" or "pipe_material"'),
        ("pipe_id,material,diameter_mm,length,install_date\nA,CI,150,90,1950", LOG, "m or ft"),
        (
            f"{HEADER},install_year\nA,CI,150,9,1950-01-13,1950" + "\nB,CI,150,9,,1960" * 3,
            LOG,
            '"install_date" or "install_year"',
        ),
        (f"{HEADER}\nA,FD,150,9,1950\nB,AC,150,9,1950", LOG, "fit fr or es"),
        (f'{HEADER}\nA,CI,150,"1,250",1950', LOG, "1,250 fits both"),
        (f"{HEADER}\nA,CI,150,9,1950", "pipe_id,break_year\nA,2011", "records.end"),
        (f"{HEADER}\nA,CI,150,9,1950", "date,Easting,Northing\n2011-02-13,3e5,4e6", "failures.crs"),
    ],
)
def test_where_two_readings_fit_it_asks(tmp_path, pipes, failures, question):
    assert question in init(tmp_path, pipes, failures).output.partition("Could not decide:")[2]


def test_local_midnights_in_utc_need_their_zone(tmp_path):
    days = pd.to_datetime([f"{year}-01-01" for year in range(1981, 1990)])
    epoch_ms = days.tz_localize("Europe/Berlin").as_unit("ms").astype("int64")
    (tmp_path / "p.csv").write_text(HEADER + "".join(f"\nP{ms},CI,150,9,{ms}" for ms in epoch_ms))
    (tmp_path / "f.csv").write_text(LOG)
    study = started(
        tmp_path / "s", tmp_path / "p.csv", tmp_path / "f.csv", time_zone='"Europe/Berlin"'
    )
    assert clean_pipes(study).pipes["install_date"].tolist() == days.tolist()


def test_a_leak_layers_own_numbers_are_not_pipe_ids(tmp_path):
    pipes = "".join(f"\n{i},CI,150,90,1950,{i / 1000 - 3.7},40.4" for i in range(1, 60))
    leaks = "".join(
        f"\n{i},{2000 + i // 2}-02-13,{(50 - i) / 1000 - 3.7},40.4" for i in range(1, 40)
    )
    header = HEADER.replace("pipe_id", "FACILITYID")
    init(tmp_path, f"{header},Longitud,Latitud{pipes}", f"FACILITYID,date,lon,lat{leaks}")
    failures = intake_of(Study.open(tmp_path / "s"))[1].failures.sort_values("row_number")
    assert failures["pipe_id"].tolist() == [str(50 - i) for i in range(1, 40)]


@pytest.mark.parametrize(
    ("header", "values", "proposed"),
    [
        ("LIFECYCLES", ["Active", "Abandoned"], 'abandoned = {LIFECYCLES = ["ABANDONED"]}'),
        ("ASSETGROUP", ["Water Main", "Residential Service"], '["RESIDENTIAL SERVICE"]'),
        ("Nature", ["Conduite", "Branchement"], 'drop = {Nature = ["BRANCHEMENT"]}'),
        ("STATUS", ["Service", "Planned"], 'drop = {STATUS = ["PLANNED"]}'),
    ],
)
def test_filters_come_from_usual_words(tmp_path, header, values, proposed):
    rows = "".join(
        f"\n{name},CI,150,9,1950,{value}" for name, value in zip("AB", values, strict=True)
    )
    assert proposed in init(tmp_path, f"{HEADER},{header}{rows}", LOG).output


def test_it_proposes_filters(tmp_path):
    init(
        tmp_path,
        f"{HEADER},Line type,Lifecycle status,Date abandoned\nA,CI,150,9,1950,Main,In Service,\n"
        "B,CU,25,9,1950,Service Line,In Service,\nC,CI,150,9,1950,Main,Abandoned,\n"
        "D,CI,150,9,1950,Main,Abandoned,2015-05-05\nE,XXX,150,9,1950,Main,Proposed,",
        "Asset ID,failure_date,Status\nA,2011-02-13,Closed\nA,2011-02-14,Cancelled\n"
        "0,2011-02-15,Open",
    )
    inventories, log = intake_of(Study.open(tmp_path / "s"))
    assert inventories.pipes["pipe_id"].tolist() == ["A", "D"]
    assert log.account["reason"][1:].tolist() == [
        "left out by the filter on Status",
        "names no pipe",
    ]


def test_it_points_out_what_was_written_after_the_failures(tmp_path):
    network = simulate(Scenario(pipes=3_000, severity=2, soil_spread=1.2))
    pipes, counts = network.pipes, network.failures["pipe_id"].value_counts()
    pipes["grade"] = 9 - 2 * pipes["pipe_id"].map(counts).fillna(0) - pipes.index % 2
    pipes["true rate"] = (
        pipes["pipe_id"].map(network.true_rates).fillna(1).pow(0.5) + pipes.index % 3
    )
    pipes["label"], pipes["Last break"] = "No. " + pipes["pipe_id"], ""
    told = init(tmp_path, pipes.to_csv(index=False), network.failures.to_csv(index=False)).output
    by_values, by_name = told.partition("Noticed:")[2].strip().splitlines()[:2]
    assert by_values.endswith('["grade"]')
    assert by_name.endswith('["Last break"]')


def test_several_exports_are_dated_by_their_names_or_asked_about(tmp_path):
    names = ["mains_2020-12.csv", "mains_20180630.csv", "old.csv"]
    for name in names:
        (tmp_path / name).write_text(f"{HEADER}\nA,CI,150,9,1950")
    (tmp_path / "f.csv").write_text(LOG)
    study = started(tmp_path / "s", [tmp_path / name for name in names[:2]], tmp_path / "f.csv")
    assert [str(e.export_date) for e in study.settings.pipes.exports] == [
        "2018-06-30",
        "2020-12-31",
    ]
    files = [part for name in names[1:] for part in ("--pipes", tmp_path / name)]
    told = pipefail("init", tmp_path / "t", *files, "--failures", tmp_path / "f.csv").output
    assert "pipes.earlier.export_date" in told.partition("Could not decide:")[2]
