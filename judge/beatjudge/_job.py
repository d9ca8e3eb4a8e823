"""What an evaluator is given."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from beatcommon.intake import require_files
from beatcommon.limits import Limits


class Mode(StrEnum):
    HOST = "host"
    """Someone's machine, which may hold the hidden data anywhere."""
    CONTAINER = "container"
    """The Judge image, which holds nothing secret outside the private folder."""
    TRUSTED = "trusted"
    """No isolation at all."""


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
        return require_files(self.solution, *names)
