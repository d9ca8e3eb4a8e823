"""Any WFDB record becomes two leads at 360 Hz, with the same samples on every machine."""

import io

import numpy as np
import pytest
import wfdb
from demo.simulator import heartbeats
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from beatforge import SourceError
from beatforge._files import sha256
from beatforge._task.discovery import load_as_written
from beatkit.records import MAX_COUNT, encode_record, read_record
from support import ECG
from support.databases import move_marks, write_record
from support.random_records import BEATS, millivolts_by_wfdb, random_record

TASK = load_as_written(ECG)
resample = TASK.module("records.resampling").resample
headers, signals, annotations, roles = (
    TASK.module(f"records.{name}")
    for name in ("wfdb_headers", "wfdb_signals", "wfdb_marks", "roles")
)


def read(path, channels=(0, 1), annotator="atr", **excerpt):
    with headers.reading("record r"):
        samples = signals.read_samples(
            path, channels, roles.Excerpt(**excerpt) if excerpt else None
        )
        marks = annotations.read_marks(path, annotator, samples)
    signal = samples.counts, samples.counts_per_mv, samples.leads, 360
    data = encode_record(*signal, marks.beats, marks.labels, marks.symbols, marks.rhythms)
    return read_record(io.BytesIO(data))


def annotate(folder, samples, symbols, **more):
    wfdb.wrann("r", "atr", np.array(samples), list(symbols), write_dir=str(folder), **more)


@given(
    arrays(np.int64, st.integers(1, 300), elements=st.integers(-(1 << 22), 1 << 22)),
    st.sampled_from([(45, 16), (36, 25), (9, 25), (1, 2), (3, 1)]),
)
def test_resampling_agrees_with_scipy_to_the_rounding(samples, ratio):
    from scipy.signal import resample_poly

    exact = resample_poly(samples.astype(float), *ratio, padtype="edge")
    assert np.abs(resample(samples, *ratio) - exact).max() <= 0.6


def test_resampling_gives_the_same_samples_everywhere():
    samples = np.arange(5000) ** 2 % 4001 - 2000
    outputs = [resample(samples, *ratio).astype("<i8") for ratio in ((45, 16), (360, 257), (9, 25))]
    assert sha256(np.concatenate(outputs).tobytes())[:16] == "b842619a92d59e21"


@pytest.mark.parametrize(
    "kind",
    [
        {"fs": 128},
        {"fs": 1000, "fmt": "16", "gain": 20_000, "baseline": 0},
        {"fs": 250.5, "fmt": "80", "gain": 80, "baseline": 0},
        {"fs": 360, "fmt": "16", "gain": 2.5, "unit": "uV", "baseline": -20_000},
        {"fs": 500, "fmt": "24", "gain": 2e9, "unit": "V", "baseline": 5},
        {"fs": 360, "fmt": "32", "gain": 1e9, "baseline": 0},
        {"fs": 257, "fmt": "516", "gain": 1000, "baseline": 0},
    ],
    ids=str,
)
def test_any_rate_gain_and_format_gives_the_same_millivolts(kind, tmp_path):
    labels = write_record(tmp_path, "r", seed=1, beats=20, **kind)
    record, fs = read(tmp_path / "r"), kind["fs"]
    signal, beats, _ = heartbeats(1, fs, 20, 2)
    assert record.labels.tolist() == labels and abs(len(record.signal) - len(signal) * 360 / fs) < 1
    assert np.abs(record.beats / 360 - beats / fs).max() <= 0.501 / 360
    times = np.arange(len(record.signal)) * fs / 360
    expected = np.column_stack([np.interp(times, np.arange(len(signal)), x) for x in signal.T])
    # At another rate a straight line between two noisy samples is only roughly right.
    assert np.abs(record.signal - expected).max() < (1e-3 if fs == 360 else 0.15)


@given(arrays(np.int32, (9, 2), elements=st.integers(-MAX_COUNT, MAX_COUNT)))
def test_wide_samples_survive_the_record_format(counts):
    leads = ["a long name for a lead", "b"]
    record = read_record(
        io.BytesIO(encode_record(counts, [1, 1], leads, 360, np.array([0]), np.array(["N"])))
    )
    assert np.array_equal(record.signal, counts) and list(record.leads) == leads


