"""What an evaluator is given."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from beatjudge._errors import InvalidSubmission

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

    def require_files(self, *names: str) -> list[str]:
        """Refuse a submission that lacks one of `names`. Return the names of all its files."""
        # macOS adds these to folders and archives, unseen by their owner.
        paths = (p for p in self.solution.rglob("*") if not p.name.startswith(("._", ".DS_Store")))
        files = filter(Path.is_file, paths)
        found = sorted(path.relative_to(self.solution).as_posix() for path in files)
        for name in names:
            if name not in found:
                holds = f"it holds {', '.join(map(repr, found[:5]))}" if found else "it is empty"
                raise InvalidSubmission("files", f"{name} is missing from solution/: {holds}")
        return found
