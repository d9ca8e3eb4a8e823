"""Turns what a solution returned into plain data, or says what is wrong with it."""

from typing import Any

import numpy as np

from beatkit.records import Labels
from beatkit.scoring import LABELS

_LARGEST_INDEX = np.iinfo(np.int64).max


class BrokenInterface(ValueError):
    """The solution lacks its function, or returned something that is no valid answer."""


def joined_labels(result: object, beats: int, earlier_beats: int | None = None) -> str:
    """Return what `predict` returned as one string, with a letter for each beat."""
    labels = _as_list(result, "predict returned", f"({beats},)")
    if len(labels) != beats:
        hint = "\nThe record before had that many. record.name is None here, and is no cache key."
        raise BrokenInterface(
            f"predict returned {len(labels)} labels for {beats} beats"
            + hint * (len(labels) == earlier_beats)
        )
    return _joined(labels)


def split_labels(sent: object, beats: int) -> Labels:
    """Turn the string that a solution's process sent back into labels, or raise ValueError."""
    if not isinstance(sent, str) or len(sent) != beats:
        raise ValueError("did not send one label for each beat")
    if not set(sent) <= set(LABELS):
        raise ValueError("sent an unknown label")
    return np.array(list(sent), dtype="U1")


def samples_and_labels(result: object) -> tuple[list[int], str]:
    """Return what `detect` returned as a list of samples, and a string with a letter for each."""
    if not isinstance(result, tuple | list) or len(result) != 2:
        size = f" of {len(result)}" if isinstance(result, tuple | list) else ""
        raise BrokenInterface(
            f"detect returned a {type(result).__name__}{size}, not the pair (samples, labels)"
            "\nWithout any beat, that is ([], [])."
        )
    samples = _as_list(result[0], "as its samples, detect returned", "(beats,)")
    labels = _as_list(result[1], "as its labels, detect returned", "(beats,)")
    if len(samples) != len(labels):
        raise BrokenInterface(f"detect returned {len(labels)} labels for {len(samples)} samples")
    for position, sample in enumerate(samples):
        is_integer = isinstance(sample, int | np.integer) and not isinstance(sample, bool)
        if not is_integer or abs(int(sample)) > _LARGEST_INDEX:
            raise BrokenInterface(
                f"sample {position} is {sample!r:.40}, not an index into the signal"
                "\nGive integers, such as np.rint(samples).astype(int)."
            )
    return list(map(int, samples)), _joined(labels)


def _as_list(values: object, opening: str, shape: str) -> list[Any]:
    if isinstance(values, np.ndarray):
        if values.ndim != 1:
            raise BrokenInterface(f"{opening} an array of shape {values.shape}, not {shape}")
        return list(values.tolist())
    if not isinstance(values, list | tuple):
        kind = type(values).__name__
        raise BrokenInterface(f"{opening} a {kind}, not a list, tuple or NumPy array")
    return list(values)


def _joined(labels: list[Any]) -> str:
    for position, label in enumerate(labels):
        if not isinstance(label, str) or label not in LABELS:
            raise BrokenInterface(
                f"label {position} is {label!r:.40}, not one of the strings {', '.join(LABELS)}"
            )
    return "".join(labels)
