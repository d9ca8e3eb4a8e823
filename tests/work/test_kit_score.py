"""What `make score` measures, and that it calls no leak cross-validation."""

import base64
import json
import os
import pickle
import sys
import tempfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import beatkit
from beatcommon.intervals import resample_counts
from beatforge._task.discovery import load_task
from beatkit._pages.codes import beat_in_words, rhythm_in_words
from beatkit._running.launcher import Solution
from beatkit._validation.leaks import Suspicion, _unchanged_share, numbers_in, standing_of
from beatkit.records import read_record, record_files
from beatkit.scoring import FORMULAS
from beatkit.statistics import resampled_scores
from support import ECG, FAMILY, SOLUTIONS, run
from support.standins import ALL_N, LEARNER

FOLD_CACHE = (SOLUTIONS / "leaking/fold_cache/predict.py").read_text()
TEMPORARY = "tempfile.gettempdir()"
LOOK_UP = """
import pickle
table = pickle.load(open("weights.pkl", "rb"))
def predict(record):
    return table[record.beats.tobytes()]
"""


def training(kit):
    return [read_record(path, path.stem) for path in record_files(kit / "data")]


def test_no_fold_sees_its_own_records_or_an_earlier_folds_files(kit):
    kit.solve("""
import os, tempfile
import scipy.signal
seen = []
def fit(records):
    for folder in (".", tempfile.gettempdir(), os.path.expanduser("~/.cache")):
        os.makedirs(folder + "/model")
    seen.extend(record.beats.tobytes() for record in records if len(records) <= 18)
    records[0].signal[:] = 99
def predict(record):
    assert record.labels is None and record.beats.tobytes() not in seen
    assert record.signal.max() < 99 and len(seen) in (0, 17, 18)
    return ["N"] * len(record.beats)
""")
    found = kit.json("score", "JOBS=1")
    assert found["standing"] == "cross-validated" and found["caveat"] is None
    assert sorted(name for fold in found["folds"] for name in fold["records"]) == [
        record.name for record in training(kit)
    ]


@pytest.mark.parametrize("folder", [TEMPORARY, "os.path.expanduser('~')", "os.getcwd()"])
@pytest.mark.slow
def test_a_cached_model_does_not_reach_the_next_fold(folder, kit):
    kit.solve(FOLD_CACHE.replace(TEMPORARY, folder))
    references = [record.labels for record in training(kit)]
    all_n = beatkit.score(references, [["N"] * len(labels) for labels in references]).score
    assert kit.json("score", "JOBS=1")["score"] == all_n


@pytest.mark.parametrize("place", ["/tmp", "/dev/shm", "beatkit"])
@pytest.mark.slow
def test_a_cache_at_a_fixed_path_is_named(place, kit):
    with tempfile.TemporaryDirectory(dir=kit / place) as folder:
        kit.solve(FOLD_CACHE.replace(TEMPORARY, repr(folder)))
        output = kit.make("score", "JOBS=1")
        assert f"opens '{folder}/model.pkl'" in output and "Cross-validated" not in output
        os.remove(f"{folder}/model.pkl")
        assert "one fold may learn from another" in kit.make("stress", "FOLDS=22", "FOLD=1")


@pytest.mark.parametrize(
    ("suspicion", "after_scrambling", "file", "standing", "cause"),
    [
        ((None, None), "N", "notes.md", "cross-validated", ""),
        (("has no fit", None), "N", "notes.md", "training", "The solution has no fit."),
        ((None, "/tmp/model"), "N", "notes.md", "unproven", "opens '/tmp/model'"),
        ((None, None), None, "notes.md", "unproven", "could not be tested"),
        ((None, None), "V", "notes.md", "training", "do not depend on what fit"),
        ((None, None), "N", "encoder.pt", "unproven", "is in 'encoder.pt'"),
    ],
)
def test_each_sign_of_a_leak_is_named(suspicion, after_scrambling, file, standing, cause, tmp_path):
    (tmp_path / file).write_text("1")
    found, caveat = standing_of(
        Solution(tmp_path, tmp_path, [file]),
        [Suspicion(None, None), Suspicion(*suspicion)],
        {"a": np.full(9, "V")},
        after_scrambling and {"a": np.full(9, after_scrambling)},
    )
    assert found == standing and cause in (caveat or "")


def test_folds_that_trained_at_once_do_not_hide_the_others_cache():
    answers = {name: np.full(100, "V") for name in "abcde"}
    scrambled = answers | {"a": np.full(100, "N"), "b": np.full(100, "N")}
    assert _unchanged_share(answers, scrambled) == 1
    assert _unchanged_share(answers, scrambled | {"c": np.full(100, "N")}) == 0.4


