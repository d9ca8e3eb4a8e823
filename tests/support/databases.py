"""Made-up WFDB databases, and tasks on them that are one task.yaml."""

import struct

import numpy as np
import wfdb
import yaml
from demo.simulator import Recorder, heartbeats

from beatforge._files import digests, read_tree
from beatforge._sources.checksums import format_pins


def write_record(folder, name, *settings, seed=None, beats=150, **more):
    """The settings are a Recorder's. Returns the labels."""
    recorder, seed = (
        Recorder(*settings, **more),
        f"{folder.parent.name}/{name}" if seed is None else seed,
    )
    recording = heartbeats(seed, recorder.fs, beats, len(recorder.leads))
    recorder.write(folder, str(name), recording)
    header = folder / f"{name}.hea"
    header.write_bytes(header.read_bytes().replace(b"\n", b"\r\n"))
    return recording.labels


def move_marks(file, ticks):
    """wfdb writes no mark before the start, so a skip is put in front of them all."""
    skip = struct.pack("<HhH", 59 << 10, ticks >> 16, ticks & 0xFFFF)
    file.write_bytes(skip + file.read_bytes())


def write_other_database(mirror, names=("a1", "a2", "a3", "a4", "b1", "b2", "c1", "c2")):
    """Unlike MIT-BIH in rate, channels, gain and format, and with PhysioNet's list of checksums."""
    folder = mirror / "otherdb/1.0.0"
    for name in names:
        write_record(folder, name, 257, ("I", "II", "V5"), "16", gain=306, baseline=-7, beats=110)
    (folder / "SHA256SUMS.txt").write_bytes(format_pins(digests(read_tree(folder))))
    return folder


def made_up_noise(name, seconds=90):
    """Counts of two channels. Whole numbers all the way, so that each machine has the same."""
    width = {"bw": 360, "em": 25, "ma": 2}[name]
    draws = np.random.RandomState(width).randint(-40, 41, (360 * seconds + width, 2))
    sums = draws.cumsum(axis=0)
    return sums[width:] - sums[:-width]


def write_noise_database(mirror):
    folder = mirror / "nstdb/1.0.0"
    folder.mkdir(parents=True)
    for name in ("bw", "em", "ma"):
        wfdb.wrsamp(
            name,
            360,
            ["mV"] * 2,
            ["noise1", "noise2"],
            d_signal=made_up_noise(name),
            fmt=["16"] * 2,
            adc_gain=[200] * 2,
            baseline=[0] * 2,
            write_dir=str(folder),
        )


def database_entry(name, **more):
    facts = {"title": f"The {name} database", "doi": f"10.1/{name}", "licence": f"{name} terms"}
    return {"name": name, "version": "1.0.0", **facts, "credit": "Made up.", **more}


def write_task(root, records, task_id="other", databases=None, **fields):
    """Returns the task's folder."""
    names = dict.fromkeys(name for lists in records.values() for name in lists)
    definition = {
        "name": "Another database",
        "family": "ecg_beats",
        "databases": databases or [database_entry(name) for name in names],
        "records": records,
    }
    folder = root / "tasks" / task_id
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "task.yaml").write_text(yaml.safe_dump(definition | fields))
    return folder
