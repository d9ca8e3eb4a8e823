"""Gives the judge a private copy of a submission."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from beatcommon.intake import FOLDER, take_in
from beatcommon.limits import Limits
from beatjudge._job import Mode


@contextmanager
def staged_submission(submission: Path, limits: Limits, mode: Mode = Mode.HOST) -> Iterator[Path]:
    """Yield a checked copy of a solution folder, a folder that holds one, or a `.tar.gz`."""
    with tempfile.TemporaryDirectory(prefix="beatjudge-") as scratch:
        staged = Path(scratch, FOLDER)
        # In the container every hard link came out of the archive.
        take_in(submission, staged, limits, outside_links=mode != Mode.CONTAINER)
        if mode == Mode.CONTAINER:
            # The original may hold anything below the names that intake leaves out.
            submission.chmod(0o700)
        yield staged
