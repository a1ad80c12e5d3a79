import pytest

from pipefail_assets.intake.pipes import clean_pipes
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.studies import pipefail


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
    assert (row.material, round(row.diameter_mm), round(row.length_m, 2)) == ("BÉTON", 152, 30.63)


def test_init_leaves_open_what_the_files_do_not_show(tmp_path):
    result = init(
        tmp_path,
        "NUMBER,material,diameter,length_m,install_date\nA,CI,6,100,1/2/1960\n",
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
