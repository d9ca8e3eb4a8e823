"""ECG records, and the files that hold them.

A count is the integer that the recorder wrote, and a sample is a position in time. A file stores
the steps between counts, as most of those fit into one byte.
"""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from beatcommon.arrays import load_npz

Labels = NDArray[np.str_]
Signal = NDArray[np.float32]
Counts = NDArray[np.signedinteger]
Rhythms = tuple[tuple[int, str], ...]

SAMPLING_RATE = 360
TRAINING_FOLDER = Path(__file__).resolve().parent.parent / "data"
MAX_COUNT = 1 << 23
"""The largest count. Up to this size, float32 holds every count and every step exactly."""
MV_PER_UNIT = {"mv": 1, "uv": 0.001, "µv": 0.001, "μv": 0.001, "v": 1000}
"""The millivolts in each unit, by the unit's name in lower case."""
_FORMAT_VERSION = 1
# In `steps`, this byte says that the real step is the next one in `jumps`.
_JUMP = -128
_UNIX = 3


@dataclass(frozen=True, eq=False)
class Record:
    """One two-lead recording. The fields from `labels` on are None in what `predict` receives."""

    signal: Signal
    """Millivolts, of shape (samples, 2). Each column is a lead, which is one view of the heart."""
    leads: tuple[str, ...]
    """The names of the two leads."""
    fs: int
    """The samples in a second. Every task's records have SAMPLING_RATE."""
    beats: NDArray[np.int64]
    """The sample of each beat. It is None in what `detect` receives, and nowhere else."""
    labels: Labels | None = None
    name: str | None = None
    symbols: Labels | None = None
    """Each beat's finer code from the database, which `labels` groups. Early kits have none."""
    rhythms: Rhythms | None = None
    """The sample at which each rhythm begins, and its name, such as `AFIB`, if known."""
    conditions: tuple[str, ...] | None = None
    """The condition of each minute, in a record from `beatkit.holter.corrupt`."""
    patient: str | None = None
    """The patient's name, which all of their records share. It is None if the task gives none."""
    counts_per_mv: tuple[float, ...] | None = None
    """How many counts make a millivolt, in each lead. None where that is unknown."""

    @property
    def reference(self) -> Labels:
        """The reference labels. Unlike `labels`, this raises an error if the record has none."""
        if self.labels is None:
            raise ValueError("this record is hidden: it has no labels")
        return self.labels

    def hidden(self) -> "Record":
        """Return the record as `predict` receives it, without its labels."""
        return Record(self.signal, self.leads, self.fs, self.beats)

    def unmarked(self) -> "Record":
        """Return the record as `detect` receives it, without its labels and its beats."""
        return Record(self.signal, self.leads, self.fs, None)  # type: ignore[arg-type]


def load_training() -> list[Record]:
    """Return the training records with their labels, in the kit and in the judge alike."""
    paths = record_files(TRAINING_FOLDER)
    if not paths:
        raise FileNotFoundError(
            f"no training records in {TRAINING_FOLDER}: run this from an unpacked Work kit"
        )
    return list(map(read_kit_record, paths))


def read_kit_record(path: Path) -> Record:
    try:
        return read_record(path, path.stem)
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError):
        raise OSError(f"{path} is damaged: unpack the kit again") from None


def record_files(folder: Path) -> list[Path]:
    # Hidden files are skipped, as macOS leaves "._101.npz" beside each file on some drives.
    return sorted(folder.glob("[!.]*.npz"))


def most_eventful(labels: Mapping[str, Labels]) -> str:
    """Name the record with the most beats that are not N."""
    return max(sorted(labels), key=lambda name: np.count_nonzero(labels[name] != "N"))


