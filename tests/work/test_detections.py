"""How found beats are matched with the reference, and what they score."""

import numpy as np
import pytest
import wfdb
from hypothesis import given
from hypothesis import strategies as st
from wfdb.processing import compare_annotations

from beatkit import Record, score, score_detections
from beatkit.detections import TOLERANCE, Detections, compare, match_beats
from beatkit.holter import MINUTE
from beatkit.tally import Tally
from support import SOURCE


def beats(least_gap):
    gaps = st.lists(st.integers(least_gap, 400), min_size=1, max_size=40)
    return gaps.map(lambda each: np.cumsum(each, dtype=np.int64))


def pairs(reference, detected):
    return {(n, int(p)) for n, p in enumerate(match_beats(reference, detected)) if p >= 0}


def wfdbs_pairs(reference, detected):
    # Its window leaves out its own end.
    found = compare_annotations(reference, detected, TOLERANCE + 1)
    return {(n, int(p)) for n, p in enumerate(found.matching_sample_nums) if p >= 0}


def record_of(labels, conditions=None):
    """With a beat each second."""
    signal = np.zeros((360 * (len(labels) + 1), 2), np.float32)
    at, names = 360 * np.arange(1, len(labels) + 1), np.array(list(labels))
    return Record(signal, ("a", "b"), 360, at, names, conditions=conditions)


@pytest.mark.parametrize(("offset", "partner"), [(-55, -1), (-54, 0), (54, 0), (55, -1)])
def test_a_match_is_within_150_ms(offset, partner):
    assert match_beats(np.array([100]), np.array([100 + offset])).tolist() == [partner]


@given(beats(1), beats(1))
def test_matching_is_one_to_one_and_leaves_no_pair_unmade(reference, detected):
    found = pairs(reference, detected)
    assert len({detection for _, detection in found}) == len(found)
    assert all(abs(reference[beat] - detected[each]) <= TOLERANCE for beat, each in found)
    missed = np.delete(reference, [beat for beat, _ in found])
    invented = np.delete(detected, [each for _, each in found])
    assert (np.abs(missed[:, None] - invented) > TOLERANCE).all()


@given(beats(1), beats(1), st.integers(0, 10**9))
def test_matching_is_the_same_from_either_side_and_at_any_time(reference, detected, later):
    assert pairs(reference + later, detected + later) == pairs(reference, detected)
    assert len(pairs(detected, reference)) == len(pairs(reference, detected))
    assert pairs(reference, reference) == {(n, n) for n in range(len(reference))}


@given(beats(2 * TOLERANCE + 1), beats(1))
def test_matching_is_wfdbs_where_no_detection_is_near_two_beats(reference, detected):
    assert pairs(reference, detected) == wfdbs_pairs(reference, detected)


@pytest.mark.real_data
def test_matching_is_wfdbs_on_real_beats_with_a_detectors_mistakes():
    random, differing, total = np.random.default_rng(0), 0, 0
    for path in sorted((SOURCE / "mitdb/1.0.0").glob("2*.atr")):
        marks = wfdb.rdann(str(path.with_suffix("")), "atr")
        reference = marks.sample[np.isin(marks.symbol, list("NLRAaJSVEFej"))]
        if len(reference):
            found = random.choice(reference, len(reference) * 9 // 10, replace=False)
            found += np.rint(random.normal(0, 15, len(found))).astype(int)
            detected = np.union1d(found, random.integers(reference[-1], size=len(reference) // 5))
            differing += len(pairs(reference, detected) ^ wfdbs_pairs(reference, detected))
            total += len(reference)
    assert total > 50_000 and differing <= total / 10_000


def test_a_score_by_hand():
    first, second = record_of("NSSVVVFQNN"), record_of("NNNN")
    # One S is missed, one V is called S, the F is called V, and a V is invented after the last.
    answer = [*np.delete(first.beats, 1), 3700], list("NSSVVVNNNV")
    result = score_detections([first, second], [answer, ([], [])])
    terms = {"score_S": 2 * 1 / (2 + 2), "score_V": 2 * 2 / (3 + 3), "finding": (0.9 + 0) / 2}
    assert result.terms == pytest.approx(terms)
    assert result.score == round(100 * (0.5 + 2 / 3) / 2 * 0.45, 2)
    assert (result.recall["S"], result.precision["V"]) == pytest.approx((1 / 2, 2 / 3))


@given(st.lists(st.tuples(*[st.text("NSVFQ", min_size=9, max_size=9)] * 2), min_size=1, max_size=4))
def test_with_every_beat_found_the_score_is_that_by_patient(cases):
    records, labels = [record_of(each) for each, _ in cases], [list(each) for _, each in cases]
    answers = [(record.beats + 20, each) for record, each in zip(records, labels, strict=True)]
    by_patient = score([record.labels for record in records], labels, "by_patient")
    assert score_detections(records, answers).score == pytest.approx(by_patient.score, abs=0.011)


def test_leaving_out_the_normal_beats_costs():
    record = record_of("NNNNNNSV")
    assert score_detections([record], [(record.beats, record.labels)]).score == 100
    assert score_detections([record], [(record.beats[-2:], ["S", "V"])]).score == 40
    assert score_detections([record], [([], [])]).score == 0
    with pytest.raises(ValueError, match="out of order"):
        score_detections([record], [(record.beats[::-1], record.labels)])


def test_an_interval_includes_the_finding_of_beats():
    record = record_of("NNNNNNSV")
    answer = Detections(record.beats[-2:], record.labels[-2:])
    tally = Tally.in_order([record] * 30, [answer] * 30, "holter")
    assert tally.interval() == pytest.approx((40, 40))


def test_each_mistake_counts_in_the_condition_of_its_minute():
    record = record_of("NSV" * 40, conditions=("muscle", "clean"))
    samples = np.array([100, *record.beats[record.beats >= MINUTE]])
    answer = Detections.of(samples, ["V", *record.labels[record.beats >= MINUTE]])
    rows = Tally.of([record], {str(record.name): answer}, "holter").conditions()
    found = [(r["condition"], r["score"], r["beats"], r["missed"], r["invented"]) for r in rows]
    assert found == [("clean", 100, 61, 0, 0), ("muscle", 0, 59, 59, 1)]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (([100, 400], ["N"]), "1 labels for 2 samples"),
        (([100.5], ["N"]), "not an index"),
        (([100], ["-"]), "not one of the strings"),
    ],
)
def test_the_library_scores_nothing_that_the_judge_would_refuse(answer, cause):
    record = Record(np.zeros((900, 2)), ("a", "b"), 360, np.array([100]), np.array(["N"]))
    with pytest.raises(ValueError, match=cause):
        score_detections([record], [answer])
    with pytest.raises(ValueError, match=cause):
        compare(record, answer)
