"""The trial run, which the judge and `make check` both begin with. Its errors may be shown."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from beatcommon.errors import PackageLacking
from beatcommon.limits import Limits
from beatcommon.packages import lacking_package
from beatcommon.process_limits import with_the_limit_named
from beatkit._alterations import from_beat_to_beat
from beatkit._kit import Settings, TrialStep
from beatkit.protocol import SolutionClient, SolutionFailed
from beatkit.records import Record, read_record, record_files


class Host(Protocol):
    """What holds a solution's process: the judge's sandbox, or the kit's handle on it."""

    def last_words(self) -> str: ...

    def stop(self) -> str | None: ...


def run_trial(client: SolutionClient, kit: Path, records: Iterator[Record] | None = None) -> float:
    """Call `fit`, and then ask about each trial record. Returns the seconds that `fit` took.

    A caller that makes the trial's records ahead of time passes them as `records`.
    """
    started = time.monotonic()
    client.fit()
    seconds = time.monotonic() - started
    for record in records or (trial_record(kit, step) for step in trial_steps(kit)):
        client.answer(record)
    return seconds


def cause_in_full(failure: SolutionFailed, host: Host, kit: Path, limits: Limits | None) -> str:
    """End the solution, and give the cause in full. `limits` are those that were enforced."""
    cause = failure.in_full(host.last_words, host.stop)
    host.stop()
    # If a child process lacks a package, that shows only in the solution's stderr.
    if package := lacking_package(kit, host.last_words()):
        raise PackageLacking(package) from None
    return with_the_limit_named(cause, limits) if limits else cause


def trial_steps(kit: Path) -> list[TrialStep]:
    return Settings.read(kit).trial or [TrialStep(record=record_files(kit / "data")[0].stem)]


def trial_record(kit: Path, step: TrialStep) -> Record:
    """Make the record for one step of the trial run. Its name says how it was made."""
    name = step["record"]
    record = read_record(kit / "data" / f"{name}.npz")
    if "samples" in step:
        record = from_beat_to_beat(record, step["samples"])
        name += f", made {len(record.signal):,} samples long with a beat on the first and the last"
    if "leads" in step:
        record = replace(record, leads=tuple(step["leads"]))
        name += f", with its leads named {' and '.join(record.leads)}"
    return Settings.read(kit).as_tested(replace(record, name=name), kit)
