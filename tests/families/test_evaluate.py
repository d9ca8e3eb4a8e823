"""`beatforge evaluate`, `beatforge.evaluate` and `beatforge.records`."""

import csv
import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import wfdb
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

import beatforge as library
from beatforge._files import write_tree
from beatforge._task.discovery import load_task
from beatkit import LABELS, Record, score, score_detections
from beatkit.scoring import confusion
from support import ECG, FAMILY, beatforge, browser, judged, refusal, warm
from support.pages import python_examples
from support.spoil import Draft
from support.standins import LEARNER, PEAKS

standard_tables = load_task(ECG).module("results.standard_tables")


@pytest.fixture(scope="module")
def hidden(other_zip):
    return library.records(other_zip, "hidden")


def guesses(records):
    """A third of each record's labels are drawn anew."""
    random = np.random.default_rng(0)
    return {
        r.name: np.where(
            random.random(len(r.beats)) < 0.3, random.choice(LABELS, len(r.beats)), r.labels
        )
        for r in records
    }


def write(folder, name, samples, symbols, annotator="test", **more):
    folder.mkdir(exist_ok=True)
    wfdb.wrann(name, annotator, np.asarray(samples), list(symbols), write_dir=str(folder), **more)


@pytest.fixture
def files(hidden, tmp_path):
    """The reference itself, as annotation files."""
    for record in hidden:
        write(tmp_path / "mine", record.name, record.beats, record.labels)
    return tmp_path / "mine"


def require_as_scikit_learn(tables, reference, answers):
    assert tables.confusion == confusion_matrix(reference, answers, labels=LABELS).tolist()
    theirs = precision_recall_fscore_support(
        reference, answers, labels=LABELS, zero_division=np.nan
    )
    ours = [
        (c.positive_predictivity, c.sensitivity, c.f1, c.beats) for c in tables.classes.values()
    ]
    np.testing.assert_allclose(np.array(ours, float), np.transpose(theirs), rtol=1e-12)


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.sampled_from(LABELS)] * 2), min_size=1, max_size=40))
def test_the_table_of_any_answers_is_scikit_learns(pairs):
    reference, answers = zip(*pairs, strict=True)
    tables = standard_tables.tables_of(confusion(reference, answers))
    require_as_scikit_learn(tables, reference, answers)


def test_the_papers_matrix_gives_the_published_figures():
    matrix = [
        [38444, 1904, 303, 3509, 98],
        [173, 1395, 252, 16, 1],
        [117, 321, 2504, 176, 103],
        [33, 1, 7, 347, 0],
        [4, 0, 3, 0, 0],
    ]
    published = load_task(ECG).module("records.de_chazal_split").PUBLISHED
    for name, rates in standard_tables.ec57(np.array(matrix)).items():
        assert vars(rates) == pytest.approx(vars(published[name]), abs=0.0005)


def test_the_records_are_the_kits_type(other_zip, hidden):
    train = library.records(other_zip, "train")
    assert [r.name for r in train] == ["010", "a2", "a3", "otherdb-a1"]
    assert [r.name for r in hidden] == ["b1", "b2", "slowdb-a1"]
    for record in (*train, *hidden):
        assert isinstance(record, Record) and len(record.beats) == len(record.labels) == 110
    with pytest.raises(library.UserError, match="no 'sealed' records"):
        library.records(other_zip, "sealed")


def test_arrays_and_annotation_files_get_scikit_learns_tables(ecg_zip, tmp_path):
    records = library.records(ecg_zip, "hidden")
    answers, other_symbols = guesses(records), str.maketrans("NSVQ", "jAE/")
    for record in records:
        symbols = "".join(answers[record.name]).translate(other_symbols)
        write(tmp_path / "mine", record.name, record.beats + 9, symbols)
    found = library.evaluate(ecg_zip, {int(name): pd.Series(a) for name, a in answers.items()})
    references = [record.labels for record in records]
    require_as_scikit_learn(found, *map(np.concatenate, (references, list(answers.values()))))
    for record in records:
        require_as_scikit_learn(found.records[record.name], record.labels, answers[record.name])
    assert found.interval[0] < found.score == score(references, list(answers.values())).score
    assert "de Chazal et al., 2004     75.9     38.5    77.7    81.9" in found.summary

    printed = json.loads(beatforge("evaluate", ecg_zip, "mine", "--json", cwd=tmp_path).stdout)
    assert (printed.pop("report"), printed.pop("csv")) == (
        "mine-evaluation.html",
        "mine-evaluation.csv",
    )
    assert printed == json.loads(json.dumps(found.as_json()))
    rows = list(csv.DictReader((tmp_path / "mine-evaluation.csv").open(encoding="utf-8-sig")))
    in_the_csv = [row for row in rows if row["table"] == "classes"]
    assert [[int(row[f"as_{c}"]) for c in LABELS] for row in in_the_csv] == found.confusion
    assert (float(rows[0]["score"]), len(rows)) == (found.score, 1 + 5 + 2 + 2 + 22 * 5)
    page = (tmp_path / "mine-evaluation.html").read_text()
    assert f"Score: {found.score:.2f}" in page and page.count("bxb") == 1


