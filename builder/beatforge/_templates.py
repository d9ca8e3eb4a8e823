"""Text made from templates: the prompt, the READMEs, the images' set-up scripts and the pages.

Jinja is imported late, as every command loads this module and `judge` fills in no template.
"""

import json
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from beatcommon.pages import stylesheet
from beatforge._errors import TaskError

TEMPLATES = Path(__file__).parent / "templates"


def _toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def render(template: Path, more_folders: Sequence[Path] = (), /, **values: Any) -> str:
    return render_each(template, more_folders, [values])[0]


def render_each(
    template: Path, more_folders: Sequence[Path], fillings: Sequence[Mapping[str, Any]]
) -> list[str]:
    """Fill in a template several times. It is compiled only once, which is the slow part."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(
            [template.parent, *more_folders, TEMPLATES], encoding="utf-8-sig"
        ),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    environment.filters["quote"] = shlex.quote
    environment.filters["toml"] = _toml_string
    environment.filters["thousands"] = "{:,}".format
    try:
        return list(map(environment.get_template(template.name).render, fillings))
    except (jinja2.TemplateError, UnicodeDecodeError) as error:
        raise TaskError(f"{template} is missing or cannot be filled in: {error}") from None


def render_page(template: Path, values: Mapping[str, object]) -> str:
    """Fill in an HTML template, which may extend `page.html.j2`. Every value is escaped."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, TEMPLATES]),
        autoescape=True,
        trim_blocks=True,
    )
    return environment.get_template(template.name).render(values, stylesheet=stylesheet())
