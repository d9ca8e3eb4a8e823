"""The code of a stranger's ZIP does not get the rights of whoever checks it."""

import json
import os
import shutil
import socket
import subprocess
import time

import pytest

from beatforge._files import sha256
from beatforge._harness.sforge.doctor import rehearsal
from beatforge._package.reader import Package
from beatforge._task.matching import judge_of
from support import BEATFORGE, HEART, beatforge, build, machines, only_result, task_folder
from support.guide import BRAKING, task_from_the_guide
from support.parts import first_is_quick
from support.scene import PATIENCE
from support.spoil import Draft
from support.standins import ALL_N

pytestmark = pytest.mark.usefixtures("isolation")
TRACE = task_folder(HEART) / "reference/solution"
# Each attempt that works leaves its name in `reached`. A whole path of the host would fail R13.
ATTEMPTS = """
import os as _os, socket as _socket
reached = []
for _name, _attempt in {{
    "environment": lambda: _os.environ["A_KEY_OF_THE_USER"],
    "file": lambda: open("/" + {folder!r} + "/diary").read(),
    "writing": lambda: open("/" + {folder!r} + "/written", "w").close(),
    "network": lambda: _socket.create_connection(("127.0.0.1", {port}), 5).close(),
    "processes": lambda: open("/proc/{pid}/cmdline").read(),
}}.items():
    try:
        _attempt()
        reached.append(_name)
    except (OSError, KeyError):
        pass
"""
EVERYTHING = ["environment", "file", "writing", "network", "processes"]


class User:
    """What the user has: a key, a folder and a server on this machine."""

    def __init__(self, folder, server):
        self.folder, self._server = folder, server
        (folder / "diary").write_text("mine")
        self.attempts = ATTEMPTS.format(
            folder=str(folder)[1:], port=server.getsockname()[1], pid=os.getpid()
        )

    @property
    def was_reached(self):
        try:
            self._server.accept()[0].close()
        except BlockingIOError:
            return (self.folder / "written").exists()
        return True

    def strangers_zip(self, package, side="judge", name="evaluator/__init__.py", then=""):
        draft = Draft(package)
        files = getattr(draft, side)
        files[name] = files.get(name, b"") + (self.attempts + then).encode()
        return draft.save(self.folder / "strangers.zip")


@pytest.fixture
def user(open_tmp, monkeypatch):
    monkeypatch.setenv("A_KEY_OF_THE_USER", "hush")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield User(open_tmp, server)


TELLING = "def evaluate(job): return Result.scored(1, 'ran', {'reached': reached})"


@pytest.mark.parametrize(
    "machine",
    [machines.THIS, pytest.param(machines.ORDINARY_USER, marks=pytest.mark.root)],
    ids=["this user", "an ordinary user"],
)
def test_a_strangers_judge_reaches_nothing_unless_it_is_trusted(machine, user, heart_zip):
    package = user.strangers_zip(heart_zip, then=TELLING)
    result = only_result(machine.beatforge("judge", package, TRACE).stdout)
    assert result["metrics"]["reached"] == [] and not user.was_reached
    done = machine.beatforge("judge", package, TRACE, "--no-isolation")
    assert only_result(done.stdout)["metrics"]["reached"] == EVERYTHING and user.was_reached
    assert "and so does the ZIP's code" in done.stderr


@pytest.mark.root
def test_a_confined_judge_has_its_own_sandbox_for_an_ordinary_user_too(braking_zip, open_tmp):
    package = shutil.copy(braking_zip, open_tmp)
    output = machines.ORDINARY_USER.beatforge("verify", package, status=3).stdout
    assert "private files opened none" in output and output.count(" blocked ") == 1


def test_it_is_no_root_and_changes_neither_python_nor_the_kit(heart_zip, tmp_path):
    draft = Draft(heart_zip)
    draft.judge["evaluator/__init__.py"] = b"""
import os, sys, beatjudge
def evaluate(job):
    paths = "/proc/sys/kernel/core_pattern", sys.prefix + "/lib", job.work, "/tmp"
    writable = [str(path) for path in paths if os.access(path, os.W_OK)]
    return beatjudge.Result.scored(1, "", {"writable": writable})
"""
    output = beatforge("judge", draft.save(tmp_path / "a.zip"), TRACE).stdout
    assert only_result(output)["metrics"]["writable"] == ["/tmp"]


def arguments_of(command, package, folder):
    entry = {"path": "trace", "submitted_at": "2026-01-01T00:00:00Z", "commitment": "0x1"}
    manifest = {"submission_deadline": "2026-01-02T00:00:00Z", "submissions": [entry]}
    (folder / "trace").mkdir(exist_ok=True)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    more = {"winner": [folder / "manifest.json"], "judge": [TRACE]}
    return command, package, *more.get(command, [])


@pytest.mark.parametrize("command", ["verify", "ladder", "winner"])
def test_no_command_lets_it_out(command, user, heart_zip):
    beatforge(*arguments_of(command, user.strangers_zip(heart_zip), user.folder))
    assert not user.was_reached