def test_samples_that_the_record_format_cannot_hold_are_refused():
    with pytest.raises(ValueError, match="past the limit"):
        encode_record(
            np.full((1, 2), MAX_COUNT + 1), [1, 1], "ab", 360, np.zeros(1), np.array(["N"])
        )


def test_channels_are_chosen_by_number_or_by_name(tmp_path):
    write_record(tmp_path, "r", leads=("I", "II", "V5"), beats=9)
    source = wfdb.rdrecord(str(tmp_path / "r")).p_signal.astype(np.float32)
    for channels in ((2, 1), ("V5", "II"), ("2", "1")):
        record = read(tmp_path / "r", channels)
        assert record.leads == ("V5", "II") and np.array_equal(record.signal, source[:, [2, 1]])


def test_missing_samples_repeat_the_last_one(tmp_path):
    np.array([[-32768, 1], [5, 2], [-32768, 3], [7, 4]], "<i2").tofile(tmp_path / "r.dat")
    (tmp_path / "r.hea").write_text("r 2 360 4\nr.dat 16 1\nr.dat 16 1\n")
    annotate(tmp_path, range(4), "NNNN")
    record = read(tmp_path / "r")
    assert record.signal[:, 0].tolist() == [5, 5, 5, 7] and record.leads == ("ECG1", "ECG2")


def test_leads_and_marks_may_each_have_their_own_rate(tmp_path):
    frames = np.column_stack([np.full((900, 2), 100), np.full(900, -50)]).astype("<i2")
    frames.tofile(tmp_path / "r.dat")
    (tmp_path / "r.hea").write_text("r 2 180 900\nr.dat 16x2 100\nr.dat 16 100\n")
    annotate(tmp_path, [1000, 2000, 3000, 4000], "NBr?", fs=1000)
    record = read(tmp_path / "r")
    assert record.signal.shape == (1800, 2) and (record.signal == [1, -0.5]).all()
    assert record.beats.tolist() == [360, 720, 1080, 1440] and "".join(record.labels) == "NNVQ"


def test_a_beat_marked_twice_or_just_past_the_end_is_kept_once(tmp_path):
    write_record(tmp_path, "r", fs=128, beats=9)
    length = wfdb.rdheader(str(tmp_path / "r")).sig_len
    annotate(tmp_path, [16, 32, 32, 40, 48, length], "NVV+SN")
    record = read(tmp_path / "r")
    assert record.beats.tolist() == [45, 90, 135, len(record.signal) - 1]


@pytest.mark.parametrize(
    "seed", [*range(20), *(pytest.param(n, marks=pytest.mark.slow) for n in range(20, 60))]
)
def test_any_record_has_wfdbs_millivolts_and_symbols(seed, tmp_path):
    random = np.random.default_rng(seed)
    names, frames = random_record(tmp_path, random)
    chosen = random.choice(len(names), 2).tolist()
    first, last = (0, frames) if seed % 2 else (36, frames - 45)
    excerpt = {} if seed % 2 else {"start": first / 21600, "minutes": (last - first) / 21600}
    record = read(tmp_path / "r", chosen, **excerpt)

    for lead, position in enumerate(chosen):
        wanted = millivolts_by_wfdb(tmp_path / "r", names[position])[first:last]
        is_known = ~np.isnan(wanted)
        # Where segments differ in gain, samples are rounded to the finest, of 200 or more to a mV.
        error = np.abs(record.signal[:, lead] - wanted)[is_known]
        assert (error <= np.maximum(1e-5 * np.abs(wanted[is_known]), 0.0026)).all()
        assert is_known.any() and np.isfinite(record.signal).all()
    marks = wfdb.rdann(str(tmp_path / "r"), "atr")
    pairs = zip(marks.sample.tolist(), marks.symbol, strict=True)
    beats = [(at - first, symbol) for at, symbol in pairs if symbol in BEATS and first <= at < last]
    assert list(zip(record.beats.tolist(), record.symbols.tolist(), strict=True)) == beats


