import re

import pytest

from pipefail_assets.report.reference import PAGES
from pipefail_assets.study import layers, planning, settings, sources
from pipefail_assets_tests.studies import ROOT

SECTIONS = {
    section
    for module in (layers, planning, settings, sources)
    for section in vars(module).values()
    if isinstance(section, type) and issubclass(section, sources.Section)
}


def manual(*names):
    return "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in names)


@pytest.mark.parametrize("name", PAGES)
def test_a_reference_page_is_current(name):
    assert manual(name) == PAGES[name]()


def test_every_setting_is_in_the_manual():
    pages = manual(
        "settings.md",
        "sources.md",
        "units.md",
        "heating.md",
        "inbox.md",
        "recipes.md",
        "survival.md",
        "plan.md",
    )
    keys = {key for section in SECTIONS for key in section.model_fields}
    assert {
        key
        for key in keys
        if f"`{key}`" not in pages and not re.search(rf"\[{key}[].]|{key}]", pages)
    } == set()
