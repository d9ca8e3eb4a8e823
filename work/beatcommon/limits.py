"""What a solution may use."""

from dataclasses import dataclass

MB = 1_000_000


@dataclass(frozen=True)
class Limits:
    submission_mb: int
    files: int
    seconds: int
    memory_mb: int
    disk_mb: int
    processes: int
    cores: int


def out_of_time(seconds: int) -> str:
    return f"the solution ran for more than {seconds:,} seconds"
