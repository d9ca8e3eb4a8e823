"""The process between the judge and a solution: starts it, watches it and cleans up after it.

It talks to the judge over one socket: a plan comes in, an ending goes out. When the judge
closes that socket, or dies, the warden ends the solution.
"""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator

from beatcommon.environment import solution_environment
from beatcommon.stopping import STOP_SIGNALS
from beatjudge._errors import JudgeError
from beatjudge._isolation import kernel, namespaces, usage
from beatjudge._isolation.cell import Cell, Refusal, user_packages
from beatjudge._isolation.setup import Plan, choose_cell, fill_home, set_up_cell
from beatjudge._job import Mode

_SECONDS_BETWEEN_LOOKS = 0.1


def main(control_descriptor: int) -> None:
    control = socket.socket(fileno=control_descriptor)
    control.set_inheritable(False)
    plan = Plan.from_json(json.loads(control.makefile("rb").readline()))
    os.umask(0o022)
    # A service manager signals every process. This one ends with the judge, and must clean up.
    _on_stop_signals(signal.SIG_IGN)
    # This ignores TMPDIR, which the solution's user may be unable to reach.
    scratch = tempfile.mkdtemp(prefix="beatjudge-", dir="/tmp")
    with _reporting_failures(control):
        if plan.mode == Mode.TRUSTED:
            _run_trusted(plan, scratch, control)
        else:
            _run_isolated(plan, scratch, control)
    with contextlib.suppress(FileNotFoundError):
        os.rmdir(scratch)
    os._exit(0)


@contextlib.contextmanager
def _reporting_failures(control: socket.socket) -> Iterator[None]:
    try:
        yield
    except JudgeError as error:
        _send(control, fault=str(error))
    except (Refusal, OSError) as error:
        _send(control, refusal=str(error))


def _on_stop_signals(action: signal.Handlers) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, action)


def _send(control: socket.socket, **ending: str) -> None:
    with contextlib.suppress(OSError):
        control.sendall(json.dumps(ending).encode() + b"\n")


def _run_trusted(plan: Plan, home: str, control: socket.socket) -> None:
    try:
        fill_home(plan, home)
        if is_linux := sys.platform == "linux":
            # This lets us find a child that has left the solution's process group.
            with contextlib.suppress(OSError):
                kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        pid = _start(plan, home, lambda: None, control)
        _send(control, **_watch(plan, pid, control, lambda: None))
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        if is_linux:
            usage.end_descendants()
    finally:
        _remove([home])


def _run_isolated(plan: Plan, scratch: str, control: socket.socket) -> None:
    cell = choose_cell(plan, scratch)
    if not cell.namespaced:
        try:
            _guard(plan, cell, scratch, control)
        finally:
            _remove([scratch, *usage.owned_paths(cell.user)])
        return
    first = _fork(lambda: _guard(plan, cell, scratch, control), control)
    _release_pipes()
    os.waitpid(first, 0)
    namespaces.drop_root(scratch)


def _guard(plan: Plan, cell: Cell, scratch: str, control: socket.socket) -> None:
    pid = _start(plan, cell.home, set_up_cell(plan, cell, scratch), control)
    try:
        ending = _watch(plan, pid, control, lambda: usage.exceeded(cell, plan.limits))
    finally:
        usage.end_descendants()
    _send(control, **ending)


def _fork(action: Callable[[], None], control: socket.socket) -> int:
    if pid := os.fork():
        return pid
    try:
        with _reporting_failures(control):
            action()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _start(plan: Plan, home: str, lock_in: Callable[[], None], control: socket.socket) -> int:
    environment = _environment(plan, home)

    def become_solution() -> None:
        # The solution gets its own process group, or a signal to its group would reach the warden
        # too.
        os.setsid()
        _on_stop_signals(signal.SIG_DFL)
        os.chdir(f"{home}/solution")
        lock_in()
        os.umask(0o077)
        os.execve(plan.command[0], plan.command, environment)

    pid = _fork(become_solution, control)
    _release_pipes()
    return pid


def _release_pipes() -> None:
    """Close our copies of the pipes, as the judge takes their end to mean the solution's."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)


def _environment(plan: Plan, home: str) -> dict[str, str]:
    """Build a solution's environment from nothing, as the judge's own may hold API keys."""
    return {
        "PATH": f"{os.path.dirname(sys.executable)}:/usr/local/bin:/usr/bin:/bin",
        "PYTHONPATH": ":".join([*plan.python_path, *user_packages()]),
        **solution_environment(f"{home}/tmp", plan.limits.cores),
    }


def _watch(
    plan: Plan, pid: int, control: socket.socket, look: Callable[[], str | None]
) -> dict[str, str]:
    deadline = time.monotonic() + plan.limits.seconds
    while not select.select([control], [], [], _SECONDS_BETWEEN_LOOKS)[0]:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == pid:
                return {"cause": "exit", "status": str(os.waitstatus_to_exitcode(ended[1]))}
        if time.monotonic() > deadline:
            return {"cause": "time"}
        if limit := look():
            return {"cause": limit}
    return {"cause": "stopped"}


def _remove(paths: list[str]) -> None:
    # Unlike shutil.rmtree, rm copes with any depth.
    subprocess.run(["xargs", "-0", "rm", "-rf"], input=b"\0".join(map(os.fsencode, paths)))
