"""Copies of the tasks under the tests' own pins, for data that is not at hand."""

import json
import shutil
import zipfile
from collections import Counter

import edfio
import numpy as np
import yaml

from beatforge._files import digests, read_tree, sha256
from beatforge._sources.checksums import format_pins
from beatforge._task.pins import pins_path
from support import (
    ECG,
    FAMILY,
    NOISY,
    SLEEP,
    SOLUTIONS,
    SOURCE,
    TWO_DATABASES,
    beatforge,
    build,
    task_folder,
)
from support.databases import (
    database_entry,
    write_noise_database,
    write_other_database,
    write_record,
    write_task,
)

ALL_N = FAMILY / "reference" / "all_n"
# Like the starter it learns and uses every class, but without two seconds of imports.
LEARNER = SOLUTIONS / "nearest_mean"
STARTER = FAMILY / "starter"
PEAKS = SOLUTIONS / "peaks"
HOLTER_STARTER = FAMILY / "holter" / "starter"
NO_BEATS = FAMILY / "holter" / "reference" / "empty"


def copy_task(task_id, root):
    return shutil.copytree(task_folder(task_id), root / "tasks" / task_id)


def write_pins(task, name, pins):
    (task / "pins").mkdir(exist_ok=True)
    pins_path(task, name).write_bytes(format_pins(pins))


def synthetic_ecg(root):
    task, database = copy_task(ECG, root), root / "mirror/mitdb/1.0.0"
    definition = yaml.safe_load((task / "task.yaml").read_text())
    # Only the real files may be called version 1.0.0.
    definition["databases"][0]["version"] = "0.0.0"
    database.mkdir(parents=True)
    database.with_name("0.0.0").symlink_to(database)
    (task / "card.json").unlink()

    def write(name):
        odd_leads = {114: ("V5", "MLII"), 103: ("MLII", "V2")}
        return write_record(database, name, leads=odd_leads.get(name, ("MLII", "V1")))

    for role in ("train", "hidden"):
        names = definition["records"][role]["mitdb"]
        labels = [label for name in names for label in write(name)]
        definition["beats"][role] = {"Q": 0, **Counter(labels)}
    (task / "task.yaml").write_text(yaml.safe_dump(definition))
    write_pins(task, "mitdb", digests(read_tree(database)))
    with zipfile.ZipFile(build(ECG, root / "mirror", root / "first")) as archive:
        arrays = json.loads(archive.read(f"{ECG}/ledger.json"))["arrays"]
    write_pins(task, "arrays", {name: entry["sha256"] for name, entry in arrays.items()})
    return root / "mirror"


def two_database_mirror(root):
    write_other_database(root / "other-mirror")
    for name in ("010", "a1", "s2"):
        folder = root / "other-mirror/slowdb/1.0.0"
        write_record(
            folder, name, 128, ("ECG1", "ECG2"), gain=0.4, unit="uV", baseline=0, beats=110
        )
    return root / "other-mirror"


def two_database_zip(root, mirror):
    """Every role spans both, and both have a record a1."""
    records = {
        "train": {"otherdb": ["a1", "a2", "a3"], "slowdb": ["010"]},
        "hidden": {"otherdb": ["b1", "b2"], "slowdb": ["a1"]},
        "sealed": {"otherdb": ["c1"], "slowdb": ["s2"]},
    }
    databases = [
        database_entry("otherdb", channels=[1, 2]),
        database_entry("slowdb", leads=["MLII", "V1"]),
    ]
    # Every ranking runs the oracle, and this one takes no time.
    more = {"score": "by_patient", "limits": {"seconds": 90}, "oracle": "all_n"}
    write_task(root, records, TWO_DATABASES, databases, **more)
    beatforge("pin", "--task", TWO_DATABASES, "--source", mirror)
    return build(TWO_DATABASES, mirror, root)


def noisy_mirror(root):
    """Records of six minutes, one for each condition."""
    mirror = root / "noisy-mirror"
    for name in ("a1", "a2", "a3", "a4", "a5", "b1", "b2", "c1"):
        write_record(mirror / "quickdb/1.0.0", name, beats=450)
    for name in ("b3", "c2"):
        write_record(mirror / "slowdb/1.0.0", name, 128, beats=450)
    write_noise_database(mirror)
    return mirror


def noisy_zip(root, mirror):
    """A Holter task from nothing but a task.yaml."""
    records = {
        "train": {"quickdb": ["a1", "a2", "a3", "a4", "a5"]},
        "hidden": {"quickdb": ["b1", "b2"], "slowdb": ["b3"]},
        "sealed": {"quickdb": ["c1"], "slowdb": ["c2"]},
    }
    write_task(root, records, NOISY, job="holter", limits={"seconds": 90})
    beatforge("pin", "--task", NOISY, "--source", mirror)
    return build(NOISY, mirror, root)


def sleep_with_stand_in_psg(root, original=None):
    """The real hypnograms and checksum list, with two small made-up PSG files."""
    task = shutil.copytree(original or task_folder(SLEEP), root / "tasks" / SLEEP)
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
