"""Turns labelled records into weighted examples, real and remixed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from ecg import Ecg, Floats, Indices, Labels, clean
from features import as_matrix, describe
from numpy.random import Generator
from remix import cut, remix

if TYPE_CHECKING:
    from beatkit import Record

# Q is not scored, so it is neither learnt nor predicted.
CLASSES = ("N", "S", "V", "F")
REMIXES_PER_RECORD = 21
REMIX_WEIGHT = 0.5
NORMAL_WEIGHT = 0.3
# Beyond this many beats of a class, more from the same recording teach less and less.
CROWD = 150


@dataclass(frozen=True)
class Examples:
    features: Floats
    classes: Indices
    weights: Floats


def training_examples(records: Sequence[Record], rng: Generator) -> Examples:
    labelled = [(clean(record), record.reference) for record in records if len(record.beats)]
    parts = [_examples(ecg, labels, CROWD, 1, rng) for ecg, labels in labelled]
    hosts = [cut(ecg, labels) for ecg, labels in labelled]
    donors = [host for host in hosts if sum(beat.label == "V" for beat in host) >= 10] or hosts
    for host in hosts:
        for turn in range(REMIXES_PER_RECORD):
            ecg, labels = remix(host, donors[rng.integers(len(donors))], turn, rng)
            parts.append(_examples(ecg, labels, CROWD / 4, REMIX_WEIGHT, rng))
    return Examples(
        np.concatenate([part.features for part in parts]),
        np.concatenate([part.classes for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )


def _examples(ecg: Ecg, labels: Labels, crowd: float, weight: float, rng: Generator) -> Examples:
    features = describe(ecg)
    matches = labels[:, None] == np.array(CLASSES)
    classes, normal = matches.argmax(axis=1), labels == "N"
    # Most normal beats are plainly so, and a reweighted sample of them is enough.
    doubtful = (features["qrs_surprise"] > 0.7) | (features["rr_vs_median_31"] < -0.1)
    chance = np.where(normal, np.where(doubtful, 0.6, 0.15), 1)
    kept = matches.any(axis=1) & (rng.random(len(labels)) < chance)
    damping = np.sqrt(crowd / np.maximum(matches.sum(axis=0), crowd))
    weights = weight * np.where(normal, NORMAL_WEIGHT / chance, damping[classes])
    return Examples(as_matrix(features)[kept], classes[kept], weights[kept])
