"""Limits on what all of a solution's processes use, and the means to end them."""

import contextlib
import errno
import os
import signal
from collections.abc import Iterator
from glob import glob
from pathlib import Path

from beatcommon.limits import MB, Limits
from beatcommon.process_limits import (
    MAX_FILES_ON_DISK,
    kilobyte_fields,
    limit_this_process,
    resident_bytes,
)
from beatjudge._isolation import kernel
from beatjudge._isolation.cell import Cell

# Without Landlock, anyone may write to these.
_WORLD_WRITABLE = ("/tmp", "/var/tmp", "/dev/shm", "/run/lock")


def limit_each_process(limits: Limits) -> None:
    limit_this_process(limits, has_own_user=True)


def exceeded(cell: Cell, limits: Limits) -> str | None:
    """Name a limit that the solution's processes have exceeded together, if there is one."""
    with looking_as(cell.user):
        tasks = [task for pid in _descendants() if (task := _live_task(pid))]
        # Resident sizes are cheap but count shared pages again and again.
        if all(
            sum(map(measure, tasks)) > limits.memory_mb * MB
            for measure in (resident_bytes, _proportional_bytes)
        ):
            return "memory"
        used = sum({inode: size for task in tasks for inode, size in _unlinked(task)}.values())
    # In a namespace the file system is its own, and has exactly the allowed size.
    if used + (0 if cell.namespaced else _bytes_on_disk(cell)) > limits.disk_mb * MB:
        return "disk"
    return None


def end_descendants() -> None:
    """Kill all descendants, and only then reap them.

    The dead still count towards the limit of processes, so a loop of forks runs dry.
    """
    while True:
        killed: set[int] = set()
        while fresh := set(_descendants()) - killed:
            for pid in fresh:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            killed |= fresh
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return


def owned_paths(user: int | None) -> list[str]:
    """Return the solution's home, and whatever it made in folders that are open to everyone."""
    owned = []
    for folder in _WORLD_WRITABLE:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    if entry.stat(follow_symlinks=False).st_uid == user:
                        owned.append(entry.path)
    return owned


@contextlib.contextmanager
def looking_as(user: int | None) -> Iterator[None]:
    """Read /proc as the solution's user, since Docker's root lacks CAP_SYS_PTRACE."""
    if user is None:
        yield
        return
    kernel.call("setfsgid", user)
    kernel.call("setfsuid", user)
    try:
        yield
    finally:
        kernel.call("setfsuid", 0)
        kernel.call("setfsgid", 0)


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        # The fields follow the process's name, which may itself hold ")".
        if fields := _read(f"/proc/{name}/stat").rpartition(b")")[2].split():
            children.setdefault(int(fields[1]), []).append(int(name))
    found = [os.getpid()]
    for pid in found:
        found += children.pop(pid, [])
    return found[1:]


def _live_task(pid: int) -> str | None:
    """Return the folder in /proc with a process's memory, even if its first thread is gone."""
    if resident_bytes(f"/proc/{pid}"):
        return f"/proc/{pid}"
    return next(filter(resident_bytes, glob(f"/proc/{pid}/task/*")), None)


def _proportional_bytes(task: str) -> int:
    exact = kilobyte_fields(f"{task}/smaps_rollup", b"Pss_Anon|Pss_Shmem|SwapPss")
    return exact or resident_bytes(task)


def _unlinked(task: str) -> Iterator[tuple[tuple[int, int], int]]:
    """Yield each file without a name that a process has open: a deleted file or a memfd."""
    for link in glob(f"{task}/fd/*"):
        with contextlib.suppress(OSError):
            status = os.stat(link)
            if status.st_nlink == 0:
                yield (status.st_dev, status.st_ino), status.st_blocks * 512


def _bytes_on_disk(cell: Cell) -> float:
    """Return the size of the solution's files, or infinity if there are too many to measure."""
    pending, sizes = owned_paths(cell.user), {}
    for count, path in enumerate(pending):
        if count > MAX_FILES_ON_DISK:
            return float("inf")
        try:
            status = os.lstat(path)
            sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
            if os.path.isdir(path) and not os.path.islink(path):
                pending += [os.path.join(path, name) for name in os.listdir(path)]
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG:
                return float("inf")
    return sum(sizes.values())
