"""`make release-check`, on a project of three tests."""

import shutil
import sys

import pytest

from beatforge._files import write_tree
from support import REPOSITORY, run

pytestmark = pytest.mark.slow

TESTS = b"""
import os, pathlib, signal, time, pytest
pytestmark = pytest.mark.slow

@pytest.mark.parametrize("name", "abc")
def test(name):
    with open("../ran", "a") as file:
        file.write(name)
    wish = os.environ["WISH"] if name == "b" else ""
    if wish == "interrupt":
        os.kill(os.getppid(), signal.SIGTERM)
        time.sleep(600)
    if wish == "skip":
        pytest.skip("it cannot run here")
    assert wish != "fail"
"""
MAIN = "from release_check import *; sys.exit(main([Part('processes', (), False)], sys.argv[1:]))"


@pytest.fixture
def check(tmp_path):
    project = tmp_path / "project"
    write_tree(project, {"tests/test_it.py": TESTS, ".gitignore": b".*/\n__pycache__/\n"})
    # As in the real project, pytest finds this file's options only where it looks for tests.
    shutil.copy(REPOSITORY / "tests/conftest.py", project / "tests")
    run("git", "init", project)

    def check(wish, status, *parts):
        """The tests that ran, and the table's row without its time."""
        (tmp_path / "ran").write_text("")
        env = {"WISH": wish, "CI": "", "PYTHONPATH": f"{REPOSITORY}:{REPOSITORY / 'tests'}"}
        options = {"cwd": project, "env": env, "status": status}
        done = run(sys.executable, "-c", MAIN, *parts, **options)
        return (tmp_path / "ran").read_text(), " ".join(done.stdout.split()[-6:-1])

    return check


def test_a_folder_with_the_name_of_a_part_is_not_taken_for_the_tests(check, tmp_path):
    (tmp_path / "project/processes").mkdir()
    assert check("", 0) == ("abc", "processes pass 3 0 0")


def test_it_goes_on_where_it_stopped_until_a_file_changes(check, tmp_path):
    assert check("interrupt", 1) == ("ab", "processes interrupted 1 0 0")
    assert check("fail", 1) == ("bc", "processes fail 2 1 0")
    assert check("skip", 3) == ("b", "processes blocked 2 0 1")
    assert check("", 0) == ("b", "processes pass 3 0 0")
    assert check("", 0) == ("", "processes pass 3 0 0")
    (tmp_path / "project/new").touch()
    assert check("", 0) == ("abc", "processes pass 3 0 0")
    assert check("", 2, "prozesses") == ("", "")
