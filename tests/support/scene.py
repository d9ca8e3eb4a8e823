"""Starts a command as a terminal would, signals it, and looks at what it has left."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from beatforge._files import write_tree
from support import HEART, beatforge, run

INT, HUP, TERM, KILL = signal.SIGINT, signal.SIGHUP, signal.SIGTERM, signal.SIGKILL
QUIT = signal.SIGQUIT
# Far less than the solutions and the servers here would take.
PATIENCE = 120


def name_of(value):
    return getattr(value, "name", None) or value.__name__


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def family_of(pid):
    listing = run("ps", "-eo", "pid=,ppid=").stdout.splitlines()
    pairs, family = [tuple(map(int, line.split())) for line in listing], [pid]
    for member in family:
        family += [child for child, parent in pairs if parent == member]
    return family


def is_alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


class Scene:
    def __init__(self, folder):
        self.folder, self.temporary = folder, folder / "temp"
        self.temporary.mkdir()
        self.env = {"TMPDIR": str(self.temporary), "BEATFORGE_CACHE": str(folder / "cache")}
        self.hanging_command = f"sleep 6000.{time.time_ns()}"
        self.hanging_code = f"import os; os.system('exec {self.hanging_command}')".encode()
        write_tree(folder, {"solution/predict.py": self.hanging_code})
        self.solution = folder / "solution"

    def is_hanging(self):
        return self.hanging_command in run("ps", "-eo", "args").stdout.splitlines()

    @contextmanager
    def started(self, command, when, ignoring=(), cwd=None):
        def as_in_a_terminal():
            for number in (INT, HUP, QUIT):
                signal.signal(number, signal.SIG_IGN if number in ignoring else signal.SIG_DFL)

        with subprocess.Popen(
            list(map(str, command)),
            env=os.environ | self.env,
            cwd=cwd or self.folder,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=as_in_a_terminal,
        ) as process:
            try:
                wait_for(lambda: process.poll() is not None or when())
                assert process.poll() is None, process.stderr.read()
                yield process
            finally:
                process.kill()

    def interrupt(self, command, when, number, send, times=1, cwd=None):
        with self.started(command, when, cwd=cwd) as process:
            family = family_of(process.pid)
            for _ in range(times):
                send(process.pid, number)
                time.sleep(0.01)
            (self.folder / "signalled").touch()
            complaints = process.communicate(timeout=PATIENCE)[1]
        assert process.returncode in (128 + number, -number) and "Traceback" not in complaints
        wait_for(lambda: not any(map(is_alive, family)))
        assert number == KILL or not self.leftovers()

    def leftovers(self):
        return [*self.temporary.iterdir(), *self.folder.rglob("*.partial")]

    def require_clean_after_another_command(self):
        beatforge("package", "--task", HEART, "--out", self.folder / "elsewhere", env=self.env)
        assert not self.leftovers()
