"""The system calls that a solution may not make. Each fails with an ordinary error."""

import errno
import socket
import sys
from collections.abc import Callable

from beatjudge._isolation import kernel, namespaces
from beatjudge._isolation.cell import Refusal

_FORBIDDEN = {
    "sockets by another road": "io_uring_setup io_uring_enter io_uring_register socketcall",
    "other processes": "ptrace process_vm_readv process_vm_writev pidfd_getfd kcmp",
    "another view of the files": "mount umount2 fsopen fsmount move_mount open_tree"
    " mount_setattr chroot pivot_root open_by_handle_at setns unshare",
    "the kernel's insides": "bpf perf_event_open userfaultfd syslog",
    "memory that outlives a process": "shmget msgget semget mq_open add_key request_key keyctl",
}
_SOCKET_TYPE_MASK = 0xF


def prepare(*, unix_sockets: bool) -> Callable[[], None]:
    """Build the filter, and return the function that loads it."""
    try:
        import pyseccomp as scmp
    except (ImportError, OSError, RuntimeError):
        raise Refusal("libseccomp or pyseccomp is missing (Debian: libseccomp2)") from None

    deny = scmp.ERRNO(errno.EPERM)
    rules = scmp.SyscallFilter(scmp.ALLOW)
    rules.set_attr(scmp.Attr.ACT_BADARCH, deny)
    rules.set_attr(scmp.Attr.CTL_NNP, 0)
    for name in " ".join(_FORBIDDEN.values()).split():
        rules.add_rule(deny, name)

    rules.add_rule(deny, "socketpair", scmp.Arg(0, scmp.NE, socket.AF_UNIX))
    if unix_sockets:
        # multiprocessing's managers and fork server talk over them.
        rules.add_rule(deny, "socket", scmp.Arg(0, scmp.NE, socket.AF_UNIX))
    else:
        rules.add_rule(deny, "socket")
        # Either end of a datagram pair can be aimed at any other socket.
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
            rules.add_rule(deny, "socketpair", scmp.Arg(1, scmp.MASKED_EQ, _SOCKET_TYPE_MASK, kind))

    # A new user namespace would bring every capability back. A filter cannot read clone3's
    # flags, and on ENOSYS libc uses clone instead.
    new_users = scmp.Arg(0, scmp.MASKED_EQ, namespaces.NEW_USERS, namespaces.NEW_USERS)
    rules.add_rule(deny, "clone", new_users)
    rules.add_rule(scmp.ERRNO(errno.ENOSYS), "clone3")
    # The warden must keep its limits, and must be able to see what each process uses.
    rules.add_rule(deny, "prlimit64", scmp.Arg(0, scmp.NE, 0), scmp.Arg(2, scmp.NE, 0))
    rules.add_rule(deny, "prctl", scmp.Arg(0, scmp.MASKED_EQ, 0xFFFFFFFF, kernel.PR_SET_DUMPABLE))
    # fallocate could fill a disk between two checks. On this error, libc writes the blocks itself.
    rules.add_rule(scmp.ERRNO(errno.EOPNOTSUPP), "fallocate")
    load: Callable[[], None] = rules.load
    return load


def library_path() -> str:
    """Return the path of pyseccomp, as one of the installed packages. Call `prepare` first."""
    return str(sys.modules["pyseccomp"].__file__)
