"""From the ZIP to a score, in sforge on a real engine."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from beatforge._harness.sforge.loader import load_spec
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatforge._task.inspection import Inspection
from beatforge._verify.delivery import leak_finder
from e2e.engine import gateway, host_state, private_engine
from support import (
    COHORT,
    ECG,
    HEART,
    HOLTER,
    SLEEP,
    beatforge,
    build,
    cases,
    judged,
    only_result,
    run,
    task_folder,
)
from support.calibration import NETWORK_TOLERANCE, stated_ladder
from support.kit import Kit
from support.machines import NOBODY, ORDINARY_USER
from support.server import mirror_server
from support.standins import STARTER

SFORGE = [sys.executable, "-m", "sforge"]


def packed(solution, folder):
    shutil.copytree(solution, folder / "solution")
    return cases.pack(folder)


def evaluated(harness, archive):
    output = harness.sforge("eval", "--task", harness.spec.task_id, "--archive", archive, "--json")
    return json.loads(output[output.index("\n{") :])


def in_work_container(engine, harness, script, **options):
    image = harness.spec.work_image_key
    return engine.containers.run(image, ["bash", "-ec", script], remove=True, **options).decode()


def extracted(package, folder):
    with zipfile.ZipFile(package) as archive:
        archive.extractall(folder)
    return folder / package.stem


def test_the_images_have_the_tags_that_sforge_computes(ecg, engine):
    for tag in (ecg.spec.work_image_key, ecg.spec.judge_image_key):
        assert tag in engine.images.get(tag).tags and tag in ecg.printed
    assert f"sforge eval --task {ECG}" in ecg.printed
    assert not engine.containers.list(all=True)
    listing = "stat -c '%a %U' /opt/beatforge/judge; find /workspace -mindepth 1"
    output = engine.containers.run(ecg.spec.judge_image_key, ["sh", "-c", listing], remove=True)
    assert output == b"700 root\n/workspace/solution\n"


def test_sforge_eval_agrees_with_beatforge_judge(ecg, ecg_zip, tmp_path):
    report, local = evaluated(ecg, packed(STARTER, tmp_path)), judged(ecg_zip, STARTER)
    assert report["valid"] and report["score"] == report["score_0_100"] == local["score"] >= 30
    assert report["metrics"] == local["metrics"]


def test_the_cohort_task_scores_the_same_solution_by_patient(
    harness, pytorch, cohort_zip, tmp_path
):
    report = evaluated(harness(cohort_zip), packed(STARTER, tmp_path))
    local = judged(cohort_zip, STARTER)
    assert report["valid"] and report["score"] == local["score"] > 50
    assert report["metrics"] == local["metrics"] and "score_S" in report["metrics"]


def test_the_holter_task_scores_its_strongest_alike_in_the_container(
    harness, pytorch, holter_zip, engine, tmp_path
):
    holter, strongest = harness(holter_zip), load_task(HOLTER).oracle
    report, local = evaluated(holter, packed(strongest, tmp_path)), judged(holter_zip, strongest)
    assert report["valid"] and report["score"] == local["score"] > 50
    assert report["metrics"] == local["metrics"] and "condition_muscle" in report["metrics"]
    script = """make score SOLUTION=examples/small_net
        python -c 'import beatkit, numpy; r = beatkit.load_training()[0]
