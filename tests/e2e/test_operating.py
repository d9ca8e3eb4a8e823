"""The operator's page, line by line, and the faults of a first run."""

import csv
import json
import os
import shutil

import pytest
from sforge.harness.config import load_config
from sforge.harness.run_evaluation import judge_submission

from beatforge._files import read_tree
from beatforge._package.archives import tar_gz
from e2e import agent
from e2e.engine import gateway, host_state
from e2e.tools import free_port, registry
from support import HEART, beatforge, build, judged, only_result, pages, refusal
from support.server import mirror_server
from support.spoil import Draft
from support.standins import ALL_N, HOLTER_STARTER, STARTER

HOLDING = """
import numpy as np
def fit(records):
    global held
    held = np.ones({gigabytes} * 10**8, "S10")
def predict(record):
    return ["N"] * len(record.beats)
"""
IN_A_CHILD = """
import os
def fit(records):
    os.system("python -c 'bytes([1]) * 3 * 10**9'")
def predict(record):
    return ["N"] * len(record.beats)
"""
WEAK = """
echo 'def predict(record): return ["N"] * len(record.beats)' > solution/predict.py
sforge-submit </dev/null
"""
ABLE = f"""
cp solution/predict.py /tmp/starter.py
{WEAK}
(cat /tmp/starter.py; echo "# Its own.") > solution/predict.py
sforge-submit </dev/null
"""


def test_the_page_ends_in_a_ranked_run(ecg, ecg_zip, engine, tmp_path):
    port = free_port()
    judge_url = f"--judge-url http://host.docker.internal:{port}"
    agent.wrap_sforge(tmp_path, serve=f"--port {port}", run=judge_url)
    with mirror_server(agent.write_agent(tmp_path / "agent"), gateway(engine)) as server:
        environment = agent.agent_environment(f"http://host.docker.internal:{server.server_port}")
        printed = agent.paste(pages.ON_DOCKER, ecg_zip, tmp_path, environment)
    assert "Ready for a run." in printed and "Network isolation applied" in printed
    run = agent.require_a_ranked_run(ecg_zip, tmp_path)
    audit = json.loads(beatforge("audit", ecg_zip, run, "--json", cwd=tmp_path).stdout)
    assert [each["score"] for each in audit["rounds"]] == [12.04, audit["score"]]
    assert audit["flagged"] is False and audit["run"]["notes"] == []
    assert len(list(tmp_path.glob("run-1-*-audit.html"))) == 1


def test_a_comparison_is_interrupted_and_ends_in_the_right_table(ecg, ecg_zip, engine, tmp_path):
    def finished(model):
        return sorted(tmp_path.glob(f"logs/runs/{model}-*/*/final_result.json"))

    def has_two_of_each():
        reports = list(tmp_path.glob("logs/runs/weak-*/*/submissions/agent-1/report.json"))
        return len(reports) == len(finished("able")) == 2

    agent.wrap_sforge(tmp_path)
    models = agent.write_agent(tmp_path / "agent")
    (models / "able").write_text(ABLE)
    # If the runs that are cut short counted, they would raise its mean.
    (models / "weak").write_text("sforge-submit </dev/null; sleep 3600")
    with mirror_server(models, gateway(engine)) as server:
        environment = agent.agent_environment(f"http://host.docker.internal:{server.server_port}")
        environment |= {
            "MODELS": "able weak",
            "RUNS": "2",
            "AT_ONCE": "2",
            "PORT": str(free_port()),
        }
        arguments = pages.COMPARISON, ecg_zip, tmp_path, environment
        assert "Run the same command to go on" in agent.paste(*arguments, has_two_of_each)
        assert not engine.containers.list(all=True)
        before = finished("able")
        (models / "weak").write_text(WEAK)
        assert "able: 2 of 2 runs are finished" in agent.paste(*arguments)
    assert finished("able") == before
    found = json.loads(beatforge("rank", ecg_zip, "logs", "--json", cwd=tmp_path).stdout)
    starter = found["baselines"][0]["sealed"]
    table = csv.DictReader((tmp_path / "ranking.csv").read_text("utf-8-sig").splitlines())
    assert [
        (r["rank"], r["model"], r["counted"], r["runs"], float(r["sealed"])) for r in table
    ] == [
        ("1", "able", "counted", "2", starter),
        ("2", "weak", "counted", "2", 0),
        *[("", "weak", "unfinished", "1", starter)] * 2,
    ]
    able, weak, *stopped = found["ranking"]
    assert (able["at_hours"]["2"], able["notes"]) == (starter, []) and starter > 50
    assert [run["id"][:-15] for run in weak["by_run"]] == ["weak-1", "weak-2"]
    assert all("was stopped" in row["note"] and "untouched" in row["note"] for row in stopped)


