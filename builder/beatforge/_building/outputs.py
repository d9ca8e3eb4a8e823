"""What `build` and `pin` return."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Built:
    zip: Path
    kit: Path


@dataclass(frozen=True)
class PinFile:
    path: Path
    count: int
    changed: list[str]
    """The names that had another digest before."""
    confirmed: bool | None
    """Whether the source had a SHA256SUMS.txt to check them against. None for the arrays."""
    notes: tuple[str, ...] = ()
    """What was found in the data. Only the arrays' file has any, and any warnings."""
    warnings: tuple[str, ...] = ()
