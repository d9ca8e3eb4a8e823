"""`make check` gives the verdicts that the same cases get from the judge and in its container."""

import os
import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beatforge._package.reader import Package
from beatkit import Record
from beatkit._alterations import excerpt, from_beat_to_beat
from beatkit._trial import trial_record, trial_steps
from beatkit.records import read_record, record_files
from support import cases, failed_rule, judged
from support.parts import first_is_quick
from support.standins import ALL_N


@pytest.mark.parametrize(
    "case",
    cases.parameters(
        cases.FAULTY + cases.HONEST, ["faulty_last_beat", "faulty_network", "several_modules"]
    ),
)
def test_check(case, kit):
    shutil.rmtree(kit / "solution")
    case.fill(kit / "solution")
    kit.limit(**{name: int(n) for name, n in (limit.split("=") for limit in case.limits)})
    done = kit.run("check", status=2 if case.rule else 0)
    if case.rule:
        assert re.search(case.cause, done.stderr[done.stderr.index("INVALID:") :]), done.stderr
        assert "\x1b" not in done.stderr
    else:
        assert done.stdout.startswith("OK:") and "warning" not in done.stdout


@pytest.mark.parametrize(
    ("spoil", "limits"),
    [
        (lambda folder: (folder / "x").symlink_to("predict.py"), {}),
        (lambda folder: os.link(folder / "predict.py", folder / "x"), {}),
        (lambda folder: os.mkfifo(folder / "x"), {}),
        (lambda folder: (folder / "x").touch(), {"files": 1}),
        (lambda folder: (folder / "x").write_bytes(bytes(2_000_000)), {"submission_mb": 1}),
        (lambda folder: (folder / ("d/" * 40)).mkdir(parents=True), {}),
        (lambda folder: (folder / "predict.py").rename(folder / "Predict.py"), {}),
    ],
)
@pytest.mark.slow
def test_the_rules_for_files_are_the_judges(spoil, limits, kit, ecg_zip):
    kit.solve(ALL_N)
    spoil(kit / "solution")
    kit.limit(**limits)
    arguments = [f"--limit={name}={value}" for name, value in limits.items()]
    packed, plain = (
        judged(ecg_zip, s, *arguments) for s in (cases.pack(kit.folder), kit / "solution")
    )
    assert failed_rule(packed) == failed_rule(plain) == "files"
    assert plain["summary"] in kit.make("check", status=2)


@pytest.mark.parametrize(
    "line",
    first_is_quick(
        [
            "import helper",
            "open({kit!r} + '/helper.py')",
            "os.listdir({kit!r} + '/examples')",
            "open({temporary!r} + '/helper.py')",
            "sys.path.insert(0, {temporary!r}); import helper",
            "open({elsewhere!r})",
            "os.environ['EPOCHS']",
            "import beatkit; open(beatkit.__file__ + '.cache', 'w')",
        ]
    ),
)
def test_what_lies_beside_the_solution_is_not_there(line, kit, ecg_zip, isolation, open_tmp):
    for folder in (kit, open_tmp):
        (folder / "helper.py").touch()
    places = {"kit": str(kit.folder), "temporary": str(open_tmp), "elsewhere": __file__}
    kit.solve((ALL_N / "predict.py").read_text() + "import os, sys\n" + line.format(**places))
    for verdict in (
        judged(ecg_zip, kit / "solution")["summary"],
        kit.make("check", status=2, env={"EPOCHS": "3"}),
    ):
        assert re.match(r"INVALID: (OS|Key|Permission|(File|Module)NotFound)Error", verdict)


@pytest.mark.slow
def test_a_file_that_is_read_only_if_it_exists_is_no_fault(kit, ecg_zip, isolation, open_tmp):
    kit.solve(f"""
import os, pathlib
assert os.environ["USER"] and not pathlib.Path({str(kit / "Makefile")!r}).exists()
try:
    import pywavelets
except ImportError:
    import pywt
assert not os.path.exists("{open_tmp}/model")
os.makedirs("{open_tmp}", exist_ok=True)
open("{open_tmp}/model", "w").close()
open("{open_tmp}/model").close()
def predict(record): return ["N"] * len(record.beats)
""")
    assert "OK:" in kit.make("check") and "OK:" in kit.make("check")
    assert judged(ecg_zip, kit / "solution")["valid"]


@pytest.mark.slow
def test_a_hang_shows_where(kit):
    kit.solve("import time\ndef predict(record):\n    time.sleep(600)")
    kit.limit(seconds=3)
    assert 'File "solution/predict.py", line 3 in predict' in kit.make("check", status=2)


def test_the_trial_has_every_oddity_of_the_hidden_records_and_none_of_their_samples(ecg_zip):
    with Package.open(ecg_zip).unpacked() as root:
        trial = [trial_record(root / "work", step) for step in trial_steps(root / "work")]
        hidden = list(map(read_record, record_files(root / "judge/data")))
        training = {path.stem: read_record(path) for path in record_files(root / "work/data")}
    assert ("MLII", "V2") in {record.leads for record in hidden} <= {r.leads for r in trial}
    lengths = [len(record.signal) for record in trial]
    assert all(min(lengths) < len(record.signal) < max(lengths) for record in hidden)
    assert any(r.beats[0] == 0 and r.beats[-1] == len(r.signal) - 1 for r in trial)
    for record in trial:
        source = training[record.name.partition(",")[0]]
        assert np.array_equal(record.signal[record.beats[0]], source.signal[source.beats[0]])
    assert all(record.symbols is record.rhythms is None for record in hidden)
    assert all(len(record.symbols) == len(record.beats) for record in training.values())


def made_up(gaps):
    beats = np.cumsum(gaps)
    signal = np.zeros((beats[-1] + 7, 2), np.float32)
    signal[beats] = 1
    labels = np.full(len(beats), "N")
    return Record(signal, ("a", "b"), 360, beats, labels, "r", labels, ((0, "N"), (9, "B")))


GAPS = st.lists(st.integers(1, 50), min_size=4, max_size=30)


@given(GAPS, st.integers(1, 3000))
def test_a_record_of_another_length_keeps_a_mark_on_each_beat(gaps, samples):
    record = from_beat_to_beat(made_up(gaps), samples)
    assert np.flatnonzero(record.signal[:, 0]).tolist() == record.beats.tolist()
    assert (record.beats[0], record.beats[-1]) == (0, len(record.signal) - 1)
    assert abs(len(record.signal) - samples) <= 50


@given(GAPS, st.integers(0, 10), st.integers(11, 3000))
def test_an_excerpt_keeps_its_marks_in_place(gaps, start, stop):
    record = excerpt(made_up(gaps), start, stop)
    assert np.flatnonzero(record.signal[:, 0]).tolist() == record.beats.tolist()
    assert len(record.labels) == len(record.symbols) == len(record.beats)
    assert record.rhythms == (((0, "N"), (9 - start, "B")) if start < 9 else ((0, "B"),))
