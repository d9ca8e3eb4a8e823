"""`make label`: the beats of a user's own recording."""

import csv
import os
import re
import runpy
import shutil

import edfio
import numpy as np
import pytest
import wfdb
from demo.simulator import heartbeats
from hypothesis import given, settings
from hypothesis import strategies as st

from beatkit._kit import UsageError
from beatkit._labelling import beats, outputs
from beatkit._labelling.formats import leads_in
from beatkit._labelling.leads import Lead, choose_leads, stretch_of
from beatkit.detections import Detections, match_beats
from support import REPOSITORY, SOLUTIONS, browser
from support.kit import Kit

RATE = 250
LIKE_NOISE = "do not resemble each other"
SIGNAL, BEATS, _ = heartbeats("own", RATE, 40, 2)
SIGNAL = SIGNAL.round(3)
CELLS = [[f"{value:.3f}" for value in row] for row in SIGNAL]
ROWS = list(enumerate(CELLS))
CLEAN = "II,V1\n" + "".join(f"{first},{second}\n" for first, second in CELLS)
TIMED = "time,II,V1\n" + "".join(f"{n / RATE},{a},{b}\n" for n, (a, b) in enumerate(CELLS))
AS_SAVED = {
    "CRLF and a BOM": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "blank lines, and empty rows around": ",\n" + CLEAN.replace("\n", "\n\n") + ",\n,\n",
    "figures above": "Sampling rate,250\nVersion,1.9,beta\n" + CLEAN,
    "a counter": "n,II,V1\n" + "".join(f"{n % 16},{a},{b}\n" for n, (a, b) in enumerate(CELLS)),
    "a title and a comment": "My ECG,\n# Monday\n" + CLEAN,
    "a row of units": CLEAN.replace("II,V1\n", "'II','V1'\n'mV','mV'\n"),
    "a typeset minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "a column of times": TIMED,
    "times in milliseconds": "t,II,V1\n" + "".join(f"{4 * n},{a},{b}\n" for n, (a, b) in ROWS),
    "times of day past midnight": "t,II,V1\n"
    + "".join(
        f"{np.datetime64('2001-01-01T23:59:50.000') + 4 * n},{a},{b}\n" for n, (a, b) in ROWS
    ),
    "constants and a switch": "a,II,b,V1\n"
    + "".join(f"1,{a},{n // 99 % 2},{b}\n" for n, (a, b) in ROWS),
    "a packet's number": "packet,II,V1\n" + "".join(f"{n // 16},{a},{b}\n" for n, (a, b) in ROWS),
    "times in bursts": "t,II,V1\n" + "".join(f"{n // 25 / 10},{a},{b}\n" for n, (a, b) in ROWS),
    "a comment between two rows": CLEAN.replace("\n0.0", "\n# I coughed\n0.0", 9),
    "a column of times with a missing one": TIMED.replace("\n0.008,", "\nnan,"),
}


def write_wfdb(path, signal=SIGNAL, unit="mV"):
    options = {"p_signal": signal, "fmt": ["16"] * 2, "write_dir": str(path.parent)}
    wfdb.wrsamp(path.stem, RATE, [unit] * 2, ["II", "V1"], **options)
    return path.with_suffix(".hea")


def write_edf(path, **signals):
    """Each is its samples, its rate and its unit."""
    edfio.Edf(
        [
            edfio.EdfSignal(values[: 25 * rate], rate, label=name, physical_dimension=unit)
            for name, (values, rate, unit) in signals.items()
        ]
    ).write(path)
    return path


def as_given(path, rate=None, unit=None, names=None):
    """What `detect` would receive."""
    leads = choose_leads(leads_in(path, rate, unit), names, unit)
    return stretch_of(leads, 0, leads[0].seconds)


