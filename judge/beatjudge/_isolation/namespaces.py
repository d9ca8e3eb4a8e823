"""A private view of files, processes and network, where the kernel grants one."""

import contextlib
import os
import struct
from pathlib import Path

from beatjudge._isolation import kernel
from beatjudge._isolation.cell import DEVICES, is_below

NEW_MOUNTS, NEW_IPC, NEW_USERS = 0x20000, 0x8000000, 0x10000000
NEW_PIDS, NEW_NETWORK = 0x20000000, 0x40000000
SHARED_FOLDERS = ["/tmp", "/var/tmp", "/dev/shm"]
_INNER_USER = 1000
_MS_RDONLY, _MS_NOSUID, _MS_NODEV, _MS_NOEXEC = 1, 2, 4, 8
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000
_SYS_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE, _MNT_DETACH = 442, -100, 0x8000, 2


def unshare(*, with_user: bool) -> bool:
    """Put this process's next child into new namespaces. False if the kernel says no."""
    user, group = os.geteuid(), os.getegid()
    flags = NEW_MOUNTS | NEW_IPC | NEW_PIDS | NEW_NETWORK | (NEW_USERS if with_user else 0)
    try:
        kernel.call("unshare", flags)
        if with_user:
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{_INNER_USER} {user} 1")
            Path("/proc/self/gid_map").write_text(f"{_INNER_USER} {group} 1")
        kernel.call("mount", None, "/", None, _MS_REC | _MS_PRIVATE, None)
    except OSError:
        return False
    return True


def build_root(root: str, readable: list[str], hidden: list[str], size: int, files: int) -> None:
    """Mount at `root` a file system of `size` bytes that shows only `readable` of the host.

    The folders that lead there are made anew, so a Python under a home of mode 0700 works.
    """
    options = f"size={size},nr_inodes={files},mode=755"
    kernel.call("mount", "tmpfs", root, "tmpfs", _MS_NOSUID | _MS_NODEV, options)
    for folder in SHARED_FOLDERS:
        os.makedirs(root + folder)
        os.chmod(root + folder, 0o1777)
    for path in (*readable, *DEVICES):
        _show(path, root + path)
    for path in readable:
        real = os.path.realpath(path)
        for secret in hidden:
            if is_below(secret, real) and os.path.exists(secret):
                _cover(root + path + secret.removeprefix(real))
    os.symlink("/proc/self/fd", f"{root}/dev/fd")
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.symlink(f"/proc/self/fd/{number}", f"{root}/dev/{name}")
    os.mkdir(f"{root}/proc")
    flags = _MS_NOSUID | _MS_NODEV | _MS_NOEXEC
    kernel.call("mount", "proc", f"{root}/proc", "proc", flags, "hidepid=ptraceable")


def pivot_to(root: str) -> None:
    """Make `root` the root of this mount namespace, and let go of the host's files.

    Unlike after `chroot`, the kernel then still allows a judge to make namespaces of its own.
    """
    os.chdir(root)
    kernel.call("pivot_root", ".", ".")
    kernel.call("umount2", ".", _MNT_DETACH)
    os.chdir("/")


def drop_root(root: str) -> None:
    with contextlib.suppress(OSError):
        kernel.call("umount2", root, _MNT_DETACH)


def _show(source: str, target: str) -> None:
    os.makedirs(target if os.path.isdir(source) else os.path.dirname(target), exist_ok=True)
    if not os.path.exists(target):
        Path(target).touch()
    kernel.call("mount", source, target, None, _MS_BIND | _MS_REC, None)
    change = struct.pack("4Q", _MS_RDONLY | _MS_NOSUID, 0, 0, 0)
    kernel.call(
        "syscall", _SYS_MOUNT_SETATTR, _AT_FDCWD, target, _AT_RECURSIVE, change, len(change)
    )


def _cover(target: str) -> None:
    if os.path.isdir(target):
        kernel.call("mount", "tmpfs", target, "tmpfs", _MS_RDONLY, "mode=0")
    elif os.path.exists(target):
        kernel.call("mount", os.devnull, target, None, _MS_BIND, None)
