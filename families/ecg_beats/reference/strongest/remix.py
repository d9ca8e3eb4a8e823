"""Makes new training recordings from the real beats of old ones.

The training set shows each arrhythmia in only a few patients. Re-timing, blending and
transplanting beats shows the model the same arrhythmias in all of them.
"""

from dataclasses import dataclass, replace

import numpy as np
from ecg import FS, Ecg, Floats, Labels, log_intervals
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import resample_poly

LEAD_IN = 100
P_END = 78
LENGTH = 330
EXCERPT = 400
SHORTEST_GAP = 0.33 * FS
AFTER_P = np.interp(np.arange(LENGTH), [P_END - 22, P_END - 10], [0, 1])


@dataclass(frozen=True)
class Beat:
    """A wave whose QRS lies `LEAD_IN` samples in, and the samples since the previous QRS."""

    wave: Floats
    gap: float
    label: str


def cut(ecg: Ecg, labels: Labels) -> list[Beat]:
    """Cross-faded pieces that, laid at their own gaps, add up to the recording again."""
    fade = 10
    padded = np.pad(ecg.signal, ((0, 0), (LEAD_IN, LENGTH)))
    gaps = np.exp(log_intervals(ecg.beats)) * FS
    # At fast rates the cut moves towards the next QRS, to leave the T wave whole.
    starts = np.clip(LEAD_IN - 0.42 * gaps, 0, LEAD_IN - 40)
    ends = np.minimum(np.append(gaps[1:] + starts[1:], LENGTH), LENGTH - fade)
    time = np.arange(LENGTH, dtype=np.float32)
    beats = []
    for position, gap, start, end, label in zip(ecg.beats, gaps, starts, ends, labels, strict=True):
        taper = np.interp(time, [start, start + fade, end, end + fade], [0, 1, 1, 0])
        wave = padded[:, position : position + LENGTH] * taper.astype(np.float32)
        beats.append(Beat(wave, float(gap), str(label)))
    return beats


def remix(host: list[Beat], donor: list[Beat], turn: int, rng: Generator) -> tuple[Ecg, Labels]:
    """An excerpt of `host` with the change whose turn it is; `donor` lends foreign shapes."""
    changes = (
        _add_atrial_ectopy,
        _add_ventricular_ectopy,
        _fibrillate,
        _add_atrial_ectopy,
        _add_ventricular_ectopy,
        _add_benign_changes,
        None,
    )
    change = changes[turn % len(changes)]
    beats = _excerpt(host, rng)
    if change and _is_sinus(beats):
        beats = change(beats, donor, rng)
    return _assemble(beats, rng), np.array([beat.label for beat in beats])


def _excerpt(beats: list[Beat], rng: Generator) -> list[Beat]:
    """Centred on a beat of a random class, so that rare classes turn up often."""
    labels = np.array([beat.label for beat in beats])
    middle = rng.choice(np.flatnonzero(labels == rng.choice(np.unique(labels))))
    start = max(0, min(middle - rng.integers(EXCERPT), len(beats) - EXCERPT))
    return beats[start : start + EXCERPT]


def _is_sinus(beats: list[Beat]) -> bool:
    gaps = [beats[i].gap for i in range(len(beats)) if _is_undisturbed(beats, i)]
    return len(gaps) > 50 and bool(np.median(np.abs(np.diff(np.log(gaps)))) < 0.07)


def _is_undisturbed(beats: list[Beat], index: int) -> bool:
    return 0 < index < len(beats) - 1 and all(b.label == "N" for b in beats[index - 1 : index + 2])


def _with_p_wave(wave: Floats, gains: Floats, delay: int) -> Floats:
    window = np.interp(np.arange(LENGTH), [0, P_END - 8, P_END], [1, 1, 0])
    p_wave = wave * window
    changed: Floats = wave - p_wave + gains[:, None] * np.roll(p_wave, delay, axis=1) * window
    return changed


def _add_atrial_ectopy(beats: list[Beat], donor: list[Beat], rng: Generator) -> list[Beat]:
    """Single premature beats, bigeminy or runs, from one focus with its own P wave."""
    gains, delay = rng.uniform(-1, 1.2, size=2), int(rng.integers(0, 16))
    mean_run = rng.choice([1, 1, 1, 3, 3, 8, 40])
    chance = rng.choice([0.04, 0.15, 0.8]) if mean_run < 40 else 0.015
    coupling = rng.uniform(0.55, 0.87 if mean_run == 1 else 0.72)
    pause = rng.uniform(1, 1.25)
    # Frequent atrial ectopy often goes with a slow sinus node.
    slowing = rng.uniform(1, 1.8) if chance > 0.5 and mean_run > 1 else 1
    # An early impulse may find a bundle branch still refractory, and so change the QRS.
    aberrant = next((beat for beat in _excerpt(donor, rng) if beat.label == "N"), beats[0]).wave
    aberrancy = rng.choice([0, 0, 0.3, 0.7])
    remixed, remaining, resuming = [], 0, False
    for index, beat in enumerate(beats):
        if not _is_undisturbed(beats, index):
            remaining = 0
        elif not remaining and not resuming and rng.random() < chance:
            remaining = rng.geometric(1 / mean_run)
        if remaining:
            gap = max(beat.gap * coupling * rng.normal(1, 0.04), SHORTEST_GAP)
            wave = _with_p_wave(beat.wave, gains, delay)
            wave = wave + aberrancy * rng.random() * AFTER_P * (aberrant - wave)
            remixed.append(Beat(wave, gap, "S"))
            remaining, resuming = remaining - 1, True
        else:
            stretch = pause * rng.normal(1, 0.05) if resuming else 1
            stretch *= slowing if beat.label == "N" else 1
            remixed.append(replace(beat, gap=beat.gap * stretch))
            resuming = False
    return remixed


