"""The tutorial's commands run, and print what it shows."""

import re

import pytest

from support import SOURCE, tutorial


def without_figures(text):
    return re.sub(r" *[-+]?[\d.]+ *", "#", text)


@pytest.mark.real_data
def test_the_tutorial(isolation, open_tmp):
    printed = without_figures(tutorial.follow(open_tmp, SOURCE))
    for line in "".join(tutorial.blocks("text")).splitlines():
        assert without_figures(line.removesuffix("...")) in printed
    for page in ("dist/ranking.html", "dist/mitbih_ecg_cohort-work/report.html"):
        assert (open_tmp / page).exists()
