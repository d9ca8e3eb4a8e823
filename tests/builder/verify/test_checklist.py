"""Nothing in a task's folder talks `verify` out of a check."""

import json
import re
import shutil
from contextlib import ExitStack

import pytest

from beatforge import TaskError
from beatforge._files import write_tree
from beatforge._task.discovery import load_task
from beatforge._task.inspection import Inspection
from beatforge._verify.checklist import all_checks
from beatforge._verify.delivery import leak_finder
from support import HEART, TWO_DATABASES, beatforge, build, refusal, task_folder
from support.spoil import as_an_earlier_zip

ECG_REQUIREMENTS = {"R06", "R07", "R08", "R09", "R11"}
CHECKS = "from beatforge.plugin import *\ndef mine(inspection): {}\nCHECKS = [Check({}, mine)]\n"


@pytest.fixture
def task(tmp_path):
    return shutil.copytree(task_folder(HEART), tmp_path / "tasks" / HEART)


@pytest.fixture
def environment(tmp_path):
    return {"BEATFORGE_TASKS": str(tmp_path / "tasks")}


def claim(task, requirements):
    text = re.sub(r"(?m)^requirements:.*", "", (task / "task.yaml").read_text())
    (task / "task.yaml").write_text(f"{text}\nrequirements: {requirements}\n")


def outcomes(package, status, environment):
    report = json.loads(
        beatforge("verify", package, "--json", status=status, env=environment).stdout
    )
    return report, {check["name"]: check for check in report["checks"]}


def test_leaving_r02_off_the_list_hides_no_leak(task, environment, tmp_path):
    claim(task, ["B01"])
    shutil.copytree(task / "evaluator", task / "kit/helpers")
    report, checks = outcomes(build(HEART, tmp_path, tmp_path, env=environment), 1, environment)
    assert (checks["no_leak"]["id"], checks["no_leak"]["status"]) == ("R02", "fail")
    assert not ECG_REQUIREMENTS & {check["id"] for check in report["checks"]}


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (CHECKS.format("raise Failed", "'B1', Verdict.COVERAGE"), "mine would not run, as 'B1'"),
        (CHECKS.format("raise Failed", "'B01', 'coverage'"), "mine has the verdict 'coverage'"),
        ("CHEKCS = []", "must define CHECKS"),
        ("CHECKS = [print]", "as a list of Check"),
        ("\nimport nothing_of_the_kind", "line 2, cannot be imported: ModuleNotFoundError"),
    ],
)
def test_a_check_that_would_not_count_is_an_error(code, cause, task, environment, heart_zip):
    write_tree(task, {"checks.py": code.encode()})
    message = refusal("verify", heart_zip, env=environment)
    assert cause in message and str(task / "checks.py") in message


def test_a_check_that_returns_false_does_not_pass(task, environment, heart_zip):
    write_tree(
        task, {"checks.py": CHECKS.format("return False", "'B01', Verdict.COVERAGE").encode()}
    )
    assert "must return text or raise" in outcomes(heart_zip, 1, environment)[1]["mine"]["detail"]


def test_a_task_without_controls_or_a_reference_fails(task, environment, heart_zip):
    claim(task, [])
    (task / "checks.py").unlink()
    shutil.rmtree(task / "reference/solution")
    (task / "task.yaml").write_text((task / "task.yaml").read_text().replace("oracle:", "# "))
    report, checks = outcomes(heart_zip, 1, environment)
    assert list(report["verdicts"].values()) == ["fail", "fail", "pass"]
    assert "has no check for coverage_sample" in checks["has_controls"]["detail"]
    assert f"{task / 'reference'} holds no solution" in checks["upstream_parser"]["detail"]


def test_a_claim_without_a_check_fails(task, environment, heart_zip):
    """The core checks a part of R11 and of B02, which does not earn them."""
    claim(task, ["B01", "X7", "R07", "R11", "B02"])
    checks = outcomes(heart_zip, 1, environment)[0]["checks"]
    failed = [check["id"] for check in checks if check["status"] == "fail"]
    assert failed == ["B02", "R07", "R11", "X7"]


def test_the_sources_pins_are_reported_under_the_familys_requirement(other_zip):
    checks = all_checks(load_task(TWO_DATABASES))
    assert [check.requirement for check in checks if check.name == "source_pins"] == ["R07"]


def test_the_shortest_file_of_the_evaluator_is_a_secret(task, environment, tmp_path):
    write_tree(task, {"evaluator/answers.json": b"[42]", "kit/example.json": b"[42]"})
    checks = outcomes(build(HEART, tmp_path, tmp_path, env=environment), 1, environment)[1]
    assert "example.json holds the judge's evaluator/answers.json" in checks["no_leak"]["detail"]


def test_a_bug_in_a_check_is_named_with_its_line(task, environment, heart_zip):
    code = CHECKS.format("misspelt", "'B01', Verdict.COVERAGE") + "def secrets(_): return []"
    write_tree(task, {"checks.py": code.encode()})
    checks = outcomes(heart_zip, 1, environment)[1]
    assert f"NameError in {task / 'checks.py'}, line 2" in checks["mine"]["detail"]
    assert "must return a Secrets" in checks["no_leak"]["detail"]


def test_an_earlier_zip_of_an_unknown_task_gets_no_ecg_requirement(
    other_zip, environment, tmp_path
):
    report, _ = outcomes(as_an_earlier_zip(other_zip, tmp_path / "a.zip"), 3, environment)
    assert f"there is no task '{TWO_DATABASES}'" in report["reasons"]["coverage_sample"]
    assert HEART not in json.dumps(report)
    assert not ECG_REQUIREMENTS & {check["id"] for check in report["checks"]}


def test_the_familys_checks_and_secrets_run_whatever_the_task_says(other_zip, shared, tmp_path):
    task = shutil.copytree(shared / "tasks" / TWO_DATABASES, tmp_path / TWO_DATABASES)
    claim(task, [])
    code = CHECKS.format("return 'fine'", "'R08', Verdict.COVERAGE")
    code += "def secrets(inspection): return Secrets(whole=[('a word', b'word')])"
    write_tree(task, {"check.py": code.encode()})
    with pytest.raises(TaskError, match=r"check\.py would not run"):
        all_checks(load_task(TWO_DATABASES, tmp_path))
    (task / "check.py").rename(task / "checks.py")
    names = {check.name for check in all_checks(load_task(TWO_DATABASES, tmp_path))}
    assert names == {"mine", *(check.name for check in all_checks(load_task(TWO_DATABASES)))}
    with ExitStack() as resources:
        inspection = Inspection(other_zip, resources, tasks=tmp_path)
        data = b"word" + inspection.payloads["judge"]["data/b1.npz"]
        found = " ".join(leak_finder(inspection).search("x", data))
    assert "a word" in found and "samples of hidden record b1" in found
