"""The conditions of a Holter task: their shares, their levels, and the same bits everywhere."""

import hashlib
import io
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beatkit import Record, holter
from beatkit.holter import CONDITIONS, MINUTE, corrupt
from beatkit.records import encode_record, read_record
from support import REPOSITORY, run
from support.databases import made_up_noise

QRS_MV = np.array([2, 0.5])
NO_BEATS = np.empty(0, np.int64)
RECORDINGS = {
    name: Record(made_up_noise(name).astype("f4") / 200, ("a", "b"), 360, NO_BEATS)
    for name in holter.RECORDINGS
}
NOISE = holter.noise_of(RECORDINGS)
# Of what a solution receives, by holter.VERSION. A package that users have keeps its own code.
DIGESTS = {1: "8a53bce97452a043", 2: "f92d474d3125196d"}


def spikes(minutes):
    signal = np.zeros((round(minutes * MINUTE), 2), np.float32)
    beats = np.arange(0, len(signal), 300)
    signal[beats] = QRS_MV
    return Record(signal, ("a", "b"), 360, beats, np.full(len(beats), "N"))


def digest():
    noisy = corrupt(spikes(12.3), noise=NOISE)
    return hashlib.sha256(noisy.signal.astype("<f4").tobytes()).hexdigest()[:16]


def decibels(noise):
    """As WFDB's `nst` defines them."""
    rms = noise.reshape(-1, 360, 2).std(axis=1).mean(axis=0)
    return 10 * np.log10(QRS_MV**2 / 8 / np.maximum(rms, 1e-9) ** 2)


def test_what_a_solution_receives_is_pinned():
    assert digest() == DIGESTS[holter.VERSION], "raise holter.VERSION, and add its digest"


def test_the_first_version_is_kept_for_the_audit_of_its_zips():
    noisy = holter._corrupt_as_version_1(spikes(12.3), NOISE)
    assert hashlib.sha256(noisy.signal.astype("<f4").tobytes()).hexdigest()[:16] == DIGESTS[1]


@pytest.mark.parametrize("gains", [(200, 200), (100, 306), (-200, 1000.5)])
def test_no_bit_of_a_sample_tells_whether_its_lead_is_disturbed(gains):
    """Every sample is one that the recorder could have written, and a clean minute is untouched."""
    plain = spikes(6)
    counts = np.rint(plain.signal * gains) + np.random.default_rng(0).integers(
        -9, 9, (6 * MINUTE, 2)
    )
    encoded = encode_record(counts.astype(int), gains, plain.leads, 360, plain.beats, plain.labels)
    record = read_record(io.BytesIO(encoded))
    noisy = corrupt(record, noise=NOISE)
    whole = np.rint(noisy.signal * np.float32(gains)).astype(int)
    again = read_record(
        io.BytesIO(encode_record(whole, gains, "ab", 360, plain.beats, plain.labels))
    )
    assert (noisy.signal == again.signal).all()
    assert not np.signbit(noisy.signal[noisy.signal == 0]).any()
    is_clean = holter.conditions_at(noisy.conditions, np.arange(6 * MINUTE)) == "clean"
    assert is_clean.any() and (noisy.signal[is_clean] == record.signal[is_clean]).all()


def test_it_is_the_same_without_this_processors_vector_instructions():
    features = " ".join(np._core._multiarray_umath.__cpu_dispatch__)
    code = "from work import test_corruption as t; print(t.digest())"
    plain = {"NPY_DISABLE_CPU_FEATURES": features, "PYTHONPATH": str(REPOSITORY)}
    done = run(sys.executable, "-c", code, env=plain, cwd=REPOSITORY / "tests")
    assert features and done.stdout.strip() == DIGESTS[holter.VERSION]


@settings(max_examples=25)
@given(st.floats(0.001, 14), st.none() | st.integers(0, 99))
def test_a_record_of_any_length_has_its_conditions_in_equal_shares(minutes, seed):
    record = spikes(minutes)
    noisy = corrupt(record, seed, noise=NOISE)
    counts = [Counter(noisy.conditions)[name] for name in CONDITIONS]
    assert max(counts) - min(counts) <= 1 and abs(sum(counts) - minutes) < 1
    assert noisy.signal.shape == record.signal.shape and np.isfinite(noisy.signal).all()
    assert noisy.signal.dtype == np.float32 and noisy.beats is record.beats
    is_clean = holter.conditions_at(noisy.conditions, np.arange(len(record.signal))) == "clean"
    assert (noisy.signal[is_clean] == record.signal[is_clean]).all()
    assert (record.signal == spikes(minutes).signal).all()


@pytest.mark.parametrize(("name", "level"), [("motion", 0), ("heavy_motion", -6), ("muscle", -6)])
def test_the_levels_are_those_of_the_noise_stress_test(name, level):
    record = spikes(2)
    added = corrupt(record, conditions=[name], noise=NOISE).signal - record.signal
    assert decibels(added) == pytest.approx([level] * 2, abs=0.3)
    is_jagged = np.diff(added, axis=0).std() > 0.5 * added.std()
    assert is_jagged == (name == "muscle")


@pytest.mark.parametrize("name", ["one_lead", "one_lead_motion"])
def test_a_lost_lead_holds_no_beat_and_either_may_be_lost(name):
    record, lost_leads = spikes(1), set()
    for seed in range(8):
        signal = corrupt(record, seed, conditions=[name], noise=NOISE).signal
        inner = record.beats[1:]
        heights = (signal[inner] - signal[inner - 1]).mean(axis=0) / QRS_MV
        lost = int(heights.argmin())
        assert (heights[lost], heights[1 - lost]) == pytest.approx((0, 1), abs=0.05)
        assert decibels(signal)[lost] == pytest.approx(holter.LOST_LEAD_DECIBELS, abs=0.6)
        other = decibels(signal - record.signal)[1 - lost]
        assert other > 100 if name == "one_lead" else other == pytest.approx(0, abs=0.3)
        lost_leads.add(lost)
    assert lost_leads == {0, 1}


def test_the_draws_follow_the_signal_and_the_seed_but_no_label_or_name():
    record = spikes(12)
    usual = corrupt(record, noise=NOISE)
    renamed = replace(record, name="other", labels=np.full(len(record.beats), "V"))
    assert (corrupt(renamed, noise=NOISE).signal == usual.signal).all()
    assert holter.conditions_for(record) == usual.conditions
    record.signal[-1] += 0.005
    others = corrupt(record, noise=NOISE), corrupt(spikes(12), 0, noise=NOISE)
    assert len({each.conditions for each in (usual, *others)}) == 3
    assert usual.hidden().conditions is None and usual.unmarked().beats is None


def test_an_unknown_condition_or_a_record_without_beats_is_refused():
    with pytest.raises(ValueError, match="'Motion' is none of clean, one_lead"):
        corrupt(spikes(1), conditions=["Motion"], noise=NOISE)
    with pytest.raises(ValueError, match="size of the beats, and there are none"):
        corrupt(replace(spikes(1), beats=NO_BEATS), noise=NOISE)
