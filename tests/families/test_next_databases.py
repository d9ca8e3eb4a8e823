"""Stand-ins for the databases that an author would add next: INCART, and day-long recordings."""

import io
import json
import re
import shutil
import tarfile
from types import SimpleNamespace

import numpy as np
import pytest
import wfdb
from demo.simulator import heartbeats

import beatforge as library
from beatforge._files import digests, read_tree, write_tree
from beatforge._package.reader import Package
from beatforge._sources.checksums import format_pins
from beatkit import score, split_into_folds
from beatkit._validation.plan import folds_of_the_weights
from beatkit.records import encode_record, read_record
from support import HEART, REPOSITORY, beatforge, refusal
from support.databases import database_entry, move_marks, write_record, write_task
from support.kit import Kit
from support.spoil import Draft
from support.standins import ALL_N, LEARNER

TWELVE_LEADS = ["I", "II", "III", "AVR", "AVL", "AVF", *(f"V{n}" for n in range(1, 7))]
EARLY = ["I04", "I17", "I35", "I44", "I57", "I72", "I74"]


@pytest.fixture(scope="module")
def incart(shared, once):
    """The folder of the docs' own YAML, on made-up records, and what `pin` said."""

    def make():
        root = shared / "incart"
        shutil.copytree(REPOSITORY / "docs/examples/incart", root / "tasks/incart")
        folder = root / "incartdb/1.0.0"
        for name in (f"I{number:02}" for number in range(1, 76)):
            write_record(folder, name, 257, TWELVE_LEADS, "16", gain=306, baseline=0, beats=60)
            if name in EARLY:
                marks = wfdb.rdann(str(folder / name), "atr")
                at, symbols = np.append(1, marks.sample + 9), ["N", *marks.symbol]
                wfdb.wrann(name, "atr", at, symbols, write_dir=str(folder))
                move_marks(folder / f"{name}.atr", -9)
        done = beatforge("pin", "--task", root / "tasks/incart", "--source", root)
        library.build(root / "tasks/incart", source=root, out=root)
        return root, done.stdout + done.stderr

    return once("incart", make)


def records_in(root, side):
    files = Package.open(root / "incart.zip").payload_files(side)
    names = ((name[5:-4], data) for name, data in files if name.startswith("data/"))
    return [read_record(io.BytesIO(data), name) for name, data in names]


@pytest.mark.slow
def test_incart_is_built_verified_judged_and_ranked_by_patient(incart, isolation, tmp_path):
    root, said = incart
    patients = map(int, re.findall(r"(?m)^\w+: (\d+) patients", said))
    assert sum(patients) == 32 and "warning" not in said
    assert "Dropped 7 beats before the signal's start" in said and all(n in said for n in EARLY)
    package, tasks = root / "incart.zip", root / "tasks"
    assert library.verify(package, tasks=tasks).status == "pass"

    # Right in the records whose first beat is at an even sample, and all N in the others.
    hidden = records_in(root, "judge")
    known = {int(r.beats.sum()): "".join(r.labels) for r in hidden if r.beats[0] % 2 == 0}
    code = f"def predict(r): return list({known}.get(int(r.beats.sum()), 'N' * len(r.beats)))"
    write_tree(tmp_path, {"half/predict.py": code.encode()})
    given = [list(known.get(int(r.beats.sum()), "N" * len(r.beats))) for r in hidden]
    pairs = list(zip(hidden, given, strict=True))
    joined = [
        (
            [label for r, _ in pairs if r.patient == patient for label in r.labels],
            [label for r, own in pairs if r.patient == patient for label in own],
        )
        for patient in {record.patient for record in hidden}
    ]
    wanted, labels = (
        score(*zip(*joined, strict=True), "by_patient").score,
        [r.labels for r in hidden],
    )
    assert library.judge(package, tmp_path / "half").score == wanted
    assert score(labels, given, "by_patient", [r.patient for r in hidden]).score == wanted
    assert score(labels, given, "by_patient").score != wanted

    found = library.rank(package, [LEARNER, tmp_path / "half"], source=root, tasks=tasks)
    assert found.patients == 10 and [row.name for row in found.rows] == ["nearest_mean", "half"]
    assert found.rows[1].visible_by_patient == wanted
    audit = library.audit(package, LEARNER, source=root, tasks=tasks).findings
    assert (audit["sealed"]["patients"], audit["sealed"]["records"]) == (10, 23)


@pytest.mark.slow
def test_the_kit_keeps_a_patient_on_one_side(incart, tmp_path):
    kit, records = Kit(incart[0] / "incart.zip", tmp_path / "kit"), records_in(incart[0], "work")
    patient_of = {record.name: record.patient for record in records}
    kit.solve(LEARNER)
    found = kit.json("score")
    by_fold = [{patient_of[name] for name in fold["records"]} for fold in found["folds"]]
    assert sum(map(len, by_fold)) == len(set(patient_of.values())) < len(records)
    answers = json.loads((kit / "answers/all-folds.json").read_text())["answers"]
    given, labels = [list(answers[r.name]) for r in records], [r.labels for r in records]
    assert found["score"] == score(labels, given, "by_patient", [*patient_of.values()]).score
    assert kit.json("stress")["conditions"][0]["score"] == found["score"]
    assert "incartdb/p1 " in kit.make("score", "report")
    assert "record.patient" in (kit / "README.md").read_text()
    with pytest.raises(ValueError, match="from 2 to 11"):
        split_into_folds(records, 12)


