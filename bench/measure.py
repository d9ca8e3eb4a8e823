"""Times a command, and watches the memory of all its processes."""

import contextlib
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

ROUNDS = 5
ROUNDS_OF_A_LONG_JOB = 3
ROUNDS_OF_A_SHORT_JOB = 15
Command = Sequence[object]


def seconds(command: Command) -> float:
    started = time.perf_counter()
    ended = subprocess.run(list(map(str, command)), check=False, capture_output=True, text=True)
    if ended.returncode:
        raise SystemExit(f"{' '.join(ended.args)} failed:\n{ended.stdout}{ended.stderr}")
    return time.perf_counter() - started


def medians(*timers: Callable[[], float], count: int = ROUNDS) -> list[float]:
    """Return each timer's median. They run in turns, so that a slow spell affects all alike."""
    rounds = [[timer() for timer in timers] for _ in range(count)]
    return [median(times) for times in zip(*rounds, strict=True)]


def peak_megabytes(command: Command) -> float:
    """Return the most memory that a command's processes held together. Watching slows it down."""
    peak = 0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, sum(map(_kilobytes, _family(process.pid))))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return peak * 1024 / 1e6


def _family(pid: int) -> list[int]:
    listing = subprocess.check_output(["ps", "-eo", "pid=,ppid="], text=True)
    pairs = [list(map(int, line.split())) for line in listing.splitlines()]
    family = [pid]
    for member in family:
        family += [child for child, parent in pairs if parent == member]
    return family


def _kilobytes(pid: int) -> int:
    with contextlib.suppress(OSError):
        return sum(
            map(int, re.findall(r"\nPss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text()))
        )
    return 0