@pytest.mark.slow
def test_a_cache_that_native_code_keeps_is_noticed_by_its_answers(kit, tmp_path):
    through_a_child = """
import contextlib, subprocess
@contextlib.contextmanager
def open(path, mode):
    command = ["sh", "-c", "cat > " + path if mode == "wb" else "cat " + path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        yield child.stdin if mode == "wb" else child.stdout
"""
    kit.solve(through_a_child + FOLD_CACHE.replace(TEMPORARY, repr(str(tmp_path))))
    found = kit.json("score", "JOBS=1")
    assert found["standing"] == "training" and "do not depend on what fit" in found["caveat"]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("", "has no fit(records). So the folds may have hidden nothing"),
        ("def fit(records): pass", "do not depend on what fit is given"),
        ("def fit(records): [r.labels.tolist() for r in records]", "do not depend on what fit"),
        ("import beatkit\ndef fit(records): beatkit.load_training()", "by itself"),
    ],
)
@pytest.mark.slow
def test_weights_trained_on_every_record_give_no_estimate(more, cause, kit):
    kit.solve(LOOK_UP + more)
    table = {record.beats.tobytes(): record.labels for record in training(kit)}
    (kit / "solution/weights.pkl").write_bytes(pickle.dumps(table))
    output = kit.make("score", "FOLDS=2")
    assert "Score on training records: 100.00" in output and "Cross-validated" not in output
    assert cause in output and "For rules that were tuned on them it is too high" in output


@pytest.mark.slow
def test_a_learner_is_doubted_only_for_files_that_may_hold_weights(kit):
    kit.solve(LEARNER)
    for name in ("README.md", "LICENSE", "requirements.txt"):
        (kit / "solution" / name).write_text("Notes")
    assert kit.json("score", "FOLDS=2")["standing"] == "cross-validated"
    (kit / "solution/encoder.pt").write_text("1")
    output = kit.make("score", "FOLDS=2")
    assert "only if nothing learnt from these records is in 'encoder.pt'" in output
    assert "Cross-validated" not in output


WEIGHTS = np.random.default_rng(0).normal(size=2679).astype("f4")


@pytest.mark.parametrize(
    "pasted",
    [
        repr(WEIGHTS.round(4).tolist()),
        repr(" ".join(map(str, WEIGHTS))),
        repr(base64.encodebytes(WEIGHTS.tobytes()).decode()),
        repr(WEIGHTS.tobytes()),
        repr(",".join(map(str, WEIGHTS[:800].astype(int)))),
        "0x" + WEIGHTS.tobytes().hex(),
        f"no Python: {WEIGHTS.tolist()}",
    ],
    ids=["numbers", "text", "Base64", "bytes", "small integers", "one integer", "unparsable"],
)
def test_weights_that_are_pasted_into_the_code_leave_the_score_unproven(pasted, tmp_path):
    (tmp_path / "predict.py").write_text(f"layer = {pasted}")
    solution = Solution(tmp_path, tmp_path, ["predict.py"])
    standing, caveat = standing_of(solution, [], {}, {})
    assert standing == "unproven" and "'predict.py'. Code with so many numbers" in caveat


def test_no_reference_has_so_many_numbers():
    files = [*FAMILY.glob("**/reference/*/*.py"), *FAMILY.glob("**/starter/*.py")]
    assert 100 < max(map(numbers_in, files)) < 200


def test_the_page_of_a_score_on_training_records_says_so(kit):
    kit.solve(ALL_N)
    kit.make("report", "FOLDS=22", "FOLD=1")
    kit.solve(LEARNER)
    kit.make("report", "FOLDS=22", "FOLD=1")
    page = (kit / "report.html").read_text()
    assert "Unknown, as one of the two scores is on records that it has learnt from" in page
    assert page.count('<i class="dot hollow" style') == 1
    kit.make("report", f"SOLUTION={ALL_N}")
    page = (kit / "report.html").read_text()
    assert "Score on training records, of 100" in page and "The solution has no fit" in page
    assert "This is your own estimate" not in page


def test_every_symbol_has_words():
    symbols = "".join(load_task(ECG).module("records.roles").SYMBOLS.values())
    assert not [each for each in symbols if "symbol" in beat_in_words(each)]
    assert rhythm_in_words("SVTA") == "in fast supraventricular rhythm"


def test_a_fit_that_fails_on_shuffled_labels_is_not_called_invalid(kit):
    kit.solve("def fit(r): assert len(r) < 22\ndef predict(r): return ['V'] * len(r.beats)")
    found = kit.json("score", "FOLDS=2")
    assert found["standing"] == "unproven" and "could not be tested" in found["caveat"]


