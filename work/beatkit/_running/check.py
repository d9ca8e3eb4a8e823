"""`make check`: calls the solution as the judge will, with training records for the hidden ones."""

import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice

from beatcommon.packages import kit_pins
from beatkit._kit import KIT, Settings
from beatkit._running.launcher import Launcher, Solution
from beatkit._trial import run_trial
from beatkit.records import Record


def check(solution: Solution, records: Sequence[Record], settings: Settings) -> str:
    """Run the solution as the judge would, and raise SolutionFailed if it would be invalid."""
    limits, count = settings.limits, settings.hidden_records or len(records)
    with (
        Launcher(solution, settings, 2 * count, strict=True) as launcher,
        launcher.running("") as client,
    ):
        started, progress = time.monotonic(), launcher.progress
        progress.advance(0)
        fitted = run_trial(client, KIT)
        progress.advance(count)
        for record in islice(cycle(records), count):
            client.answer(record)
            progress.advance()
        seconds = time.monotonic() - started
    job = settings.task_job
    lines = [
        f"OK: valid {job.answer_noun} for {count} records in {seconds:.0f} of {limits.seconds} s,"
        f" {fitted:.0f} of them before the first {job.function}.",
        "Those were the training records, taken in turn until there were as many as the judge has.",
        *(f"warning: {difference}" for difference in _package_differences(settings)),
        "Only the judge checks the disk, the number and total memory of child processes, and the",
        "files and network that those or native code use.",
    ]
    return "\n".join(lines)


def _package_differences(settings: Settings) -> Iterator[str]:
    for pin in kit_pins(KIT):
        found = str(pin) in settings.packages and pin.installed_version()
        if found and found != pin.version:
            yield f"{pin.name} is {found} here, and {pin.version} in the judge."
