"""Another Python, Windows, a full disk, a shell that leaves `~`, and a ZIP packed again."""

import os
import sys
import zipfile

import numpy as np
import pytest

from beatforge._files import sha256
from beatjudge._isolation import kernel, namespaces
from beatkit.records import encode_record
from support import ECG, HEART, beatforge, checked, only_result, refusal, run, warm
from support.copies import below, write_copy
from support.server import mirror_server
from support.standins import ALL_N

# What Python lacks on Windows, of all that beatforge uses.
AS_ON_WINDOWS = """
import multiprocessing, os, signal, subprocess, sys, zipfile
for module in ("fcntl", "pwd", "resource", "termios"):
    sys.modules[module] = None
del os.fork, os.geteuid, os.killpg, os.setsid, os.sysconf, os.O_NOFOLLOW
del signal.SIGALRM, signal.SIGHUP, signal.SIGKILL, signal.SIGQUIT, signal.pthread_kill
multiprocessing.get_all_start_methods = lambda: ["spawn"]
zipfile.sys = type("sys", (), {"platform": "win32"})
from beatforge.cli import main
sys.exit(main())
"""


@pytest.mark.slow
def test_windows_builds_the_same_bytes_and_is_told_that_it_cannot_judge(ecg_zip, mirror, tmp_path):
    def as_on_windows(*arguments, status=0):
        # In a shared folder, other tests would take its unlocked files for leftovers.
        options = {"status": status, "env": {"TMPDIR": str(tmp_path)}}
        return run(sys.executable, "-c", AS_ON_WINDOWS, *arguments, **options).stdout

    as_on_windows("package", "--source", mirror, "--out", tmp_path)
    assert (tmp_path / f"{ECG}.zip").read_bytes() == ecg_zip.read_bytes()
    verdicts = as_on_windows("verify", ecg_zip, status=3)
    assert "final_delivery: pass" in verdicts and "coverage_sample: blocked" in verdicts
    assert "WSL" in only_result(as_on_windows("judge", ecg_zip, ALL_N, status=3))["summary"]


def test_a_record_has_the_same_bytes_in_every_python():
    """The digest is the same in 3.11.2, 3.11.7, 3.12.1 and 3.13.0."""
    record = encode_record(np.ones((9, 2), "i2"), [1, 1], "ab", 360, np.array([0]), np.array(["N"]))
    assert sha256(record)[:16] == "c90fbe874e21bf20"


def test_a_tilde_that_the_shell_left_is_the_home(tmp_path):
    (tmp_path / "here").mkdir()
    options = {"cwd": tmp_path / "here", "env": {"HOME": str(tmp_path), "BEATFORGE_CACHE": "~/c"}}
    beatforge("package", "--task", HEART, "--out=~/dist", **options)
    beatforge("verify", f"~/dist/{HEART}.zip", **options)
    beatforge("export", f"~/dist/{HEART}.zip", "--format=harbor", "--out=~/harbor", **options)
    assert (tmp_path / "harbor/task.toml").exists() and not os.listdir(tmp_path / "here")


def with_a_small_disk(folder, arguments):
    kernel.call("unshare", namespaces.NEW_MOUNTS)
    run("mount", "--make-rprivate", "/")
    run("mount", "-t", "tmpfs", "-o", "size=8k", "tmpfs", folder)
    status = warm.command_line(arguments)
    assert not [path for path in folder.rglob("*") if path.suffix in (".partial", ".scratch")]
    return status


@pytest.mark.root
@pytest.mark.parametrize("setting", ["TMPDIR", "BEATFORGE_CACHE", "--out"])
def test_a_full_disk_is_named(setting, other_zip, other_mirror, tmp_path):
    (small := tmp_path / "small").mkdir()
    out = small if setting == "--out" else tmp_path
    with mirror_server(other_mirror) as server:
        arguments = ["package", "--task", other_zip.stem, "--source", server.url, "--out", out]
        done = warm.in_a_fork(with_a_small_disk, small, arguments, env={setting: str(small)})
    cure = f"Free some space there, or name another folder with {setting}."
    assert checked(done, 2).stderr == f"error: the disk of {small} is full. {cure}\n"


@pytest.mark.parametrize(
    ("form", "prefix", "more", "cause"),
    [
        ("zip", f"{HEART}/", {f"__MACOSX/{HEART}/._ledger.json": b""}, "by Finder"),
        ("zip from Windows", f"{HEART}/", {}, "on Windows"),
        ("zip", f"{HEART}/{HEART}/", {}, "one top folder more or less"),
        ("zip", "", {}, "one top folder more or less"),
    ],
)
def test_a_zip_that_was_packed_again_is_called_that(form, prefix, more, cause, heart_zip, tmp_path):
    with zipfile.ZipFile(heart_zip) as archive:
        files = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    again = write_copy(form, tmp_path / "a.zip", below(prefix, files) | more)
    for message in (refusal("judge", again, ALL_N), beatforge("verify", again, status=1).stdout):
        assert "was unpacked and packed again" in message and cause in message
