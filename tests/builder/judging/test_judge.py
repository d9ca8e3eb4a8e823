"""`beatforge judge`: what it takes, what it tells, and when it refuses."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tqdm
import yaml

from beatforge._files import write_tree
from beatforge._judging.judge import open_judge
from beatforge._package.reader import Package
from beatjudge import Result
from beatkit._trial import trial_steps
from support import ECG, beatforge, cases, judged, machines, only_result, refusal
from support.calibration import stated_ladder
from support.spoil import Draft
from support.standins import ALL_N, LEARNER, STARTER


def solution(folder, code):
    write_tree(folder / "solution", {"predict.py": code.encode()})
    return folder / "solution"


@pytest.mark.real_data
def test_all_n_and_the_starter_get_their_scores(ecg_zip, isolation):
    assert isolation == 12.04
    assert judged(ecg_zip, STARTER)["score"] == stated_ladder(ECG)["starter"].score, "run make card"


@pytest.mark.slow
def test_a_folder_its_parent_and_an_archive_are_the_same_submission(ecg_zip, isolation, tmp_path):
    shutil.copytree(ALL_N, tmp_path / "solution")
    (tmp_path / "solution/.git").mkdir()
    (tmp_path / "solution/.git/link").symlink_to("/")
    (tmp_path / "alias").symlink_to("solution")
    for submission in (tmp_path, tmp_path / "alias", cases.pack(tmp_path)):
        assert judged(ecg_zip, submission)["score"] == isolation


def test_the_feedback_is_the_allowed_figures_to_two_decimals(ecg_zip, isolation):
    result = judged(ecg_zip, LEARNER)
    terms = {"macro_f1", "minority_f1", "minority_recall_geomean", "record_robustness"}
    rates = {f"{kind}_{c}" for kind in ("f1", "recall", "precision") for c in "NSVF"}
    assert set(result["metrics"]) == terms | rates
    assert all(round(value, 2) == value for value in (*result["metrics"].values(), result["score"]))
    assert result["details"] == [{"name": "valid", "status": "PASSED"}]


def test_the_solution_gets_the_documented_interface(ecg_zip, isolation, tmp_path):
    code = """
import os, numpy as np
trained = []
def fit(records):
    trained.append(sorted(record.name for record in records))
def predict(record):
    assert len(trained) == 1 and len(trained[0]) == 22 and trained[0][0] == "101"
    assert record.signal.dtype == np.float32 and record.signal.shape[1] == 2 and record.fs == 360
    assert isinstance(record.leads, tuple) and "MLII" in record.leads
    assert record.labels is record.name is record.symbols is record.rhythms is None
    assert (np.diff(record.beats) > 0).all()
    assert os.environ["OMP_NUM_THREADS"] == "2" and os.environ["OMP_WAIT_POLICY"] == "passive"
    assert os.getuid() != 0 and os.path.basename(os.getcwd()) == "solution"
    return ["N"] * len(record.beats)
