"""Runs the judge in sforge 2's container, and writes its result where sforge reads it.

The result is written once, when no other process is left, into a folder that only root can enter.
"""

import argparse
import contextlib
import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

_START, _END = ">>>>> Start Structured Result", ">>>>> End Structured Result"
_PR_SET_CHILD_SUBREAPER = 36
_MB = 1_000_000
# The judge does not tell why a solution failed on a hidden record.
_MAY_BE_A_LIMIT = "[Mm]emory|ran for more than|hidden record"
Result = dict[str, Any]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--result", type=Path, required=True)
    parser.add_argument("--cores", type=int, required=True, help="that a solution is promised")
    parser.add_argument("--memory-mb", type=int, required=True, help="likewise")
    parser.add_argument("--spare-mb", type=int, required=True, help="for the judge itself")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    options.result.parent.mkdir(parents=True, exist_ok=True)
    options.result.parent.chmod(0o700)
    options.result.unlink(missing_ok=True)
    try:
        result = _judged(options)
    except ValueError as error:
        result = _fault(str(error))
    partial = options.result.with_suffix(".partial")
    partial.write_text(json.dumps(result, indent=2), encoding="utf-8")
    partial.replace(options.result)
    return int(result["score"] is None)


def _judged(options: argparse.Namespace) -> Result:
    lowered = _lowered_limits(options)
    # If the judge is killed, its children become this process's, which can then end them.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    command = [*options.command, *(f"--limit={name}={value}" for name, value in lowered.items())]
    with tempfile.TemporaryFile("w+", encoding="utf-8", dir=options.result.parent) as file:
        status = subprocess.call(command, stdout=file)
        _end_all_children()
        file.seek(0)
        print(output := file.read(), end="")
    if _END not in output:
        return _fault(f"the judge ended with status {status} and no result")
    result: Result = json.loads(output.partition(_START)[2].partition(_END)[0])
    del result["pass_rate"]
    if status:
        return result | {"score": None}
    if lowered and not result["valid"] and re.search(_MAY_BE_A_LIMIT, result["summary"]):
        needed = f"{options.cores} CPUs and {options.memory_mb + options.spare_mb:,} MB"
        return _fault(
            f"the judge's container has less than the task's {needed}, so this failure is no"
            f" verdict. Raise --judge-cpu-limit or --judge-mem-limit. {result['summary']}"
        )
    return result


def _lowered_limits(options: argparse.Namespace) -> dict[str, int]:
    """Return the limits that must be lowered to fit a small container.

    A larger container raises none, so that scores can be compared between machines.
    """
    lowered = {}
    if cpus := os.environ.get("SFORGE_CPUS"):
        if not re.fullmatch(r"[0-9]+(\.[0-9]*)?", cpus):
            raise ValueError(f"SFORGE_CPUS is {cpus!r}. Write it like 2.")
        # To Docker, 0 is no limit.
        if 0 < float(cpus) < options.cores:
            lowered["cores"] = max(1, int(float(cpus)))
    if memory := os.environ.get("SFORGE_MEMORY"):
        if not (parts := re.fullmatch(r"([0-9]+(?:\.[0-9]*)?)([kmgt]?)i?b?", memory.lower())):
            raise ValueError(f"SFORGE_MEMORY is {memory!r}. Write it like 8g.")
        megabytes = int(float(parts[1]) * 1024 ** " kmgt".index(parts[2] or " ")) // _MB
        if 0 < megabytes < options.memory_mb + options.spare_mb:
            room = max(megabytes - options.spare_mb, megabytes // 2)
            lowered["memory_mb"] = min(room, options.memory_mb)
    return lowered


def _end_all_children() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            for stat in Path("/proc").glob("[0-9]*/stat"):
                with contextlib.suppress(OSError):
                    if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                        os.kill(int(stat.parent.name), signal.SIGKILL)
            os.wait()


def _fault(cause: str) -> Result:
    """Return the result for a fault of the judge: no score, and a detail with the status ERROR."""
    return {
        "format_version": 1,
        "valid": False,
        "score": None,
        "summary": f"JUDGE ERROR: {cause}",
        "metrics": {},
        "details": [{"name": "judge", "status": "ERROR", "message": cause}],
    }


if __name__ == "__main__":
    sys.exit(main())