def table(tmp_path, text, name="ecg.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return as_given(table(tmp_path_factory.mktemp("clean"), CLEAN), RATE, "mV")


def listed(path):
    with path.open() as file:
        return [(int(row["sample"]), row["label"]) for row in csv.DictReader(file)]


@pytest.mark.ci
def test_a_csv_file_gives_beats_annotations_and_a_page(noisy_kit, tmp_path):
    recording = table(tmp_path, CLEAN.replace("II", "<b>II"), "my `ecg` <i>.csv")
    said = noisy_kit.make("label", f"FILE={recording}", f"RATE={RATE}", "UNIT=mV")
    stem = noisy_kit / "labelled" / recording.stem
    samples, labels = zip(*listed(stem.with_suffix(".beats.csv")), strict=True)
    assert np.abs(np.subtract(samples, BEATS)).max() <= 3 and {"N", "V"} <= set(labels)
    annotations = wfdb.rdann(str(stem), "beats")
    assert (annotations.fs, *annotations.sample, *annotations.symbol) == (RATE, *samples, *labels)
    page = stem.with_suffix(".beats.html").read_text()
    assert "no medical device" in page and "no medical device" in said and "40 beats" in said
    assert "missed or invented" in page and "Nobody has measured it" in page
    assert f"<th>V</th><td>{labels.count('V')}</td>" in page and '<figure class="strip">' in page
    assert LIKE_NOISE not in said + page
    assert "<i>" not in page and "<b>II" not in page and "//" not in page


@pytest.mark.browser
def test_the_page_in_a_browser(noisy_kit, tmp_path):
    noisy_kit.make("label", f"FILE={write_wfdb(tmp_path / 'ecg')}", f"OUT={tmp_path}/new")
    page = browser.rendered(tmp_path / "new/ecg.beats.html")
    assert page.count('<figure class="strip">') == page.count("</svg><figcaption>") > 0
    browser.require_fit_for_a_phone(tmp_path / "new/ecg.beats.html")


def test_wfdb_edf_and_csv_give_the_solution_the_same_signal(tmp_path):
    wanted = as_given(table(tmp_path, CLEAN), RATE, "mV")
    assert (wanted.fs, wanted.leads) == (360, ("II", "V1"))
    assert wanted.signal[np.rint(BEATS * 360 / RATE).astype(int)] == pytest.approx(
        SIGNAL[BEATS], abs=0.15
    )
    in_microvolts = write_wfdb(tmp_path / "uv", SIGNAL * 1000, unit="uV")
    edf = write_edf(
        tmp_path / "night.EDF",
        EEG=(SIGNAL[:, 0] * 20, 100, "uV"),
        SpO2=(np.linspace(90, 99, 30), 1, "%"),
        ECG1=(SIGNAL[:, 0] / 1000, RATE, "V"),
        ECG2=(SIGNAL[:, 1], RATE, "mV"),
    )
    for path in (in_microvolts, in_microvolts.with_suffix(""), tmp_path / "uv.dat", edf):
        assert as_given(path).signal[:8000] == pytest.approx(wanted.signal[:8000], abs=1e-3)


@pytest.mark.parametrize("way", AS_SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(way, clean, tmp_path):
    saved = as_given(table(tmp_path, AS_SAVED[way], "SAVED.CSV"), RATE, "MV")
    assert saved.leads == clean.leads and np.array_equal(saved.signal, clean.signal)


def test_leads_are_picked_by_name_or_number_and_one_stands_for_two(tmp_path):
    path = table(tmp_path, CLEAN)
    both = as_given(path, RATE, "mV").signal
    assert np.array_equal(as_given(path, RATE, "mV", "v1, 1").signal, both[:, ::-1])
    alone = table(tmp_path, "\n".join(first for first, _ in CELLS), "alone.txt")
    assert np.array_equal(as_given(alone, RATE, "mV").signal, both[:, [0, 0]])


def test_a_heading_of_one_cell_tells_decimal_commas(tmp_path):
    lines = "".join(f"{value + 2:.1f}\n" for value in SIGNAL[:, 0])
    points, commas = (
        table(tmp_path, "ECG\n" + lines.replace(".", s), f"{ord(s)}.csv") for s in ".,"
    )
    assert np.array_equal(as_given(points, RATE, "mV").signal, as_given(commas, RATE, "mV").signal)


def test_an_offset_stays_an_offset(tmp_path):
    plain, raised = (as_given(write_wfdb(tmp_path / f"a{n}", SIGNAL + n)).signal for n in (0, 300))
    assert raised - 300 == pytest.approx(plain, abs=1e-3)


def test_a_lead_with_several_samples_in_a_frame_keeps_its_rate(tmp_path):
    ecg, frames = SIGNAL[:5000, 0], {"samps_per_frame": [1, 10], "fmt": ["16"] * 2}
    frames |= {"adc_gain": [1000] * 2, "baseline": [0] * 2, "write_dir": str(tmp_path)}
    wfdb.wrsamp("a", 25, ["mmHg", "mV"], ["BP", "II"], e_p_signal=[ecg[::10], ecg], **frames)
    (lead,) = choose_leads(leads_in(tmp_path / "a", None, None), None, None)
    assert lead.rate == RATE and lead.read(1003, 2007) == pytest.approx(ecg[1003:2007])


@pytest.mark.parametrize(
    "cell", ["#N/A", "#DIV/0!", "nan", "lead off", "n/a", "Err:502", "-", "inf"]
)
@pytest.mark.parametrize("header", ["II,V1", "II"])
def test_a_cell_that_is_no_number_is_a_missing_sample_and_shifts_nothing(
    cell, header, clean, tmp_path
):
    rows = [*[[cell, cell]] * 9, *CELLS[9:500], *[[cell, cell]] * 100, *CELLS[600:]]
    last = header.count(",")
    lines = [header, *(",".join(row[: last + 1]) for row in rows)]
    holed = as_given(table(tmp_path, "\n".join(lines)), RATE, "mV").signal
    assert np.isfinite(holed).all()
    np.testing.assert_allclose(holed[900:], clean.signal[900:, [0, last]], atol=1e-4)


def peaks(leads):
    solution = runpy.run_path(SOLUTIONS / "peaks/predict.py")
    solution["means"]["N"] = np.zeros(2)
    return beats.joined_beats(leads, lambda record: Detections.of(*solution["detect"](record)))


@pytest.mark.parametrize(
    ("name", "rate"),
    [
        ("decimal-commas.csv", 512),
        ("decimal-commas-and-a-whole-number.csv", 512),
        ("constant-columns.txt", 100),
        ("unknown-length.edf", None),
        ("X0001.hea", None),
    ],
)
def test_a_devices_export_gives_its_36_beats(name, rate):
    unit = "uV" if rate else None
    leads = choose_leads(
        leads_in(REPOSITORY / "tests/work/recordings" / name, rate, unit), None, unit
    )
    found = peaks(leads)
    assert len(leads) == 1 and len(found.samples) == 36 and beats.resemble_each_other(leads, found)
    jitter = np.random.default_rng(0).uniform(-0.02, 0.02, 36) * leads[0].rate
    assert beats.resemble_each_other(leads, found._replace(samples=found.samples + jitter))
    assert found.samples[-1] / leads[0].rate == pytest.approx(29.7, abs=0.1)


@pytest.mark.parametrize(
    ("rate", "cause"),
    [(200, "gap: its times jump from 1000000014.995 to 1000000075"), (250, "give RATE=200")],
)
def test_times_with_a_gap_or_another_rate_are_refused(rate, cause):
    with pytest.raises(UsageError, match=cause):
        leads_in(REPOSITORY / "tests/work/recordings/times-with-a-gap.csv", rate, "uV")


@pytest.mark.parametrize(
    "name", ["EEG Fpz-Cz", "C3-A2", "EMG chin", "Resp", "Chest", "C4M1", "ECG_Rate"]
)
def test_a_channel_of_something_else_is_taken_only_by_name(name, tmp_path):
    edf = write_edf(tmp_path / "night.edf", **{name: (SIGNAL[:, 0], RATE, "mV")})
    with pytest.raises(UsageError, match=f"LEADS=1,2. The file has: 1 '{name}'"):
        as_given(edf)
    assert as_given(edf, names="1").leads == (name, name)


def test_noise_gets_a_warning_and_nothing_is_overwritten(noisy_kit, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.3, SIGNAL.shape)
    earlier = noisy_kit / "labelled/ecg.beats.csv"
    earlier.parent.mkdir()
    earlier.write_text("of another recording")
    said = noisy_kit.make("label", f"FILE={write_wfdb(tmp_path / 'ecg', noise)}")
    page = (noisy_kit / "labelled/ecg-2.beats.html").read_text()
    assert LIKE_NOISE in said and LIKE_NOISE in page
    assert earlier.read_text() == "of another recording"


def test_the_untouched_starter_is_refused(noisy_zip, tmp_path):
    kit = Kit(noisy_zip, tmp_path / "kit")
    message = kit.make("label", f"FILE={write_wfdb(tmp_path / 'ecg')}", status=2)
    assert "untouched starter" in message and "SOLUTION=examples/small_net" in message
    assert (kit / "examples/small_net/predict.py").exists() and not (kit / "labelled").exists()


@pytest.mark.slow
def test_it_runs_when_it_is_named_and_the_page_gives_its_local_score(noisy_zip, tmp_path):
    kit, page = Kit(noisy_zip, tmp_path / "kit"), tmp_path / "kit/labelled/ecg.beats.html"
    summary = kit.json("score", "FOLDS=2")
    for _ in range(2):
        kit.make("label", f"FILE={write_wfdb(tmp_path / 'ecg')}", "SOLUTION=solution")
    of_beats = np.array(summary["confusion"][:-1])
    facts = f"{summary['score']:.1f} of 100, .* missed {of_beats[:, -1].sum() / of_beats.sum():.1%}"
    assert re.search(facts, page.read_text()) and len(os.listdir(page.parent)) == 3


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (CLEAN, {"rate": None}, "add RATE=250 UNIT=mV"),
        (CLEAN, {"unit": None}, "add RATE=250 UNIT=mV"),
        (CLEAN, {"unit": "mA"}, "give mV, uV or V"),
        (CLEAN, {"unit": "V"}, "and an ECG by about 1"),
        (CLEAN, {"unit": "uV"}, "and an ECG by about 1"),
        (CLEAN, {"rate": 10}, "an ECG needs from 50"),
        (CLEAN, {"rate": float("nan")}, "an ECG needs from 50"),
        (CLEAN, {"rate": 50_000}, "Give from 2 s to 31 days"),
        (CLEAN, {"names": "aVR"}, "The file has: 1 'II', 2 'V1'"),
        (CLEAN, {"names": "1,2,1"}, "name one or two ECG leads"),
        (CLEAN.replace("II,V1", "a,b"), {}, "LEADS=1,2. The file has: 1 'a', 2 'b'"),
        ("0,5\n0,1\n1,3\n3,7\n" * 900, {}, "two columns or decimal commas"),
        ("II\n\n\n" + "1\n5\n3\n" * 900, {}, "row 1 of the samples"),
        (CLEAN.replace(",", " ").replace("V1\n", "V1\n1 2\n3\n"), {}, "row 2 .* empty or short"),
        ("ms,II\n" + "".join(f"{n},{a}\n" for n, (a, _) in ROWS), {}, "give RATE=1000"),
        (
            "t,EEG,x\ns,mV,code\n" + "".join(f"{n / RATE},{a},0\n" for n, (a, _) in ROWS),
            {},
            "1 'EEG'",
        ),
        ("", {}, "has no rows of numbers"),
        ("n\n1\n2\n3\n4\n", {}, "The file has: none"),
        (CLEAN.replace("V1\n", "V1\n(0.5),0\n"), {}, "sample 1 of .* is no plain number"),
        ("II\n" + "950\n1.234\n5\n-7\n3\n2\n" * 900, {}, "sample 2 of .* is no plain number"),
        (CLEAN + "1,2,3\n", {}, "Expected 2 fields in line"),
        (CLEAN + ",\n1,2\n1,2\n", {}, "is empty or short. If it stands for a missing sample"),
        ("II\n" + "1\n5\n3\n\n2\n" * 900, {}, "row 4 of the samples .* is empty"),
        (TIMED.replace("\n20.0,", "\n0.5,"), {}, "its times jump from 19.996 to 0.5"),
        (CLEAN.encode("utf-16"), {}, "Save it as CSV in UTF-8"),
        (CLEAN.replace("\n", ","), {}, "a row a sample"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_table_that_cannot_be_used_is_refused(text, options, cause, tmp_path):
    with pytest.raises(UsageError, match=cause):
        as_given(table(tmp_path, text), **{"rate": RATE, "unit": "mV"} | options)


def test_a_recording_that_cannot_be_used_is_refused(tmp_path):
    def refused(path, cause, **options):
        with pytest.raises(UsageError, match=cause):
            as_given(path, **options)

    header = write_wfdb(tmp_path / "ecg")
    refused(tmp_path / "absent.edf", "is no file")
    refused(table(tmp_path, CLEAN, "book.xlsx"), r"a kind that is not read alone \(.xlsx\)")
    refused(header, "states its own rate", rate=RATE)
    refused(write_wfdb(tmp_path / "pressure", unit="mmHg"), "'mmHg', which is no voltage")
    refused(table(tmp_path, CLEAN, "text.edf"), "cannot be read")
    os.truncate(tmp_path / "ecg.dat", 1000)
    refused(header, "export it again")
    header.write_text(header.read_text().replace(f" {len(SIGNAL)}\n", "\n", 1))
    refused(header, "gives no number of samples")
    edf = write_edf(tmp_path / "cut.edf", ECG=(SIGNAL[:, 0], RATE, "mV"))
    os.truncate(edf, edf.stat().st_size - 700)
    refused(edf, "export it again")


def test_an_edf_file_with_breaks_in_time_is_refused(tmp_path):
    signal = edfio.EdfSignal(SIGNAL[: 20 * RATE, 0], RATE, physical_dimension="mV")
    whole = edfio.Edf([signal], annotations=[]).to_bytes().replace(b"EDF+C", b"EDF+D")
    assert as_given(table(tmp_path, whole, "whole.edf")).signal.any()
    with pytest.raises(UsageError, match="has breaks in time"):
        as_given(table(tmp_path, whole.replace(b"+19\x14", b"+99\x14"), "broken.edf"))


@pytest.mark.slow
def test_label_needs_a_file_and_a_holter_task(noisy_kit):
    assert "name the recording" in noisy_kit.make("label", status=2)
    settings = noisy_kit / "task.json"
    settings.write_text(settings.read_text().replace('"job": "holter"', '"job": "classify"'))
    assert "told where the beats are" in noisy_kit.make("label", "FILE=ecg.edf", status=2)


@settings(max_examples=15)
@given(st.integers(1_861, 6_000), st.sampled_from([50, 128, 257.5]), st.integers(0, 9))
def test_each_beat_at_a_join_is_there_once(seconds, rate, seed):
    random = np.random.default_rng(seed)
    joins = beats._edges([Lead("", "mV", rate, int(seconds * rate), None)])[1:-1]
    times = np.sort([join + offset for join in joins for offset in (-9, -1, 0, 1, 9)])
    lead = Lead("II", "mV", rate, int(seconds * rate), lambda first, last: np.zeros(last - first))

    def detect(record):
        start = float(record.name.split()[0])
        assert len(record.signal) <= 1_921 * 360
        seen = np.rint((times + random.uniform(-0.05, 0.05, len(times)) - start) * 360)
        seen = seen[(seen >= 0) & (seen < len(record.signal))]
        return Detections.of(seen, ["N"] * len(seen))

    assert beats.joined_beats([lead], detect).samples / rate == pytest.approx(times, abs=0.08)


def test_a_recording_without_a_beat_still_gives_all_three_files(tmp_path):
    leads, none = leads_in(table(tmp_path, CLEAN), RATE, "mV"), Detections.of()
    (tmp_path / "ecg.beats").write_bytes(outputs.as_annotations(none, RATE))
    assert len(wfdb.rdann(str(tmp_path / "ecg"), "beats").sample) == 0
    assert outputs.as_csv(none, RATE) == b"sample,seconds,label\n"
    assert b"No beat was found" in outputs.as_page("ecg", "solution", "", leads, none)


@pytest.mark.real_data
def test_the_beats_of_a_real_record_at_128_hz_are_found(noisy_kit, mirror, tmp_path):
    for path in (mirror / "svdb/1.0.0").glob("800.*"):
        shutil.copy(path, tmp_path)
    noisy_kit.make("label", f"FILE={tmp_path}/800")
    found = np.array([sample for sample, _ in listed(noisy_kit / "labelled/800.beats.csv")])
    marks = wfdb.rdann(str(tmp_path / "800"), "atr")
    reference = marks.sample[np.isin(marks.symbol, list("NSV"))]
    partners = match_beats(*(np.rint(each * 360 / 128).astype(int) for each in (reference, found)))
    assert (partners >= 0).mean() > 0.95


@pytest.mark.slow
def test_a_day_reaches_the_solution_half_an_hour_at_a_time(noisy_kit, tmp_path):
    minute = np.resize(SIGNAL[: 30 * RATE], (60 * RATE, 2))
    day = write_wfdb(tmp_path / "day", np.tile(minute, (24 * 60, 1)))
    noisy_kit.solve(
        "def detect(record):\n"
        "    assert len(record.signal) <= 32 * 60 * 360\n"
        "    samples = list(range(180, len(record.signal), 360))\n"
        "    return samples, ['N'] * len(samples)"
    )
    assert "86,400 beats" in noisy_kit.make("label", f"FILE={day}")
    assert (noisy_kit / "labelled/day.beats.html").read_text().count("<td>3,600</td>") == 24
