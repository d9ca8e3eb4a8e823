"""Exported tasks in Harbor itself."""

import json
import os
import sys

import pytest

from beatforge._harness.packages import BASE_IMAGE
from beatforge._task.discovery import load_task
from e2e.agent import paste
from e2e.engine import EXPORT_BASE, export_base
from e2e.tools import harbor_programs, write_script
from support import beatforge, judged, pages, run
from support.standins import STARTER

ON_THE_STAND_IN = f"find . -name Dockerfile -exec sed -i 's|{BASE_IMAGE}|{EXPORT_BASE}|' {{}} +"


@pytest.fixture(scope="module")
def harbor(engine, pytorch, tmp_path_factory):
    """The environment in which `harbor` runs."""
    programs, home = harbor_programs(), tmp_path_factory.mktemp("harbor")
    for link, name in (("bin", "harbor"), ("docker/cli-plugins", "docker-compose")):
        (home / link).mkdir(parents=True)
        (home / link / name).symlink_to(programs / name)
    # Harbor's firewall comes from a public registry, and so would a base image that is not here.
    export = '[ "$1" != export ] || set -- "$@" --open-network'
    command = f'{export}\n{sys.executable} -m beatforge "$@" && {ON_THE_STAND_IN}'
    write_script(home / "bin/beatforge", command)
    export_base(engine)
    return {
        "PATH": f"{home}/bin:{os.environ['PATH']}",
        "HOME": str(home),
        "DOCKER_CONFIG": f"{home}/docker",
        "DOCKER_BUILDKIT": "0",
        "HARBOR_TELEMETRY": "0",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }


def exported(package, folder):
    beatforge("export", package, "--format", "harbor", "--out", folder / "task", "--open-network")
    run("sh", "-c", ON_THE_STAND_IN, cwd=folder)
    return folder / "task"


def trial(harbor, task):
    """Of the oracle. The images are kept, so that the next build has their layers."""
    jobs = task.parent / "jobs"
    run("harbor", "run", "-p", task, "-a", "oracle", "-o", jobs, "--no-delete", env=harbor)
    (path,) = jobs.glob("*/*/result.json")
    return path.parent, json.loads(path.read_text())


def rewards(result):
    assert result["exception_info"] is None, result["exception_info"]
    return result["verifier_result"]["rewards"]


@pytest.mark.parametrize(
    "package", ["ecg_zip", "cohort_zip", "holter_zip", "heart_zip", "sleep_zip"]
)
def test_every_task_passes_harbors_linter(package, harbor, request, tmp_path):
    task = tmp_path / "task"
    beatforge("export", request.getfixturevalue(package), "--format", "harbor", "--out", task)
    run("harbor", "lint", task, env=harbor)
    (task / "task.toml").write_text((task / "task.toml").read_text().replace("cpus", "cores"))
    assert run("harbor", "lint", task, env=harbor, status=None).returncode


@pytest.mark.parametrize(("name", "least"), [("ecg_zip", 80), ("holter_zip", 50)])
def test_the_oracle_gets_the_score_of_beatforge_judge(name, least, harbor, request, tmp_path):
    package = request.getfixturevalue(name)
    _, result = trial(harbor, exported(package, tmp_path))
    local = judged(package, load_task(package.stem).oracle)
    reward = pytest.approx(local["score"] / 100)
    assert (
        rewards(result)
        == {"reward": reward, "score": local["score"], "valid": 1} | local["metrics"]
    )
    assert local["score"] > least


def test_the_page_ends_in_a_ranked_trial(harbor, ecg_zip, tmp_path):
    paste(pages.IN_HARBOR, ecg_zip, tmp_path, harbor)
    score = judged(ecg_zip, STARTER)["score"]
    _, row = (tmp_path / "ranking.csv").read_text().splitlines()
    assert "nop" in row and str(score) in row and "untouched starter" in row
    run("harbor", "job", "regrade", *tmp_path.glob("jobs/*"), "-p", "ecg", env=harbor, cwd=tmp_path)
    found = json.loads(beatforge("rank", ecg_zip, "jobs", "--json", cwd=tmp_path).stdout)
    (trial,), versions = found["runs"], found["versions"]
    assert len(list(tmp_path.glob("jobs/*/*/result.json"))) == 2 and versions["Harbor"] == "0.26.0"
    assert trial["bests"][0]["hours"] < 0.1 and trial["settings"]["hours"] == 12
    audit = json.loads(beatforge("audit", ecg_zip, "jobs", "--json", cwd=tmp_path).stdout)
    assert (audit["score"], audit["run"]["agent"], audit["run"]["notes"]) == (score, "nop", [])


@pytest.mark.parametrize("package", ["heart_zip", "sleep_zip"])
def test_a_bountys_oracle(package, harbor, request, tmp_path):
    _, result = trial(harbor, exported(request.getfixturevalue(package), tmp_path))
    assert rewards(result) == {"reward": 1, "score": 100, "valid": 1}


def test_an_invalid_solution_gets_0_and_the_agent_has_no_judge(harbor, ecg_zip, tmp_path):
    task = exported(ecg_zip, tmp_path)
    (task / "solution/solve.sh").write_text("""#!/bin/sh
        whoami; make check; grep -c sforge README.md; ls /opt/beatforge /tests
        echo 'import os; os.listdir("/logs/verifier")' > solution/predict.py""")
    folder, result = trial(harbor, task)
    assert rewards(result) == {"reward": 0, "score": 0, "valid": 0}
    assert "INVALID: PermissionError" in (folder / "verifier/test-stdout.txt").read_text()
    seen = (folder / "agent/oracle.txt").read_text()
    assert seen.startswith("agent\nOK: ") and "\n0\n" in seen and seen.count("No such file") == 2
    found = json.loads(beatforge("rank", ecg_zip, folder, "--json", cwd=tmp_path).stdout)
    model, row = found["ranking"]
    assert (model["sealed"], row["status"], row["counted"]) == (0, "invalid", "zero")


def test_a_fault_of_the_judge_is_an_error_and_no_reward(harbor, ecg_zip, tmp_path):
    task = exported(ecg_zip, tmp_path)
    before, _, after = (task / "task.toml").read_text().rpartition("memory_mb = 8192")
    (task / "task.toml").write_text(f"{before}memory_mb = 1024{after}")
    (task / "solution/reference/predict.py").write_text("held = bytes([1]) * 3 * 10**9")
    folder, result = trial(harbor, task)
    assert result["exception_info"]["exception_type"] == "RewardFileNotFoundError"
    assert result["verifier_result"] is None
    assert "memory_mb = 8192" in (folder / "verifier/test-stdout.txt").read_text()
    (row,) = json.loads(beatforge("rank", ecg_zip, folder, "--json", cwd=tmp_path).stdout)[
        "ranking"
    ]
    assert (row["status"], row["counted"]) == ("empty", "void")
