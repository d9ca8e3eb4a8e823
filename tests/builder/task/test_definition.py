"""`task.yaml`: each mistake is refused with its file and its field."""

import re
import shutil

import pytest

from beatforge import TaskError, build
from beatforge._files import write_tree
from beatforge._task.discovery import load_as_written, load_task
from support import ECG, task_folder

FAMILY_TASK = """\
name: Another database
family: ecg_beats
databases:
  - {name: otherdb, version: 1.0.0, title: T, doi: D, licence: L, credit: C}
records:
  train: {otherdb: [a1, 010, 1_2]}
  hidden: {otherdb: [b1]}
"""
OWN_TASK = """\
name: Mine
limits: {submission_mb: 1, files: 5, seconds: 60, memory_mb: 500, disk_mb: 10, processes: 8, cores: 1}
"""  # noqa: E501


def loaded(text, root):
    write_tree(root, {"mine/task.yaml": text if isinstance(text, bytes) else text.encode()})
    return load_as_written("mine", root)


def changed(old, new):
    assert old in FAMILY_TASK
    return FAMILY_TASK.replace(old, new)


MISTAKES = [
    (OWN_TASK + "requirements: R01", "requirements must be a list, not 'R01'"),
    (OWN_TASK + "runs: 0", "runs must be a positive whole number, not 0"),
    (OWN_TASK + "agent_run: {auto_round_seconds: 60}", "at least 240, or automatic rounds would"),
    (OWN_TASK + "agent_run: {judge_memory_gib: 2}", "judge_memory_gib must be at least 3"),
    (FAMILY_TASK + "agent_run: {judge_cores: 1}", "agent_run.judge_cores must be at least 2"),
    (OWN_TASK + "agent_run: {hours: 0.5}", "agent_run.hours must be a positive whole number"),
    (OWN_TASK + "agent_run: {cooldown_seconds: -1}", "agent_run.cooldown_seconds"),
    (FAMILY_TASK + "oracle: best", "oracle is 'best', not one of the reference solutions: all_n"),
    (OWN_TASK + "score: by_patient", '"score" is not a known field'),
    (OWN_TASK + "provenance: {day: 2020-01-01}", "provenance may hold only what JSON can"),
    ("name: Mine", '"limits" is missing'),
    ("- a list", "it must map names to values"),
    ("name: [", "line 1"),
    ("name:\n" + "- " * 2000, "recursion"),
    ("#" * 1_000_001, "larger than 1,000,000 bytes"),
    (b"name: caf\xe9", "unacceptable character"),
    (changed("ecg_beats", "ecg"), "family is 'ecg', not one of ecg_beats"),
    (changed("doi: D, ", ""), '"databases[0].doi" is missing'),
    (changed("1.0.0", "../1"), "databases[0].version must be as in the database's URL"),
    (changed("1.0.0", "1.10"), "databases[0].version must be in quotes"),
    (changed("C}", "C, channels: [0, 1, 2]}"), "databases[0].channels must be one or two"),
    (changed("C}", "C, patients: [a1, b1]}"), "patients must list each patient's records"),
    (changed("C}", "C, excerpt: {minutes: 1:30}}"), "excerpt.minutes is '1:30'"),
    (changed("C}", "C, patients: '('}"), "patients is no regular expression"),
    (changed("C}", "C, patients: {p: [a1], q: [A1]}}"), "lists record a1 twice"),
    (changed("C}", "C, patients: {p: [a1, b1]}}"), "the patient otherdb/p is in both train"),
    (changed("C}", "C, patients: '\\d'}"), "the patient otherdb/1 is in both train"),
    (changed("C}", "C, excerpt: {minutes: 0}}"), "databases[0].excerpt.minutes is '0'"),
    (changed("C}", "C, excerpt: {start: 5}}"), '"databases[0].excerpt.minutes" is missing'),
    (changed("C}", "C, channels: [-1, 0]}"), "numbers counted from 0"),
    (changed("C}", "C, leads: MLII}"), "databases[0].leads must be one or two names"),
    (changed("{name: otherdb", "{name: arrays"), "may not hold the name arrays"),
    (re.sub(r"(  - .*\n)", r"\1\1", FAMILY_TASK), "databases lists otherdb twice"),
    (changed("[b1]", "b1"), "records.hidden.otherdb must be a list"),
    (changed("[b1]", "[]"), "records.hidden must list at least one record"),
    (changed("[b1]", "[b1.dat]"), "records.hidden.otherdb[0] must be a record's name"),
    (changed("[b1]", "[../b1]"), "must be a record's name"),
    (changed("[b1]", "[b1, b1]"), "record b1 of otherdb is twice in hidden"),
    (changed("[b1]", "[A1]"), "record A1 of otherdb is in both train and hidden"),
    (changed("[b1]", "[x/y, x-y]"), "would both be otherdb-x-y"),
    (changed("{otherdb: [b1]", "{svdb: [b1]"), "records.hidden names svdb, but databases has"),
    (FAMILY_TASK + "  hidden: {otherdb: [b2]}", "line 8 repeats 'hidden'"),
    (FAMILY_TASK + "  test: {otherdb: [b2]}", '"records.test" is not a known field'),
    (FAMILY_TASK + "score: macro", "score is 'macro' (Input should be 'pooled' or 'by_patient')"),
    (FAMILY_TASK + "limits: {second: 5}", '"limits.second" is not a known field'),
    (FAMILY_TASK + "provenance: {records: []}", "provenance.records comes from the field"),
    (FAMILY_TASK + "requirements: [R06]", "a1 of otherdb is in neither of de Chazal's lists"),
    (FAMILY_TASK + "requirements: [R09]\nscore: by_patient", "claims the pooled one"),
    (FAMILY_TASK + "job: detect", "job must be classify or holter, not 'detect'"),
    (FAMILY_TASK + "job: holter\nscore: pooled", "cannot have the pooled score: remove score"),
    (
        FAMILY_TASK + "job: holter\noracle: all_n",
        "not one of the reference solutions: empty, small",
    ),
]


