"""`beatforge pin`."""

import re
import shutil
import zipfile

import numpy as np
import pytest
import wfdb

import beatforge as library
from beatforge._files import digests, read_tree, sha256, write_tree
from beatforge._sources.checksums import format_pins
from beatforge._task.pins import read_pins
from support import COHORT, ECG, HEART, HOLTER, SOURCE, beatforge, build, refusal, task_folder
from support.databases import database_entry, write_record, write_task
from support.server import mirror_server

RECORDS = {
    "train": {"otherdb": ["a1"]},
    "hidden": {"otherdb": ["b1"]},
    "sealed": {"otherdb": ["c1"]},
}


@pytest.fixture
def database(other_mirror, tmp_path):
    return shutil.copytree(other_mirror / "otherdb/1.0.0", tmp_path / "mirror/otherdb/1.0.0")


@pytest.fixture
def task(tmp_path):
    return write_task(tmp_path, RECORDS)


def pin(task, source, **options):
    return beatforge("pin", "--task", task, "--source", source, **options).stdout


def zipped(folder):
    return shutil.make_archive(folder.with_name("copy"), "zip", folder)


@pytest.mark.slow
def test_every_kind_of_source_gives_the_same_pins(task, database, other_mirror, tmp_path):
    assert "otherdb.sha256: 9 pins; as in SHA256SUMS.txt" in pin(task, tmp_path / "mirror")
    wanted = {n: d for n, d in digests(read_tree(database)).items() if n[:2] in ("a1", "b1", "c1")}
    assert read_pins(task / "pins/otherdb.sha256") == wanted
    first = read_tree(task / "pins")
    (database / "a1.hea").write_bytes((database / "a1.hea").read_bytes().replace(b"\r", b""))
    # The other database has an a1 too, and here no checksums tell them apart.
    shutil.copytree(other_mirror / "slowdb", tmp_path / "both/slowdb")
    shutil.copytree(
        other_mirror / "otherdb", tmp_path / "both/otherdb", ignore=lambda *_: ["SHA256SUMS.txt"]
    )
    with mirror_server(other_mirror) as listed, mirror_server(tmp_path / "both") as unlisted:
        for source in (database, listed.url, unlisted.url, zipped(tmp_path / "both")):
            shutil.rmtree(task / "pins")
            output = pin(task, source, env={"BEATFORGE_CACHE": str(tmp_path / "cache")})
            has_a_list, written = source in (database, listed.url), read_tree(task / "pins")
            assert written == {n: first[n] for n in first if has_a_list or n.endswith(".sha256")}
            assert ("as in SHA256SUMS" in output) == has_a_list


def remove_the_checksums_and(name, content):
    def spoil(folder):
        (folder / "SHA256SUMS.txt").unlink()
        write_tree(folder, {name: content(folder) if callable(content) else content})

    return spoil


def copy_a1_as_c1_in_another_format(folder):
    (folder / "SHA256SUMS.txt").unlink()
    write_record(folder, "c1", 257, "abc", gain=306, baseline=9, beats=110, seed="otherdb/a1")


def put_a_part_of_a1_into_c1(folder):
    (folder / "SHA256SUMS.txt").unlink()
    write_record(folder, "c1", 128, beats=110)
    beats = wfdb.rdann(str(folder / "a1"), "atr").sample[30:100]
    moved = np.rint((beats - beats[0] + 77) * 128 / 257).astype(int)
    wfdb.wrann("c1", "atr", moved, ["N"] * len(moved), write_dir=str(folder))


def in_volts(folder):
    return (folder / "b1.hea").read_bytes().replace(b"/mV", b"/V")


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("b1.dat is truncated or altered", lambda f: (f / "b1.dat").write_bytes(b"cut")),
        ("c1.atr is missing", lambda f: (f / "c1.atr").unlink()),
        ("does not list a1.hea", lambda f: (f / "SHA256SUMS.txt").write_text("")),
        ("is damaged: line 1", lambda f: (f / "SHA256SUMS.txt").write_text("text")),
        (
            "header's checksum",
            remove_the_checksums_and("b1.dat", lambda f: bytes((f / "b1.dat").stat().st_size)),
        ),
        (
            "is cut short",
            remove_the_checksums_and("b1.atr", lambda f: (f / "b1.atr").read_bytes()[:40]),
        ),
        ("(sealed) have the same signal.", copy_a1_as_c1_in_another_format),
        ("(sealed) have the same intervals between beats", put_a_part_of_a1_into_c1),
        ("e+03 mV, and a heart gives 0.02 to 30", remove_the_checksums_and("b1.hea", in_volts)),
        ("a1.dat is an HTML page", remove_the_checksums_and("a1.dat", b"<html>")),
        (
            "record c1 of otherdb has a c1.dat that is cut",
            remove_the_checksums_and("c1.dat", b"cut"),
        ),
        (
            "record b1 of otherdb has a b1.dat that is cut",
            remove_the_checksums_and("b1.dat", b"cut"),
        ),
    ],
)
def test_a_bad_source_is_named_and_nothing_is_written(cause, spoil, task, database):
    spoil(database)
    assert cause in refusal("pin", "--task", task, "--source", database)
    assert not (task / "pins").exists()


