"""The report that is handed in with a ZIP, and a reviewer who has nothing but that ZIP."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

import beatforge as library
from beatforge._files import read_tree, sha256
from beatforge._package.reader import Package
from beatforge._verify.host_paths import without_host_paths
from support import HEART, REPOSITORY, TWO_DATABASES, beatforge, build, refusal
from support.guide import BRAKING, checks_of, not_passed
from support.spoil import Draft, as_an_earlier_zip
from support.standins import ALL_N, LEARNER, copy_task

NOTHING_INSTALLED = {"BEATFORGE_TASKS": ""}
USUAL_IDS = [f"R{number:02}" for number in range(1, 14)]


def report_on(package, out, *arguments, status=0, **options):
    """Return the Markdown, the JSON, and what the command printed."""
    done = beatforge("verify", package, "--out", out, *arguments, status=status, **options)
    (page,), (data,) = out.glob("*-verdicts.md"), out.glob("*-verdicts.json")
    return page.read_text(), json.loads(data.read_text()), done.stdout


@pytest.mark.ci
def test_a_reviewer_with_only_the_zip_gets_the_authors_report(other_zip, isolation, tmp_path):
    page, data, printed = report_on(other_zip, tmp_path / "author")
    assert f"The ZIP is the installed task {TWO_DATABASES} 1.0.0" in printed
    renamed = shutil.copy(other_zip, tmp_path / "from a stranger.zip")
    printed = report_on(renamed, tmp_path / "reviewer", env=NOTHING_INSTALLED, cwd=tmp_path)[2]
    assert "installed task" not in printed
    assert read_tree(tmp_path / "reviewer") == read_tree(tmp_path / "author")

    assert set(data["verdicts"].values()) == {"pass"} and len(data["verdicts"]) == 3
    assert data["versions"] == {"beatforge": library.__version__, "sforge": "1.1.0"}
    facts = sha256(other_zip.read_bytes()), "1.0.0", "not an official EdgeBench task"
    assert all(fact in page and fact in json.dumps(data) for fact in facts)
    rows = [line.split(" | ") for line in page.splitlines() if line.startswith("| R")]
    assert [row[0][2:] for row in rows] == [row["id"] for row in data["requirements"]] == USUAL_IDS
    assert [row[0][2:] for row in rows if row[3] == "not applicable"] == ["R06", "R09"]
    assert all(len(row) == 5 and "Runs the task's check" not in row[2] for row in rows)


@pytest.mark.ci
def test_audit_and_rank_need_no_task_folder(other_zip, other_mirror, isolation, tmp_path):
    options = {"env": NOTHING_INSTALLED, "cwd": tmp_path}
    arguments = other_zip, LEARNER, "--source", other_mirror, "--json"
    audit, ranking = (
        json.loads(beatforge(c, *arguments, **options).stdout) for c in ("audit", "rank")
    )
    installed = library.audit(other_zip, LEARNER, source=other_mirror)
    assert (
        audit["by_patient"]["sealed"] == ranking["ranking"][0]["sealed"] == installed.sealed_score
    )


def test_a_task_with_its_own_code_gets_what_needs_no_folder(braking_zip, isolation, tmp_path):
    checks = checks_of(braking_zip, status=3)
    assert not_passed(checks) == {"controls": ("R11", "blocked")}
    assert "as --tasks" in checks["controls"]["detail"] and "constant" in checks["controls"]["test"]
    assert "opened none" in checks["hidden_data_seeker"]["detail"]
    assert checks["generated_files"]["detail"] == "2 generated files match their pins"
    assert "needs the task's own code" in refusal("audit", braking_zip, ALL_N, cwd=tmp_path)


def test_a_package_that_the_reviewer_lacks_blocks_and_does_not_fail(
    braking_zip, isolation, tmp_path
):
    draft = Draft(braking_zip)
    draft.work["requirements.txt"] = b"absent==1.0"
    draft.files["reference/predict.py"] = b"import absent"
    checks = checks_of(draft.save(tmp_path / "a.zip"), status=None)
    for name in ("upstream_parser", "hidden_data_seeker"):
        assert (
            checks[name]["status"] == "blocked" and "install ZIP absent" in checks[name]["detail"]
        )


def test_a_zip_of_another_version_is_checked_as_that_version(heart_zip, tmp_path):
    task = copy_task(HEART, tmp_path)
    first = (task / "task.yaml").read_text()
    (task / "task.yaml").write_text(first.replace("1.0.0", "2.0.0") + "provenance: {new: fact}")
    tasks, earlier = ("--tasks", task.parent), as_an_earlier_zip(heart_zip, tmp_path / "a.zip")
    printed = beatforge("verify", heart_zip, *tasks, status=3).stdout
    assert f"is not the installed task {HEART} 2.0.0: it is version 1.0.0" in printed
    assert " fail" not in printed and "final_delivery: pass" in printed
    printed = beatforge("verify", earlier, *tasks, status=3).stdout
    assert f"version 1.0.0 of {HEART}, and version 2.0.0 is installed" in printed
    shutil.copytree(REPOSITORY / "tasks" / HEART, task / "earlier/1.0.0")
    printed = beatforge("verify", earlier, *tasks).stdout
    assert f"The ZIP is the earlier version 1.0.0 of the installed task {HEART} 2.0.0" in printed


def test_a_zip_does_not_pass_for_an_installed_task_that_it_is_not(tmp_path):
    task = copy_task(HEART, tmp_path)
    text = (task / "task.yaml").read_text()
    (task / "task.yaml").write_text(text + "provenance: {other: fact}")
    printed = beatforge("verify", build(task, tmp_path, tmp_path), status=1).stdout
    assert f"is not the installed task {HEART} 1.0.0: it has other records" in printed
    (task / "task.yaml").write_text(text.replace("files: 20", "files: 21"))
    assert "it has other limits" in library.verify(build(task, tmp_path, tmp_path)).installed


def test_a_true_ledger_does_not_make_other_data_the_installed_tasks(
    braking_zip, isolation, shared, tmp_path
):
    draft = Draft(braking_zip)
    draft.judge["data/test.csv"] += b"\n1,1,1"
    found = library.verify(draft.save(tmp_path / "a.zip"), tasks=shared / "author/tasks")
    assert found.status == "fail" and found.installed.endswith("it has other data.")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("task.yaml", "name: [", "cannot be loaded"),
        ("task.yaml", "a: &a [x, x]\nb: [*a, *a]", "has an alias"),
        ("task.yaml", "#" * 1_000_001, "larger than"),
        ("task.yaml", "libraries: [pip.__main__.x]", "top-level import package"),
        ("pins/generated.sha256", f"{'0' * 64}  ../../.bashrc", "points outside"),
    ],
    ids=["no YAML", "aliases", "large", "a program as a library", "a pin outside"],
)
def test_a_bad_definition_is_a_fault_of_the_zip(name, content, cause, braking_zip, tmp_path):
    draft = Draft(braking_zip)
    draft.files[f"definition/{name}"] = content.encode()
    page, data, _ = report_on(draft.save(tmp_path / "a.zip"), tmp_path / "out", status=1)
    assert cause in page and "pass" not in data["verdicts"].values()


def test_a_zip_brings_no_code_in_its_definition(braking_zip, isolation, tmp_path):
    draft = Draft(braking_zip)
    for name in ("checks.py", "prepare.py", "pins/__init__.py", "evaluator/__init__.py"):
        draft.files[f"definition/{name}"] = (
            f"open('/' + {str(tmp_path / 'ran')[1:]!r}, 'w')".encode()
        )
    assert library.verify(draft.save(tmp_path / "a.zip")).status == "blocked"
    assert not (tmp_path / "ran").exists()


def test_a_failure_names_no_path_of_the_host_and_stays_text(heart_zip, tmp_path):
    task = copy_task(HEART, tmp_path / "my files")
    (task / "checks.py").write_text(
        "from beatforge.plugin import *\n"
        "def bug(inspection): open('/home/ann/mistyped.csv')\n"
        "def words(inspection):\n"
        "    raise Failed(f'<img src=x> | [a](b) {inspection.path} {inspection.judge.private}')\n"
        "CHECKS = [Check('B01', Verdict.COVERAGE, each) for each in (bug, words)]"
    )
    runs = [report_on(heart_zip, tmp_path / n, "--tasks", task.parent, status=1) for n in "ab"]
    assert runs[0][:2] == runs[1][:2] and str(task) in runs[0][2]
    page, data, _ = runs[0]
    assert "blocked" not in json.dumps(data)
    assert not re.search(r"/tmp|/home|my files", page + json.dumps(data))
    assert f"FileNotFoundError in {HEART}/checks.py, line 2" in page
    assert r"\<img src=x\> \| \[a\](b) the ZIP" in page


def test_a_file_that_is_no_zip_gets_a_report_too(tmp_path):
    (tmp_path / "cut.zip").write_text("PK")
    page, data, _ = report_on(tmp_path / "cut.zip", tmp_path / "out", status=1)
    assert (tmp_path / "out/cut-verdicts.md").exists() and str(tmp_path) not in page
    assert {row["status"] for row in data["requirements"]} == {"blocked", "fail"}
    assert "Not a directory" in refusal(
        "verify", tmp_path / "cut.zip", "--out", tmp_path / "cut.zip"
    )


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("see /home/ann/x.py, line 2", "see …/x.py, line 2"),
        (r"in C:\Users\ann\x.py", "in …/x.py"),
        ("'/srv/a b/t.zip' is cut", "'the ZIP' is cut"),
        ("https://physionet.org/files/a/ and data/1.npz", None),
    ],
)
def test_paths_are_taken_out(text, shown):
    assert without_host_paths(text, {Path("/srv/a b/t.zip"): "the ZIP"}) == (shown or text)


def test_the_zip_says_what_it_is_and_how_to_check_it(braking_zip):
    package = Package.open(braking_zip)
    readme = package.read("README.md").decode()
    assert f"Version 1.0.0 of the task `{BRAKING}`" in readme and "pip install" in readme
    assert f"beatforge {library.__version__} built it" in readme
    assert f"beatforge verify {BRAKING}.zip --out" in readme
    assert yaml.safe_load(package.read("definition/task.yaml"))["oracle"] == "physics"
