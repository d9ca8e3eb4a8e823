"""How long work tells where it stands. Only the command line draws anything."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

Progress = Callable[[str, int, int], object]
"""Called with the name of a stage, the steps done, and the steps in all."""


def silent(stage: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Traffic:
    """Where a download stands, in bytes."""

    name: str
    stored: int
    expected: int
    received: int
    """In this run."""
    seconds: float
    seconds_to_wait: float
    """Before the next attempt."""
    other_source: str | None
    """One to try if this is slow."""


@runtime_checkable
class ShowsTraffic(Protocol):
    """A `Progress` that takes a download's bytes in place of its count of files."""

    def show_traffic(self, traffic: Traffic) -> None: ...