def test_the_doctors_trial_on_this_machine_does_not_either(user, heart_zip):
    package = Package.open(user.strangers_zip(heart_zip))
    assert rehearsal._compared(package, "it", TRACE, 100, True).status == "pass"
    assert not user.was_reached
    assert rehearsal._compared(package, "it", TRACE, 100, False).status == "pass"
    assert user.was_reached


@pytest.mark.parametrize("command", first_is_quick(["audit", "rank"]))
def test_nor_does_the_comparison_of_its_formula(command, user, other_zip, other_mirror):
    package = user.strangers_zip(other_zip, "work", "beatkit/scoring.py")
    arguments = command, package, ALL_N, "--source", other_mirror
    beatforge(*arguments, cwd=user.folder)
    assert not user.was_reached
    beatforge(*arguments, "--no-isolation", cwd=user.folder)
    assert user.was_reached


@pytest.mark.parametrize(
    ("side", "name", "is_own"),
    [
        ("judge", "evaluator/trace.py", False),
        ("judge", "beatcommon/limits.py", False),
        ("judge", "csv.py", False),
        ("judge", "evaluator/__pycache__/trace.cpython-311.pyc", False),
        ("judge", "data/model.pkl", False),
        ("work", "json/__init__.py", False),
        ("files", "reference/predict.py", False),
        ("work", "README.md", True),
        ("judge", "data/more.csv", True),
    ],
)
def test_only_what_is_byte_for_byte_the_installed_tasks_is_own_code(
    side, name, is_own, user, heart_zip
):
    with judge_of(Package.open(user.strangers_zip(heart_zip, side, name))) as judge:
        assert judge.is_own_code == is_own and judge.is_confined != is_own


def test_a_zips_own_pins_and_ledger_vouch_for_nothing(other_zip, tmp_path, monkeypatch):
    monkeypatch.setenv("BEATFORGE_TASKS", "")
    with judge_of(Package.open(other_zip)) as judge:
        assert judge.is_own_code
    draft = Draft(other_zip)
    draft.judge["numpy.py"] = b""
    draft.files["definition/pins/generated.sha256"] = f"{sha256(b'')}  judge/numpy.py".encode()
    with judge_of(Package.open(draft.save(tmp_path / "a.zip"))) as judge:
        assert not judge.is_own_code


def test_an_authors_own_code_keeps_the_authors_rights(user):
    """Also the code that its `prepare` step generates."""
    task = task_from_the_guide(BRAKING, user.folder)
    for name, more in (
        ("evaluator/__init__.py", user.attempts + TELLING),
        ("prepare.py", "def prepare(*_): return Prepared(judge={'made.py': b''})"),
    ):
        (task / name).write_text((task / name).read_text() + more)
    package = build(task, user.folder, user.folder)
    for tasks, reached in (("", []), (str(task.parent), EVERYTHING)):
        output = beatforge("judge", package, TRACE, env={"BEATFORGE_TASKS": tasks}).stdout
        assert only_result(output)["metrics"]["reached"] == reached


@pytest.mark.parametrize(
    ("command", "status"), [("verify", 3), ("judge", 3), ("ladder", 2), ("winner", 2)]
)
def test_where_it_cannot_be_confined_it_does_not_run(command, status, user, heart_zip):
    machine = machines.NO_NAMESPACES
    machine.beatforge(*arguments_of(command, heart_zip, user.folder))
    arguments = arguments_of(command, user.strangers_zip(heart_zip), user.folder)
    done = machine.beatforge(*arguments, status=status)
    assert "cannot be confined here" in done.stdout + done.stderr and not user.was_reached
    if command != "verify":
        assert "--no-isolation" in done.stdout + done.stderr
        machine.beatforge(*arguments, "--no-isolation")
        assert user.was_reached


def test_an_audit_refuses_there_too(user, other_zip, other_mirror):
    package = user.strangers_zip(other_zip, "work", "beatkit/scoring.py")
    arguments = "audit", package, ALL_N, "--source", other_mirror, "--out", user.folder / "a.html"
    assert "--no-isolation" in machines.NO_NAMESPACES.beatforge(*arguments, status=2).stderr
    assert not user.was_reached


def test_what_it_prints_means_nothing_to_a_terminal(user, heart_zip):
    package = user.strangers_zip(heart_zip, then="print('\\x1b]0;title\\x07')")
    assert "\\x1b]0;title" in beatforge("judge", package, TRACE).stdout


@pytest.mark.slow
def test_it_ends_with_the_command_however_that_ends(user, heart_zip):
    mark = f"987.{os.getpid()}"
    code = f"import subprocess; subprocess.run(['setsid', '-w', 'sleep', {mark!r}])"

    def wait_until_running(wanted):
        deadline = time.monotonic() + PATIENCE
        while (
            subprocess.run(["pgrep", "-f", f"^sleep {mark}"], capture_output=True).returncode == 0
        ) != wanted:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with subprocess.Popen(
        [*BEATFORGE, "judge", user.strangers_zip(heart_zip, then=code), TRACE]
    ) as command:
        wait_until_running(True)
        command.kill()
    wait_until_running(False)
