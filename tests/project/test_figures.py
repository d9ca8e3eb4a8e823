"""What `make figures` and `make bench` need, besides the product."""

import pytest
from bench.tables import TableRow, write_row
from bench.tenfold import write_tenfold_task

from beatforge._task.discovery import load_folder
from support import ECG

TABLE = (
    "| Name | Method | Score |\n|---|---|---|\n| `a` | Größe | {} |\n| `a` minus `b` | x | 2 |\n"
)
PAGE = f"# First\n\n{TABLE.format(1)}\n## Second\n\nWords.\n\n{TABLE}\n{TABLE.format(1)}"


def test_the_last_cells_of_a_row_are_replaced(tmp_path):
    (tmp_path / "a.md").write_text(PAGE.format(1), "utf-8")
    write_row(tmp_path, TableRow("a.md", "Second", "a", ["**7.5**"]))
    assert (tmp_path / "a.md").read_text("utf-8") == PAGE.format("**7.5**")


@pytest.mark.parametrize(
    ("heading", "start", "cells"), [("Third", "a", 1), ("Second", "c", 1), ("Second", "a", 3)]
)
def test_a_figure_without_a_place_is_refused(heading, start, cells, tmp_path):
    (tmp_path / "a.md").write_text(PAGE, "utf-8")
    with pytest.raises(SystemExit, match="needs a row"):
        write_row(tmp_path, TableRow("a.md", heading, start, ["1"] * cells))


def test_an_exact_name_comes_before_a_longer_one_above_it(tmp_path):
    page = "# Top\n\n| Name | Score |\n|---|---|\n| `a` alone | 1 |\n| `a` | {} |\n"
    (tmp_path / "a.md").write_text(page.format(2))
    write_row(tmp_path, TableRow("a.md", "Top", "a", ["3"]))
    assert (tmp_path / "a.md").read_text() == page.format(3)


@pytest.mark.real_data
def test_the_main_task_can_be_multiplied_for_the_bench(mirror, tmp_path):
    folder, _ = write_tenfold_task(ECG, mirror, tmp_path, copies=2)
    assert len(load_folder(ECG, folder).definition.all_records) == 2 * 44
