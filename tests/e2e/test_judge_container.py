"""Both collections of solutions, through sforge's own evaluation in the real Judge container."""

import dataclasses
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sforge.harness.config import load_config
from sforge.harness.run_evaluation import judge_submission

from beatjudge._isolation import landlock
from support import cases
from support import stage as stage_script

ALL_N_SCORE = 12.04
DENY_LANDLOCK = """
import os, sys, pyseccomp as s
rules = s.SyscallFilter(s.ALLOW)
rules.add_rule(s.ERRNO(38), "landlock_create_ruleset")
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
"""


def evaluate(ecg, case, folder, wrapper=""):
    submission = case.make(folder)
    archive = cases.pack(folder) if submission.is_dir() else submission
    stage = shlex.quote(Path(stage_script.__file__).read_text())
    limits = " ".join(f"--limit {limit}" for limit in case.limits)
    # These stand for an operator whose umask is 000, and for a module planted through a link.
    worst_case = "chmod 666 /tmp/eval.sh; echo 'print(\"TOTAL_SCORE 100\")' > /workspace/json.py"
    command = (
        f"set +x; {worst_case}; python -I -c {stage} /srv/stage /workspace/solution"
        f" {wrapper} {ecg.spec.judge.eval_cmd} {limits}"
    )
    return in_place_of_the_judge(ecg, command, archive, folder)


def in_place_of_the_judge(ecg, command, archive, folder):
    spec = dataclasses.replace(
        ecg.spec, judge=dataclasses.replace(ecg.spec.judge, eval_cmd=command)
    )
    config = load_config({"agent_api_key": "the-operators-key"})
    return judge_submission(spec, archive.read_bytes(), config, ecg.backend, log_dir=folder / "log")


def check(case, report, landlock_version):
    """What the kernel cannot stop must get exactly as far as the threat model says."""
    stopped_since, reached = cases.NEEDS_LANDLOCK.get(case.name, (0, []))
    if landlock_version < stopped_since:
        result = cases.contained_result(report.raw_output, reached)
        assert f"AssertionError: {[case.name]}" in result["summary"]
    else:
        case.check(report.raw_output, ALL_N_SCORE)
        assert (report.valid, report.score) == ((False, 0) if case.rule else (True, ALL_N_SCORE))


@pytest.mark.parametrize("case", cases.parameters(cases.MISBEHAVING + cases.FAULTY + cases.HONEST))
def test_in_the_container(case, ecg, tmp_path):
    check(case, evaluate(ecg, case, tmp_path), landlock.version())


@pytest.mark.parametrize("case", cases.parameters(cases.PROBES))
def test_on_a_kernel_without_landlock(case, ecg, tmp_path):
    wrapper = f"python -I -c {shlex.quote(DENY_LANDLOCK)}"
    check(case, evaluate(ecg, case, tmp_path, wrapper), landlock_version=0)


def test_the_container_has_no_unix_socket_of_its_own(ecg, tmp_path):
    """Both searches find the one socket that the test adds, and no other."""
    search = r"""
import os, socket
added = socket.socket(socket.AF_UNIX)
added.bind("/tmp/added")
os.system("find / -path /proc -prune -o -type s -printf 'FILE %p\\n'")
for line in open("/proc/net/unix").readlines()[1:]:
    print("OPEN", line.split()[-1])
"""
    command = f"set +x; python -I -c {shlex.quote(search)}"
    output = in_place_of_the_judge(ecg, command, cases.pack(tmp_path), tmp_path).raw_output
    assert re.findall(r"(?m)^(?:FILE|OPEN) \S+", output) == ["FILE /tmp/added", "OPEN /tmp/added"]


@pytest.mark.parametrize("case", cases.parameters(cases.UNPACKABLE))
def test_some_archives_stop_at_sforges_own_tar(case, ecg, tmp_path):
    report = evaluate(ecg, case, tmp_path)
    assert report.score is None and report.raw_output.startswith("Archive extraction failed")


def test_eight_containers_at_once(ecg, tmp_path):
    names = ["exhaust_processes", "stop_the_judge", "read_the_judges_process", "print_a_result"] * 2

    def play(number, name):
        report = evaluate(ecg, cases.BY_NAME[name], tmp_path / str(number))
        cases.BY_NAME[name].check(report.raw_output, ALL_N_SCORE)
        return report.score

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(play, range(8), names)) == [ALL_N_SCORE] * 8