def test_a_submission_gets_the_judges_score_and_the_audits_tables(
    other_zip, other_mirror, isolation
):
    found = library.evaluate(other_zip, LEARNER)
    audited = library.audit(other_zip, LEARNER, source=other_mirror).findings["diagnostics"]["ds2"]
    assert found.score == judged(other_zip, LEARNER)["score"] and found.published is None
    assert (found.confusion, list(found.interval)) == (audited["confusion"], audited["interval"])


def test_a_submission_is_isolated_and_an_invalid_one_is_an_error(other_zip, isolation, tmp_path):
    write_tree(tmp_path, {"spy/predict.py": f"open({str(other_zip)!r})".encode()})
    with pytest.raises(library.UserError, match=r"(?s)no tables.*INVALID: FileNotFoundError"):
        library.evaluate(other_zip, tmp_path / "spy", out=tmp_path / "a.html")
    assert not (tmp_path / "a.html").exists()


def test_missed_and_invented_beats_are_counted_as_mistakes(other_zip, hidden, files):
    record = hidden[0]
    first, second, third = np.flatnonzero(record.labels == "V")[:3]
    samples, symbols = record.beats.copy(), record.labels.copy()
    samples[first] += 54
    samples[second] += 55
    symbols[third] = "~"
    write(files, record.name, [*samples, samples[-1]], [*symbols, "S"])
    found = library.evaluate(other_zip, files)
    v, s = found.classes["V"], found.classes["S"]
    assert (v.missed, v.invented, s.invented, found.missed, found.invented) == (2, 1, 1, 2, 2)
    assert v.sensitivity == (v.beats - 2) / v.beats == found.ec57["VEB"].sensitivity
    assert s.positive_predictivity == s.beats / (s.beats + 1) and 90 < found.score < 100
    assert np.shape(found.confusion) == (5, 5) and np.sum(found.confusion) == 3 * 110 - 2
    assert "Beats missed: 2. Beats invented: 2." in found.summary


def test_beats_that_are_all_late_are_counted_and_the_cause_is_suggested(other_zip, hidden, files):
    for record in hidden:
        write(files, record.name, record.beats + 60, record.labels)
    found = library.evaluate(other_zip, files)
    assert found.missed == found.invented == 330 and "a fixed time before or after" in found.summary
    with pytest.raises(library.UserError, match="Give each record's labels by its name"):
        library.evaluate(other_zip, [record.labels for record in hidden])


def test_a_file_without_a_beat_has_them_all_missed(other_zip, files):
    (files / "b1.test").write_bytes(b"\0\0")
    assert library.evaluate(other_zip, files).records["b1"].missed == 110


def test_another_rate_is_taken_from_the_file_or_its_header_and_never_guessed(
    other_zip, other_mirror, files
):
    source = other_mirror / "slowdb/1.0.0"
    shutil.copy(source / "a1.atr", files / "slowdb-a1.test")
    with pytest.raises(library.UserError, match=r"slowdb-a1.test and its like end after 36%"):
        library.evaluate(other_zip, files)
    shutil.copy(source / "a1.hea", files / "slowdb-a1.hea")
    assert library.evaluate(other_zip, files).score == 100
    marks = wfdb.rdann(str(other_mirror / "otherdb/1.0.0/b1"), "atr")
    write(files, "b1", marks.sample, marks.symbol, fs=257)
    assert library.evaluate(other_zip, files).score == 100


def test_the_annotator_is_asked_for_only_where_there_are_several(other_zip, hidden, files):
    write_tree(files, {"b1.dat": bytes(8), "b1.csv": b"1,N", "._b2.test": b"", "a2.qrs": bytes(2)})
    (files / "b2.test").rename(files / "B2.TEST")
    assert library.evaluate(other_zip, files).score == 100
    for record in hidden:
        write(files, record.name, record.beats, "N" * 110, "alln")
    assert "several annotators: alln, test. Choose one with --annotator" in refusal(
        "evaluate", other_zip, files, cwd=files
    )
    (files / "predict.py").touch()
    assert library.evaluate(other_zip, files, annotator="alln").score == 0
    with pytest.raises(library.UserError, match=r"such as b1\.typo\. It has those of alln, test"):
        library.evaluate(other_zip, files, annotator="typo")