def test_symbols_and_rhythms_move_with_the_beats(tmp_path):
    write_record(tmp_path, "r", fs=180, beats=9)
    notes = ["(N\0", "", "", "", "(AFIB", "noise", "", ""]
    annotate(tmp_path, [5, 10, 20, 20, 25, 26, 30, 40], "+Laa+~E/", aux_note=notes)
    record = read(tmp_path / "r")
    assert "".join(record.symbols) == "LaE/" and "".join(record.labels) == "NSVQ"
    assert record.rhythms == ((10, "N"), (50, "AFIB"))


def edit(old, new, encoding="utf-8"):
    def change(folder):
        text = (folder / "r.hea").read_bytes().decode()
        assert old in text
        (folder / "r.hea").write_bytes(text.replace(old, new, 1).encode(encoding))

    return change


@pytest.mark.parametrize(
    ("unit", "encoding"), [("µV", "utf-8"), ("μV", "utf-8-sig"), ("µV", "latin-1")]
)
def test_microvolts_are_no_volts(unit, encoding, tmp_path):
    write_record(tmp_path, "r", fmt="16", gain=1, unit="uV", baseline=0, beats=9)
    wanted = read(tmp_path / "r").signal
    edit("uV", unit, encoding)(tmp_path)
    assert np.array_equal(read(tmp_path / "r").signal, wanted) and 0.7 < wanted.max() < 1.5


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (")/mV", ")mV"),
        (")/mV", ")/"),
        (" 200(", " +200("),
        ("\r", " # a\r"),
        ("V1", "V1\n# a\x85b"),
    ],
)
def test_a_header_that_wfdb_reads_rightly_is_not_refused(old, new, tmp_path):
    write_record(tmp_path, "r", beats=9)
    wanted = read(tmp_path / "r").signal
    edit(old, new)(tmp_path)
    assert np.array_equal(read(tmp_path / "r").signal, wanted)


def test_segments_may_give_two_signals_one_name_but_must_keep_the_rate(tmp_path):
    write_record(tmp_path, "r", leads=("ECG", "other"), beats=9)
    wanted, text = read(tmp_path / "r").signal, (tmp_path / "r.hea").read_text()
    (tmp_path / "s.hea").write_text(text.replace("other", "ECG"))
    (tmp_path / "l.hea").write_text("l 2 360 0\n" + "~ 0 1/mV 0 0 0 0 0 ECG\n" * 2)
    (tmp_path / "r.hea").write_text(f"r/2 2 360 {len(wanted)}\nl 0\ns {len(wanted)}\n")
    assert np.array_equal(read(tmp_path / "r").signal, wanted)
    (tmp_path / "s.hea").write_text(text.replace(" 360 ", " 128 "))
    with pytest.raises(SourceError, match="has 360 Hz, but 128 in s"):
        read(tmp_path / "r")


def test_an_excerpt_does_not_hide_marks_on_another_clock(tmp_path):
    write_record(tmp_path, "r", beats=40)
    annotate(tmp_path, wfdb.rdann(str(tmp_path / "r"), "atr").sample * 2, "N" * 40)
    with pytest.raises(SourceError, match="beats outside its signal"):
        read(tmp_path / "r", minutes=0.2)


def test_a_lone_lead_comes_twice(tmp_path):
    write_record(tmp_path, "r", leads=["I"], beats=9)
    record = read(tmp_path / "r")
    assert record.leads == ("I", "I") and np.array_equal(*record.signal.T) and record.signal.any()


def test_a_beat_before_the_start_is_dropped(tmp_path):
    write_record(tmp_path, "r", beats=9)
    annotate(tmp_path, [3, 50, 60, 70, 80], "VNNSN")
    move_marks(tmp_path / "r.atr", -20)
    assert wfdb.rdann(str(tmp_path / "r"), "atr").sample[0] == -17
    assert read(tmp_path / "r").beats.tolist() == [30, 40, 50, 60]


