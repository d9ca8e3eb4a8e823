"""`make` installs the locked files and no others, with uv or else with pip."""

import os
import sys

import pytest
from uv import find_uv_bin

from beatforge._files import sha256, write_tree
from support import REPOSITORY, run
from support.server import package_index
from support.wheels import write_wheel

BASE, STAMP = ".venv/.installed", ".venv/.installed-for-development"
PROJECT = b'[project]\nname = "tiny"\nversion = "1"\n[dependency-groups]\ndev = ["tool"]\n'


@pytest.fixture
def wheel(tmp_path):
    return write_wheel(tmp_path / "index" / "simple", "tool", "1.0", "tool")


@pytest.fixture
def set_up(tmp_path, wheel):
    """Runs the real Makefile in a project that has locked `wheel` as it is now."""
    lock = f"tool==1.0 --hash=sha256:{sha256(wheel.read_bytes())}\n".encode()
    write_tree(tmp_path / "project", {"pyproject.toml": PROJECT, "requirements.lock": lock})
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "project/.venv")
    (tmp_path / "project/.venv/bin/uv").symlink_to(find_uv_bin())

    def make(uv_index="simple", status=0):
        with package_index(tmp_path / "index") as url:
            done = run(
                *("env", "-i", f"PATH={os.environ['PATH']}"),
                *("UV_NO_CONFIG=1", f"UV_DEFAULT_INDEX={url}/{uv_index}"),
                *(f"PIP_CONFIG_FILE={os.devnull}", f"PIP_INDEX_URL={url}/simple"),
                *("PIP_NO_CACHE_DIR=1", "PIP_DISABLE_PIP_VERSION_CHECK=1"),
                *("make", "-f", REPOSITORY / "Makefile", f"PYTHON={sys.executable}"),
                # Leaves out compiling, which would take longer than the rest.
                *("COMPILE=true", f"--assume-old={BASE}", STAMP),
                cwd=tmp_path / "project",
                status=status,
            )
        return done.stdout + done.stderr

    return make


def installed(tmp_path):
    return bool(list(tmp_path.glob("project/.venv/lib/*/site-packages/tool.py")))


def test_uv_installs_the_locked_file(set_up, tmp_path):
    assert "Going on with pip, which takes a minute or two" not in set_up().splitlines()
    assert installed(tmp_path)


@pytest.mark.slow
def test_pip_takes_over_where_only_it_knows_the_mirror(set_up, tmp_path):
    assert "Going on with pip, which takes a minute or two" in set_up("unknown").splitlines()
    assert installed(tmp_path)


@pytest.mark.slow
def test_neither_installs_another_file_of_the_locked_version(set_up, tmp_path):
    write_wheel(tmp_path / "index" / "simple", "tool", "1.0", "tool", needs="x; python_version<'3'")
    output = set_up(status=2)
    assert "Hash mismatch" in output and "DO NOT MATCH THE HASHES" in output
    assert not installed(tmp_path) and not (tmp_path / "project" / STAMP).exists()


@pytest.mark.parametrize("target", ["test", "release-check", "bench", "figures"])
@pytest.mark.parametrize(
    ("source", "cause"),
    [("http://me:hush@127.0.0.1:1", "It is no folder"), (".", "It lacks mitdb")],
)
def test_a_target_that_reads_records_in_place_says_so_before_any_set_up(
    target, source, cause, tmp_path
):
    (tmp_path / "tests").symlink_to(REPOSITORY / "tests")
    arguments = "-f", REPOSITORY / "Makefile", f"PYTHON={sys.executable}", f"SOURCE={source}"
    message = run("make", *arguments, target, cwd=tmp_path, status=2).stderr
    assert "must be a folder that holds mitdb/1.0.0" in message and cause in message
    assert "hush" not in message and not (tmp_path / ".venv").exists()
