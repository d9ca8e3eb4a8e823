"""A starter: find beats by their energy, then label them by their timing and a little shape."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.signal import butter, find_peaks, sosfiltfilt
from sklearn.tree import DecisionTreeClassifier

from beatkit import Record, corrupt

Floats = NDArray[np.float64]
Samples = NDArray[np.int64]

REFRACTORY_SECONDS = 0.3  # also keeps the answer under the limit of 70 beats in 10 seconds
MATCH_SECONDS = 0.15  # as in the score
STEP = 3  # every third sample is enough for these bands, and three times as fast
TINY = 1e-9  # a flat lead must not divide by zero

# S and V are rare, but they make the score.
classifier = DecisionTreeClassifier(
    max_depth=6, min_samples_leaf=50, class_weight={"S": 3, "V": 3}, random_state=0
)


def band_pass(record: Record, low_hz: float, high_hz: float) -> Floats:
    sections = butter(2, (low_hz, high_hz), "bandpass", fs=record.fs / STEP, output="sos")
    return np.asarray(sosfiltfilt(sections, record.signal[::STEP], axis=0))


def find_beats(record: Record) -> Samples:
    """Peaks of energy in the QRS band. Both leads count, however noisy one of them is."""
    rate = record.fs // STEP
    energy = uniform_filter1d(np.square(band_pass(record, 8, 20)).sum(axis=1), rate // 10)
    peaks, _ = find_peaks(energy, height=TINY, distance=REFRACTORY_SECONDS * rate)
    # Nearly every two seconds hold a beat, so their maxima follow the size of the beats.
    window = 2 * rate
    maxima = np.maximum.reduceat(energy, np.arange(0, len(energy), window))
    beat_energy = median_filter(maxima, size=9)[peaks // window]
    return np.asarray(STEP * peaks[energy[peaks] > 0.3 * beat_energy], np.int64)


def describe_beats(record: Record, beats: Samples) -> Floats:
    """One row a beat. All is relative to the patient, since rates, gains and leads differ."""
    intervals = np.diff(beats)
    before, after = np.r_[intervals[0], intervals], np.r_[intervals, intervals[-1]]
    usual_interval = median_filter(before, size=31, mode="mirror")

    around_beat = (beats[:, None] + np.arange(-record.fs // 10, record.fs // 10, STEP)) // STEP
    shapes = band_pass(record, 3, 30).take(around_beat, axis=0, mode="clip")
    usual_shape = np.median(shapes, axis=0)
    sizes = np.linalg.norm(shapes, axis=1) + TINY
    usual_size = np.linalg.norm(usual_shape, axis=0) + TINY
    likeness = (shapes * usual_shape).sum(axis=1) / (sizes * usual_size)
    # A beat that looks usual in either lead probably is: the other may be noisy or lost.
    best_likeness = likeness.max(axis=1)
    cleanness = median_filter(best_likeness, size=15, mode="mirror")  # in noise, all beats look odd
    timing = before / usual_interval, after / usual_interval
    return np.column_stack([*timing, best_likeness, cleanness])


def fit(records: list[Record]) -> None:
    """Learn from what `detect` will see: the beats that are found in noise, false ones too."""
    features, labels = [], []
    for record in records:
        noisy = corrupt(record, seed=0)
        beats = find_beats(noisy)
        nearest = np.searchsorted((record.beats[:-1] + record.beats[1:]) / 2, beats)
        is_real = np.abs(record.beats[nearest] - beats) <= MATCH_SECONDS * record.fs
        features.append(describe_beats(noisy, beats))
        labels.append(np.where(is_real, record.reference[nearest], "N"))  # a false N costs least
    classifier.fit(np.concatenate(features), np.concatenate(labels))


def detect(record: Record) -> tuple[list[int], list[str]]:
    if len(record.signal) < record.fs:  # too short to filter and to compare beats
        return [], []
    beats = find_beats(record)
    if len(beats) < 2:  # no interval to measure
        return beats.tolist(), ["N"] * len(beats)
    return beats.tolist(), classifier.predict(describe_beats(record, beats)).tolist()
