"""What an evaluator is given, the private copy of the submission included."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from beatcommon.intake import require_files, take_in
from beatcommon.limits import Limits
from beatcommon.listing import FOLDER
from beatcommon.scratch import scratch_folder


class Mode(StrEnum):
    HOST = "host"
    """The judge runs on someone's machine, which may hold the hidden data anywhere."""
    CONTAINER = "container"
    """The judge runs in the Judge image, which holds no secret outside the private folder."""
    TRUSTED = "trusted"
    """The judge runs the solution with no isolation at all."""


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


@contextmanager
def staged_submission(submission: Path, limits: Limits, mode: Mode = Mode.HOST) -> Iterator[Path]:
    """Yield a checked copy of a solution folder, a folder that holds one, an archive or a file."""
    with scratch_folder("beatjudge") as scratch:
        staged = scratch / FOLDER
        take_in(submission, staged, limits, in_container=mode == Mode.CONTAINER)
        if mode == Mode.CONTAINER:
            # Close the original to the solution, as the folders that intake leaves out may hold
            # anything.
            submission.chmod(0o700)
        yield staged