def test_an_excerpt_has_its_own_beats_and_the_rhythm_that_holds_at_its_start(tmp_path):
    write_record(tmp_path, "r", fs=180, beats=30)
    samples, notes = [5, 9, 1079, 1080, 1100, 1200, 1300, 2159, 2160, 2200], [""] * 10
    notes[0], notes[1], notes[5], notes[9] = "(N", "(AFIB\0junk", "(B", "(T"
    annotate(tmp_path, samples, "++NVS+NFN+", aux_note=notes)
    record = read(tmp_path / "r", start=0.1, minutes=0.1)
    assert (record.beats.tolist(), "".join(record.labels)) == ([0, 40, 440, 2158], "VSNF")
    assert len(record.signal) == 2160 and record.rhythms == ((0, "AFIB"), (240, "B"))


def no_samples(folder):
    (folder / "r.dat").write_bytes(b"\0\x88\0" * 10_000)


@pytest.mark.parametrize(
    ("cause", "kind", "spoil"),
    [
        ("has MLII in mmHg, which is no voltage", {"unit": "mmHg"}, None),
        ("has no samples in MLII", {}, no_samples),
        ("has 1 beats in its .atr file", {}, lambda f: annotate(f, [1, 2, 3, 4], "N+~|")),
        (
            "has 1 beats outside its signal, so its .atr",
            {},
            lambda f: annotate(f, [1, 2, 3, 90_000], "NNNN"),
        ),
        ("two classes to its beat at 1.00 s", {}, lambda f: annotate(f, [1, 2, 360, 360], "NNNV")),
        ("r.dat that is cut short. Get a whole", {}, lambda f: (f / "r.dat").write_bytes(b"short")),
        (
            ".atr file that is cut short. Get a whole",
            {},
            lambda f: (f / "r.atr").write_bytes(b"odd"),
        ),
        ("nothing in r.hea. Get a whole", {}, lambda f: (f / "r.hea").write_text("")),
        ("r.hea that is cut short. Get a whole", {}, lambda f: (f / "r.hea").write_text("r 2 360")),
        ("Line 1 of r.hea is 'r 2 360 .* 2019-03-04 10:11", {}, edit("\r", " 2019-03-04 10:11\r")),
        ("Line 1 of r.hea is 'r 2 360,5", {}, edit(" 360", " 360,5")),
        ("Line 2 of r.hea is 'r.dat 212 2,5", {}, edit(" 200(", " 2,5(")),
        ("Line 2 of r.hea is 'r.dat 212 2E2", {}, edit(" 200(", " 2E2(")),
        ("Line 2 of r.hea is 'r.dat two", {}, edit(" 212 ", " two ")),
        ("Line 2 of r.hea is 'r.dat 212 200.1024./mV 12 .0", {}, edit(" 12 0 ", " 12 +0 ")),
        (
            "has 11 beats outside its signal",
            {},
            lambda f: (annotate(f, range(1, 21), "N" * 20), move_marks(f / "r.atr", -12)),
        ),
        ("has MLII in мВ, which is no voltage", {}, edit("mV", "мВ")),
        ("wfdb cannot read record r .* Leave it out", {}, edit(" 212 ", " 99 ")),
    ],
)
def test_an_unusable_record_is_named_with_the_cure(cause, kind, spoil, tmp_path):
    write_record(tmp_path, "r", beats=9, **kind)
    if spoil:
        spoil(tmp_path)
    with pytest.raises(SourceError, match=cause) as refusal:
        read(tmp_path / "r")
    assert ("whole copy" in str(refusal.value)) == ("Get a whole" in cause)


def test_a_channel_or_an_excerpt_that_is_not_there_is_refused(tmp_path):
    write_record(tmp_path, "r", beats=9)
    with pytest.raises(SourceError, match=r"no channel 2, only 0 \(MLII\), 1 \(V1\). Set"):
        read(tmp_path / "r", (0, 2))
    with pytest.raises(SourceError, match=r"only 0\.1 minutes long\. Start its `excerpt` earlier"):
        read(tmp_path / "r", start=5, minutes=1)
