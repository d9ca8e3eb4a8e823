"""What `build` and `pin` return."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Built:
    zip: Path
    kit: Path
    warnings: tuple[str, ...] = ()
    """What the author should know, such as that the task's card was left out."""


@dataclass(frozen=True)
class PinFile:
    path: Path
    count: int
    changed: list[str]
    """The names that had another digest before."""
    confirmed: bool | None
    """Whether the source had a SHA256SUMS.txt to check them against. None for other pins."""
    notes: tuple[str, ...] = ()
    """What was found in the data. Only the arrays' file has any."""
    warnings: tuple[str, ...] = ()
