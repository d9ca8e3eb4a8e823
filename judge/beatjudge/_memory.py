"""Tells a machine that has too little memory from a solution that takes too much."""

from beatcommon.limits import MB, Limits, container_bytes, container_gib
from beatcommon.machine import MemoryGroup
from beatjudge._errors import JudgeError
from beatjudge._job import Mode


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
