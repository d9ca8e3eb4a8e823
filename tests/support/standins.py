"""Copies of the tasks under the tests' own pins, for data that is not at hand."""

import json
import shutil
import zipfile
from collections import Counter

import edfio
import numpy as np
import wfdb
import yaml

from beatforge._files import digests, read_tree, sha256
from support import ECG, SLEEP, SOURCE, build, task_folder

ALL_N = task_folder(ECG) / "reference" / "all_n"
STARTER = task_folder(ECG) / "starter"


def copy_task(task_id, root):
    return shutil.copytree(task_folder(task_id), root / "tasks" / task_id)


def write_pins(task, name, pins):
    lines = (f"{digest}  {file}\n" for file, digest in pins.items())
    (task / "pins" / f"{name}.sha256").write_text("".join(lines))


def write_record(folder, name, fs=360, leads=("MLII", "V1")):
    """Two minutes in which S comes early, V is wide and inverted, and F lies between N and V."""
    random = np.random.default_rng(name)
    labels = random.choice(list("NSVF"), 150, p=[0.7, 0.1, 0.1, 0.1])
    beats = np.cumsum(
        np.where(np.isin(labels, ["S", "V"]), 190, 300) + random.integers(20, size=150)
    )
    wave = np.zeros(beats[-1] + 200)
    for beat, label in zip(beats, labels, strict=True):
        height, width = {"V": (-250, 20), "F": (120, 12)}.get(label, (200, 6))
        wave[beat - 60 : beat + 60] += height * np.exp(-((np.arange(-60, 60) / width) ** 2))
    counts = (1024 + wave[:, None] + random.normal(0, 4, (len(wave), len(leads)))).astype(int)
    each = len(leads)
    wfdb.wrsamp(
        str(name),
        fs,
        ["mV"] * each,
        list(leads),
        d_signal=counts,
        fmt=["212"] * each,
        adc_gain=[200] * each,
        baseline=[1024] * each,
        write_dir=str(folder),
    )
    wfdb.wrann(str(name), "atr", beats, labels.tolist(), write_dir=str(folder))
    header = folder / f"{name}.hea"
    header.write_bytes(header.read_bytes().replace(b"\n", b"\r\n"))
    return labels.tolist()


def synthetic_ecg(root):
    task, database = copy_task(ECG, root), root / "mirror/mitdb/1.0.0"
    database.mkdir(parents=True)
    definition = yaml.safe_load((task / "task.yaml").read_text())
    facts = definition["provenance"]
    for side in ("DS1", "DS2"):
        labels = [label for n in facts["records"][side] for label in write_record(database, n)]
        facts["beats"][side] = {"Q": 0, **Counter(labels)}
    (task / "task.yaml").write_text(yaml.safe_dump(definition))
    write_pins(task, "mitdb", digests(read_tree(database)))
    with zipfile.ZipFile(build(ECG, root / "mirror", root / "first")) as archive:
        arrays = json.loads(archive.read(f"{ECG}/ledger.json"))["arrays"]
    write_pins(task, "arrays", {name: entry["sha256"] for name, entry in arrays.items()})
    return root / "mirror"


def sleep_with_stand_in_psg(root):
    """The real hypnograms and checksum list, with two small made-up PSG files."""
    task = copy_task(SLEEP, root)
    pins = dict(line.split()[::-1] for line in (task / "pins/sleep-edfx.sha256").open())
    database = root / "sleep-mirror/sleep-edfx/1.0.0"
    (database / "sleep-cassette").mkdir(parents=True)
    for name in pins:
        if "PSG" not in name:
            shutil.copyfile(SOURCE / "sleep-edfx/1.0.0" / name, database / name)
    for night, name in enumerate(name for name in pins if "PSG" in name):
        samples = np.random.default_rng(night).normal(size=30_000)
        edfio.Edf([edfio.EdfSignal(samples, 100, label="EEG Fpz-Cz")]).write(database / name)
        for path in (database / "SHA256SUMS.txt", task / "reference/solution/README.md"):
            stand_in = sha256((database / name).read_bytes())
            path.write_text(path.read_text().replace(pins[name], stand_in))
    write_pins(task, "sleep-edfx", digests(read_tree(database)))
    return root / "sleep-mirror"
