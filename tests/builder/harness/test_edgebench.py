"""The export for EdgeBench and sforge 2. tests/e2e builds and runs it."""

import hashlib
import io
import json
import os
import re
import shutil
import sys
import tarfile
import tomllib
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import beatforge as library
from beatcommon.packages import parse_pins
from beatforge._files import read_tree
from beatforge._harness.sforge2 import blobs
from beatforge._harness.sforge2.export import image_label
from beatforge._package.containers import JUDGE_PACKAGES
from beatforge._package.locks import Hashes
from beatforge._package.operator_files import requirements
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatjudge import InvalidSubmission, Result
from support import COHORT, ECG, HEART, HOLTER, REPOSITORY, SLEEP, beatforge, build, refusal, run
from support.spoil import Draft
from support.standins import copy_task

SCRIPT = REPOSITORY / "builder/beatforge/_harness/sforge2/write_result.py"
ON_REAL_RECORDS = ("cohort_zip", "holter_zip", "sleep_zip")


def export(package, out, *arguments, **options):
    command = "export", package, "--format", "edgebench", "--out", out
    return beatforge(*command, *arguments, **options)


def everything_in(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def unpacked(blob):
    with tarfile.open(fileobj=io.BytesIO(blob)) as tar:
        return {each.name: tar.extractfile(each).read() for each in tar if each.isfile()}


@pytest.mark.parametrize(
    "name",
    [
        "ecg_zip",
        "heart_zip",
        *(pytest.param(n, marks=pytest.mark.real_data) for n in ON_REAL_RECORDS),
    ],
)
def test_every_task_meets_edgebenchs_rules(name, request, tmp_path):
    package = Package.open(request.getfixturevalue(name))
    export(package.path, tmp_path, env={"BEATFORGE_TORCH_INDEX": "http://mirror.invalid"})
    assert tomllib.loads((tmp_path / "benchmark.toml").read_text()) == {"name": "beatforge"}
    files = everything_in(tmp_path / "tasks" / package.task_id)
    task, stated = tomllib.loads(files["task.toml"].decode()), load_task(package.task_id).definition
    assert (task["schema_version"], task["id"], task["language"]) == (0, package.task_id, "Python")
    for field in ("name", "version", "category", "description"):
        assert task[field] == getattr(stated, field)
    for side in (task["environment"], task["judge"]):
        assert side["cpus"] >= 1 and re.fullmatch(r"\d+g", side["memory"]) and not side["internet"]

    in_git = dict(files)
    for blob in task.get("blobs", []):
        assert hashlib.sha256(in_git.pop(blob["path"])).hexdigest() == blob["sha256"]
        assert f"/{blob['path']}" in files[".gitignore"].decode().split()
        assert blob["path"] in files["NOTES.md"].decode()
    assert sum(map(len, in_git.values())) <= 100e6 and max(map(len, in_git.values())) <= 50e6
    for side, folder in (("work", "environment/workspace"), ("judge", "judge/grader")):
        blob = files.get(folder.replace("/", "/blobs/") + ".tar.gz")
        plain = read_tree(tmp_path / "tasks" / package.task_id / folder)
        assert plain | (unpacked(blob) if blob else {}) == dict(package.payload_files(side))

    work, judge = (files[f"{side}/Dockerfile"].decode() for side in ("environment", "judge"))
    for text in (work, judge, (tmp_path / "bases/python/Dockerfile").read_text()):
        assert re.search(r"(?m)^(FROM |ARG BASE_IMAGE=)python:3.11@sha256:[0-9a-f]{64}$", text)
        assert not re.search("/tmp|mirror|sudo|useradd", text)
        assert all(
            "--require-hashes" in line for line in text.splitlines() if "pip install" in line
        )
    assert "judge" not in work and "solution/" not in judge
    locked = "".join(files[n].decode() for n in files if re.fullmatch(r"environment/\w+.lock", n))
    for pin in parse_pins(requirements(package)):
        assert f"{pin} \\\n    --hash=sha256:" in locked
    sections = re.findall(r"(?m)^## (.*)", files["NOTES.md"].decode())
    assert sections == [
        *["Changes"] * (package.version != "1.0.0"),
        "Source",
        "Deviations from v1",
        "Regression summary",
        "Task card",
        "Known issues",
    ]


def test_the_export_is_the_same_each_time_and_needs_only_the_zip(other_zip, tmp_path):
    alone = shutil.copy(other_zip, tmp_path / "renamed.zip")
    export(alone, tmp_path / "a", env={"BEATFORGE_TASKS": "", "BEATFORGE_SOURCE": "none"})
    library.export(other_zip, out=tmp_path / "b", format="edgebench")
    assert everything_in(tmp_path / "a") == everything_in(tmp_path / "b")


@given(st.dictionaries(st.sampled_from(["a", "b", "c/d", "data/e", "data/f"]), st.integers(0, 70)))
def test_git_gets_no_more_than_it_may_and_nothing_is_lost(sizes):
    files = {"README.md": b"#"} | {name: b"x" * size for name, size in sizes.items()}
    with mock.patch.multiple(blobs, MAX_FILE_BYTES=50, MAX_TASK_BYTES=100):
        trees = blobs.split_for_git({"environment/a": files, "judge/b": files})
    plain = [len(data) for tree in trees for data in tree.plain.values()]
    assert sum(plain) <= 100 and max(plain) <= 50
    assert all(tree.plain | (unpacked(tree.blob) if tree.blob else {}) == files for tree in trees)
    assert any(tree.blob for tree in trees) == (2 * sum(map(len, files.values())) > 100)


def test_the_zip_names_its_sforge_and_points_to_the_export(heart_zip):
    package = Package.open(heart_zip)
    harness, readme = package.ledger["harness"], package.read("README.md").decode()
    assert harness["version"] == version("sforge") and f"`sforge` {version('sforge')}" in readme
    assert "--format edgebench" in harness["for_sforge_2"] and "--format edgebench" in readme


@pytest.mark.parametrize("task", [ECG, COHORT, HOLTER, HEART, SLEEP])
def test_the_hashes_of_every_bundled_package_are_known(task):
    assert not Hashes().lacking(load_task(task).package_pins + parse_pins(*JUDGE_PACKAGES))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_task_with_its_own_packages_needs_its_own_lock(line_end, tmp_path):
    task, digest = copy_task(HEART, tmp_path), "ab" * 32
    (task / "requirements.txt").write_text("Own_Package==1.0\n")
    package = build(task, tmp_path, tmp_path)
    message = export(package, tmp_path / "a", status=2).stderr
    assert "no hashes for Own_Package==1.0" in message and not (tmp_path / "a").exists()
    done = beatforge("export", package, "--format", "harbor", "--out", tmp_path / "harbor")
    assert "will not check" in done.stderr
    assert b"--require-hashes" not in (tmp_path / "harbor/environment/Dockerfile").read_bytes()
    lock = f"# made by uv\nown-package[x]==1.0 \\\n  --hash=sha256:{digest}\n"
    lock += (needed := f"needed==2 ; os_name == 'posix' \\\n    --hash=sha256:{digest}\n")
    (task / "requirements.lock").write_text(lock, encoding="utf-8-sig", newline=line_end)
    export(build(task, tmp_path, tmp_path), tmp_path / "b")
    locked = (tmp_path / "b/tasks" / HEART / "environment/requirements.lock").read_text()
    assert locked == f"Own_Package==1.0 \\\n    --hash=sha256:{digest}\n{needed}"


def test_git_keeps_the_line_ends(heart_zip, tmp_path):
    export(heart_zip, tmp_path / "a")
    git = "git", "-c", "core.autocrlf=true", "-c", "user.name=a", "-c", "user.email=a@a.invalid"
    for arguments in ("init", "add .", "commit -m a", "clone . ../b"):
        run(*git, *arguments.split(), cwd=tmp_path / "a")
    assert everything_in(tmp_path / "a/tasks") == everything_in(tmp_path / "b/tasks")


def test_the_judge_images_label_follows_both_payloads(heart_zip, tmp_path):
    draft = Draft(heart_zip)
    draft.work["README.md"] += b"More."
    one, other = Package.open(heart_zip), Package.open(draft.save(tmp_path / "a.zip"))
    assert image_label(one, "judge") != image_label(other, "judge")


def test_the_authors_words_stay_text_and_the_changes_come_newest_first(tmp_path):
    task, words = copy_task(HEART, tmp_path), 'a "b" \\ 💓 [judge] {{ x }}'
    text = re.sub(r"(?m)^(version|description):.*\n", "", (task / "task.yaml").read_text())
    more = f"description: '{words}'\nversion: 1.10.0\nchanges: {{1.9.0: older, 1.10.0: newer}}\n"
    (task / "task.yaml").write_text(text + more)
    export(build(task, tmp_path, tmp_path), tmp_path / "out")
    files = read_tree(tmp_path / "out/tasks" / HEART)
    found = tomllib.loads(files["task.toml"].decode())
    assert (found["description"], found["version"]) == (words, "1.10.0")
    assert re.findall("(?m)^older|^newer", files["NOTES.md"].decode()) == ["newer", "older"]
    (task / "task.yaml").write_text(text + "version: 1.1\n")
    assert "version must be three numbers" in refusal("package", "--task", task, cwd=tmp_path)


def test_a_stored_zip_is_exported(tmp_path):
    done = export(REPOSITORY / "tests/released/heart_rate_trace-format-1.zip", tmp_path)
    notes = (tmp_path / "tasks" / HEART / "NOTES.md").read_text()
    assert "no task card" in done.stderr and "It has not been measured" in notes


def test_what_cannot_be_exported(heart_zip, tmp_path):
    draft, out = Draft(heart_zip), tmp_path / "out"
    draft.spec["platform"] = "linux/arm64"
    assert "without --platform" in export(draft.save(tmp_path / "a.zip"), out, status=2).stderr
    draft = Draft(heart_zip)
    draft.after_sealing = {"requirements.lock": b""}
    assert "match the ledger" in export(draft.save(tmp_path / "b.zip"), out, status=2).stderr
    assert "Leave --open-network out" in export(heart_zip, out, "--open-network", status=2).stderr
    arguments = "--format", "harbor", "--out", out, "--card", heart_zip
    assert "Leave --card out" in refusal("export", heart_zip, *arguments) and not out.exists()


def test_the_doctor_refuses_what_is_no_export(heart_zip, tmp_path):
    command = "doctor", heart_zip, "--benchmark", tmp_path
    assert f"has no tasks/{HEART}/task.toml" in refusal(*command)
    export(heart_zip, tmp_path)
    assert "checks no agent" in refusal(*command, "--agent", "codex")
    assert "no limit on memory" in refusal(*command, "--judge-mem-limit", "much")
    nowhere = {"DOCKER_HOST": f"unix://{tmp_path}/none"}
    assert "did not answer" in beatforge(*command, env=nowhere, status=1).stdout
    (tmp_path / "tasks" / HEART / "task.toml").write_text("[judge]")
    assert '"environment" is missing' in refusal(*command)


def written(folder, printed, status=0, first="", **environment):
    """The result, and the arguments that were added for the judge."""
    limits = "--cores", 2, "--memory-mb", 6000, "--spare-mb", 2000
    judge = "sh", "-c", f'{first}\nprintf %s "$0"; echo "$@" >&2; exit {status}', printed
    command = sys.executable, "-I", SCRIPT, "--result", folder / "result.json", *limits, *judge
    done = run(*command, env=environment, status=None)
    result = json.loads((folder / "result.json").read_text())
    assert done.returncode == (result["score"] is None) and os.listdir(folder) == ["result.json"]
    return result, done.stderr.split()


SCORED = Result.scored(41.43, "fine", {"f1": 0.5}).marked()
CRASHED = Result.invalid(InvalidSubmission("trial_run", "MemoryError")).marked()


@pytest.mark.skipif(sys.platform != "linux", reason="the script is for the container")
class TestTheResultFile:
    @pytest.mark.parametrize(
        ("printed", "status", "expected"),
        [
            (SCORED, 0, (True, 41.43, "PASSED", "fine")),
            (CRASHED, 0, (False, 0, "FAILED", "INVALID: MemoryError")),
            (Result.judge_error("a").marked(), 1, (False, None, "ERROR", "JUDGE ERROR: a")),
            (SCORED[:60], 137, (False, None, "ERROR", "JUDGE ERROR: the judge ended with status")),
        ],
    )
    def test_a_fault_is_not_an_invalid_submission(self, printed, status, expected, tmp_path):
        result, _ = written(tmp_path, printed, status)
        assert (result["valid"], result["score"], result["details"][0]["status"]) == expected[:3]
        assert result["summary"].startswith(expected[3]) and "pass_rate" not in result

    def test_it_is_written_last_and_in_a_closed_folder(self, tmp_path):
        (folder := tmp_path / "sforge").mkdir(mode=0o777)
        (folder / "result.json").write_text("planted")
        look = f"stat -c %a {folder} > {tmp_path}/seen; ls {folder} >> {tmp_path}/seen"
        linger = f"setsid sleep 60 & echo $! > {tmp_path}/child"
        assert written(folder, SCORED, first=f"{look}; {linger}")[0]["score"] == 41.43
        assert (tmp_path / "seen").read_text() == "700\n"
        assert not Path("/proc", (tmp_path / "child").read_text().strip()).exists()

    @pytest.mark.parametrize(
        ("cpus", "memory", "limits"),
        [
            ("2", "8g", []),
            ("64", "16Gi", []),
            ("0", "", []),
            ("1", "8192m", ["cores=1"]),
            ("2", "6g", ["memory_mb=4442"]),
            ("0.5", "2GB", ["cores=1", "memory_mb=1073"]),
        ],
    )
    def test_it_sizes_itself_and_blames_no_solution_for_that(self, cpus, memory, limits, tmp_path):
        given = {"SFORGE_CPUS": cpus, "SFORGE_MEMORY": memory}
        result, added = written(tmp_path, SCORED, **given)
        assert added == [f"--limit={each}" for each in limits] and result["score"] == 41.43
        result, _ = written(tmp_path, CRASHED, **given)
        assert result["score"] == (None if limits else 0) and "MemoryError" in result["summary"]
        wrong = Result.invalid(InvalidSubmission("trial_run", "SyntaxError")).marked()
        assert written(tmp_path, wrong, **given)[0]["score"] == 0

    @pytest.mark.parametrize("name", ["SFORGE_CPUS", "SFORGE_MEMORY"])
    def test_a_setting_that_is_no_size_is_a_fault(self, name, tmp_path):
        result, _ = written(tmp_path, SCORED, **{name: "lots"})
        assert result["summary"].startswith(f"JUDGE ERROR: {name} is 'lots'")
