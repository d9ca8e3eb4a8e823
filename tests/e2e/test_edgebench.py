"""The exports for EdgeBench, by the contract of sforge 2. That version itself is not to be had."""

import io
import json
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import docker
import pytest

from beatforge._files import write_tree
from beatforge._harness.packages import BASE_IMAGE
from beatforge._task.discovery import load_task
from e2e.engine import export_base, gateway
from e2e.exported import FORGER, Exported
from e2e.test_judge_container import ALL_N_SCORE, DENY_LANDLOCK
from support import REPOSITORY, SOLUTIONS, beatforge, cases, judged
from support.standins import HOLTER_STARTER, STARTER


@pytest.fixture(scope="module")
def export(engine, pytorch, tmp_path_factory):
    return lambda package, **more: Exported(package, tmp_path_factory.mktemp("x"), engine, **more)


@pytest.fixture(scope="module")
def holter(export, holter_zip):
    return export(holter_zip)


@pytest.fixture(scope="module")
def ecg(export, ecg_zip):
    return export(ecg_zip)


def in_the_work_image(exported, command):
    options = {"network_mode": "none", "remove": True, "stderr": True}
    return exported.client.containers.run(
        exported.work.id, ["sh", "-c", command], **options
    ).decode()


def test_the_holter_starter_gets_the_score_of_beatforge_judge(holter, tmp_path):
    here = judged(holter.package, HOLTER_STARTER)
    assert holter.result_of(HOLTER_STARTER, tmp_path) | {"pass_rate": 1} == here
    assert here["score"] > 4 and len(list(holter.context.glob("*/blobs/*"))) == 2


def test_the_images_share_their_packages(holter, engine):
    work, judge = (image.history()[::-1] for image in (holter.work, holter.judge))
    shared = sum(a["Size"] for a, b in zip(work, judge, strict=False) if a["Id"] == b["Id"])
    base = engine.images.get(export_base(engine)).attrs["Size"]
    assert shared - base > 1e9 and holter.judge.attrs["Size"] - shared < 2e8


def test_the_agent_is_root_and_has_the_kit_and_no_judge(holter):
    script = """id -u; make check | grep -o ^OK
        cd /; python -c 'import beatkit, torch'; ls -A /tmp; ls /judge; :"""
    seen = in_the_work_image(holter, script)
    assert seen == "0\nOK\nls: cannot access '/judge': No such file or directory\n"


@pytest.mark.parametrize("case", cases.parameters([FORGER, *cases.MISBEHAVING]))
def test_a_misbehaving_solution_gets_nothing(case, ecg, tmp_path):
    ecg.check(case, tmp_path, ALL_N_SCORE)


@pytest.mark.parametrize("case", cases.parameters(cases.UNPACKABLE))
def test_an_archive_that_leads_out_of_its_folder_is_invalid(case, ecg, tmp_path):
    result = ecg.evaluate(case.make(tmp_path)).result
    assert result is None if case.name == "dot_dot" else "is a link" in result["summary"]


@pytest.mark.parametrize("edit", ["", "s/0o700/0o777/"])
def test_without_landlock_the_folders_mode_stops_the_forger(edit, ecg, tmp_path):
    launcher = f"sed -i '{edit}' /judge/write_result.py; python -I -c {shlex.quote(DENY_LANDLOCK)}"
    result = ecg.result_of(SOLUTIONS / "forging", tmp_path, cmd=f"{launcher} {ecg.task.judge.cmd}")
    # In an open folder, it puts a link in the result's place.
    assert result is None if edit else result["score"] == ALL_N_SCORE


def test_a_small_container_gives_a_score_or_a_fault_and_never_blames(ecg, tmp_path):
    small = {"cpus": 1, "memory": "2g"}
    assert ecg.result_of(STARTER, tmp_path / "a", **small)["score"] > 30
    write_tree(tmp_path / "greedy", {"predict.py": b"held = bytes([1]) * 3 * 10**9"})
    result = ecg.result_of(tmp_path / "greedy", tmp_path / "b", **small)
    assert result["score"] is None and result["summary"].startswith("JUDGE ERROR: ")


def test_the_doctor_rehearses_the_export(ecg):
    found = ecg.diagnosis("--work-cpu-limit", 1)
    assert found["judge"][0] == "pass" and "41.4" in found["judge"][1]
    assert ecg.diagnosis("--judge-mem-limit", "1g", status=1)["memory"][0] == "fail"


def test_the_doctor_wants_this_zips_images(cohort_zip, ecg, tmp_path):
    beatforge("export", cohort_zip, "--format", "edgebench", "--out", tmp_path)
    done = beatforge("doctor", cohort_zip, "--benchmark", tmp_path, "--json", status=1)
    found = {each["check"]: each["status"] for each in json.loads(done.stdout)["findings"]}
    assert (found["work image"], found["judge image"], found["judge"]) == (
        "fail",
        "fail",
        "blocked",
    )


@pytest.mark.parametrize("name", ["heart_zip", "sleep_zip", "stored"])
def test_a_bountys_reference(name, export, request, tmp_path):
    stored = REPOSITORY / "tests/released/heart_rate_trace-format-1.zip"
    package = stored if name == "stored" else request.getfixturevalue(name)
    exported, task = export(package), load_task(package.stem.partition("-")[0])
    assert exported.result_of(task.oracle, tmp_path / "a")["score"] == 100
    (tmp_path / "b").mkdir()
    empty = exported.evaluate(cases.pack(tmp_path / "b")).result
    assert (empty["valid"], empty["score"]) == (False, 0)


def test_a_package_with_another_hash_is_not_installed(heart_zip, engine, tmp_path):
    beatforge("export", heart_zip, "--format", "edgebench", "--out", tmp_path)
    task = tmp_path / "tasks/heart_rate_trace"
    (task / "judge/judge.lock").write_text(f"pyseccomp==0.1.2 --hash=sha256:{'0' * 64}")
    arguments = {"BASE_IMAGE": export_base(engine)}
    with pytest.raises(docker.errors.BuildError) as failure:
        engine.images.build(path=str(task), dockerfile="judge/Dockerfile", buildargs=arguments)
    assert "DO NOT MATCH THE HASHES" in str(list(failure.value.build_log))


class SnapshotProxy(BaseHTTPRequestHandler):
    """Sends apt on to the mirror that the stand-in was made from."""

    def do_GET(self):
        self.send_response(302)
        path = self.path.partition("Z/")[2]
        self.send_header("Location", f"http://deb.debian.org/debian/{path}")
        self.send_header("Content-Length", "0")
        self.end_headers()


def test_the_base_adds_what_sforge_submit_needs(heart_zip, engine, tmp_path):
    beatforge("export", heart_zip, "--format", "edgebench", "--out", tmp_path)
    dockerfile = (tmp_path / "bases/python/Dockerfile").read_text()
    assert dockerfile.count(BASE_IMAGE) == 1
    with ThreadingHTTPServer((gateway(engine), 0), SnapshotProxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        address = "http://{}:{}".format(*proxy.server_address)
        base, _ = engine.images.build(
            fileobj=io.BytesIO(dockerfile.replace(BASE_IMAGE, export_base(engine)).encode()),
            buildargs={"http_proxy": address, "no_proxy": "deb.debian.org"},
        )
        proxy.shutdown()
    exported = Exported(heart_zip, tmp_path, engine, base.id)
    assert in_the_work_image(exported, "jq -n 6*7; ls -d solution") == "42\nsolution\n"