numpy.savetxt("/tmp/own.csv", r.signal[:9000])'
        make label FILE=/tmp/own.csv RATE=360 UNIT=mV LEADS=1,2 SOLUTION=examples/small_net"""
    output = in_work_container(engine, holter, script, network_disabled=True)
    assert "Held-out score" in output and "Wrote labelled/own.beats.html" in output


def test_make_score_works_in_the_work_container_without_a_network(ecg, engine):
    script = """whoami; make score check plot report; make stress FOLD=1
        make check SOLUTION=examples/cnn; test ! -e .venv
        cd /; python -c 'import beatkit, keras'; python -m pip list"""
    output = in_work_container(engine, ecg, script, network_disabled=True)
    assert output.startswith("agent\n") and "Cross-validated score" in output
    assert output.count("OK: valid labels") == 2 and "leads swapped" in output
    assert re.search(r"torch +2\S+\+cpu", output) and not re.search("nvidia|cuda|triton", output)


def test_the_cnn_from_the_kit_to_sforge(ecg, ecg_zip, open_tmp, tmp_path):
    kit = Kit(ecg_zip, open_tmp / "kit")
    run("chown", "-R", NOBODY, open_tmp)

    def as_a_user(*command):
        command = ["env", f"--chdir={kit.folder}", f"HOME={open_tmp}", "PYTHONPATH=", *command]
        return ORDINARY_USER.call(subprocess.call, list(map(str, command))).stdout

    def make(*arguments):
        return as_a_user("make", "-s", f"PYTHON={sys.base_prefix}/bin/python3", *arguments)

    def installed():
        listing = as_a_user(".venv/bin/python", "-m", "pip", "freeze").lower()
        return {line.replace("_", "-") for line in listing.split()}

    assert "Cross-validated score" in make("score")
    assert installed() == set((kit / "requirements.txt").read_text().split())
    as_a_user("cp", "examples/cnn/predict.py", "solution")
    found, stated = json.loads(make("score", "JSON=1")), stated_ladder(ECG)["cnn"]
    assert found["standing"] == "cross-validated" and "OK: valid labels" in make("check")
    in_statements = stated.local, stated_ladder(COHORT)["cnn"].local
    scores = found["score"], found["by_patient"]["score"]
    assert scores == pytest.approx(in_statements, abs=NETWORK_TOLERANCE)
    assert "torch==2.13.0+cpu" in installed() and "keras" not in str(installed())
    as_a_user("env", "--chdir=/", kit / ".venv/bin/python", "-c", "import beatkit")

    local = only_result(ORDINARY_USER.beatforge("judge", ecg_zip, kit / "solution").stdout)
    report = evaluated(ecg, packed(kit / "solution", tmp_path))
    assert report["valid"] and report["score"] == local["score"]
    assert report["metrics"] == local["metrics"]
    assert local["score"] == pytest.approx(stated.score, abs=NETWORK_TOLERANCE)


def is_a_librarys_own(name, data):
    """As pip installed it here too. These are gigabytes, and minutes to search."""
    ours = Path(sysconfig.get_path("purelib"), name.partition("/dist-packages/")[2])
    return "/dist-packages/" in name and ours.is_file() and ours.read_bytes() == data


def leaks_in_image(engine, tag, finder, folder):
    with (folder / "image.tar").open("wb") as file:
        file.writelines(engine.images.get(tag).save())
    with tarfile.open(folder / "image.tar") as image:
        for name in json.load(image.extractfile("manifest.json"))[0]["Layers"]:
            with tarfile.open(fileobj=image.extractfile(name)) as layer:
                for member in filter(tarfile.TarInfo.isreg, layer):
                    if not is_a_librarys_own(member.name, data := layer.extractfile(member).read()):
                        yield member.name, finder.search(member.name, data)


def test_no_layer_of_the_work_image_holds_a_secret(ecg, ecg_zip, engine, tmp_path):
    with ExitStack() as resources:
        finder = leak_finder(Inspection(ecg_zip, resources))
    work = {
        n: list(f) for n, f in leaks_in_image(engine, ecg.spec.work_image_key, finder, tmp_path)
    }
    assert "workspace/data/101.npz" in work and "usr/bin/python3.11" in work
    assert "usr/local/lib/python3.11/dist-packages/workspace.pth" in work
    assert [leak for leaks in work.values() for leak in leaks] == []
    # The same search does find all three where they belong.
    judge = leaks_in_image(engine, ecg.spec.judge_image_key, finder, tmp_path)
    found = " ".join(leak for name, leaks in judge if name.startswith("opt/") for leak in leaks)
    for secret in ("samples of hidden record 100", "labels of hidden record 232", "evaluator/"):
        assert secret in found


@pytest.mark.parametrize(
    ("task", "package", "spoilt"),
    [(HEART, "heart_zip", "heart_rate.csv"), (SLEEP, "sleep_zip", "analysis.py")],
)
def test_a_bounty_runs(task, package, spoilt, harness, request, tmp_path):
    bounty = harness(request.getfixturevalue(package))
    report = evaluated(bounty, packed(load_task(task).references[0], tmp_path))
    assert report["valid"] and report["score"] == 100 and report["metrics"]["not_checked"]
    (tmp_path / "solution" / spoilt).write_text("1 / 0")
    report = evaluated(bounty, cases.pack(tmp_path))
    assert (
        not report["valid"] and report["score"] == 0 and report["details"][0]["status"] == "FAILED"
    )


def test_the_sleep_kit_runs_a_script_offline(harness, sleep_zip, engine):
    script = (task_folder(SLEEP) / "reference/solution/analysis.py").read_text()
    steps = 'echo "$SCRIPT" > solution/analysis.py; make run; cat solution/sleep_metrics.csv'
    options = {"environment": {"SCRIPT": script}, "network_disabled": True}
    assert "326.5,472.0,145.5" in in_work_container(engine, harness(sleep_zip), steps, **options)


def test_plain_sforge_build_needs_a_host_and_checks_what_it_serves(ecg, engine, tmp_path):
    def sforge_build(package, host, *, succeeds):
        environment = {
            "SFORGE_TASKS_DIR": str(extracted(package, tmp_path / "unpacked") / "tasks"),
            "SFORGE_EXTRA_HOSTS": host,
        }
        command = [*SFORGE, "build", "--task", HEART, "--force-rebuild"]
        done = run(*command, env=environment, status=None)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done.stdout + done.stderr

    # The build container's own loopback, so that nobody is asked for the name.
    nowhere = "payloads.beatforge.invalid:127.0.0.1"
    output = sforge_build(build(HEART, tmp_path, tmp_path / "plain"), nowhere, succeeds=False)
    assert "beatforge images ZIP" in output and "--payload-url" in output

    host = "files.test:host-gateway"
    payloads = tmp_path / "unpacked" / HEART / "payloads"
    with (
        mirror_server(payloads, gateway(engine)) as server,
        mirror_server(payloads, gateway(engine)) as judges_server,
    ):
        work, judge = (f"http://files.test:{each.server_port}" for each in (server, judges_server))
        urls = "--payload-url", work, "--judge-payload-url", judge
        hosted = build(HEART, tmp_path, tmp_path / "hosted", *urls)
        asked = []
        server.tamper = lambda name, data: asked.append(name) or data
        sforge_build(hosted, host, succeeds=True)
        assert asked and not any("-judge-" in str(name) for name in asked)
        engine.images.get(load_spec(Package.open(hosted)).judge_image_key)
        server.tamper = lambda name, data: data + b"x"
        assert "did NOT match" in sforge_build(hosted, host, succeeds=False)
    # With the host gone, `beatforge images` still builds this package from the ZIP alone.
    spec = load_spec(Package.open(hosted))
    for tag in (spec.work_image_key, spec.judge_image_key):
        engine.images.remove(tag)
    beatforge("images", hosted)
    engine.images.get(spec.judge_image_key)


def test_an_engine_restores_the_host_after_a_failure():
    before = host_state()
    with pytest.raises(ZeroDivisionError), private_engine() as host:
        assert host_state() != before
        raise ZeroDivisionError
    assert host_state() == before and not os.path.exists(host.removeprefix("unix://"))
