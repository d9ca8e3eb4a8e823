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
    """The names of the pins whose digest differs from the one that the file had before."""
    confirmed: bool | None
    """Whether the source had a SHA256SUMS.txt that confirms these pins.

    It is None for a file that pins arrays or generated files, and not source files.
    """
    notes: tuple[str, ...] = ()
    """What `pin` found in the data. Only the file that pins the arrays has such notes."""
    warnings: tuple[str, ...] = ()
