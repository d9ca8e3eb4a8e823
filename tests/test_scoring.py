"""The score, against scikit-learn's metrics and de Chazal's published matrix."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_recall_fscore_support

from beatforge._task import load_task
from beatkit import score
from beatkit.scoring import score_confusions
from support import ECG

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


def test_de_chazals_ec57_figures():
    assert load_task(ECG).module("audit.statistics").ec57(DE_CHAZAL) == {
        "SVEB": {"sensitivity": 75.9, "positive_predictivity": 38.5},
        "VEB": {"sensitivity": 77.7, "positive_predictivity": 81.9},
    }


def test_the_score_runs_from_0_to_100():
    labels = list("NSVF") * 10
    assert score([labels], [labels]).score == 100
    assert str(score([labels], [["Q"] * 40]).score) == "0.0"


@pytest.mark.parametrize("predicted", [["N"], ["N", "n"], ["N", "NN"], ["N", 1]])
def test_unusable_labels_are_refused(predicted):
    with pytest.raises(ValueError, match="labels"):
        score([["N", "N"]], [predicted])
