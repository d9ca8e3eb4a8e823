"""Every copy of the data that people have, and every way that it goes wrong."""

import dataclasses
import shutil
import socket
import threading
import time
import zipfile

import pytest

from beatforge._errors import UserError
from beatforge._files import digests, read_tree, write_tree
from beatforge._sources import content, download
from beatforge._sources.source import fetch
from beatforge._task.discovery import load_task
from support import ECG, SLEEP, SOURCE, refusal
from support.server import mirror_server

DAMAGE = {
    "truncated or altered": lambda data: data[:-1],
    "altered": lambda data: data[:-1] + bytes([data[-1] ^ 1]),
    "an HTML page": lambda data: b"<!DOCTYPE html><title>Sign in</title>",
    "a Git LFS pointer": lambda data: b"version https://git-lfs.github.com/spec/v1\n",
}


@pytest.fixture
def database(mirror):
    """Two records of the task's database."""
    whole = load_task(ECG).databases[0]
    return dataclasses.replace(whole, pins={n: p for n, p in whole.pins.items() if n < "102"})


@pytest.fixture
def files(database, mirror):
    return {name: (mirror / database.path / name).read_bytes() for name in database.pins}


@pytest.fixture
def server(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("BEATFORGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(download, "SECONDS_BEFORE_RETRIES", (0, 0, 0))
    with mirror_server(mirror) as running:
        yield running


@pytest.fixture
def fetches(database, tmp_path):
    def fetches(source):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        fetch(database, str(source), tmp_path / "out")
        return digests(read_tree(tmp_path / "out")) == database.pins

    return fetches


def spoil(name, change):
    return lambda requested, data: change(data) if requested == name else data


@pytest.mark.parametrize(
    "prefix",
    ["", "mitdb/1.0.0/", "physionet.org/files/mitdb/1.0.0/", "mit-bih-arrhythmia-database-1.0.0/"],
)
@pytest.mark.parametrize("zipped", [False, True])
def test_any_layout_with_extra_files_will_do(prefix, zipped, files, fetches, tmp_path):
    extra = {"102-0.atr": b"x", "108.at_": b"x", "x_mitdb/100.dat": b"x"}
    laid_out = {prefix + name: data for name, data in (extra | files).items()}
    source = tmp_path / "my copy [1]"
    if zipped:
        with zipfile.ZipFile(source, "w") as archive:
            for name, data in laid_out.items():
                archive.writestr(name, data)
    else:
        write_tree(source, laid_out)
    assert fetches(source)


def test_line_ends_that_git_changed_and_upper_case_names_make_no_difference(
    files, fetches, tmp_path
):
    assert b"\r\n" in files["100.hea"]
    files["100.hea"] = files["100.hea"].replace(b"\r\n", b"\n")
    write_tree(tmp_path / "copy", {name.upper(): data for name, data in files.items()})
    assert fetches(tmp_path / "copy")


@pytest.mark.parametrize("cause", [*DAMAGE, "missing"])
def test_a_bad_local_file_is_named_with_the_cure(cause, files, fetches, tmp_path):
    data = files.pop("101.dat")
    write_tree(
        tmp_path / "copy", files | ({"101.dat": DAMAGE[cause](data)} if cause in DAMAGE else {})
    )
    with pytest.raises(
        UserError, match=rf"101\.dat is .*{cause}.*\nGet the files from https://phys"
    ):
        fetches(tmp_path / "copy")


def test_a_file_past_the_size_limit_is_refused(files, fetches, tmp_path, monkeypatch):
    write_tree(tmp_path / "copy", files | {"100.hea": bytes(2_000_001)})
    monkeypatch.setattr(content, "MAX_FILE_BYTES", 2_000_000)
    with pytest.raises(UserError, match=r"100\.hea is larger than 2 MB"):
        fetches(tmp_path / "copy")


def test_a_source_that_is_no_source(tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK\3\4")
    for source, cause in (
        ("absent", "does not exist"),
        ("cut.zip", "not a whole ZIP"),
        (".", "128 more"),
    ):
        assert cause in refusal("package", "--source", source, cwd=tmp_path)
    assert not (tmp_path / "dist").exists()


def test_downloads_are_parallel_and_cached(server, fetches):
    together = threading.Barrier(2)
    server.tamper = lambda name, data: (together.wait(30), data)[1]
    assert fetches(server.url) and len(server.requests) == 6
    assert fetches(server.url + "/") and len(server.requests) == 6


def test_a_damaged_cache_entry_and_an_interrupted_run_heal(server, fetches, tmp_path):
    server.tamper = spoil("101.dat", lambda data: 404)
    with pytest.raises(UserError):
        fetches(server.url)
    server.tamper = lambda name, data: data
    assert fetches(server.url)
    (tmp_path / "cache/mitdb/1.0.0/100.dat").write_bytes(b"cut short")
    server.requests.clear()
    assert fetches(server.url) and server.requests == ["100.dat"]


def test_a_passing_fault_is_retried(server, fetches):
    faults = [lambda data: 503, lambda data: (data[:10], len(data)), lambda data: b"<html>"]
    server.tamper = spoil("100.dat", lambda data: faults.pop()(data) if faults else data)
    assert fetches(server.url) and server.requests.count("100.dat") == 4


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        *DAMAGE.items(),
        ("HTTP 404", lambda data: 404),
        ("HTTP 500", lambda data: 500),
        ("truncated on the way", lambda data: (data[:10], len(data))),
    ],
)
def test_a_bad_download_names_its_url_and_is_not_cached(cause, change, server, fetches, tmp_path):
    server.tamper = spoil("101.dat", change)
    with pytest.raises(UserError, match=rf"{server.url}/mitdb/1.0.0/101\.dat .*{cause}.*--source"):
        fetches(server.url)
    assert not list((tmp_path / "cache").rglob("*101.dat*"))


def test_a_silent_server_times_out(server, fetches, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.1)
    server.tamper = lambda name, data: time.sleep(2) or data
    with pytest.raises(UserError, match=r"did not answer within 0\.1 s"):
        fetches(server.url)


def test_an_unreachable_host_leaves_no_zip(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        environment = {"BEATFORGE_CACHE": str(tmp_path / "cache")}
        message = refusal("package", "--source", url, cwd=tmp_path, env=environment)
    assert f"{url}/mitdb/1.0.0/" in message and "could not be reached" in message
    assert not list(tmp_path.iterdir())


def test_without_a_source_the_versioned_physionet_path_is_asked(database, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setenv("BEATFORGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(download, "_fetch", lambda url, *_: asked.append(url) or b"")
    fetch(database, None, tmp_path)
    assert sorted(asked) == [
        f"https://physionet.org/files/mitdb/1.0.0/{n}" for n in sorted(database.pins)
    ]


@pytest.mark.real_data
def test_the_pins_are_physionets_own(monkeypatch):
    monkeypatch.delenv("BEATFORGE_TASKS")
    ecg = load_task(ECG)
    for database, count in (
        (ecg.databases[0], 132),
        (ecg.audit_databases[0], 234),
        (load_task(SLEEP).databases[0], 8),
    ):
        official = (SOURCE / database.path / "SHA256SUMS.txt").read_text()
        assert sum(f"{pin} {name}\n" in official for name, pin in database.pins.items()) == count
