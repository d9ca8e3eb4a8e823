"""Fills in the templates of the audit's and the ranking's page."""

from collections.abc import Mapping
from pathlib import Path

import jinja2

from beatkit._pages import STYLESHEET


def page(template: str, values: Mapping[str, object]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    return environment.get_template(template).render(values, stylesheet=STYLESHEET)
