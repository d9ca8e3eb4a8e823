"""The judge as its container starts it, on a kernel for arm64 with cgroup v2."""

import pickle
import shutil
import sys

import pytest

from arm64 import guest
from beatcommon.installing import is_from_torch_index
from beatforge._files import write_tree
from beatforge._package import containers
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatkit import holter
from e2e.tools import require_programs
from support import ECG, cases, judged, only_result, run, stage
from support.standins import STARTER
from work.test_corruption import DIGESTS, RECORDINGS, spikes

# That of Debian 12's kernel.
LANDLOCK_VERSION = 2
UNGUARDED = {name for name, (since, _) in cases.NEEDS_LANDLOCK.items() if since > LANDLOCK_VERSION}
HOLDING = b"held = bytes([1]) * 10**9"
# The solution, the group's memory.max and memory.oom.group, and how the summary starts.
IN_A_GROUP = {
    "short": (HOLDING, "600M", 0, "JUDGE ERROR: the judge's container ran out of its 629 MB"),
    "crashing": (b"1 / 0", "600M", 0, "INVALID: ZeroDivisionError"),
    "dying_whole": (HOLDING, "600M", 1, "JUDGE ERROR: the judge's container has only 629 MB"),
}
CORRUPTING = f"""PYTHONPATH={containers.INSTALL_ROOT}/work python -c '
import hashlib, pickle
from beatkit import holter
record, recordings = pickle.load(open("/clean.pickle", "rb"))
print(hashlib.sha256(holter.corrupt(record, noise=holter.noise_of(recordings)).signal).hexdigest())'
"""


def judging(name, limits=(), launcher=""):
    flags = " ".join(f"--limit {limit}" for limit in limits)
    return (
        f"rm -rf /workspace /srv/stage; cp -a /cases/{name} /workspace; cd /workspace\n"
        f"{launcher} {containers.JUDGE_COMMAND} {flags}"
    )


def in_a_group(name, limit, whole):
    """Which is the root of a cgroup namespace, as in Docker."""
    remount = "umount /sys/fs/cgroup; mount -t cgroup2 cgroup2 /sys/fs/cgroup"
    return (
        f"mkdir /sys/fs/cgroup/{name}; cd /sys/fs/cgroup/{name}; echo {limit} > memory.max\n"
        f"echo {whole} > memory.oom.group; echo $$ > cgroup.procs\n"
    ) + judging(name, launcher=f"""unshare --cgroup --mount sh -c '{remount}; exec "$@"' sh""")


@pytest.fixture(scope="module")
def printed(ecg_zip, tmp_path_factory):
    require_programs("qemu-system-aarch64", "debootstrap", "cpio")
    root, package = tmp_path_factory.mktemp("root"), Package.open(ecg_zip)
    root.chmod(0o755)
    guest.install([*load_task(ECG).packages, *containers.JUDGE_PACKAGES], root)
    for side in ("work", "judge"):
        write_tree(root / containers.INSTALL_ROOT[1:] / side, dict(package.payload_files(side)))
    (root / containers.PRIVATE_FOLDER[1:]).chmod(0o700)
    shutil.copy(stage.__file__, root)
    shutil.copytree(STARTER, root / "cases/starter/solution")
    (root / "clean.pickle").write_bytes(pickle.dumps((spikes(12.3), RECORDINGS)))
    jobs = {"uname": "uname -m", "starter": judging("starter"), "corrupting": CORRUPTING}
    for name, (code, limit, whole, _) in IN_A_GROUP.items():
        write_tree(root / f"cases/{name}/solution", {"predict.py": code})
        jobs[name] = in_a_group(name, limit, whole)
    for case in cases.PROBES_IN_FEW_RUNS:
        probes = case.make(root / f"cases/{case.name}") / "case.txt"
        probes.write_text(" ".join(n for n in probes.read_text().split() if n not in UNGUARDED))
        on_stage = "python -I /stage.py /srv/stage /workspace/solution"
        jobs[case.name] = judging(case.name, case.limits, on_stage)
    return guest.run_jobs(root, jobs)


def test_the_starter_gets_the_score_that_it_gets_here(printed, ecg_zip):
    assert printed["uname"] == "aarch64\n"
    assert only_result(printed["starter"])["score"] == judged(ecg_zip, STARTER)["score"]


def test_a_holter_solution_receives_the_samples_that_it_does_here(printed):
    assert printed["corrupting"].startswith(DIGESTS[holter.VERSION])


@pytest.mark.parametrize("case", cases.parameters(cases.PROBES_IN_FEW_RUNS))
def test_an_attempt_gains_nothing(case, printed, isolation):
    case.check(printed[case.name], isolation)


@pytest.mark.parametrize("name", IN_A_GROUP)
def test_who_is_blamed_for_a_lack_of_memory(name, printed):
    assert only_result(printed[name])["summary"].startswith(IN_A_GROUP[name][-1])


def test_the_extra_packages_have_wheels(tmp_path):
    pins = [pin for pin in load_task(ECG).extra_pins if not is_from_torch_index(pin)]
    download = sys.executable, "-m", "pip", "download", "--no-deps", *guest.WHEELS
    run(*download, "--dest", tmp_path, *pins)
    assert len(list(tmp_path.glob("*.whl"))) == len(pins)
