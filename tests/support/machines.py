"""The kinds of machine that `beatforge judge` must work on, made out of this one."""

import errno
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from beatforge._package.reader import Package
from beatjudge._isolation import identity, kernel, namespaces
from support import REPOSITORY, checked, only_result, stage, warm

_BIND_RECURSIVE, _PRIVATE_RECURSIVE = 0x5000, 0x44000
NOBODY = 65534


@dataclass(frozen=True)
class Machine:
    python_open_to_all: bool = True
    ordinary_user: bool = False
    lacks: tuple = ()
    """System calls."""

    def beatforge(self, *arguments, status=0):
        return self.call(warm.command_line, arguments, status=status)

    def judge_unconfined(self, package, submission, *arguments):
        """Start a changed judge with this machine's rights, as beatforge does an installed one."""
        with Package.open(package).unpacked() as root:
            judge = root / "judge/beatjudge", "--work", root / "work", "--submission", submission
            command = list(map(str, [sys.executable, *judge, *arguments]))
            return only_result(self.call(os.execv, sys.executable, command, status=None).stdout)

    def call(self, function, *arguments, status=0):
        return checked(warm.in_a_fork(self._enter_and_call, function, arguments), status)

    def _enter_and_call(self, function, arguments):
        is_root = os.geteuid() == 0
        if self.python_open_to_all and is_root:
            _open_the_way_to({Path(sys.base_prefix), Path(sys.prefix), REPOSITORY})
        if self.lacks:
            import pyseccomp

            rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
            rules.set_attr(pyseccomp.Attr.CTL_NNP, int(not is_root))
            for call in self.lacks:
                rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
            rules.load()
        if self.ordinary_user and is_root:
            identity.become(NOBODY)
            # As after an exec. Otherwise its files in /proc stay root's.
            kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
        os.chdir("/")
        return function(*arguments)


THIS = Machine(python_open_to_all=False)
PYTHON_OPEN_TO_ALL = Machine()
ORDINARY_USER = Machine(ordinary_user=True)
NO_NAMESPACES = Machine(lacks=("unshare",))
NO_NAMESPACES_OR_LANDLOCK = Machine(lacks=("unshare", "landlock_create_ruleset"))


def _open_the_way_to(paths):
    """In a mount namespace of its own, so that no folder of the host changes its mode."""
    kernel.call("unshare", namespaces.NEW_MOUNTS)
    kernel.call("mount", None, "/", None, _PRIVATE_RECURSIVE, None)
    handles = {path: os.open(path, os.O_PATH) for path in sorted(paths)}
    for path, handle in handles.items():
        for parent in reversed(path.parents):
            if parent.exists() and not parent.stat().st_mode & 0o001:
                kernel.call("mount", "tmpfs", str(parent), "tmpfs", 0, "mode=755")
        if not path.exists():
            path.mkdir(parents=True)
            kernel.call("mount", f"/proc/self/fd/{handle}", str(path), None, _BIND_RECURSIVE, None)


def on_stage(case, folder, start, judge_command, machine=THIS):
    """Judge the case among the stage's targets. `start` runs the command, with the submission."""
    submission = case.make(folder)
    if submission.is_dir():
        submission.chmod(0o777)
    command = [*judge_command, submission, *(f"--limit={limit}" for limit in case.limits)]
    done = machine.call(stage.play, folder / "stage", folder / "solution", start, command)
    return done.stdout + done.stderr
