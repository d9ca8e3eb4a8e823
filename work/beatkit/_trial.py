"""The trial run, which the judge and `make check` both begin with. Its errors may be shown."""

from dataclasses import replace
from pathlib import Path

from beatkit._excerpts import from_beat_to_beat
from beatkit._kit import Settings, TrialStep
from beatkit.records import Record, read_record, record_files


def trial_steps(kit: Path) -> list[TrialStep]:
    return Settings.read(kit).trial or [TrialStep(record=record_files(kit / "data")[0].stem)]


def trial_record(kit: Path, step: TrialStep) -> Record:
    """Its name says how it was made."""
    name = step["record"]
    record = read_record(kit / "data" / f"{name}.npz")
    if "samples" in step:
        record = from_beat_to_beat(record, step["samples"])
        name += f", made {len(record.signal):,} samples long with a beat on the first and the last"
    if "leads" in step:
        record = replace(record, leads=tuple(step["leads"]))
        name += f", with its leads named {' and '.join(record.leads)}"
    return replace(record, name=name)
