"""Runs the contestant's solution on their own machine, through the judge's worker."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import Any

from beatkit.protocol import WORKER_COMMAND, SolutionClient, SolutionFailed, SolutionLost
from beatkit.records import TRAINING_FOLDER, Labels, Record
from beatkit.scoring import CLASSES, Formula


def _settings() -> dict[str, Any]:
    return dict(json.loads((TRAINING_FOLDER.parent / "task.json").read_text(encoding="utf-8")))


def kit_limits() -> dict[str, int]:
    return dict(_settings()["limits"])


def kit_formula() -> Formula:
    formula: Formula = _settings().get("score", "pooled")
    return formula


def check_files(solution: Path) -> None:
    """The judge's main rules on files. Its own code for them may not ship in the kit."""
    if not (solution / "predict.py").is_file():
        raise SolutionFailed(f"{solution / 'predict.py'} is missing")
    limits = kit_limits()
    sizes: dict[object, int] = {}
    for path in solution.rglob("*"):
        status = path.lstat()
        if {".git", "__pycache__"} & set(path.relative_to(solution).parts) or S_ISDIR(
            status.st_mode
        ):
            continue
        # tar packs the second name of a file as a link.
        if not S_ISREG(status.st_mode) or (status.st_nlink > 1 and status.st_ino in sizes):
            raise SolutionFailed(f"{path} is a link or a special file: submit a plain copy")
        sizes[status.st_ino if status.st_nlink > 1 else path] = status.st_size
    megabytes = sum(sizes.values()) / 1e6
    if len(sizes) > limits["files"] or megabytes > limits["submission_mb"]:
        raise SolutionFailed(
            f"it has {megabytes:.0f} MB in {len(sizes)} files,"
            f" and the judge allows {limits['submission_mb']} MB in {limits['files']}"
        )


@contextmanager
def running(solution: Path) -> Iterator[SolutionClient]:
    """A fresh process in a fresh copy of the folder, so nothing carries over between folds."""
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


def held_out_predictions(
    solution: Path, records: Sequence[Record]
) -> tuple[list[Labels], str | None]:
    """Predict `records` after training on all the others, with any reason to doubt that."""
    with running(solution) as client:
        client.watch()
        client.fit(leave_out=[str(record.name) for record in records])
        return [client.predict(record) for record in records], client.reason_to_doubt()


def split_into_folds(records: Sequence[Record], count: int) -> list[list[Record]]:
    """Deal whole records out, those that hold most of a rare class first, to spread them."""
    totals = {c: max(1, sum(int((r.reference == c).sum()) for r in records)) for c in CLASSES[1:]}

    def rarity(record: Record) -> float:
        return max(int((record.reference == c).sum()) / total for c, total in totals.items())

    ranked = sorted(records, key=rarity, reverse=True)
    return [ranked[start::count] for start in range(count)]
