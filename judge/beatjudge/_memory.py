"""Tells a machine that has too little memory from a solution that takes too much."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from beatcommon.limits import MB, Limits, container_bytes, container_gib
from beatjudge._errors import JudgeError
from beatjudge._job import Mode


@dataclass(frozen=True)
class MemoryGroup:
    """This process's cgroup, of either version, and those above it that it can see."""

    folders: list[Path]
    machine_bytes: float

    @classmethod
    def find(cls, proc: Path = Path("/proc")) -> "MemoryGroup":
        total = _numbers(proc / "meminfo", r"MemTotal:\s+(\d+)")
        return cls(list(_folders(proc)), 1024 * total[0] if total else float("inf"))

    @property
    def limit_bytes(self) -> float:
        limits = [
            *self._all("memory.max", r"(\d+)"),
            *self._all("memory.stat", r"hierarchical_memory_limit (\d+)"),
        ]
        return min([*limits, self.machine_bytes])

    @property
    def kills(self) -> int:
        """How many of its processes the kernel has ended for want of memory."""
        files = ("memory.events", "memory.oom_control")
        return sum(count for name in files for count in self._all(name, r"oom_kill (\d+)")[:1])

    @property
    def dies_as_a_whole(self) -> bool:
        """As Kubernetes sets it up. The judge would not live to report."""
        return any(self._all("memory.oom.group", r"(\d+)"))

    def _all(self, name: str, pattern: str) -> list[int]:
        return [number for folder in self.folders for number in _numbers(folder / name, pattern)]


class MemoryWatch:
    """Made before a solution starts. A group that is large enough is never at fault."""

    def __init__(self, limits: Limits, mode: Mode, group: MemoryGroup) -> None:
        self._limits, self._mode, self._group = limits, mode, group
        self._is_too_small = group.limit_bytes < container_bytes(limits)
        self._earlier_kills = group.kills
        if self._is_too_small and mode == Mode.CONTAINER and group.dies_as_a_whole:
            raise self._fault("has only")

    def require_no_shortage(self) -> None:
        if self._is_too_small and self._group.kills > self._earlier_kills:
            raise self._fault("ran out of its")

    def _fault(self, verb: str) -> JudgeError:
        wanted, limit = container_gib(self._limits), self._group.limit_bytes
        place, cure = "machine or container", f"Give it {wanted} GiB."
        if self._mode == Mode.CONTAINER and limit < self._group.machine_bytes:
            place = "container"
            cure = (
                f"Run sforge with --judge-mem-limit {wanted}g, or Harbor with"
                f" memory_mb = {wanted * 1024} for the verifier."
            )
        return JudgeError(
            f"the judge's {place} {verb} {limit / MB:,.0f} MB of memory, and needs"
            f" {container_bytes(self._limits) // MB:,} to give a solution its"
            f" {self._limits.memory_mb:,}. {cure}"
        )


def _text(path: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(path.read_bytes())
    return ""


def _numbers(path: Path, pattern: str) -> list[int]:
    return list(map(int, re.findall(f"(?m)^{pattern}", _text(path))))


def _folders(proc: Path) -> Iterator[Path]:
    """The innermost first. In a container, the mount's root is the group itself."""
    groups, mounts = _text(proc / "self/cgroup"), _text(proc / "self/mountinfo")
    for membership, file_system in (
        (r"\d+:[^:]*\bmemory\b[^:]*", r"cgroup \S+ \S*\bmemory\b"),
        ("0:", "cgroup2 "),
    ):
        group = re.search(f"(?m)^{membership}:(.*)", groups)
        for root, point in re.findall(rf"(?m)^(?:\S+ ){{3}}(\S+) (\S+) .* - {file_system}", mounts):
            if group and Path(group[1]).is_relative_to(root):
                inner = Path(group[1]).relative_to(root)
                yield from (point / folder for folder in (inner, *inner.parents))
                return
