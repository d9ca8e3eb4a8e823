"""What a signal does to a block, and which leftovers are removed."""

import sys
from pathlib import Path

import pytest

from beatcommon.scratch import atomic_writer, remove_leftovers, scratch_folder
from beatforge._files import write_tree
from support import run
from support.scene import PATIENCE, TERM

SWALLOWED = "with contextlib.suppress(BaseException): signal.raise_signal(15)"


def in_a_stoppable_block(lines, patience, status):
    head = "import contextlib, signal, time\nfrom beatcommon.stopping import stoppable\n"
    code = "\n    ".join([f"{head}with stoppable(patience={patience}):", *lines])
    return run(sys.executable, "-c", code, status=status, timeout=PATIENCE)


@pytest.mark.parametrize(
    "lines",
    [
        ["signal.raise_signal(15)", "time.sleep(6000)"],
        [SWALLOWED],
        [SWALLOWED, "signal.raise_signal(15)", "time.sleep(6000)"],
    ],
    ids=["at once", "at its end if it is swallowed", "or at the next signal"],
)
def test_a_signal_stops_the_block(lines):
    assert "Stopped: SIGTERM" in in_a_stoppable_block(lines, 6000, status=1).stderr


def test_a_second_signal_does_not_cut_the_clean_up_short():
    lines = ["try: signal.raise_signal(15)", "finally: signal.raise_signal(15); print('clean')"]
    assert in_a_stoppable_block(lines, 6000, status=1).stdout == "clean\n"


@pytest.mark.parametrize(
    "lines",
    [
        ["try: signal.raise_signal(15)", "finally: time.sleep(6000)"],
        [SWALLOWED, "time.sleep(6000)"],
    ],
    ids=["a clean-up that hangs", "a block that goes on"],
)
def test_the_process_exits_once_its_patience_is_over(lines):
    in_a_stoppable_block(lines, 0.2, status=128 + TERM)


def test_only_what_is_ours_and_abandoned_is_removed(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    others = ["beatforge-main/a", "beatforge-12345678/a", "thesis/a", ".b.zip.12345678.partial"]
    abandoned = ["beatforge-12345678.scratch/a", ".a.zip.12345678.partial"]
    write_tree(tmp_path, dict.fromkeys(others + abandoned, b""))
    (tmp_path / "beatforge-aaaaaaaa.scratch").symlink_to(tmp_path / "thesis")
    with scratch_folder() as in_use, atomic_writer(tmp_path / "a.zip") as file:
        remove_leftovers()
        assert in_use.exists() and Path(file.name).exists()
    assert all((tmp_path / name).exists() for name in others)
    assert not any((tmp_path / name).exists() for name in abandoned)
