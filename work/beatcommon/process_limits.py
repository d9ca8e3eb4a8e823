"""The limits that the kernel puts on each of a solution's processes, and their names."""

import re
from pathlib import Path

from beatcommon.limits import MB, Limits

# This is the most that Linux allows without privileges, unless it is set up otherwise.
MAX_OPEN_FILES = 4096
MAX_FILES_ON_DISK = 50_000
_STACK_BYTES = 8 << 20


def reservable_mb(limits: Limits) -> int:
    """Return the memory that a process may reserve. The kernel counts threads' unused stacks."""
    return limits.memory_mb + limits.processes * _STACK_BYTES // MB


def limit_this_process(limits: Limits, *, has_own_user: bool) -> None:
    """Set the kernel's limits on this process.

    The kernel counts processes by user, so that limit is set only if the solution has its own.
    """
    import resource

    wanted = {
        resource.RLIMIT_DATA: reservable_mb(limits) * MB,
        resource.RLIMIT_FSIZE: limits.disk_mb * MB,
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    } | ({resource.RLIMIT_NPROC: limits.processes} if has_own_user else {})
    for kind, value in wanted.items():
        if (ceiling := resource.getrlimit(kind)[1]) != resource.RLIM_INFINITY:
            value = min(value, ceiling)
        resource.setrlimit(kind, (value, value))


def kilobyte_fields(path: str, names: bytes) -> int:
    """Sum these fields of a file in /proc, in bytes. A process that is gone has 0."""
    try:
        text = Path(path).read_bytes()
    except OSError:
        return 0
    return 1024 * sum(map(int, re.findall(rb"^(?:%b):\s+(\d+) kB" % names, text, re.M)))


def resident_bytes(task: str) -> int:
    """Return the memory that a process holds. `task` is its folder in /proc."""
    return kilobyte_fields(f"{task}/status", b"RssAnon|RssShmem|VmSwap")


def with_the_limit_named(cause: str, limits: Limits) -> str:
    """Add the task's limit to an error that it may have caused, as the kernel does not name it."""
    limit_behind = {
        "MemoryError|[Cc]an.{0,3}t allocate memory|bad_alloc": (
            f"A solution may use {limits.memory_mb:,} MB of memory, and one process may reserve"
            f" {reservable_mb(limits):,} MB, with 8 for each thread's stack."
        ),
        "File too large|No space left|SIGXFSZ|SIGBUS|[Bb]us error": (
            f"A solution may write {limits.disk_mb:,} MB of files. Shared memory counts as a"
            " file, and Docker has only 64 MB for it."
        ),
        "Too many open files": (
            f"A process may have {MAX_OPEN_FILES:,} open files, memory maps among them."
        ),
        "can't start new thread|Resource temporarily unavailable": (
            f"A solution may have {limits.processes:,} threads and processes."
        ),
        "Invalid cross-device link": (
            "No rename can leave /dev/shm or, on some hosts with Linux before 5.19, its folder."
            " Use shutil.move."
        ),
    }
    named = (limit for sign, limit in limit_behind.items() if re.search(sign, cause))
    return "\n".join([cause.rstrip("\n"), *named])
