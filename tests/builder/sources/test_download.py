"""Downloads from a server that is slow, drops connections, or is not the one that was meant."""

import base64
import gzip
import io
import re
import socket
import ssl
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
import requests
import urllib3

from beatforge import _progress
from beatforge._errors import UserError
from beatforge._files import digests, read_tree, sha256, write_tree
from beatforge._sources import download, transfer, urls
from beatforge._sources.source import Source, fetch
from beatforge._task.discovery import load_task
from support import ECG, refusal
from support.copies import DAMAGE, below, write_copy
from support.server import Bare, Trouble


def spoil(name, change):
    return lambda requested, data: change(data) if requested == name else data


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
    monkeypatch.setattr(transfer, "TIMEOUT_SECONDS", 0.1)
    server.tamper = lambda name, data: time.sleep(2) or data
    with pytest.raises(UserError, match=r"did not answer within 0\.1 s"):
        fetches(server.url)


@pytest.mark.slow
def test_an_unreachable_host_leaves_no_zip(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        environment = {"BEATFORGE_CACHE": str(tmp_path / "cache")}
        message = refusal("package", "--source", url, cwd=tmp_path, env=environment)
    assert (
        f"{url}/{load_task(ECG).databases[0].path}/" in message
        and "could not be reached" in message
    )
    assert not (tmp_path / "dist").exists()


def test_without_a_source_the_versioned_physionet_path_is_asked(database, tmp_path, monkeypatch):
    asked = []

    def get(url, **_):
        asked.append(url)
        raise requests.TooManyRedirects

    monkeypatch.setenv("BEATFORGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(requests, "get", get)
    with pytest.raises(UserError, match=f"--source {urls.OPEN_MIRROR}"):
        fetch(database, None, tmp_path)
    assert asked and {f"{database.physionet_url}{name}" for name in database.pins} >= set(asked)


def test_the_urls_that_people_copy_lead_to_physionets_files(database):
    for url in (database.physionet_url, "https://physionet.org/content/mitdb/1.0.0/#files-panel"):
        assert urls.file_urls(url, database, "a", is_pinned=True) == [f"{database.physionet_url}a"]
    assert urls.is_archive("https://physionet.org/content/mitdb/get-zip/1.0.0/")


@pytest.mark.parametrize("path", ["mitdb/1.0.0/", "mitdb/1.0.0", "mitdb/", "svdb/1.0.0/", "?a=b"])
def test_a_url_may_go_down_to_a_database(path, server, fetches):
    assert fetches(f"{server.url}/{path}") and len(server.requests) == 6


@pytest.mark.parametrize("layout", ["", "mitdb/1.0.0/"])
@pytest.mark.parametrize("folder", ["ecg", "copy/2.0.0"])
def test_a_folder_of_any_name_may_hold_the_files(folder, layout, server, files, fetches, tmp_path):
    server.folder = write_copy("folder", tmp_path / "site", below(f"{folder}/{layout}", files))
    assert fetches(f"{server.url}/{folder}")


@pytest.mark.parametrize("form", ["zip", "tar.gz"])
def test_an_archive_is_downloaded_once_and_in_pieces(form, server, files, fetches, tmp_path):
    archive = write_copy(form, tmp_path / f"site/a.{form}", below("top/", files))
    server.folder, size = archive.parent, archive.stat().st_size
    server.tamper = lambda name, data: Trouble(data, size // 3 + 1)
    for _ in range(2):
        assert fetches(f"{server.url}/a.{form}?signature=1")
        assert len(server.requests) == 3 and server.sent == size


@pytest.mark.parametrize("form", ["zip", "tar", "tar.gz"])
def test_the_url_of_an_archive_need_not_say_so(form, server, files, fetches, tmp_path):
    server.folder = write_copy(form, tmp_path / "site/refs/main", files).parents[1]
    assert fetches(f"{server.url}/refs/main")


def test_an_outage_is_sat_out_only_on_a_line_that_has_worked(server, database, monkeypatch):
    monkeypatch.setattr(transfer, "RETRY", transfer.RETRY.new(total=5))
    answers = [b"whole", *[503] * 5, Trouble(b"whole", 1), *[503] * 4]
    server.tamper = lambda name, data: answers.pop()
    with pytest.raises(UserError, match="HTTP 503"):
        Source(server.url).read_if_present(database, "100.hea")
    del answers[1]
    assert Source(server.url).read_if_present(database, "100.hea") == b"whole"


def test_an_at_sign_elsewhere_is_no_password(server, fetches):
    with pytest.raises(UserError, match=f"^{server.url}/@me/x.zip answered with HTTP 404"):
        fetches(f"{server.url}/@me/x.zip?user=me@example.org&token=secret")


def test_an_archive_of_something_else_is_named(server, fetches, tmp_path):
    server.folder = write_copy("zip", tmp_path / "site/a.zip", {"a": b""}).parent
    write_tree(server.folder, {"b.zip": b"<html>"})
    with pytest.raises(UserError, match=r"/a.zip \(kept as .*\) is not a whole copy"):
        fetches(f"{server.url}/a.zip?signature=1")
    with pytest.raises(UserError, match=r"/b.zip is not a whole ZIP"):
        fetches(f"{server.url}/b.zip")


@pytest.mark.parametrize("lacking", ["nothing", "has_tags", "has_lengths"])
def test_a_line_that_drops_again_and_again_sends_no_byte_twice(lacking, server, files, fetches):
    setattr(server, lacking, False)
    server.tamper = lambda name, data: Trouble(data, len(data) // 10 + 1)
    assert fetches(server.url) and server.requests.count("100.dat") == 10
    assert server.sent == sum(map(len, files.values()))


def cut_then_down():
    faults = [lambda data: Trouble(data, 1000)]
    return spoil("100.dat", lambda data: faults.pop()(data) if faults else 500)


@pytest.mark.parametrize("has_ranges", [True, False])
def test_the_next_run_goes_on_where_this_one_ended(has_ranges, server, fetches, tmp_path):
    server.has_ranges, server.tamper = has_ranges, cut_then_down()
    with pytest.raises(UserError, match="HTTP 500"):
        fetches(server.url)
    server.tamper, server.headers = lambda name, data: data, []
    assert fetches(server.url)
    # Without the first server's tag, so that another mirror goes on too.
    asked = [(h["Range"], h["If-Range"]) for name, h in server.headers if name == "100.dat"]
    assert asked == [("bytes=1000-", None)]
    assert not list((tmp_path / "cache").rglob("*.part"))


@pytest.mark.parametrize("stored", [b"wrong", bytes(3_000_000)], ids=["wrong", "too long"])
def test_a_spoilt_part_is_dropped(stored, server, fetches, tmp_path):
    server.tamper = cut_then_down()
    with pytest.raises(UserError):
        fetches(server.url)
    for part in (tmp_path / "cache").rglob("*.part"):
        part.write_bytes(stored)
    server.tamper = lambda name, data: data
    assert fetches(server.url)


@pytest.mark.parametrize("has_tags", [True, False])
def test_a_file_without_a_pin_is_never_made_of_two_versions(has_tags, server, database):
    answers = [b"new version", Trouble(b"old version", 3)]
    server.has_tags, server.tamper = has_tags, lambda name, data: answers.pop()
    assert Source(server.url).read_if_present(database, "100.hea") == b"new version"


def test_a_server_that_always_drops_and_cannot_resume_is_given_up(server, fetches):
    server.has_ranges, server.tamper = False, spoil("100.dat", lambda data: Trouble(data, 9))
    with pytest.raises(UserError, match="truncated on the way"):
        fetches(server.url)
    assert server.requests.count("100.dat") == 4


def test_a_download_past_the_size_limit_is_refused(server, fetches, monkeypatch):
    monkeypatch.setattr(download, "MAX_FILE_BYTES", 2_000_000)
    server.tamper = spoil("100.dat", lambda data: (b"", 10**12))
    with pytest.raises(UserError, match=r"100\.dat is larger than 2 MB"):
        fetches(server.url)


def test_runs_that_share_a_cache_download_each_file_once(server, database, tmp_path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: fetch(database, server.url, tmp_path / name), "abc"))
    assert all(digests(read_tree(tmp_path / name)) == database.pins for name in "abc")
    assert len(server.requests) == 6


@pytest.mark.parametrize("as_date", [False, True])
@pytest.mark.slow
def test_retry_after_is_obeyed(as_date, server, fetches):
    opens = int(time.time()) + 2
    header = formatdate(opens, usegmt=True) if as_date else 2
    busy = Bare(429, {"Retry-After": header})
    server.tamper = lambda name, data: data if time.time() > opens - 0.1 else busy
    assert fetches(server.url) and len(server.requests) <= 12


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Bare(503, {"Retry-After": 3600}), "HTTP 503, and asks to wait 3,600 s"),
        (Bare(503, {"Retry-After": "soon"}), "HTTP 503"),
        (Bare(302, {"Location": "100.dat"}), "redirects in a loop"),
        (Bare(206, {"Content-Range": "bytes 7-9/10"}), "another part"),
        (401, "the password is wrong"),
    ],
)
def test_a_refusal_gets_its_cause_and_no_password(answer, cause, server, fetches):
    server.tamper = spoil("100.dat", lambda data: answer)
    with pytest.raises(UserError, match=f"^{server.url}/mitdb/1.0.0/100.dat .*{cause}") as raised:
        fetches(server.url.replace("//", "//me:s%2Fe@cret@") + "?key=cret")
    assert "cret" not in str(raised.value)
    assert server.headers[0][1]["Authorization"][6:] == base64.b64encode(b"me:s/e@cret").decode()


