"""The cores and the memory that this process may use: the machine's, within its cgroup's."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from beatcommon.limits import MB, SPARE_MB, Limits

_PROC = Path("/proc")


def cores(proc: Path = _PROC) -> int:
    """Count the cores that this process may use, within any quota such as `docker run --cpus`."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()]
    for folder in _folders(proc, "cpu"):
        files = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        quota, *period = " ".join(_text(folder / name) for name in files).split() or [""]
        if quota.isdecimal():
            counts.append(math.ceil(int(quota) / int(period[0])))
    return min(count or 1 for count in counts)


def solutions_at_once(limits: Limits, proc: Path = _PROC) -> int:
    """Return how many solutions fit side by side: one a core, if each can have its memory."""
    room = (MemoryGroup.find(proc).limit_bytes / MB - SPARE_MB) / limits.memory_mb
    return max(1, int(min(cores(proc), room)))


@dataclass(frozen=True)
class MemoryGroup:
    """This process's cgroup, of either version, and those above it that it can see."""

    folders: list[Path]
    machine_bytes: float

    @classmethod
    def find(cls, proc: Path = _PROC) -> "MemoryGroup":
        total = _numbers(proc / "meminfo", r"MemTotal:\s+(\d+)")
        return cls(list(_folders(proc, "memory")), 1024 * total[0] if total else _physical_bytes())

    @property
    def limit_bytes(self) -> float:
        limits = [
            *self._all("memory.max", r"(\d+)"),
            *self._all("memory.stat", r"hierarchical_memory_limit (\d+)"),
        ]
        return min([*limits, self.machine_bytes])

    @property
    def kills(self) -> int:
        """Count the group's processes that the kernel has killed for lack of memory."""
        files = ("memory.events", "memory.oom_control")
        return sum(count for name in files for count in self._all(name, r"oom_kill (\d+)")[:1])

    @property
    def dies_as_a_whole(self) -> bool:
        """Whether lack of memory kills the whole group, judge and all, as under Kubernetes."""
        return any(self._all("memory.oom.group", r"(\d+)"))

    def _all(self, name: str, pattern: str) -> list[int]:
        return [number for folder in self.folders for number in _numbers(folder / name, pattern)]


def _physical_bytes() -> float:
    """Return the machine's memory on a system without /proc, such as macOS."""
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _text(path: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(path.read_bytes())
    return ""


def _numbers(path: Path, pattern: str) -> list[int]:
    return list(map(int, re.findall(f"(?m)^{pattern}", _text(path))))


def _folders(proc: Path, controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroups, innermost first, up to the mount's root."""
    groups, mounts = _text(proc / "self/cgroup"), _text(proc / "self/mountinfo")
    for membership, file_system in (
        (rf"\d+:[^:]*\b{controller}\b[^:]*", rf"cgroup \S+ \S*\b{controller}\b"),
        ("0:", "cgroup2 "),
    ):
        group = re.search(f"(?m)^{membership}:(.*)", groups)
        for root, point in re.findall(rf"(?m)^(?:\S+ ){{3}}(\S+) (\S+) .* - {file_system}", mounts):
            if group and Path(group[1]).is_relative_to(root):
                inner = Path(group[1]).relative_to(root)
                yield from (point / folder for folder in (inner, *inner.parents))
                return