def sample_steps(counts: Counts) -> tuple[NDArray[np.int8], Counts]:
    """Return the steps from sample to sample in one byte each, and the few that need more."""
    largest = max(-int(counts.min(initial=0)), int(counts.max(initial=0)))
    if largest > MAX_COUNT:
        raise ValueError(f"a count of {largest:,} is past the limit of {MAX_COUNT:,}")
    # The step between two counts can be twice as large as either, and must fit too.
    counts = counts.astype("<i2" if largest < 1 << 14 else "<i4", copy=False)
    steps = np.diff(counts, axis=0, prepend=np.zeros_like(counts[:1]))
    narrow = steps.astype(np.int8)
    wide = np.flatnonzero((narrow != steps) | (narrow == _JUMP))
    narrow.flat[wide] = _JUMP
    return narrow, steps.flat[wide]


def encode_record(
    counts: Counts,
    counts_per_mv: Sequence[float],
    leads: Sequence[str],
    fs: int,
    beats: NDArray[np.int64],
    labels: Labels,
    symbols: Labels | None = None,
    rhythms: Rhythms = (),
    patient: str | None = None,
) -> bytes:
    """Encode a record as a lossless `.npz`, which is half the samples' size and quick to read."""
    steps, jumps = sample_steps(counts)
    marks: dict[str, Any] = {}
    # A hidden record gets neither symbols nor rhythms, which would tell its patient's diagnosis.
    if symbols is not None:
        marks = {
            "symbols": symbols.astype("<U1"),
            "rhythm_starts": np.array([sample for sample, _ in rhythms], "<i8"),
            "rhythm_names": np.array([name for _, name in rhythms], "<U"),
        }
    if patient is not None:
        marks["patient"] = np.array(patient, "<U")
    return _npz(
        format_version=np.array(_FORMAT_VERSION, "<i8"),
        steps=steps,
        jumps=jumps,
        counts_per_mv=np.array(counts_per_mv, "<f4"),
        leads=np.array(leads, f"<U{max(8, *map(len, leads))}"),
        fs=np.array(fs, "<i8"),
        beats=beats.astype("<i8"),
        labels=labels.astype("<U1"),
        **marks,
    )


def _npz(**arrays: NDArray[Any]) -> bytes:
    """Write a `.npz` with the same bytes on every system and Python, which `np.savez` does not."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.create_system = _UNIX
            with archive.open(member, "w") as stream:
                np.lib.format.write_array(stream, array)
    return file.getvalue()


def read_arrays(file: Path | IO[bytes], *names: str) -> dict[str, NDArray[Any]]:
    """Read the named arrays of a record's file, or all. Unlike `np.load`, it is thread-safe."""
    return load_npz(file, *names)


def read_record(file: Path | IO[bytes], name: str | None = None) -> Record:
    arrays = read_arrays(file)
    if arrays["format_version"] != _FORMAT_VERSION:
        raise ValueError(f"record {name} is in a newer format: use the beatkit beside it")
    steps = arrays["steps"]
    signal = steps.astype(np.float32)
    signal.flat[np.flatnonzero(steps == _JUMP)] = arrays["jumps"]
    # The sums are exact up to MAX_COUNT. With each sample as one complex number, one pass sums both
    # leads.
    pairs = signal.view(np.complex64).ravel()
    np.cumsum(pairs, out=pairs)
    _divide_by_lead(signal, arrays["counts_per_mv"])
    leads = tuple(arrays["leads"].tolist())
    symbols, rhythms = arrays.get("symbols"), None
    if symbols is not None:
        starts, names = arrays["rhythm_starts"].tolist(), arrays["rhythm_names"].tolist()
        rhythms = tuple(zip(starts, names, strict=True))
    fs, beats, labels = int(arrays["fs"]), arrays["beats"], arrays["labels"]
    patient, gains = patient_in(arrays), tuple(arrays["counts_per_mv"].tolist())
    return Record(signal, leads, fs, beats, labels, name, symbols, rhythms, None, patient, gains)


def patient_in(arrays: Mapping[str, NDArray[Any]]) -> str | None:
    return str(arrays["patient"]) if "patient" in arrays else None


def _divide_by_lead(signal: NDArray[np.float32], gains: NDArray[np.float32]) -> None:
    """Do `signal /= gains`, for which NumPy itself takes up to twenty times as long."""
    if (gains == gains[0]).all():
        signal /= gains[0]
    else:
        for lead, gain in enumerate(gains):
            signal[:, lead] /= gain