@pytest.mark.ci
def test_the_figures_are_those_of_the_public_functions(kit):
    kit.solve(LEARNER)
    found, text = kit.json("score", "FOLDS=3"), kit.run("score", "FOLDS=3").stdout
    saved = json.loads((kit / "answers/all-folds.json").read_text())["answers"]
    records = training(kit)
    references, answers = [r.reference for r in records], [list(saved[r.name]) for r in records]
    assert found["score"] == beatkit.score(references, answers).score
    assert found["by_patient"]["score"] == beatkit.score(references, answers, "by_patient").score
    assert found["interval"][0] < found["score"] < found["interval"][1]
    assert np.sum(found["confusion"]) == sum(map(len, references))
    assert beatkit.score_tables(records, answers) in text
    assert beatkit.confusion_table(records, answers) in text
    folds = [sorted(r.name for r in fold) for fold in beatkit.split_into_folds(records, 3)]
    assert [fold["records"] for fold in found["folds"]] == folds
    alone = kit.json("score", "FOLDS=3", "FOLD=2")
    assert alone["confusion_by_record"] == {n: found["confusion_by_record"][n] for n in folds[1]}
    assert "no interval" in kit.make("score", "FOLDS=22", "FOLD=3")


@pytest.mark.ci
def test_the_change_from_the_last_solution_is_paired(kit):
    first = kit.json("score", "FOLDS=2", f"SOLUTION={ALL_N}")
    assert first["change"] is None
    kit.solve(LEARNER)
    second = kit.json("score", "FOLDS=2")
    change = second["change"]
    assert change["points"] == pytest.approx(second["score"] - first["score"])
    assert change["interval"][0] < change["points"] < change["interval"][1]
    kit.solve((LEARNER / "predict.py").read_text() + "# Only a comment")
    unchanged = f"Solution 3 against solution 2 ({second['score']:.2f}): no change"
    assert unchanged in kit.make("score", "FOLDS=2")
    # One wrong beat more in each record: far less than the records differ among themselves.
    kit.solve(
        (LEARNER / "predict.py").read_text()
        + "\nplain = predict\ndef predict(record): return ['Q', *plain(record)[1:]]"
    )
    third = kit.json("score", "FOLDS=2")
    assert np.ptp(third["change"]["interval"]) < np.ptp(third["interval"]) / 2


@settings(max_examples=12)
@given(st.integers(2, 9), st.integers(0, 99), st.sampled_from(list(FORMULAS)))
def test_a_resample_gets_the_score_of_its_records(records, seed, formula):
    matrices = np.random.default_rng(seed).integers(0, 9, (records, 5, 5))
    drawn = matrices.repeat(resample_counts(records)[seed], axis=0)
    expected = FORMULAS[formula](list(drawn)).score
    assert resampled_scores(list(matrices), formula)[seed] == pytest.approx(expected, abs=0.006)


@pytest.mark.slow
def test_folds_run_at_once(kit, tmp_path):
    (tmp_path / "arrived").mkdir()
    kit.solve(f"""
import os, time
def fit(records):
    os.mkdir("{tmp_path}/arrived/" + str(os.getpid()))
    while len(os.listdir("{tmp_path}/arrived")) < 3:
        time.sleep(0.05)
def predict(record):
    return ["N"] * len(record.beats)
""")
    kit.limit(seconds=3)
    assert "ran for more than" in kit.make("score", "FOLDS=3", "JOBS=1", status=2)
    kit.limit(seconds=60)
    (tmp_path / "arrived").rename(tmp_path / "before")
    (tmp_path / "arrived").mkdir()
    assert len(kit.json("score", "FOLDS=3", "JOBS=3")["folds"]) == 3


def test_a_failure_in_one_fold_names_the_record_and_ends_the_others(kit):
    kit.solve("""
import time
def fit(records):
    time.sleep(600 * ("114" in [record.name for record in records]))
def predict(record):
    assert record.leads[0] == "MLII"
    return ["N"] * len(record.beats)
""")
    output = kit.make("score", "FOLDS=2", "JOBS=2", status=2, timeout=300)
    assert "INVALID: AssertionError: (in predict, on record 114)" in output
    assert not (kit / "answers").exists()


@pytest.mark.slow
def test_a_plain_start_gives_what_a_forked_one_does(kit):
    """Off Linux there is no fork server."""
    kit.solve(LEARNER)
    code = "import sys, scipy.special, beatkit._cli as cli; sys.platform = 'other'; cli.main()"
    plain = json.loads(run(sys.executable, "-c", code, "score", "--json", cwd=kit.folder).stdout)
    assert plain["confusion_by_record"] == kit.json("score")["confusion_by_record"]