@pytest.mark.parametrize(
    ("option", "url", "cause"),
    [
        ("--source", "http://me:se/cret@127.0.0.1:1", "no valid URL"),
        ("--source", "http://me:se#cret@127.0.0.1:1", "no valid URL"),
        ("--source", "http://me:se cret@[127.0.0.1", "no valid URL"),
        ("--source", "ftp://me:secret@127.0.0.1/a", "cannot be read by ftp"),
        ("--source", "s3://secret@physionet-open", urls.OPEN_MIRROR),
        ("--source", " http://me:secret@127.0.0.1:1", "does not exist"),
        ("--source", "me:secret@127.0.0.1:1/files", "starts with https"),
        ("--source", "file://me:secret@127.0.0.1/a", "does not exist"),
        ("--source", "http://me:\N{EURO SIGN}cret@127.0.0.1:1", "beyond Latin-1"),
        ("--sauce", "http://me:se cret@127.0.0.1:1", "unrecognized"),
        ("--sauce", "http://me:secret@127.0.0.1:1", "unrecognized"),
    ],
)
def test_no_message_has_a_password(option, url, cause, tmp_path):
    message = refusal("package", option, url, cwd=tmp_path, env={"BEATFORGE_CACHE": str(tmp_path)})
    assert cause in message and "cret" not in message


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_slow_download_shows_its_bytes_rate_and_time(
    is_terminal, server, database, tmp_path, monkeypatch
):
    monkeypatch.setattr(_progress, "SECONDS_TO_TELL_THE_RATE", 0.3)
    monkeypatch.setattr(_progress, "_SECONDS_BETWEEN_LOG_LINES", 0.1)
    monkeypatch.setattr(sys, "stderr", shown := io.StringIO())
    shown.isatty = lambda: is_terminal
    server.tamper = lambda name, data: Trouble(data, len(data) - 12, drips=True)
    with _progress.Bars() as bars:
        Source(server.url, progress=bars).fetch(database, tmp_path, {"100.hea": None})
    assert re.search(r"mitdb/1.0.0: .*\d+/\d+ \[00:0\d<00:0\d, +[\d.]+B/s", shown.getvalue())
    assert "Downloading" not in shown.getvalue()