def _add_ventricular_ectopy(beats: list[Beat], donor: list[Beat], rng: Generator) -> list[Beat]:
    """Early ventricular beats, and late ones that fuse with the sinus beat."""
    own = [beat for beat in beats if beat.label == "V"]
    source = own if len(own) >= 5 else [beat for beat in donor if beat.label == "V"]
    if not source:
        return beats
    seed = source[rng.integers(len(source))]
    source.sort(key=lambda beat: float(((beat.wave - seed.wave)[:, P_END:200] ** 2).sum()))
    focus = source[: max(3, len(source) // 4)]
    chance, fusing = rng.uniform(0.05, 0.5), rng.uniform(0.2, 0.8)
    coupling, lag = rng.uniform(0.55, 0.95), int(rng.integers(-8, 5))
    pairing, running = rng.choice([0, 0.1, 0.6]), rng.choice([0, 0, 0, 0.85])
    # The ectopic wavefront may start first and the conducted one finish the complex.
    handover = np.interp(np.arange(LENGTH), [LEAD_IN - 5, LEAD_IN + 15], [1, rng.uniform(0.5, 1)])
    remixed, early, ectopic = [], 0.0, 0
    for index, beat in enumerate(beats):
        odds = (chance, pairing, running)[min(ectopic, 2)]
        if not _is_undisturbed(beats, index) or rng.random() >= odds:
            remixed.append(replace(beat, gap=beat.gap + early))
            early, ectopic = 0, 0
            continue
        ventricular = focus[rng.integers(len(focus))].wave * AFTER_P
        if not ectopic and rng.random() < fusing:
            share = rng.uniform(0.25, 0.85)
            gap = beat.gap - share * rng.uniform(0, 20)
            conducted = _with_p_wave(beat.wave, np.ones(2), int(beat.gap - gap))
            weight = share * handover * AFTER_P
            wave = conducted + weight * (np.roll(ventricular, lag, axis=1) - conducted)
            remixed.append(Beat(wave, gap, "F"))
        else:
            gap = max(beat.gap * min(coupling * rng.normal(1, 0.04), 0.93), SHORTEST_GAP)
            # The sinus P wave keeps its time, so a late ventricular beat follows it closely.
            delay = min(int(beat.gap - gap), LEAD_IN)
            p_wave = np.roll(beat.wave * (1 - AFTER_P), delay, axis=1)
            remixed.append(Beat(ventricular + p_wave, gap, "V"))
        # The sinus node is not reset, so the next conducted beat makes up the time.
        early = (early + max(beat.gap - gap, 0)) % beat.gap
        ectopic += 1
    return remixed


def _add_benign_changes(beats: list[Beat], donor: list[Beat], rng: Generator) -> list[Beat]:
    """What looks abnormal and is class N: spells of altered conduction, and sinus pauses."""
    other = [beat for beat in _excerpt(donor, rng) if beat.label == "N"] or beats
    weight, spell = rng.uniform(0.4, 1) * AFTER_P, rng.choice([8, 25, 80])
    pausing = rng.choice([0, 0.03])
    swing, breath = rng.uniform(0, 0.1), rng.uniform(4, 12)
    remixed, altered = [], False
    for index, beat in enumerate(beats):
        altered ^= rng.random() < 1 / spell
        wave, gap = beat.wave, beat.gap
        if beat.label == "N":
            gap *= 1 + swing * np.sin(2 * np.pi * index / breath)
            gap *= rng.uniform(1.4, 2.2) if rng.random() < pausing else 1
            if altered:
                wave = wave + weight * (other[index % len(other)].wave - wave)
        remixed.append(Beat(wave, gap, beat.label))
    return remixed


def _fibrillate(beats: list[Beat], _donor: list[Beat], rng: Generator) -> list[Beat]:
    """Random intervals, and fibrillatory waves in place of the P waves."""
    typical, scatter = rng.uniform(0.5, 1) * FS, rng.uniform(0.12, 0.3)
    size, cycle = rng.uniform(0, 0.025, size=(2, 1)), rng.uniform(45, 75)
    remixed = []
    for beat in beats:
        f_waves = size * np.sin(2 * np.pi * (np.arange(LENGTH) / cycle + rng.random()))
        wave = _with_p_wave(beat.wave, np.zeros(2), 0) + f_waves * np.hanning(LENGTH)
        gap = max(typical * rng.lognormal(0, scatter), SHORTEST_GAP)
        if beat.label == "V":
            remixed.append(replace(beat, gap=min(beat.gap, 0.8 * typical)))
        else:
            remixed.append(Beat(wave, gap, "N" if beat.label == "S" else beat.label))
    return remixed


def _assemble(beats: list[Beat], rng: Generator) -> Ecg:
    """Lays the beats out, then varies the rate, the electrical axis and the noise."""
    starts = np.cumsum([beat.gap for beat in beats]).round().astype(np.intp)
    signal = np.zeros((2, starts[-1] + LENGTH))
    for start, beat in zip(starts, beats, strict=True):
        signal[:, start : start + LENGTH] += beat.wave
    stretch = int(rng.integers(17, 24))
    signal = resample_poly(signal, stretch, 20, axis=1)
    signal = (np.eye(2) + rng.normal(0, 0.2, size=(2, 2))) @ signal
    if rng.random() < 0.2:
        signal = signal[::-1]
    for smoothing, level in ((2, 0.015), (12, 0.04)):
        noise = gaussian_filter1d(rng.normal(size=signal.shape), smoothing)
        signal += noise / noise.std() * level * rng.random((2, 1)) ** 3
    return Ecg(signal.astype(np.float32), (starts + LEAD_IN) * stretch // 20)
