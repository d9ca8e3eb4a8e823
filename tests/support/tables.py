"""The figures that the docs print, for tests to hold them to."""

import re

import pytest

from support import REPOSITORY

# Another processor's last bits move a trained model's score by up to about this much.
TOLERANCE = 1
# In a neural network they grow with every step of training.
NETWORK_TOLERANCE = 3


def table(page, heading):
    """The first table under a heading, as {first cell: the other cells}."""
    text = (REPOSITORY / "docs" / page).read_text().partition(f"# {heading}\n")[2]
    rows = re.search(r"(?m)(^\|.*\n)+", text)[0].splitlines()[2:]
    cells = [[cell.strip(" *`") for cell in row.strip("|").split("|")] for row in rows]
    return {first: rest for first, *rest in cells}


def printed(*cells, tolerance=TOLERANCE):
    numbers = re.findall(r"-?\d+(?:\.\d+)?", " ".join(cells))
    return pytest.approx(list(map(float, numbers)), abs=tolerance)
