"""What a solution may return, and what the judge takes from a worker. No process is started."""

import io
import json

import numpy as np
import pytest

from beatkit import Record
from beatkit._jobs import JOBS
from beatkit._returned import BrokenInterface, joined_labels
from beatkit.detections import Detections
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
        SolutionClient(io.BytesIO(), io.BytesIO(reply)).answer(record)


@pytest.mark.parametrize("kind", [list, tuple, np.array])
@pytest.mark.parametrize("samples", [[], [0, 4999], list(range(70)), list(range(0, 5000, 52))])
def test_any_beats_that_a_heart_could_have_will_do(kind, samples):
    returned = kind(samples), kind(["S"] * len(samples))
    found = Detections.checked(returned, 5000)
    assert (found.samples.tolist(), "".join(found.labels)) == (samples, "S" * len(samples))


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (None, "returned a NoneType, not the pair"),
        ([], r"returned a list of 0, not the pair.*\n.*\(\[\], \[\]\)"),
        (np.zeros((2, 3), int), "returned a ndarray, not the pair"),
        (([1, 2], "NN"), "as its labels, detect returned a str"),
        ((np.zeros((1, 1), int), ["N"]), "as its samples, detect returned an array of shape"),
        (([1, 2], ["N"]), "1 labels for 2 samples"),
        ((np.array([1.0]), ["N"]), "sample 0 is 1.0, not an index"),
        (([True], ["N"]), "sample 0 is True"),
        (([2**70], ["N"]), "sample 0 is 1180"),
        (([1], ["-"]), NO_LABEL),
        (([-1], ["N"]), "beat 0 is at sample -1, outside the signal"),
        (([1, 5000], ["N"] * 2), "beat 1 is at sample 5000, outside .* from 0 to 4999"),
        (([1, 9, 8], ["N"] * 3), "out of order: beat 2 is at 8, which is not after 9"),
        ((np.array([9, 8], np.uint8), ["N"] * 2), "out of order"),
        (([9, 9], ["N"] * 2), "out of order"),
        ((list(range(7, 5000, 51)), ["N"] * 98), "denser than any heart's: .* from sample 7"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_beat_is_dropped_sorted_or_coerced(returned, cause):
    with pytest.raises(BrokenInterface, match=cause):
        Detections.checked(returned, 5000)


@pytest.mark.parametrize(
    ("samples", "labels"),
    [([2, 1], "NN"), ([99], "N"), ([1.0], "N"), ([2**70], "N"), ([1], "NN"), ([1], "-"), (1, "N")],
)
def test_nor_does_the_judge_trust_the_workers_beats(samples, labels):
    record = Record(np.zeros((99, 2), "f4"), ("a", "b"), 360, np.arange(3))
    reply = json.dumps({"value": {"samples": samples, "labels": labels}}).encode()
    with pytest.raises(SolutionLost):
        SolutionClient(io.BytesIO(), io.BytesIO(reply), job=JOBS["holter"]).answer(record)


def test_detect_is_sent_the_signal_and_no_beat():
    record, sent = Record(np.ones((9, 2), "f4"), ("a", "b"), 360, np.arange(3)), io.BytesIO()
    reply = io.BytesIO(b'{"value": {"samples": [4], "labels": "V"}}')
    client = SolutionClient(sent, reply, job=JOBS["holter"])
    assert [each.tolist() for each in client.answer(record)] == [[4], ["V"]]
    header, arrays = sent.getvalue().split(b"\n", 1)
    assert json.loads(header)["beats"] == 0 and arrays == record.signal.tobytes()