@pytest.mark.slow
def test_weights_that_saw_one_record_of_a_patient_have_seen_the_patient(incart, monkeypatch):
    monkeypatch.setattr("beatkit._validation.plan._trained_on", lambda *_: {"I01"})
    records = records_in(incart[0], "work")
    (fold,) = folds_of_the_weights(SimpleNamespace(noted_weights=["model.pt"]), records)
    assert {record.name for record in records} - set(fold.names) == {"I01", "I02"}


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["parts of one recording", "incartdb/p1 is on both sides"])
def test_verify_finds_a_recording_or_a_patient_on_both_sides(cause, incart, tmp_path):
    draft, ours = Draft(incart[0] / "incart.zip"), records_in(incart[0], "work")[0]
    theirs = records_in(incart[0], "judge")[0]
    beats, patient = (
        (ours.beats[3:] - 99, None) if "parts" in cause else (theirs.beats, ours.patient)
    )
    counts, labels = np.zeros((beats[-1] + 9, 2), int), np.full(len(beats), "N")
    changed = encode_record(counts, [1, 1], "ab", 360, beats, labels, patient=patient)
    draft.judge[f"data/{theirs.name}.npz"] = changed
    found = library.verify(draft.save(tmp_path / "a.zip"), tasks=incart[0] / "tasks")
    assert found.status == "fail" and cause in found.as_text()


def write_day(folder, name):
    """One lead at 128 Hz for 21 hours. Only the second hour's first minutes hold an ECG."""
    signal, beats, labels = heartbeats(name, 128, 300, 1)
    folder.mkdir(parents=True, exist_ok=True)
    frames, start = 21 * 3600 * 128, 3600 * 128
    with (folder / f"{name}.dat").open("wb") as file:
        file.truncate(2 * frames)
        file.seek(2 * start)
        file.write(np.rint(200 * signal).astype("<i2").tobytes())
    (folder / f"{name}.hea").write_text(
        f"{name} 1 128 {frames}\n{name}.dat 16 200 16 0 0 0 0 ECG\n"
    )
    wfdb.wrann(name, "atr", beats + start, labels, write_dir=str(folder))


@pytest.mark.slow
def test_day_long_records_are_built_verified_judged_and_ranked_in_excerpts(isolation, tmp_path):
    names = {"train": ["a", "b", "c"], "hidden": ["d", "e"], "sealed": ["f", "g"]}
    for name in "abcdefg":
        write_day(tmp_path / "day/1.0.0", name)
    entry = database_entry("day", excerpt={"start": 60, "minutes": 3})
    records = {role: {"day": own} for role, own in names.items()}
    task = write_task(tmp_path, records, "day", [entry], score="by_patient", oracle=None)
    assert "the one lead twice" in library.pin(task, source=tmp_path)[-1].notes[-1]
    built = library.build(task, source=tmp_path, out=tmp_path)
    assert built.zip.stat().st_size < 2e6
    with tarfile.open(built.kit) as kit:
        assert b"that lead twice" in kit.extractfile("day-work/README.md").read()
    assert library.verify(built.zip, tasks=task.parent).status == "pass"
    assert library.judge(built.zip, LEARNER).score > 40
    learner, all_n = library.rank(
        built.zip, [ALL_N, LEARNER], source=tmp_path, tasks=task.parent
    ).rows
    assert learner.sealed > 40 and all_n.sealed == 0

    entry["excerpt"]["start"] = 61
    write_task(tmp_path, records, "day", [entry], score="by_patient", oracle=None)
    (row,) = library.rank(built.zip, LEARNER, source=tmp_path, tasks=task.parent).rows
    assert row.sealed == learner.sealed
    draft = Draft(built.zip)
    del draft.files["definition/task.yaml"]
    earlier = draft.save(tmp_path / "without-its-definition.zip")
    message = refusal("rank", earlier, ALL_N, "--tasks", task.parent, cwd=tmp_path)
    assert "in the excerpt of day" in message


@pytest.mark.parametrize(
    ("train", "hidden", "cause"),
    [
        (25, 1, "would need 6,096 MB only to hold its records, and limits.memory_mb is 6,000"),
        (1, 36, "the 756 hours of records.hidden would take 2,009 MB"),
    ],
)
def test_a_task_that_would_not_fit_is_refused_before_a_sample_is_read(
    train, hidden, cause, tmp_path
):
    names = [f"r{number}" for number in range(train + hidden)]
    files = {f"{n}.hea": f"{n} 1 128 {21 * 3600 * 128}\n{n}.dat 16\n".encode() for n in names}
    files |= {f"{name}.{kind}": name.encode() for name in names for kind in ("dat", "atr")}
    write_tree(source := tmp_path / "day/1.0.0", files)
    task = write_task(tmp_path, {"train": {"day": names[:train]}, "hidden": {"day": names[train:]}})
    write_tree(task, {"pins/day.sha256": format_pins(digests(read_tree(source)))})
    for command in ("pin", "package"):
        message = refusal(command, "--task", task, "--source", source, cwd=tmp_path)
        assert cause in message and "excerpt: {minutes: 30}" in message
    assert not (tmp_path / "dist").exists()


def test_a_package_that_could_not_be_opened_is_not_written(monkeypatch, tmp_path):
    monkeypatch.setattr("beatforge._building.payloads.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(library.TaskError, match=r"payload of heart_rate_trace would hold"):
        library.build(HEART, out=tmp_path)
    assert not list(tmp_path.iterdir())