"""
    assert judged(ecg_zip, solution(tmp_path, code))["score"] == isolation


@pytest.mark.parametrize(
    ("code", "told"),
    [
        (
            "def predict(record):\n    return 1 / 0",
            'File "solution/predict.py", line 2, in predict',
        ),
        ("def predict(record:", "INVALID: SyntaxError"),
        ("import torch_of_no_one", "No module named 'torch_of_no_one'"),
        ("def fit(records): raise KeyError(7)\ndef predict(record): pass", "INVALID: KeyError: 7"),
        ("x = 1", "does not define predict"),
    ],
)
@pytest.mark.slow
def test_a_failure_on_ds1_comes_back_with_its_cause(code, told, ecg_zip, isolation, tmp_path):
    assert told in judged(ecg_zip, solution(tmp_path, code))["summary"]


def test_permuted_labels_change_no_byte_that_the_solution_receives(ecg_zip, tmp_path):
    patterned = solution(tmp_path, "def predict(r): return ['NSVF'[b % 4] for b in r.beats]")
    with open_judge(Package.open(ecg_zip), isolated=False) as judge:
        # tee serves its stdout first, so the file is whole by the time that the worker answers.
        wire = f"tee /dev/fd/3 3>&1 > {tmp_path}/wire"
        tap = f"env > {tmp_path}/env; {wire} | {sys.executable} -Pm beatkit._worker $0"
        with (judge.private / "beatcommon/environment.py").open("a") as environment:
            environment.write(f"WORKER_COMMAND = ('/bin/sh', '-c', {tap!r})\n")

        def received():
            score = judge.run(patterned).result_or_raise().score
            lasting = [v for v in (tmp_path / "env").open() if "beatjudge-" not in v]
            wire = (tmp_path / "wire").read_bytes()
            assert wire.count(b'{"call": "predict"') == 22 + len(trial_steps(judge.work))
            return score, (hashlib.sha256(wire).digest(), sorted(lasting))

        score, before = received()
        for path in (judge.private / "data").iterdir():
            arrays = dict(np.load(path))
            np.savez(
                path, **arrays | {"labels": np.random.default_rng(0).permutation(arrays["labels"])}
            )
        permuted_score, after = received()
    assert after == before and permuted_score != score


@pytest.mark.slow
def test_eight_judges_agree_with_one_and_cannot_see_or_stop_each_other(
    ecg_zip, isolation, tmp_path
):
    code = """
import glob, os, time
open(f"/tmp/neighbour-{os.urandom(4).hex()}", "w").close()
def fit(records):
    time.sleep(5)
def predict(record):
    assert len(glob.glob("/tmp/neighbour-*")) == 1
    assert [int(p) for p in os.listdir("/proc") if p.isdigit()] == [os.getpid()]
    for pid in set(range(2, 200)) - {os.getpid(), *map(int, os.listdir("/proc/self/task"))}:
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            continue
        raise AssertionError(pid)
    return ["N"] * len(record.beats)
"""
    submissions = [solution(tmp_path, code), LEARNER] * 4
    with ThreadPoolExecutor(8) as pool:
        scores = [r["score"] for r in pool.map(lambda each: judged(ecg_zip, each), submissions)]
    assert scores == [isolation, judged(ecg_zip, LEARNER)["score"]] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_it_refuses_without_isolation_unless_told_to_trust(ecg_zip, open_tmp):
    ran = open_tmp / "ran"
    code = f"open({str(ran)!r}, 'w')\ndef predict(r): return ['N'] * len(r.beats)"
    machine, command = (
        machines.NO_NAMESPACES_OR_LANDLOCK,
        ["judge", ecg_zip, solution(open_tmp, code)],
    )
    summary = only_result(machine.beatforge(*command, status=3).stdout)["summary"]
    assert summary.startswith("JUDGE ERROR: cannot isolate") and "--no-isolation" in summary
    assert "namespaces" in summary and not ran.exists()
    trusted = machine.beatforge(*command, "--no-isolation")
    assert only_result(trusted.stdout)["valid"] and ran.exists()
    assert "without isolation" in trusted.stderr


@pytest.mark.parametrize(
    ("side", "name", "content"),
    [
        ("judge", "data/100.npz", b"damaged"),
        ("judge", "evaluator/session.py", b"import nothing_of_the_kind"),
        ("judge", "beatjudge/_main.py", b"import os; os._exit(0)"),
        ("work", "beatkit/_worker.py", b"import nothing_of_the_kind"),
        ("work", "data/230.npz", b"damaged"),
    ],
)
def test_a_fault_of_the_judge_is_no_verdict(side, name, content, ecg_zip, isolation, tmp_path):
    draft = Draft(ecg_zip)
    getattr(draft, side)[name] = content
    result = judged(draft.save(tmp_path / "broken.zip"), LEARNER, expect_status=1)
    assert result["summary"].startswith("JUDGE ERROR:") and not result["valid"]


@pytest.mark.parametrize(
    "machine", [machines.THIS, pytest.param(machines.NO_NAMESPACES, marks=pytest.mark.root)]
)
@pytest.mark.slow
def test_a_hidden_path_stays_hidden_among_the_packages(machine, ecg_zip, isolation, open_tmp):
    """That is where a wheel puts the evaluator."""
    folder, file = os.path.realpath(os.path.dirname(yaml.__file__)), os.path.realpath(tqdm.__file__)
    code = f"""