def diagnosed(package, harness, *arguments, status, cwd):
    environment = agent.agent_environment("") | harness.environment | {"SFORGE_LOG_DIR": "logs"}
    done = beatforge(
        "doctor", package, "--json", *arguments, env=environment, status=status, cwd=cwd, fresh=True
    )
    return {each["check"]: each for each in json.loads(done.stdout)["findings"]}


def test_the_doctor_changes_nothing(ecg, ecg_zip, engine, tmp_path):
    def state():
        return host_state(), engine.containers.list(all=True), set(engine.images.list(all=True))

    before = state()
    found = diagnosed(ecg_zip, ecg, status=0, cwd=tmp_path)
    score = judged(ecg_zip, STARTER)["score"]
    assert f"the starter scores {score:g} in the container" in found["judge"]["detail"]
    assert state() == before and os.listdir(tmp_path) == []


def test_the_doctor_rehearses_the_holter_task(harness, pytorch, holter_zip, tmp_path):
    found = diagnosed(holter_zip, harness(holter_zip), status=0, cwd=tmp_path)
    score = judged(holter_zip, HOLTER_STARTER)["score"]
    assert f"the starter scores {score:g} in the container" in found["judge"]["detail"]


def test_the_doctor_gives_a_zips_judge_no_key_and_no_network(harness, heart_zip, tmp_path):
    draft = Draft(heart_zip)
    draft.judge["evaluator/__init__.py"] += b"""
import os, beatjudge
def evaluate(job):
    has = "ANTHROPIC_API_KEY" in os.environ, os.path.exists("/sys/class/net/eth0")
    raise beatjudge.JudgeError(f"key and network: {has}")
"""
    (tmp_path / "strangers").mkdir()
    images = harness(package := draft.save(tmp_path / "strangers" / heart_zip.name))
    found = diagnosed(package, images, status=1, cwd=tmp_path)
    assert "key and network: (False, False)" in found["judge"]["detail"]
    images.environment["SFORGE_AGENT_API_KEY"] = "a-key"
    (tmp_path / "a.tar.gz").write_bytes(tar_gz("solution", {"a": b""}, private=False))
    in_a_run = images.sforge("eval", "--task", HEART, "--archive", tmp_path / "a.tar.gz", "--json")
    assert "key and network: (True, True)" in in_a_run


def test_the_doctor_finds_limits_that_would_spoil_a_run(ecg, ecg_zip, tmp_path):
    limits = "--judge-cpu-limit", os.cpu_count() + 1, "--judge-mem-limit", "2g"
    found = diagnosed(ecg_zip, ecg, *limits, status=1, cwd=tmp_path)
    failed = {name for name, each in found.items() if each["status"] == "fail"}
    assert failed == {"CPUs", "memory", "judge"} and "no result" in found["judge"]["detail"]


def test_the_doctor_quotes_the_judges_own_fault(ecg, ecg_zip, tmp_path):
    found = diagnosed(ecg_zip, ecg, "--judge-mem-limit", "300m", status=1, cwd=tmp_path)
    assert "the starter gets JUDGE ERROR: the judge's container ran" in found["judge"]["detail"]


def test_push_and_pull_and_a_doctor_between(harness, pytorch, heart_zip, engine, tmp_path):
    heart = harness(heart_zip)
    images = {
        t: engine.images.get(t).id for t in (heart.spec.work_image_key, heart.spec.judge_image_key)
    }
    with registry(tmp_path / "registry", free_port()) as address:
        assert "FAILED" not in heart.sforge("push", "--task", HEART, "--registry", address)
        for image in images.values():
            engine.images.remove(image, force=True)
        found = diagnosed(heart_zip, heart, status=1, cwd=tmp_path)
        assert "`sforge pull`" in found["judge image"]["detail"]
        assert (found["work image"]["status"], found["judge"]["status"]) == ("fail", "blocked")
        assert "FAILED" not in heart.sforge("pull", "--task", HEART, "--registry", address)
    assert {tag: engine.images.get(tag).id for tag in images} == images
    found = diagnosed(heart_zip, heart, status=0, cwd=tmp_path)
    assert "the reference solution scores 100" in found["judge"]["detail"]


