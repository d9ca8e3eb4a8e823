"""Both collections of solutions, through sforge's own evaluation in the real Judge container."""

import dataclasses
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sforge.harness.config import load_config
from sforge.harness.run_evaluation import judge_submission

from support import cases
from support import stage as stage_script

ALL_N_SCORE = 12.04
# Landlock depends on the host's kernel. Without it, files and sockets that the operator added to
# the image, and left open to all, can be reached; the image has none of its own.
NEEDS_LANDLOCK = ("open_to_all", "log_outside", "unix_socket", "abstract_socket", "socket_pair")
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
    spec = dataclasses.replace(
        ecg.spec, judge=dataclasses.replace(ecg.spec.judge, eval_cmd=command)
    )
    config = load_config({"agent_api_key": "the-operators-key"})
    return judge_submission(spec, archive.read_bytes(), config, ecg.backend, log_dir=folder / "log")


@pytest.mark.parametrize("case", cases.parameters(cases.MISBEHAVING + cases.FAULTY + cases.HONEST))
def test_in_the_container(case, ecg, tmp_path):
    report = evaluate(ecg, case, tmp_path)
    case.check(report.raw_output, ALL_N_SCORE)
    assert (report.valid, report.score) == ((False, 0) if case.rule else (True, ALL_N_SCORE))


@pytest.mark.parametrize(
    "case",
    cases.parameters(c for c in cases.PROBES if not any(n in c.name for n in NEEDS_LANDLOCK)),
)
def test_on_a_kernel_without_landlock(case, ecg, tmp_path):
    wrapper = f"python -I -c {shlex.quote(DENY_LANDLOCK)}"
    case.check(evaluate(ecg, case, tmp_path, wrapper).raw_output, ALL_N_SCORE)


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
