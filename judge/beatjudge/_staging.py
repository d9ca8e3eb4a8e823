"""Gives the judge a private copy of a submission."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from beatcommon.intake import take_in
from beatcommon.limits import Limits
from beatcommon.listing import FOLDER
from beatcommon.scratch import scratch_folder
from beatjudge._job import Mode


@contextmanager
def staged_submission(submission: Path, limits: Limits, mode: Mode = Mode.HOST) -> Iterator[Path]:
    """Yield a checked copy of a solution folder, a folder that holds one, an archive or a file."""
    with scratch_folder("beatjudge") as scratch:
        staged = scratch / FOLDER
        take_in(submission, staged, limits, in_container=mode == Mode.CONTAINER)
        if mode == Mode.CONTAINER:
            # The original may hold anything below the names that intake leaves out.
            submission.chmod(0o700)
        yield staged
