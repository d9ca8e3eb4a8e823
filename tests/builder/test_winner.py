"""`beatforge winner`."""

import json
import os
import shutil

import pytest

from beatforge._files import sha256, write_tree
from beatforge._task.discovery import load_task
from support import HEART, beatforge, cases, refusal
from support.spoil import Draft

DEADLINE, NOON = "2026-09-25T13:00:00Z", "2026-09-25T12:00:00Z"
NOON_UNIX = 1790337600


@pytest.fixture
def folder(tmp_path):
    for name in "abc":
        shutil.copytree(load_task(HEART).references[0], tmp_path / "bounty" / name / "solution")
    write_tree(tmp_path / "bounty", {"bad/solution/heart_rate.csv": b"time;bpm"})
    (tmp_path / "bounty/link/solution").mkdir(parents=True)
    (tmp_path / "bounty/link/solution/heart_rate.csv").symlink_to("../../a/solution/heart_rate.csv")
    (tmp_path / "bounty/alias").symlink_to("a")
    return tmp_path / "bounty"


def manifest(folder, *entries):
    keys = ("path", "submitted_at", "commitment")
    submissions = [dict(zip(keys, entry, strict=True)) for entry in entries]
    path = folder / "manifest.json"
    path.write_text(json.dumps({"submission_deadline": DEADLINE, "submissions": submissions}))
    return path


@pytest.mark.parametrize(
    ("entries", "winner", "verdicts"),
    [
        (
            [("a", DEADLINE, "01"), ("b", NOON, "02"), ("bad", NOON_UNIX - 9, "03")],
            "b",
            ["valid", "valid", "invalid"],
        ),
        ([("a", "2026-09-25T13:00:00.001Z", "01"), ("b", DEADLINE, "02")], "b", ["late", "valid"]),
        (
            [
                ("a", NOON, "0xB0"),
                ("b", NOON_UNIX, "0Xa9"),
                ("c", "2026-09-25T14:00:00+02:00", "AF"),
            ],
            "b",
            ["valid"] * 3,
        ),
        ([("a", NOON, "0x9"), ("b", NOON, "0x10")], "b", ["valid"] * 2),
        ([("a", NOON_UNIX + 0.5, "01"), ("b", str(NOON_UNIX), "02")], "b", ["valid"] * 2),
        (
            [("bad", NOON, "01"), ("link", NOON, "02"), ("a", 2e9, "03")],
            None,
            ["invalid", "invalid", "late"],
        ),
        ([], None, []),
    ],
)
def test_the_outcome(entries, winner, verdicts, heart_zip, folder):
    record = json.loads(beatforge("winner", heart_zip, manifest(folder, *entries), "--json").stdout)
    assert record["outcome"] == ("winner" if winner else "no_valid_submission")
    assert (record["winner"] or {}).get("path") == winner
    assert [entry["verdict"] for entry in record["submissions"]] == verdicts


