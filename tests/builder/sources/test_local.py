"""Every copy of the data that people have, and every way that it goes wrong."""

import os

import pytest

from beatforge._errors import UserError
from beatforge._files import read_tree, write_tree
from beatforge._sources import database as pinned
from beatforge._sources import places
from beatforge._sources.source import Source
from beatforge._task.discovery import load_task
from support import ECG, SLEEP, SOURCE, refusal
from support.copies import DAMAGE, below, write_copy


@pytest.mark.parametrize(
    "prefix",
    [
        *("", "mitdb/1.0.0/", "physionet.org/files/mitdb/1.0.0/"),
        *("mit-bih-arrhythmia-database-1.0.0/", "data/", "data/MIT BIH/", "a/b/c/d/e/"),
    ],
)
@pytest.mark.parametrize("form", ["folder", "zip", "zip from Windows", "tar", "tar.gz"])
def test_any_layout_with_extra_files_will_do(prefix, form, files, fetches, tmp_path):
    extra = {"102-0.atr": b"x", "108.at_": b"x", "x_mitdb/100.dat": b"x"}
    assert fetches(write_copy(form, tmp_path / "my copy [1]", below(prefix, extra | files)))


def test_a_folder_may_hold_the_zip_among_others(files, fetches, tmp_path):
    write_tree(tmp_path / "Downloads", {"a.zip": b"PK\3\4", "100.dat": b"another"})
    write_copy("zip", tmp_path / "Downloads/b.zip", {"100.hea": b"another"})
    write_copy("zip", tmp_path / "Downloads/ecg/MITDB (1).ZIP", below("mitdb/", files))
    assert fetches(tmp_path / "Downloads")


def test_a_file_url_and_a_tilde_name_a_copy(files, fetches, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    folder = write_copy("folder", tmp_path / "größe 1", files)
    archive = write_copy("tar.xz", tmp_path / "a.tar.xz", files)
    local = folder.as_uri().replace("file://", "FILE://localhost")
    for source in (folder.as_uri(), local, archive.as_uri(), "~/größe 1", "file://~/a.tar.xz"):
        assert fetches(source)


def test_links_are_followed_and_a_loop_or_a_pipe_does_no_harm(files, fetches, tmp_path):
    write_tree(tmp_path / "elsewhere", files)
    (source := tmp_path / "repository").mkdir()
    (source / "again").symlink_to(".")
    (source / "data").symlink_to("../elsewhere")
    os.mkfifo(source / "100.dat")
    assert fetches(source)


@pytest.mark.parametrize(
    ("form", "prefix", "limit", "told"),
    [
        ("folder", "a/b/c/d/e/f/", {}, "5 folders down"),
        ("folder", "a/", {"MAX_ENTRIES": 3}, "among the first 3 files and folders"),
        ("tar", "", {"MAX_ENTRIES": 3}, "in the first 3 files"),
        ("tar", "", {"MAX_ARCHIVE_BYTES": 1000}, "in the first 100,000 files and 1e-06 GB"),
    ],
)
def test_a_search_ends_at_its_limits(
    form, prefix, limit, told, files, fetches, tmp_path, monkeypatch
):
    for name, value in limit.items():
        monkeypatch.setattr(places, name, value)
    with pytest.raises(UserError, match=f"The search ended {told}"):
        fetches(write_copy(form, tmp_path / "copy", below(prefix, files)))


def test_what_a_folder_holds_in_place_of_the_files_is_named(files, fetches, tmp_path):
    for number in range(21):
        write_copy("zip", tmp_path / f"many/{number:02}.zip", files if number == 20 else {})
    write_tree(tmp_path, {"cut/a.zip": b"PK\3\4", "tar/a.tgz": b""})
    write_copy("zip", tmp_path / "outer.zip", {"inner.zip": b""})
    for folder, told in (
        ("outer.zip", "inner.zip in the ZIP, name that file itself"),
        ("many", "first 20 ZIPs"),
        ("cut", "a.zip, which is not a whole ZIP"),
        ("tar", "a.tgz, name that file itself"),
    ):
        with pytest.raises(UserError, match=told):
            fetches(tmp_path / folder)


@pytest.mark.parametrize("form", ["folder", "zip", "tar.gz"])
@pytest.mark.parametrize("name", ["mitbih_train.csv", "mitbih_database/100.csv", "100_ekg.csv"])
def test_a_csv_export_is_named_as_the_cause(form, name, fetches, tmp_path):
    source = write_copy(form, tmp_path / "archive", {name: b"0,1"})
    for given in (source, *([source / name] if form == "folder" else [])):
        with pytest.raises(UserError, match=f"{name}.* may be of a CSV export, such as Kaggle's"):
            fetches(given)


def test_a_table_beside_some_of_the_files_is_not_taken_for_an_export(files, fetches, tmp_path):
    del files["101.dat"]
    with pytest.raises(UserError) as caught:
        fetches(write_copy("folder", tmp_path / "copy", files | {"notes.csv": b"0,1"}))
    assert "101.dat is missing" in str(caught.value) and "CSV" not in str(caught.value)


def test_a_tar_that_is_cut_short_is_called_that(files, fetches, tmp_path):
    archive = write_copy("tar.gz", tmp_path / "a.tgz", files)
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size // 2])
    with pytest.raises(UserError, match="not a whole ZIP or tar"):
        fetches(archive)


def test_without_pins_the_search_takes_no_other_databases_file(database, tmp_path):
    def taken(name, files):
        source, out = write_copy("folder", tmp_path / name, files), tmp_path / f"{name}-out"
        Source(str(source)).fetch(database, out, {"1.hea": None, "1.dat": None})
        return set(read_tree(out).values())

    record = {"1.hea": b"ours", "1.dat": b"ours"}
    assert taken("a", below("x/y/", record) | {"x/y/z/1.dat": b"other"}) == {b"ours"}
    for name, files, cause in (
        ("b", below("svdb/1.0.0/", record), "1.hea is missing"),
        ("c", below("x/", record) | below("y/", record), "1.hea may be"),
        ("d", {"1.hea": b"ours", "x/1.dat": b"other"}, "1.dat is missing"),
    ):
        with pytest.raises(UserError, match=cause):
            taken(name, files)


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
    monkeypatch.setattr(pinned, "MAX_FILE_BYTES", 2_000_000)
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