def test_pin_says_what_each_role_holds_and_what_it_cannot_measure(database, tmp_path):
    (database / "SHA256SUMS.txt").unlink()
    own = {
        "label_store": np.array([1, 1, 1, 5, 1, 1, 1, 5, 42]),
        "custom_labels": [(42, "v", "odd")],
    }
    wfdb.wrann("c1", "atr", np.arange(1, 10) * 199, write_dir=str(database), **own)
    (database / "a1.hea").write_text((database / "a1.hea").read_text().replace("/mV", "/uV", 1))
    records = RECORDS | {"hidden": {"otherdb": ["b1", "b2"]}}
    entry = database_entry("otherdb", patients={"p": ["b1", "b2", "b9"]})
    task = write_task(tmp_path, records, databases=[entry])
    done = beatforge("pin", "--task", task, "--source", database)
    assert "sealed: 1 patient, 1 record, 0.03 hours; N 6, S 0, V 2, F 0, Q 0;" in done.stdout
    assert re.search(r"hidden: 1 patient, 2 records, .* usual QRS 1\.\d\d mV", done.stdout)
    assert done.stderr.splitlines() == [
        "warning: records.train has one patient, so `make score` cannot cross-validate",
        "warning: records.hidden has one patient, so the visible score has no interval",
        "warning: records.sealed has no S beats, so no score on them can be above 50",
        "warning: records.sealed has one patient, so `rank` can tell no models apart",
        "warning: marks whose symbols WFDB does not know were dropped: v",
        "warning: one lead is flat, or has a wrong gain, in a1",
        "warning: the patients of otherdb name records in no role: b9",
    ]


def test_two_files_that_nothing_tells_apart_are_refused(task, database, tmp_path):
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        for top in ("one", "other"):
            archive.write(database / "a1.hea", f"{top}/a1.hea")
    assert "a1.hea may be one/a1.hea" in refusal(
        "pin", "--task", task, "--source", archive.filename
    )


def test_a_changed_file_is_reported_but_changed_line_ends_are_none(task, database):
    (database / "SHA256SUMS.txt").unlink()
    assert "the source has no SHA256SUMS.txt" in pin(task, database)
    (database / "a1.hea").write_bytes((database / "a1.hea").read_bytes().replace(b"\r", b""))
    assert "CHANGED" not in pin(task, database)
    wfdb.wrann("c1", "atr", np.arange(1, 9) * 99, ["N"] * 8, write_dir=str(database))
    assert "1 CHANGED, such as c1.atr" in pin(task, database)


def test_records_in_segments_and_subfolders_with_another_annotator(tmp_path):
    folder = tmp_path / "source/day1"
    for name in ("long_1", "long_2", "short"):
        write_record(folder, name, fs=250, fmt="16", beats=9, annotator="ari")
    lengths = [wfdb.rdheader(str(folder / f"long_{n}")).sig_len for n in (1, 2)]
    segments = "".join(f"long_{n} {length}\n" for n, length in enumerate(lengths, 1))
    (folder / "long.hea").write_text(f"long/2 2 250 {sum(lengths)}\n{segments}")
    (folder / "long_1.ari").rename(folder / "long.ari")
    records = {"train": {"db": ["day1/short"]}, "hidden": {"db": ["day1/long"]}}
    task = write_task(tmp_path, records, databases=[database_entry("db", annotator="ari")])
    assert "db.sha256: 9 pins" in pin(task, folder.parent)
    assert "judge/data/day1-long.npz:steps" in read_pins(task / "pins/arrays.sha256")
    build(task, folder.parent, tmp_path)


def test_a_task_without_a_family_pins_the_files_that_it_lists(tmp_path):
    task = shutil.copytree(task_folder(HEART), tmp_path / "mine")
    assert "nothing to pin" in pin(task, tmp_path)
    text = (task / "task.yaml").read_text()
    (task / "task.yaml").write_text(f"{text}databases: [{database_entry('db')}]")
    assert "List them in its entry, as `files`" in refusal(
        "pin", "--task", task, "--source", tmp_path
    )
    (task / "task.yaml").write_text(f"{text}databases: [{database_entry('db', files=['a.txt'])}]")
    write_tree(tmp_path, {"a.txt": b"a"})
    np.savez(task / "evaluator/table.npz", row=[1, 2])
    pin(task, tmp_path)
    assert read_pins(task / "pins/db.sha256") == {"a.txt": sha256(b"a")}
    assert list(read_pins(task / "pins/arrays.sha256")) == ["judge/evaluator/table.npz:row"]


@pytest.mark.real_data
@pytest.mark.parametrize("task_id", [ECG, COHORT, HOLTER])
def test_the_stored_pins_are_what_pin_writes(task_id, tmp_path):
    write_tree(tmp_path / "mine", {"task.yaml": (task_folder(task_id) / "task.yaml").read_bytes()})
    # Not every copy of nstdb has PhysioNet's list of digests.
    checks_the_noise = task_id == HOLTER and any(SOURCE.glob("nstdb/*/SHA256SUMS.txt"))
    assert pin(tmp_path / "mine", SOURCE).count("as in SHA256SUMS.txt") == 2 + checks_the_noise
    assert read_tree(tmp_path / "mine/pins") == read_tree(task_folder(task_id) / "pins")


@pytest.mark.parametrize(
    "folder_name", ["{}", "{}-1.0.0", "{}/data", "the-{}-database-1.0.0", "served/{}"]
)
@pytest.mark.parametrize("listed", ["ab", "b"])
def test_databases_may_lie_side_by_side_without_versions(folder_name, listed, tmp_path):
    """Each has a record x, and those of `listed` have a list of checksums."""
    for letter in "ab":
        folder = tmp_path / "copy" / folder_name.format(f"{letter}db")
        write_record(folder, "x", seed=letter, beats=40)
        if letter in listed:
            (folder / "SHA256SUMS.txt").write_bytes(format_pins(digests(read_tree(folder))))
    task = write_task(tmp_path, {"train": {"adb": ["x"]}, "hidden": {"bdb": ["x"]}})
    with mirror_server(tmp_path / "copy/served") as server:
        source = server.url if "served" in folder_name else tmp_path / "copy"
        files = library.pin(task, source=source, cache=tmp_path / "cache")
    assert [each.confirmed for each in files[:2]] == ["a" in listed, True]
