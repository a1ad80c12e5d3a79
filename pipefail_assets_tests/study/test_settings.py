import re

import pytest

from pipefail_assets.errors import StudyError
from pipefail_assets.study.folder import Study
from pipefail_assets_tests.studies import written_study


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"of_pipes": 'lenght_unit = "m"'},
            'in pipes: "lenght_unit" is not a setting. Did you mean "length_unit"?',
        ),
        (
            {"of_pipes": 'columns = { materiel = "MAT" }'},
            'in pipes.columns: "materiel" is not a setting. Did you mean "material"?',
        ),
        ({"more": "[forcast]"}, '"forcast" is not a setting. Did you mean "forecast"?'),
        (
            {"of_pipes": 'length_unit = "feet"'},
            'in pipes.length_unit: "feet" is not known. Did you mean "ft"?',
        ),
        ({"more": '[forecast]\nmodel = "LEYP"'}, 'Did you mean "leyp"?'),
        ({"more": "strat = 2010-01-01"}, 'Did you mean "start"?'),
        ({"more": "end = 2009-01-01"}, "end (2009-01-01) is before start (2010-01-01)"),
        ({"more": "start = 2010"}, "in records.start"),
        ({"more": 'next_year_from = "July"'}, "in records.next_year_from"),
        ({"of_pipes": 'columns = { x = "X" }'}, "x and y must name the same number"),
        ({"of_pipes": 'encoding = "klingon"'}, "in pipes.encoding"),
        ({"of_pipes": 'length_unit = "?"'}, 'length_unit is still "?"'),
        ({"of_pipes": "length_unit = m"}, "is not valid TOML"),
        ({"of_pipes": 'joins = [{ file = "a.csv" }]'}, "the setting pipes.joins.on is missing"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, settings, message):
    with pytest.raises(StudyError, match=re.escape(message)):
        written_study(tmp_path, **settings)


def test_a_folder_without_settings_is_not_a_study(tmp_path):
    with pytest.raises(StudyError, match="pipefail init"):
        Study.open(tmp_path)
