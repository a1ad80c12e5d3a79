import pytest

from pipefail_assets.report.reference import tables_page
from pipefail_assets.study import settings
from pipefail_assets_tests.studies import ROOT

SECTIONS = [
    "PipeSource",
    "PipeColumns",
    "FailureColumns",
    "FailureSource",
    "Materials",
    "Inbox",
    "Schedule",
    "Join",
    "Records",
    "Forecasting",
    "Machine",
]


def test_the_page_on_tables_is_current():
    assert (ROOT / "docs" / "tables.md").read_text(encoding="utf-8") == tables_page()


@pytest.mark.parametrize("section", SECTIONS)
def test_every_setting_is_in_the_manual(section):
    page = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [key for key in getattr(settings, section).model_fields if f"`{key}`" not in page] == []
