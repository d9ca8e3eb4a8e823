"""What each command's files look like, so that an output replaces only one of its own kind."""

import os
import re
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from beatcommon.scratch import partial_beside
from beatforge._errors import UserError
from beatforge._files import cannot_write

_START_BYTES = 4096
_GZIP = 31


@dataclass(frozen=True)
class Kind:
    title: str
    mark: bytes
    """A pattern that matches the first bytes of every file of this kind, from any release."""


def _page(title: str, heading: bytes) -> Kind:
    return Kind(title, rb"default-src 'none'.*<title>" + heading)


PACKAGE = Kind("a task's ZIP", rb"\APK\x03\x04.{26}\w+/ATTRIBUTION\.md")
KIT = Kind("a task's kit", rb"\A\w+-work/\0")
REPORT_PAGE = Kind("a report of verify", rb"\A# Verdicts on ")
REPORT_JSON = Kind("a report of verify", rb'\A\{\s*"format_version": \d+,\s*"notice": ')
AUDIT_PAGE = _page("an audit's page", b"Audit of ")
RANKING_PAGE = _page("a ranking's page", b"Ranking: ")
RANKING_CSV = Kind("a ranking's CSV", rb"\A(\xef\xbb\xbf)?rank,name,sealed,interval_low,")
EVALUATION_PAGE = _page("an evaluation's page", b"Evaluation of ")
EVALUATION_CSV = Kind("an evaluation's CSV", rb"\A\xef\xbb\xbftable,record,class,beats,as_")
CARD_PAGE = Kind("a task card", rb"\A## Task card\s")
CARD_JSON = Kind("a task card", rb'\A\{\s*"best_reference": ')
LADDER_PLOT = Kind("a ladder's picture", rb'<svg .*"figure_1".*#eceff1')
TASK_JSON = Kind("a task JSON of beatforge", rb'"eval_cmd": "[^\n]*beatjudge')
COMPARISON_SCRIPT = Kind(
    "the script of beatforge images", rb"\A#!/bin/bash\s+# Compares models on "
)


def exactly(title: str, content: bytes) -> Kind:
    """Return a `Kind` that matches only files with exactly this content."""
    return Kind(title, rb"\A%b\Z" % re.escape(content))


def require_replaceable(path: Path, kind: Kind, inputs: Collection[Path] = ()) -> None:
    """Refuse an output's path unless it is writable, and is free or has a file of the same kind.

    Call this before the work, which may take an hour.
    """
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give --out the name of a file.")
    # A command that fails later should leave no folder behind.
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each.parent))
    try:
        if path.exists():
            _require_an_earlier_output(path, kind, inputs)
        with partial_beside(nearest, setting="--out"):
            pass
    except OSError as error:
        raise cannot_write(path, error) from None


def _require_an_earlier_output(path: Path, kind: Kind, inputs: Collection[Path]) -> None:
    if any(path.samefile(each) for each in inputs):
        raise UserError(f"{path} is an input of this command. Give the output another name.")
    # An empty file, as from mktemp, holds nothing to lose, unless it is a part of a solution.
    is_in_an_input = any(path.resolve().is_relative_to(each.resolve()) for each in inputs)
    is_spare = not (path.stat().st_size or is_in_an_input)
    if not (path.is_file() and (is_spare or _has_the_mark(path, kind))):
        raise UserError(
            f"{path} would be overwritten, and is not {kind.title}."
            " Move it away, or give the output another name or folder."
        )


def _has_the_mark(path: Path, kind: Kind) -> bool:
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    try:
        if kind is KIT:
            start = zlib.decompressobj(_GZIP).decompress(start, _START_BYTES)
    except zlib.error:
        return False
    return bool(re.search(kind.mark, start, re.DOTALL))


def csv_beside(page: Path) -> Path:
    if page.suffix.lower() == ".csv" or not page.name:
        raise UserError(f"{page} is to be the page: end it in .html. The CSV is written beside it.")
    return page.with_suffix(".csv")
