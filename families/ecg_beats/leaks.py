"""The forms in which a hidden or a sealed record, or its noise, could get into a Work payload."""

import contextlib
import io
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beatcommon.arrays import load_npy
from beatforge.plugin import Files, Secrets, Task, fingerprints_of, require
from beatkit import LABELS, Record
from beatkit.records import read_arrays, read_record

from .records.roles import Role
from .records.source_files import files_by_record

SEALED_NOISE_FILE = "sealed-noise.fingerprints"
"""The Judge payload's fingerprints of the sealed records' noise, which itself ships nowhere."""
# Any stretch of 1,120 samples, about three seconds, holds one whole window.
_WINDOW, _STRIDE = 96, 1024
_MIN_DISTINCT_VALUES = 8
_MIN_UNUSUAL_BEATS = 10
# A record does not keep its source's baseline. Where that is not 0, it is usually this.
_BASELINE = 1024
_NOT_A_LABEL = bytes(set(range(256)) - set("".join(LABELS).encode()))
_NUMBER = re.compile(rb"-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")

Gains = NDArray[np.float32]


def withheld_source_files(task: Task) -> Secrets:
    """Return as secrets the digests of all pinned source files that no training record uses."""
    files = files_by_record(task)
    databases = (*task.databases, *task.audit_databases)
    digests = {pin: f"{file} of {db.name}" for db in databases for file, pin in db.pins.items()}
    for record, pins in files.items():
        for file, pin in pins.items():
            digests[pin] = f"the {record.role} {file} of {record.database.name}"
    public = {pin for r, pins in files.items() if r.role == Role.TRAIN for pin in pins.values()}
    return Secrets(digests={pin: words for pin, words in digests.items() if pin not in public})


def hidden_record_secrets(records: Sequence[Record], gains: Sequence[Gains]) -> Secrets:
    """Return the hidden records' samples, beats and labels as secrets to search the kit for.

    `gains` has each record's counts for a millivolt.
    """
    secrets = Secrets(views=partial(_other_readings, {1.0, *np.ravel(gains).tolist()}))
    for record, gain in zip(records, gains, strict=True):
        samples = f"samples of hidden record {record.name}"
        secrets.fragments += zip(repeat(samples), _sample_fragments(record, gain))
        for beats in (record.beats, record.beats.astype("<i4")):
            secrets.whole.append((f"the beats of hidden record {record.name}", beats.tobytes()))
        # Labels that are nearly all N would fit any record, so they are no secret.
        if np.count_nonzero(record.reference != "N") >= _MIN_UNUSUAL_BEATS:
            labels = "".join(record.reference).encode()
            secrets.whole.append((f"the labels of hidden record {record.name}", labels))
    return secrets


def gains_in(encoded: bytes) -> Gains:
    return read_arrays(io.BytesIO(encoded), "counts_per_mv")["counts_per_mv"]


def noise_secrets(judge: Files) -> Secrets:
    """Return as secrets the noise of the hidden records and that of the sealed ones."""
    hidden = {name: data for name, data in judge.items() if name.startswith("noise/")}
    require(hidden and judge.get(SEALED_NOISE_FILE), "the Judge payload lacks its noise files")
    gains = np.ravel([gains_in(data) for data in hidden.values()]).tolist()
    return Secrets(
        fragments=[("the hidden records' noise", each) for each in _noise_fragments(hidden)],
        fingerprints=[("the sealed records' noise", judge[SEALED_NOISE_FILE])],
        views=partial(_other_readings, set(gains)),
    )


def noise_fingerprints(noise: Files) -> bytes:
    return fingerprints_of(list(_noise_fragments(noise)))


def _noise_fragments(noise: Files) -> Iterator[bytes]:
    for data in noise.values():
        yield from _sample_fragments(read_record(io.BytesIO(data)), gains_in(data))


def _sample_fragments(record: Record, gain: Gains) -> Iterator[bytes]:
    starts = np.arange(2, len(record.signal) - _WINDOW, _STRIDE)
    # Each window gets one more sample at the front, to take the first step from.
    longer = record.signal[starts[:, None] + np.arange(-1, _WINDOW)]
    exact = np.rint(longer * gain.astype(float))
    # This goes lead by lead, as one `ptp` over the middle axis is several times slower.
    varied = np.column_stack(
        [np.ptp(exact[..., lead], axis=1) >= _MIN_DISTINCT_VALUES for lead in range(2)]
    )
    exact, varied = (each[varied.any(axis=1)] for each in (exact, varied))
    steps, counts = np.diff(_low_16_bits(exact), axis=1), _low_16_bits(exact[:, 1:])
    millivolts = exact[:, 1:] / gain
    forms = (
        # The first form is the steps as a record's file holds them.
        np.where(np.abs(steps) < 128, steps, -128).astype("i1"),
        steps,
        counts,
        counts + _BASELINE,
        millivolts.astype("<f4"),
        millivolts,
    )
    for windows in forms:
        for layout in (windows, windows[varied[:, 0], :, 0], windows[varied[:, 1], :, 1]):
            yield from _each_as_bytes(layout)
    for baseline in (0, _BASELINE):
        yield from _each_as_bytes(_format_212(counts + baseline))


def _each_as_bytes(windows: NDArray[Any]) -> list[bytes]:
    joined, size = windows.tobytes(), windows[:1].nbytes or 1
    return [joined[start : start + size] for start in range(0, len(joined), size)]


def _low_16_bits(counts: NDArray[np.floating]) -> NDArray[np.int16]:
    return np.asarray(np.rint(counts.clip(-1e12, 1e12)).astype(np.int64), "<i2")


def _format_212(counts: NDArray[np.int16]) -> NDArray[np.uint8]:
    """Pack samples as a WFDB `.dat` file does: two of 12 bits in three bytes."""
    first, second = counts[..., 0], counts[..., 1]
    return np.stack([first, (first >> 8 & 15) | (second >> 4 & 240), second], -1).astype(np.uint8)


def _other_readings(gains: Collection[float], data: bytes) -> Iterator[bytes]:
    yield data.translate(None, _NOT_A_LABEL)
    if data.startswith(b"\x93NUMPY"):
        with contextlib.suppress(ValueError, EOFError):
            array = load_npy(io.BytesIO(data))
            if array.dtype.kind in "iu" and array.itemsize > 2:
                yield array.astype("<i2").tobytes()
    middle = data[len(data) // 2 :][:1000]
    if len(middle) == 1000 and len(middle.translate(None, b"0123456789.,;-+eE[] \t\r\n")) == 0:
        numbers = np.array(_NUMBER.findall(data), float)
        # The numbers may be a table of one to four columns, in millivolts or in counts.
        for columns in range(1, 5):
            for column in (numbers[first::columns] for first in range(columns)):
                yield from (_low_16_bits(column * gain).tobytes() for gain in gains)