@pytest.mark.parametrize(("text", "cause"), MISTAKES, ids=[cause for _, cause in MISTAKES])
def test_a_mistake_is_named(text, cause, tmp_path):
    with pytest.raises(TaskError) as caught:
        loaded(text, tmp_path)
    assert str(tmp_path / "mine/task.yaml") in str(caught.value) and cause in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_record_names_are_read_as_typed_however_the_file_was_saved(encoding, tmp_path):
    task = loaded(FAMILY_TASK.replace("\n", "\r\n\r\n").encode(encoding), tmp_path)
    assert task.definition.records.train == {"otherdb": ["a1", "010", "1_2"]}
    assert (task.definition.score, task.limits.seconds) == ("pooled", 900)
    assert task.definition.databases[0].channels == (0, 1)


def test_code_that_the_family_would_not_run_is_refused(tmp_path):
    write_tree(tmp_path, {"mine/prepare.py": b""})
    with pytest.raises(TaskError, match="its own prepare, which would not run"):
        loaded(FAMILY_TASK, tmp_path)


def test_a_task_without_pins_is_told_the_command(tmp_path):
    loaded(FAMILY_TASK, tmp_path)
    for pins, cause in (
        ({}, r"otherdb\.sha256 is missing.*`beatforge pin --task mine`"),
        ({"mine/pins/otherdb.sha256": b""}, r"no pin for a1\.hea.*`beatforge pin --task mine`"),
        ({"mine/pins/otherdb.sha256": b"\nabc a1.hea"}, r"otherdb\.sha256: line 2 is not"),
    ):
        write_tree(tmp_path, pins)
        with pytest.raises(TaskError, match=cause):
            load_task("mine", tmp_path)


def test_the_split_is_frozen_for_whichever_task_claims_it(tmp_path):
    folder = shutil.copytree(task_folder(ECG), tmp_path / "mine")
    moved = (
        (folder / "task.yaml")
        .read_text()
        .replace("[101,", "[100,")
        .replace("[100, 103", "[101, 103")
    )
    with pytest.raises(TaskError, match="not de Chazal's lists"):
        loaded(moved, tmp_path)
    assert (
        loaded(moved.replace(" R06,", ""), tmp_path).definition.records.hidden["mitdb"][0] == "101"
    )


def test_an_empty_role_a_bad_id_and_pins_with_a_dot(tmp_path):
    assert loaded(FAMILY_TASK + "  sealed:", tmp_path).definition.records.sealed == {}
    write_tree(tmp_path, {"mine/pins/otherdb.sha256": b"A" * 64 + b" *./a1.hea\r\n"})
    assert load_as_written("mine", tmp_path).databases[0].pins == {"./a1.hea": "a" * 64}
    (tmp_path / "mine").rename(tmp_path / "My-task")
    with pytest.raises(TaskError, match="small letters"):
        load_task("My-task", tmp_path)
    with pytest.raises(TaskError, match="not a folder of tasks"):
        load_task(ECG, tmp_path / "absent")


@pytest.mark.parametrize(
    ("more", "files", "cause"),
    [
        ("", {"prepare.py": b"def prepare(task, sources): return {}"}, "must return a Prepared"),
        ("", {"prepare.py": b""}, "must define the function prepare"),
        ("", {"prompt.md": b"caf\xe9"}, r"prompt\.md is missing or cannot be filled in"),
        ("libraries: [absent]", {"prompt.md": b""}, "names absent, which is no installed package"),
        ("libraries: [os]", {"prompt.md": b""}, "names os, which is no installed package"),
    ],
)
def test_a_mistake_in_a_tasks_own_files_is_named(more, files, cause, tmp_path):
    write_tree(loaded(OWN_TASK + more, tmp_path).folder, files | {"evaluator/__init__.py": b""})
    with pytest.raises(TaskError, match=cause):
        build(tmp_path / "mine", out=tmp_path)


@pytest.mark.parametrize("nothing", ["null", "~", "", "{}"])
def test_no_sealed_records_may_be_written_in_any_way(nothing, tmp_path):
    assert loaded(f"{FAMILY_TASK}  sealed: {nothing}", tmp_path).definition.records.sealed == {}


def test_a_number_with_a_leading_zero_is_decimal(tmp_path):
    limits = loaded(FAMILY_TASK + "limits: {seconds: 0600, files: 0900}", tmp_path).limits
    assert (limits.seconds, limits.files) == (600, 900)


@pytest.mark.parametrize(
    ("patients", "found"),
    [
        ("{007: [010, p/A_1]}", ["otherdb/007", "otherdb/007", None]),
        ("'p/(.)_'", [None, "otherdb/a", "otherdb/b"]),
        ("null", [None, None, None]),
    ],
)
def test_patients_are_listed_as_typed_or_found_by_a_pattern(patients, found, tmp_path):
    text = changed("C}", f"C, patients: {patients}}}").partition("records:")[0]
    text += "records: {train: {otherdb: [010, p/a_1]}, hidden: {otherdb: [p/b_1]}}"
    assert [record.patient for record in loaded(text, tmp_path).definition.all_records] == found


@pytest.mark.parametrize("listed", ["[tqdm]", "[beatkit, tqdm]"])
def test_a_tasks_libraries_add_to_its_familys(listed, tmp_path):
    assert list(loaded(FAMILY_TASK + f"libraries: {listed}", tmp_path).libraries) == [
        "beatkit",
        "tqdm",
    ]
