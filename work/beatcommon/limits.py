"""What a solution may use."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

MB = 1_000_000
GIB = 1 << 30
# This is for the judge itself, and for what a solution can take between two checks of its memory.
SPARE_MB = 2000


@dataclass(frozen=True)
class Limits:
    submission_mb: int
    files: int
    seconds: int
    memory_mb: int
    disk_mb: int
    processes: int
    cores: int


def with_overrides(limits: Limits, settings: Iterable[str]) -> Limits:
    """Return the limits with some replaced. Each setting has the form NAME=NUMBER."""
    pairs = (setting.split("=") for setting in settings)
    return replace(limits, **{name: int(value) for name, value in pairs})


def container_bytes(limits: Limits) -> int:
    """Return the memory that a container needs, so that a solution meets its own limit first."""
    return (limits.memory_mb + SPARE_MB) * MB


def container_gib(limits: Limits) -> int:
    return math.ceil(container_bytes(limits) / GIB)


def out_of_time(seconds: int) -> str:
    return f"the solution ran for more than {seconds:,} seconds"


def out_of_memory(megabytes: int) -> str:
    return f"the solution used more than {megabytes:,} MB of memory"
