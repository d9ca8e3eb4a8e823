"""What an evaluator is given."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

MB = 1_000_000


class Mode(StrEnum):
    HOST = "host"
    """Someone's machine, which may hold the hidden data anywhere."""
    CONTAINER = "container"
    """The Judge image, which holds nothing secret outside the private folder."""
    TRUSTED = "trusted"
    """No isolation at all."""


@dataclass(frozen=True)
class Limits:
    submission_mb: int
    files: int
    seconds: int
    memory_mb: int
    disk_mb: int
    processes: int
    cores: int


@dataclass(frozen=True)
class Job:
    solution: Path
    """A private copy of the submission, holding regular files only."""
    work: Path
    """The unpacked Work payload."""
    private: Path
    """The unpacked Judge payload."""
    limits: Limits
    mode: Mode = Mode.HOST
    hide: tuple[Path, ...] = ()
    """Paths to keep from the solution even if they lie among the Python packages."""