def test_a_download_from_physionet_org_first_tells_its_size_and_the_quicker_mirror(
    server, database, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(urls, "_PHYSIONETS_HOSTS", ("127.0.0.1",))
    before_the_first_file = []
    server.tamper = lambda name, data: before_the_first_file.append(capsys.readouterr().err) or data
    for _ in range(2):
        with _progress.Bars() as bars:
            Source(server.url, progress=bars).fetch(database, tmp_path / "out")
    notice = "".join(before_the_first_file)
    assert "about 4 MB of mitdb/1.0.0" in notice and f"--source {urls.OPEN_MIRROR}" in notice
    assert "Downloading" not in capsys.readouterr().err, "the second time, all is in the cache"


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["mitdb", "svdb"])
def test_the_size_that_is_told_is_the_real_one(name, mirror):
    task = load_task(ECG)
    (database,) = (each for each in (*task.databases, *task.audit_databases) if each.name == name)
    real = sum((mirror / database.path / file).stat().st_size for file in database.pins)
    told = re.search(r"about (\d+) MB", download._notice_of_the_size(database, database.pins))
    assert int(told[1]) == pytest.approx(real / 1e6, rel=0.03)


def test_without_the_data_a_build_fails_and_names_both_ways_on(server, tmp_path):
    for source in (f"{server.url}/empty", tmp_path):
        message = refusal("package", "--source", source, cwd=tmp_path)
        assert "SOURCE=" in message and "`make demo`" in message
    assert not (tmp_path / "dist").exists()


