"""The score, against scikit-learn's metrics and de Chazal's published matrix."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beatkit import score
from beatkit.scoring import score_confusions

DE_CHAZAL = np.array(
    [
        [38444, 1904, 303, 3509, 98],
        [173, 1395, 252, 16, 1],
        [117, 321, 2504, 176, 103],
        [33, 1, 7, 347, 0],
        [4, 0, 3, 0, 0],
    ]
)
label = st.sampled_from("NSVFQ")
runs = st.lists(st.tuples(label, label, st.integers(1, 14)), max_size=7)
record = runs.map(lambda rs: np.array([("N", "N")] + [(a, b) for a, b, n in rs for _ in range(n)]))


@given(st.lists(record, min_size=1, max_size=9))
def test_the_score_agrees_with_scikit_learn(records):
    # Here, or every worker would spend two seconds on it.
    from sklearn.metrics import f1_score, precision_recall_fscore_support

    result = score([r[:, 0] for r in records], [r[:, 1] for r in records])
    scored = [r[r[:, 0] != "Q"] for r in records]
    precision, recall, f1, _ = precision_recall_fscore_support(
        *np.vstack(scored).T, labels=list("NSVF"), zero_division=0
    )
    by_record = sorted(
        f1_score(*r.T, labels=common, average="macro", zero_division=0)
        for r in scored
        if (common := [c for c in "NSVF" if (r[:, 0] == c).sum() >= 10])
    )
    terms = [
        f1.mean(),
        f1[1:].mean(),
        np.prod(recall[1:] + 0.01) ** (1 / 3) - 0.01,
        np.mean(by_record[: math.ceil(len(by_record) / 4)] or 0),
    ]
    assert list(result.terms.values()) == pytest.approx(terms, abs=1e-9)
    assert result.score == pytest.approx(np.dot([35, 35, 15, 15], terms), abs=0.00501)
    for ours, theirs in ((result.f1, f1), (result.recall, recall), (result.precision, precision)):
        assert list(ours.values()) == pytest.approx(theirs)


def test_de_chazals_matrix():
    terms = score_confusions([DE_CHAZAL]).terms
    assert [round(value, 4) for value in terms.values()][:3] == [0.5976, 0.4881, 0.8083]


def test_the_score_runs_from_0_to_100():
    labels = list("NSVF") * 10
    assert score([labels], [labels]).score == 100
    assert str(score([labels], [["Q"] * 40]).score) == "0.0"


@pytest.mark.parametrize("predicted", [["N"], ["N", "n"], ["N", "NN"], ["N", 1]])
def test_unusable_labels_are_refused(predicted):
    with pytest.raises(ValueError, match="labels"):
        score([["N", "N"]], [predicted])


def by_patient(records):
    return score([r[:, 0] for r in records], [r[:, 1] for r in records], "by_patient")


@given(st.lists(record, min_size=1, max_size=9))
def test_the_by_patient_score_is_its_definition(records):
    scored = [r[np.isin(r[:, 0], list("NSV"))] for r in records]
    expected = []
    for c in "SV":
        mentions = [(r == c).sum() for r in scored]
        weights = [m / (m + 20) for m in mentions]
        f1s = [
            2 * (r == c).all(axis=1).sum() / max(m, 1)
            for r, m in zip(scored, mentions, strict=True)
        ]
        expected.append(np.average(f1s, weights=weights) if any(weights) else 0)
    result = by_patient(records)
    assert [result.terms["score_S"], result.terms["score_V"]] == pytest.approx(expected)
    assert result.score == pytest.approx(50 * sum(expected), abs=0.00501)
    reference, predicted = np.vstack(scored).T
    for c in "SV":
        hits = ((reference == c) & (predicted == c)).sum()
        assert result.recall[c] == hits / max((reference == c).sum(), 1)
        assert result.precision[c] == hits / max((predicted == c).sum(), 1)


@given(st.lists(record, min_size=1, max_size=5), st.randoms(use_true_random=False))
def test_correcting_a_label_never_lowers_the_by_patient_score(records, random):
    wrong = [(r, n) for r in records for n in np.flatnonzero(r[:, 0] != r[:, 1])]
    before = by_patient(records)
    for labels, position in random.sample(wrong, min(len(wrong), 20)):
        labels[position, 1] = labels[position, 0]
        after = by_patient(records)
        assert after.score >= before.score
        assert all(after.terms[name] >= before.terms[name] - 1e-12 for name in after.terms)
        before = after


def test_by_patient_all_n_scores_0_and_the_truth_100():
    labels = list("NSVFQ") * 10
    assert score([labels], [["N"] * 50], "by_patient").score == 0
    assert score([labels, ["N"]], [labels, ["N"]], "by_patient").score == 100
