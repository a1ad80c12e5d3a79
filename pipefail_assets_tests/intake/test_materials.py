import pandas as pd
import pytest

from pipefail_assets.intake.materials import known_material
from pipefail_assets.intake.pipes import clean_pipes
from pipefail_assets_tests.studies import written_study


@pytest.mark.parametrize(
    ("language", "meanings"),
    [
        ("en", {"AC": "AC", "PB": "POLYB", "FG": "GRP", "Cast Iron Spun Cast": "CI", "d.i.": "DI"}),
        ("en", {"Ductile Iron Pipe": "DI", "HDPE": "PE", "uPVC": "PVC", "HDPE IN CI": None}),
        ("en", {"CIP": "CI", "Polyvinyl Chloride (PVC)": "PVC", "Cement Lined Ductile": "DI"}),
        ("fr", {"AC": "AC", "PB": "LEAD", "FG": "CI", "Fonte ductile": "DI", "PEHD": "PE"}),
        ("de", {"GG": "CI", "GGG-ZM": "DI", "AZ": "AC", "Sphäroguss": "DI", "PE 100 RC": "PE"}),
        ("es", {"AC": "ST", "FC": "AC", "Fundición dúctil": "DI", "Hormigón": "CONC", "GG": None}),
    ],
)
def test_codes_are_read_in_their_language(language, meanings):
    assert {code: known_material(code, language) for code in meanings} == meanings


def materials(folder, rows, settings=""):
    lines = [f"{i},{code},150,9,{year}" for i, (code, year) in enumerate(rows, start=10)]
    text = "\n".join(["pipe_id,material,diameter_mm,length_m,install_date", *lines])
    pipes = clean_pipes(written_study(folder, text, more=settings)).pipes
    return [
        m if pd.isna(g) else f"{m} {g}" for m, g in pipes[["material", "generation"]].to_numpy()
    ]


def test_generations_follow_the_install_year_unless_the_code_names_one(tmp_path):
    expected = {
        **{("DI", 1980): "DI DI1", ("DI", 1981): "DI DI2", ("DI", 1993): "DI DI2"},
        **{("DI", 1994): "DI DI3", ("DI3", 1986): "DI DI3", ("PE", 1977): "PE PE63"},
        **{("HDPE", 1978): "PE PE80", ("PE", 1991): "PE PE100", ("PE-HD 80", 2005): "PE PE80"},
        **{("CI", 1950): "CI", ("Wood stave.", 1900): "WOOD STAVE"},
    }
    assert materials(tmp_path, expected) == list(expected.values())


def test_users_extend_the_codes_and_the_generations(tmp_path):
    settings = """
        [materials.codes]
        "7" = "ductile iron"
        AC = "ST"
        FX = "spun"
        oak = "Wood"
        [materials.generations]
        CI = { pit = 1800, spun = 1930 }
        DI = { bare = 1950, wrapped = 1975 }
    """
    expected = {
        **{("7", 1960): "DI bare", ("DI", 1975): "DI wrapped", ("ac", 1950): "ST"},
        **{("CI", 1929): "CI pit", ("FX", 1925): "CI spun", ("OAK", 1900): "WOOD"},
    }
    assert materials(tmp_path, expected, settings) == list(expected.values())