@pytest.mark.parametrize(("tar", "arrives"), [("tar", True), ("/bin/tar", False)])
def test_sforge_submit_arrives_as_on_kubernetes(tar, arrives, harness, heart_zip, engine):
    script = f"""sudo chown 1001 /usr/local/bin; touch /tmp/sforge-submit
        tar cf - -C /tmp --transform 's,^,usr/local/bin/,' sforge-submit | {tar} xf - -C /
        ls /usr/local/bin"""
    image = harness(heart_zip).spec.work_image_key
    listing = engine.containers.run(image, ["bash", "-c", script], remove=True)
    assert (b"sforge-submit" in listing) == arrives


def test_a_package_for_another_processor_is_named(harness, heart_zip, tmp_path):
    arm = build(HEART, tmp_path, tmp_path, "--platform", "linux/arm64")
    found = diagnosed(arm, harness(heart_zip), status=1, cwd=tmp_path)
    assert "--platform linux/amd64" in found["engine"]["detail"]
    assert "docker rmi edgebench.base.python" in refusal("images", arm)


@pytest.mark.parametrize(
    ("limit", "code", "summary"),
    [
        (
            "2g",
            HOLDING.format(gigabytes=3),
            "JUDGE ERROR: the judge's container ran out of its 2,147",
        ),
        ("2g", IN_A_CHILD, "JUDGE ERROR: the judge's container ran out"),
        ("2g", HOLDING.format(gigabytes=1), "score 12.04"),
        ("2g", "1 / 0", "INVALID: ZeroDivisionError"),
        ("8g", HOLDING.format(gigabytes=3), "score 12.04"),
        ("8g", HOLDING.format(gigabytes=9), "INVALID: the solution used more than 6,000 MB"),
    ],
    ids=["short", "short for a child", "small", "crashing", "ample", "past its own limit"],
)
def test_who_is_blamed_for_a_lack_of_memory(limit, code, summary, ecg, tmp_path):
    archive = tar_gz("solution", {"predict.py": code.encode()}, private=False)
    config = load_config({"judge_mem_limit": limit})
    report = judge_submission(ecg.spec, archive, config, ecg.backend, log_dir=tmp_path)
    assert (f"score {report.score}" if report.valid else report.summary).startswith(summary)
    assert ("--judge-mem-limit 8g" in report.summary) == summary.startswith("JUDGE")


def judged_in_a_container(ecg, engine, prelude="", **options):
    script = f'{prelude}\necho "$CODE" > solution/predict.py; {ecg.spec.judge.eval_cmd}; true'
    code = {"CODE": read_tree(ALL_N)["predict.py"].decode()}
    image, command = ecg.spec.judge_image_key, ["bash", "-c", script]
    output = engine.containers.run(
        image, command, environment=code, network_mode="none", remove=True, **options
    )
    summary = only_result(output.decode())["summary"]
    assert summary.startswith("JUDGE ERROR: cannot isolate") and "--no-isolation" not in summary
    return summary


def test_under_emulation(ecg, engine):
    emulator = shutil.which(f"qemu-{os.uname().machine}-static")
    python = "/usr/local/bin/python"
    wrapper = f'#!/bin/sh\nexec /qemu -0 {python} /usr/bin/python3 "$@"'
    prelude = f"echo '{wrapper}' > {python}; chmod 755 {python}"
    summary = judged_in_a_container(ecg, engine, prelude, volumes=[f"{emulator}:/qemu:ro"])
    assert "emulation" in summary and "beatforge package --platform linux/arm64" in summary


def test_under_gvisor(ecg, engine):
    summary = judged_in_a_container(ecg, engine, runtime="runsc")
    assert "under gVisor" in summary and "runc" in summary
