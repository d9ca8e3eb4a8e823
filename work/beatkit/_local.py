"""Runs the contestant's solution on their own machine, through the judge's worker."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from beatkit.protocol import WORKER_COMMAND, SolutionClient, SolutionFailed, SolutionLost
from beatkit.records import TRAINING_FOLDER, Labels, Record
from beatkit.scoring import CLASSES


@contextmanager
def running(solution: Path) -> Iterator[SolutionClient]:
    """A fresh process in a fresh copy of the folder, so nothing carries over between folds."""
    if not (solution / "predict.py").is_file():
        raise SolutionFailed(f"{solution / 'predict.py'} is missing")
    environment = {**os.environ, "PYTHONPATH": str(TRAINING_FOLDER.parent), "PYTHONUTF8": "1"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy = shutil.copytree(
            solution, Path(scratch, "solution"), ignore=shutil.ignore_patterns(".git")
        )
        pipe = subprocess.PIPE
        worker = subprocess.Popen(
            WORKER_COMMAND, cwd=copy, env=environment, stdin=pipe, stdout=pipe
        )
        assert worker.stdin and worker.stdout
        try:
            if not worker.stdout.readline():
                raise SolutionLost("Python could not start the worker; its message is above")
            yield SolutionClient(worker.stdin, worker.stdout)
        finally:
            with suppress(OSError):
                worker.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(timeout=2)
            worker.kill()
            worker.wait()
            worker.stdout.close()


def held_out_predictions(solution: Path, records: Sequence[Record]) -> tuple[list[Labels], bool]:
    """Predict `records` after training on all the others, and tell if there was any training."""
    with running(solution) as client:
        trains = client.load()
        client.fit(leave_out=[str(record.name) for record in records])
        return [client.predict(record) for record in records], trains


def split_into_folds(records: Sequence[Record], count: int) -> list[list[Record]]:
    """Deal whole records out, those that hold most of a rare class first, to spread them."""
    totals = {c: max(1, sum(int((r.reference == c).sum()) for r in records)) for c in CLASSES[1:]}

    def rarity(record: Record) -> float:
        return max(int((record.reference == c).sum()) / total for c, total in totals.items())

    ranked = sorted(records, key=rarity, reverse=True)
    return [ranked[start::count] for start in range(count)]