@pytest.mark.parametrize("seconds_to_wait", [0.001, 1000])
def test_a_log_gets_the_progress_of_long_work_only(seconds_to_wait, monkeypatch, capsys):
    monkeypatch.setattr(_progress, "SECONDS_TO_TELL_THE_RATE", seconds_to_wait)
    monkeypatch.setattr(_progress, "_SECONDS_BETWEEN_LOG_LINES", 0)
    with _progress.Bars() as bars:
        bars("records", 0, 9)
        time.sleep(0.01)
        bars("records", 4, 9)
        logged = capsys.readouterr().err
    assert bool(re.search(r"records: 4/9 \[.*\]\n", logged)) == (seconds_to_wait < 1)


@pytest.mark.parametrize("left_by_an_earlier_release", [False, True])
def test_a_server_that_always_packs_is_not_asked_for_a_range(
    left_by_an_earlier_release, server, fetches, files, tmp_path
):
    server.encoding, cuts = "gzip", [0.5] * (not left_by_an_earlier_release)

    def packed(name, data):
        data = gzip.compress(data, mtime=0)
        return Trouble(data, int(cuts.pop() * len(data))) if name == "100.dat" and cuts else data

    server.tamper = packed
    if left_by_an_earlier_release:
        part = f"unfinished/{sha256(b'mitdb/1.0.0/100.dat')[:16]}.part"
        write_tree(tmp_path / "cache", {part: files["100.dat"][:100]})
    assert fetches(server.url)
    asked = [bool(headers["Range"]) for name, headers in server.headers if name == "100.dat"]
    assert asked == [left_by_an_earlier_release, False]


def test_a_dropped_handshake_is_not_blamed_on_the_certificate(server, fetches):
    with pytest.raises(UserError, match="broke off the TLS handshake"):
        fetches(server.url.replace("http:", "https:"))
    cause = urllib3.exceptions.SSLError(ssl.SSLCertVerificationError(1, "self-signed"))
    wrapped = urllib3.exceptions.MaxRetryError(None, "/", cause)
    assert "certificate" in str(transfer._setback_from(requests.exceptions.SSLError(wrapped)))


@pytest.mark.parametrize("status", [403, 404])
def test_a_restricted_database_comes_with_the_way_to_bring_a_copy(status, server, fetches):
    server.tamper = lambda name, data: status
    with pytest.raises(UserError) as refused:
        fetches(server.url)
    way = "--ask-password https://physionet.org/files/mitdb/1.0.0/"
    assert (way in str(refused.value)) == (status == 403)
