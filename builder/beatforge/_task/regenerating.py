"""Runs a task's `prepare` step again, to see whether it makes the same files.

It runs in a new process, or what the task's modules drew when they were imported would look fixed.
"""

import json
import signal
import subprocess
import sys
from pathlib import Path

from beatcommon.child_processes import child_process
from beatforge._errors import TaskError
from beatforge._sources.checksums import Pins
from beatforge._task.discovery import load_folder
from beatforge._task.shipped import generated_digests
from beatforge._task.task import Task


def can_regenerate(task: Task) -> bool:
    """Whether the task's `prepare` step is installed and needs no source files.

    `verify` has no source files, so it can run only such a step again.
    """
    return not task.databases and not task.family.folder and task.has_module("prepare")


def regenerate(task: Task) -> Pins:
    """Return the digests of what `prepare` makes this time."""
    command = [sys.executable, "-P", "-m", __spec__.name, task.id, str(task.folder)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with child_process(command, signal.SIGTERM, errors="replace", **pipes) as process:
        output, complaints = process.communicate()
    if process.returncode:
        cause = complaints.strip().rpartition("\n")[2]
        raise TaskError(f"prepare in {task.folder} failed in a second build: {cause}")
    return dict(json.loads(output.splitlines()[-1]))


if __name__ == "__main__":
    loaded = load_folder(sys.argv[1], Path(sys.argv[2]))
    made = generated_digests(loaded, loaded.family.preparer(loaded)(loaded, {}))
    # The JSON gets a line of its own, whatever the task's code has printed.
    print(f"\n{json.dumps(made)}")
