"""What a contestant's `make score` gives a solution, for the task's card."""

import json
import shutil
from pathlib import Path

from beatforge.plugin import Judge, TaskError, printable, scratch_folder
from beatkit.records import patient_in, read_arrays, record_files


def local_score(judge: Judge, solution: Path) -> float | None:
    """Return the kit's score of a solution, or None if it had learnt from the scored records."""
    training = record_files(judge.work / "data")
    if len({patient_in(read_arrays(path)) or path.stem for path in training}) < 2:
        return None
    with scratch_folder() as scratch:
        kit = shutil.copytree(judge.work, scratch / "kit")
        shutil.rmtree(kit / "solution", ignore_errors=True)
        shutil.copytree(solution, kit / "solution")
        done = judge.run_python(["-m", "beatkit", "score", "--json"], kit)
    if done.returncode:
        cause = printable(done.stderr.strip().rpartition("\n")[2])
        raise TaskError(f"the kit's `make score` fails on {solution.name}: {cause}")
    summary = json.loads(done.stdout)
    is_an_estimate = summary["standing"] in ("cross-validated", "held-out")
    return float(summary["score"]) if is_an_estimate else None
