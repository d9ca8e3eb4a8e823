"""Chooses the strongest isolation that this machine offers, and sets the cell up."""

import os
import shutil
import stat
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from beatcommon.limits import MB, Limits
from beatcommon.process_limits import MAX_FILES_ON_DISK
from beatjudge._errors import JudgeError
from beatjudge._isolation import identity, kernel, landlock, namespaces, seccomp, usage
from beatjudge._isolation.cell import Cell, Refusal, program_paths
from beatjudge._isolation.emulators import explain_emulator_failure
from beatjudge._job import Mode

_NAMESPACED_HOME = "/sandbox"


@dataclass(frozen=True)
class Plan:
    command: list[str]
    folder: str
    python_path: list[str]
    hide: list[str]
    limits: Limits
    mode: Mode

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Plan":
        fields.update(limits=Limits(**fields["limits"]), mode=Mode(fields["mode"]))
        return cls(**fields)


def choose_cell(plan: Plan, scratch: str) -> Cell:
    """Choose the strongest isolation that this machine offers.

    If the cell is namespaced, the caller must fork, and go on in the child.
    """
    if not sys.platform.startswith("linux"):
        raise Refusal("isolation needs Linux")
    user = identity.claim_user() if identity.can_switch_user() else None
    readable = program_paths(plan.python_path)
    shared = namespaces.SHARED_FOLDERS
    if plan.mode == Mode.HOST and namespaces.unshare(with_user=user is None):
        return Cell(_NAMESPACED_HOME, user, readable, shared, [], namespaced=True, exposed=False)
    if user is None:
        raise Refusal(
            "this user may not create namespaces and cannot become another user. Run as root, or"
            " allow user namespaces (Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0)"
        )
    readable.append("/sys")
    if plan.mode == Mode.CONTAINER:
        readable.append("/etc")
        return Cell(scratch, user, readable, shared, plan.hide, namespaced=False, exposed=False)
    if not landlock.version():
        raise Refusal("this machine offers neither namespaces nor Landlock")
    return Cell(scratch, user, readable, ["/dev/shm"], plan.hide, namespaced=False, exposed=True)


def set_up_cell(plan: Plan, cell: Cell, scratch: str) -> Callable[[], None]:
    """Fill the cell, and return what the solution's process must call to lock itself in."""
    load_filter = seccomp.prepare(unix_sockets=not cell.exposed)
    if cell.namespaced:
        size = plan.limits.disk_mb * MB
        namespaces.build_root(scratch, cell.readable, plan.hide, size, MAX_FILES_ON_DISK)
    elif plan.mode == Mode.CONTAINER:
        _close_existing_files(cell.shared)
    home = scratch + cell.home if cell.namespaced else cell.home
    fill_home(plan, home)
    if cell.user is not None:
        identity.hand_over(home, cell.user)
    if cell.namespaced:
        os.chroot(scratch)
        os.chdir("/")
    with explain_emulator_failure("PR_SET_CHILD_SUBREAPER"):
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
    with explain_emulator_failure("setfsuid"), usage.looking_as(cell.user):
        pass

    def lock_in() -> None:
        # If memory runs out below our own limit, the kernel should end the solution, not the judge.
        with open("/proc/self/oom_score_adj", "w") as adjustment:
            adjustment.write("1000")
        with explain_emulator_failure("PR_SET_NO_NEW_PRIVS"):
            identity.forbid_new_privileges()
        landlock.restrict(cell)
        if cell.user is not None:
            identity.become(cell.user)
        _require_readable_python()
        usage.limit_each_process(plan.limits)
        with explain_emulator_failure("seccomp filters"):
            load_filter()

    return lock_in


def fill_home(plan: Plan, home: str) -> None:
    try:
        shutil.copytree(plan.folder, f"{home}/solution", copy_function=shutil.copy)
        os.mkdir(f"{home}/tmp")
    except OSError:
        raise JudgeError(
            "the solution could not be copied into the sandbox: check the free space in /tmp,"
            " and that the disk limit is above the submission's size"
        ) from None


def _close_existing_files(folders: list[str]) -> None:
    """Make the files in shared folders private, such as the script that sforge keeps in /tmp."""
    for folder in filter(os.path.isdir, folders):
        for entry in list(os.scandir(folder)):
            if not entry.is_symlink() and not entry.name.startswith("beatjudge-"):
                os.chmod(entry.path, stat.S_IMODE(entry.stat().st_mode) & ~0o077)


def _require_readable_python() -> None:
    """Refuse a Python that the solution's user cannot read, as it might load another library."""
    for path in (sys.executable, os.__file__, seccomp.library_path()):
        if not os.access(path, os.R_OK):
            raise Refusal(
                f"an unprivileged user cannot read {path}. Install Python and beatforge where"
                " every user can, with umask 022"
            )