UNKNOWN = {"custom_labels": [(42, "z", "mine")]}
NOTED = {"aux_note": ["## made by me", ""]}


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("lacks b2.test", lambda folder: (folder / "b2.test").unlink()),
        ("b2.test is cut short", lambda folder: (folder / "b2.test").write_bytes(b"\4\4\4")),
        ("b2.test is larger", lambda folder: (folder / "b2.test").write_bytes(bytes(4_000_002))),
        ("b2.test has beats outside", lambda folder: write(folder, "b2", [9, 10**6], "NN")),
        ("b2.test has the symbol 'z'", lambda folder: write(folder, "b2", [9], "z", **UNKNOWN)),
        ("b2.test has a note", lambda folder: write(folder, "b2", [0, 9], '"N', **NOTED)),
        (
            "hold no beat",
            lambda folder: [write(folder, p.stem, [9], "+") for p in folder.iterdir()],
        ),
        ("only .atr files", lambda f: [p.rename(p.with_suffix(".atr")) for p in [*f.iterdir()]]),
        ("neither a predict.py nor", lambda folder: [path.unlink() for path in folder.iterdir()]),
    ],
)
def test_an_unusable_folder_is_refused_by_the_files_name(cause, spoil, other_zip, files):
    spoil(files)
    with pytest.raises(library.UserError, match=cause):
        library.evaluate(other_zip, files)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (["N"] * 109, "record b2: it has 110 beats, and the answer has 109 labels"),
        (np.zeros((110, 5)), r"record b2: .* the shape \(110, 5\)"),
        ([*"N" * 109, "A"], "record b2: label 109 is 'A'"),
        (np.zeros(110, int), "record b2: label 0 is '0'"),
        (None, "record b2: .*not iterable"),
        (..., "no labels for record b2"),
    ],
)
def test_unusable_labels_are_refused_by_the_records_name(answer, cause, other_zip, hidden):
    answers = guesses(hidden) | {"b2": answer}
    with pytest.raises(library.UserError, match=cause):
        library.evaluate(other_zip, {name: a for name, a in answers.items() if a is not ...})


def test_annotations_need_no_task_folder_no_source_and_no_isolation(other_zip, files, monkeypatch):
    """The changed judge makes the ZIP's code a stranger's, which would have to be confined."""
    draft = Draft(other_zip)
    draft.judge["evaluator/__init__.py"] = b"1 / 0"
    package = draft.save(files / "a.zip")
    monkeypatch.setenv("BEATFORGE_TASKS", "")
    monkeypatch.setattr("beatforge._judging.judge.obstacle_to_confinement", lambda: "no Linux")
    assert library.evaluate(package, files).score == 100
    with pytest.raises(library.JudgeFault, match="no Linux"):
        library.evaluate(package, LEARNER)


def test_a_holter_tasks_records_have_the_judges_noise(noisy_zip, isolation, monkeypatch):
    monkeypatch.syspath_prepend(PEAKS)
    monkeypatch.delitem(sys.modules, "predict", raising=False)
    solution, records = __import__("predict"), library.records(noisy_zip, "hidden")
    del sys.modules["predict"]
    solution.fit(library.records(noisy_zip, "train"))
    answers = {record.name: solution.detect(record.unmarked()) for record in records}
    found, ran = (library.evaluate(noisy_zip, each) for each in (answers, PEAKS))
    assert found.score == ran.score == score_detections(records, list(answers.values())).score
    assert found.missed == ran.missed > 0 and "noisy signals" in found.notes[1] not in ran.notes
    with pytest.raises(library.UserError, match=r"record \w+: .*not the pair"):
        library.evaluate(noisy_zip, {record.name: record.labels for record in records})


def test_what_has_no_tables_is_refused(heart_zip, other_zip, tmp_path):
    assert "no labelled records" in refusal("evaluate", heart_zip, LEARNER, cwd=tmp_path)
    lone_file = FAMILY / "starter/predict.py"
    assert "Leave it out" in refusal(
        "evaluate", other_zip, lone_file, "--annotator=a", cwd=tmp_path
    )
    with pytest.raises(library.TaskError, match="no labelled records"):
        library.records(heart_zip, "train")


def test_the_researchers_guide_runs(ecg_zip, tmp_path):
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist" / ecg_zip.name).symlink_to(ecg_zip)
    done = warm.in_a_fork(exec, python_examples("guides/researcher.md"), {}, cwd=tmp_path)
    assert "on DS2 (22 records" in done.stdout and "Each record" in done.stdout, done
    assert (tmp_path / "dist/tables.csv").exists()


@pytest.mark.browser
def test_the_page_fits_a_phone_and_a_name_stays_text(other_zip, files):
    write(files, "b1", [9], "V", fs=360)
    library.evaluate(other_zip, files.rename(files.with_name("<i>x")), out=files / "page.html")
    assert "<i>x" not in browser.rendered(files / "page.html")
    browser.require_fit_for_a_phone(files / "page.html")