def readable(path):
    try:
        return bool(open(path).read())
    except OSError:
        return False
raise ValueError([readable(path) for path in {[yaml.__file__, file]!r}])
"""
    with Package.open(ecg_zip).unpacked() as root:
        judge = [sys.executable, root / "judge/beatjudge", "--work", root / "work"]
        command = [*judge, "--submission", solution(open_tmp, code)]
        assert (
            "[True, True]" in only_result(machine.call(subprocess.call, command).stdout)["summary"]
        )
        hidden = machine.call(subprocess.call, [*command, "--hide", folder, "--hide", file])
        assert "[False, False]" in only_result(hidden.stdout)["summary"]


def test_no_room_for_the_solution_is_not_called_a_lack_of_isolation(ecg_zip, isolation, tmp_path):
    write_tree(tmp_path, {"predict.py": b"", "weights": bytes(5_000_000)})
    result = judged(ecg_zip, tmp_path, "--limit", "disk_mb=2", expect_status=1)
    assert result["summary"].startswith("JUDGE ERROR: the solution could not be copied")


@pytest.mark.slow
def test_the_judge_answers_before_the_harness_gives_up(ecg_zip, isolation, tmp_path):
    draft = Draft(ecg_zip)
    definition = json.loads(draft.judge["task.json"])
    assert definition["limits"]["seconds"] < definition["judge_seconds"]
    assert definition["judge_seconds"] < draft.spec["judge"]["eval_timeout"]
    draft.judge["task.json"] = json.dumps(definition | {"judge_seconds": 3}).encode()
    hanging = solution(tmp_path, "import time; time.sleep(600)")
    result = judged(draft.save(tmp_path / "short.zip"), hanging, expect_status=1)
    assert result["summary"] == "JUDGE ERROR: the judge ran out of time"


def test_it_warns_where_the_hosts_packages_differ(ecg_zip, isolation, tmp_path):
    assert beatforge("judge", ecg_zip, ALL_N).stderr == ""
    draft = Draft(ecg_zip)
    draft.ledger["packages"] = ["numpy==0.1"]
    warning = beatforge("judge", draft.save(tmp_path / "old.zip"), ALL_N).stderr
    assert f"numpy is {np.__version__} here, and 0.1 in" in warning


def test_bad_arguments_get_a_message(ecg_zip, tmp_path):
    assert "does not exist" in refusal("judge", ecg_zip, tmp_path / "absent")
    assert "not a whole beatforge package" in refusal("judge", ALL_N / "predict.py", ALL_N)
    assert "NAME=NUMBER" in refusal("judge", ecg_zip, ALL_N, "--limit", "speed=3")
    draft = Draft(ecg_zip)
    draft.after_sealing[draft.package.payload_name("judge")] = b"other"
    assert "does not match the ledger" in refusal("judge", draft.save(tmp_path / "a.zip"), ALL_N)
    draft.ledger["format_version"] = 99
    assert "newer beatforge" in refusal("judge", draft.save(tmp_path / "b.zip"), ALL_N)


@pytest.mark.parametrize("score", [float("nan"), float("inf"), -1, 100.01])
def test_a_result_cannot_hold_an_impossible_score(score):
    with pytest.raises(ValueError, match="not between"):
        Result.scored(score, "")