@pytest.mark.slow
def test_another_person_gets_the_same_bytes(heart_zip, folder, tmp_path):
    cases.pack(folder / "b")
    entries = ("a/solution", NOON, "01"), ("b/submission.tar.gz", NOON, "02"), ("bad", NOON, "03")
    first = beatforge("winner", heart_zip, manifest(folder, *entries), "--json").stdout
    moved = folder.rename(tmp_path / "elsewhere")
    os.link(moved / "a/solution/heart_rate.csv", tmp_path / "backup")
    text = (moved / "manifest.json").read_text()
    (moved / "manifest.json").write_text(text + "\r\n", encoding="utf-8-sig")
    shutil.copy(heart_zip, moved / "task.zip")
    options = {
        "cwd": moved,
        "env": {"TZ": "Asia/Tokyo", "LC_ALL": "C"},
        "umask": 0o077,
        "fresh": True,
    }
    assert beatforge("winner", "task.zip", "manifest.json", "--json", **options).stdout == first
    record = json.loads(first)
    assert record["task_sha256"] == sha256(heart_zip.read_bytes())
    one, same, other = (entry["sha256"] for entry in record["submissions"])
    assert one == same != other and record["submissions"][2]["failed_rules"] == ["header"]
    assert "winner: 'a/solution'" in beatforge("winner", heart_zip, moved / "manifest.json").stdout


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([("a", "2026-09-25T12:00:00", "01")], "with a zone"),
        ([("a", NOON_UNIX * 1000, "01")], "not milliseconds"),
        ([("a", "20260925", "01")], "with a zone"),
        *(([("a", n, "01")], "looks like a date") for n in (20260926, 2026092612, 202609261200)),
        *(([("a", n, "01")], "the year 1970") for n in (0, 1.5, 2026, "1970-01-01T00:00:00Z")),
        ([("a", "0026-09-25T12:00:00Z", "01")], "the year 26"),
        ([("a", NOON, "01"), ("b", "2016-09-26T00:00:00Z", "02")], "2 is 2016-09-26, more than a"),
        ([("a", -1, "01")], "the year 1969"),
        ([("a", 5e9, "01")], "the year 2128"),
        *(([(p, NOON, "01")], "'alias' is a link") for p in ("alias/solution", "./alias/../b")),
        ([("link/../alias/solution/", NOON, "01")], "'link/../alias' is a link"),
        ([("link/solution/heart_rate.csv", NOON, "01")], "is a link"),
        ([("a", True, "01")], "submitted_at of submission 1"),
        ([("a", NOON, "0xzz")], "must be hex"),
        ([("a", NOON, 12)], "must be hex"),
        ([("absent", NOON, "01")], "is not at 'absent'"),
        ([("/tmp", NOON, "01")], "relative to the manifest"),
        ([("a", NOON, "01"), ("b", NOON, "0x01")], "cannot choose"),
    ],
)
def test_a_bad_entry_stops_it(entries, cause, heart_zip, folder):
    assert cause in refusal("winner", heart_zip, manifest(folder, *entries))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ("[" * 100_000, "not JSON"),
        (" " * 1_000_001, "larger than"),
        ('{"submission_deadline": 20260926, "submissions": []}', "looks like a date"),
        ("[]", '"submission_deadline"'),
        ('{"submission_deadline": 2e9, "submissions": {}}', "must be a list"),
        ('{"submission_deadline": 1, "submission_deadline": 2}', "same key twice"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_manifest_stops_it(text, cause, heart_zip, tmp_path):
    (tmp_path / "manifest.json").write_text(text)
    assert cause in refusal("winner", heart_zip, tmp_path / "manifest.json")


def test_a_fault_of_the_judge_stops_it(heart_zip, folder):
    draft = Draft(heart_zip)
    draft.judge["evaluator/trace.py"] = b"1 / 0"
    broken = draft.save(folder / "broken.zip")
    assert "JUDGE ERROR" in refusal("winner", broken, manifest(folder, ("a", NOON, "01")))


def test_small_litter_changes_nothing_and_nothing_else_is_forgiven(heart_zip, folder):
    extras = {
        "clean": {},
        "mac": {".DS_Store": 6148, "._heart_rate.csv": 4096, "Icon\r": 0, "__MACOSX/._a": 163},
        "windows": {"Thumbs.db": 20_000, "Desktop.ini": 282, "a.csv:Zone.Identifier": 26},
        "large": {"._x.bin": 500_000},
        "split": {f"._x{number}": 50_000 for number in range(10)},
        "lookalike": {".DS_Store.txt": 1},
        "inside": {"._x/notes.txt": 1},
    }
    for name, sizes in extras.items():
        shutil.copytree(folder / "a/solution", folder / name)
        write_tree(folder / name, {file: bytes(size) for file, size in sizes.items()})
    entries = [(name, NOON, f"{number:02}") for number, name in enumerate(extras)]
    record = json.loads(beatforge("winner", heart_zip, manifest(folder, *entries), "--json").stdout)
    clean = record["winner"]["sha256"]
    found = [(each["failed_rules"], each["sha256"] == clean) for each in record["submissions"]]
    assert found == [([], True)] * 3 + [(["files"], False)] * 4
