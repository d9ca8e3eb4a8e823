"""Every link in the manual leads somewhere, and so does every mention of a page in the code."""

import re

import pytest

from support import REPOSITORY

PAGES = [*sorted(REPOSITORY.glob("*.md")), *sorted((REPOSITORY / "docs").rglob("*.md"))]


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.is_file() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_pages_that_the_code_names():
    folders = ("builder", "families", "judge", "work", "bench")
    code = "".join(p.read_text() for f in folders for p in (REPOSITORY / f).rglob("*.py"))
    named = set(re.findall(r"docs/[\w/-]+\.md", code))
    assert named and not [name for name in named if not (REPOSITORY / name).is_file()]
