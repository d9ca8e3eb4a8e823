"""Made-up WFDB databases, and tasks on them that are one task.yaml."""

import struct
import zlib

import numpy as np
import wfdb
import yaml

from beatforge._files import digests, read_tree
from beatforge._sources.checksums import format_pins


def heartbeats(seed, fs, count, channels):
    """Millivolts in which S comes early, V is wide and inverted, and F lies between N and V.

    In each record, up to a third of the beats are drawn as any class, which no solution can know.
    """
    random = np.random.default_rng(zlib.crc32(str(seed).encode()))
    labels = random.choice(list("NSVF"), count, p=[0.7, 0.1, 0.1, 0.1])
    is_misleading = random.random(count) < random.uniform(0, 1 / 3)
    looks = np.where(is_misleading, random.permutation(labels), labels)
    gaps = np.where(np.isin(looks, ["S", "V"]), 0.53, 0.83) + random.uniform(0, 0.06, count)
    beats = np.rint(np.cumsum(gaps) * fs).astype(np.int64)
    wave, around = np.zeros(beats[-1] + int(fs) // 2), np.arange(-int(fs) // 6, int(fs) // 6)
    for beat, label in zip(beats, looks, strict=True):
        height, width = {"V": (-1.25, 0.055), "F": (0.6, 0.033)}.get(label, (1, 0.017))
        wave[beat + around] += height * np.exp(-((around / fs / width) ** 2))
    signal = wave[:, None] * 0.8 ** np.arange(channels)
    return signal + random.normal(0, 0.02, signal.shape), beats, labels.tolist()


def write_record(
    folder, name, fs=360, leads=("MLII", "V1"), fmt="212", gain=200, baseline=1024, **more
):
    """`gain` is for one `unit`. Returns the labels."""
    unit, each = more.get("unit", "mV"), len(leads)
    seed = more.get("seed", f"{folder.parent.name}/{name}")
    signal, beats, labels = heartbeats(seed, fs, more.get("beats", 150), each)
    counts = np.rint(signal * gain * {"uV": 1000, "V": 0.001}.get(unit, 1)) + baseline
    folder.mkdir(parents=True, exist_ok=True)
    wfdb.wrsamp(
        str(name),
        fs,
        [unit] * each,
        list(leads),
        d_signal=counts.astype(np.int64),
        fmt=[fmt] * each,
        adc_gain=[gain] * each,
        baseline=[baseline] * each,
        write_dir=str(folder),
    )
    wfdb.wrann(str(name), more.get("annotator", "atr"), beats, labels, write_dir=str(folder))
    header = folder / f"{name}.hea"
    header.write_bytes(header.read_bytes().replace(b"\n", b"\r\n"))
    return labels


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
