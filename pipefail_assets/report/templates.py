"""The templates of `static`. Whatever goes into one is escaped."""

from pathlib import Path

import jinja2

_FOLDER = Path(__file__).parent / "static"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.globals["verbatim"] = lambda name: (_FOLDER / name).read_text(encoding="utf-8")


def rendered(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(name).render(values)
