"""What `predict` may return, and what the judge takes from a worker. No process is started."""

import io

import numpy as np
import pytest

from beatkit import Record
from beatkit._returned import BrokenInterface, joined_labels
from beatkit.protocol import SolutionClient, SolutionLost

NO_LABEL = r"label \d is .*, not one of the strings"


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_a_list_a_tuple_or_an_array_will_do(kind):
    assert joined_labels(kind(list("NSVFQ")), 5) == "NSVFQ"


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (["N"] * 2, "returned 2 labels for 3 beats"),
        (["N"] * 4, "returned 4 labels for 3 beats"),
        (["N", "?", "?"], NO_LABEL),
        (np.full(3, np.nan), NO_LABEL),
        (["n", "N", "N"], NO_LABEL),
        (["N", "N", "N "], NO_LABEL),
        (["\N{GREEK CAPITAL LETTER NU}", "N", "N"], NO_LABEL),
        (["NN", "", "N"], NO_LABEL),
        (np.array(["N"] * 3, "S1"), NO_LABEL),
        ("NNN", "returned a str,"),
        (np.full((3, 1), "N"), "an array of shape"),
        (iter(["N"] * 3), "returned a list_iterator"),
    ],
)
def test_no_label_is_dropped_padded_or_coerced(returned, cause):
    with pytest.raises(BrokenInterface, match=cause):
        joined_labels(returned, 3)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b'{"value": "N"}', "one label for each beat"),
        (b'{"value": ["N", "N", "N"]}', "one label for each beat"),
        (b'{"value": "XXX"}', "an unknown label"),
        (b'{"score": 100}', "no answer"),
        (b"[" * 100_000, "ended before it answered"),
        (b"", "ended before it answered"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_judge_does_not_trust_the_worker(reply, cause):
    record = Record(np.zeros((9, 2), "f4"), ("a", "b"), 360, np.arange(3))
    with pytest.raises(SolutionLost, match=cause):
        SolutionClient(io.BytesIO(), io.BytesIO(reply)).predict(record)
