"""Parts of one recording are found by the times of their beats, and other recordings are not."""

import numpy as np
import pytest
import wfdb

from beatforge._task.discovery import load_task
from support import COHORT, ECG, SOURCE

shared_recording = load_task(ECG).module("records.overlap").shared_recording


def heart(random, beats=2000):
    drift = np.convolve(random.normal(0, 6, beats), np.ones(9), "same")
    return np.rint(np.cumsum(290 + drift + random.normal(0, 5, beats))).astype(int)


def excerpt(beats, random, rate, length):
    """At another rate, with one beat in a hundred left out."""
    first = random.integers(len(beats) - length)
    part = beats[first : first + length][random.random(length) > 0.01]
    marked = np.rint((part - part[0] + random.uniform(0, 300)) * rate / 360)
    return np.rint(marked * 360 / rate).astype(int)


@pytest.mark.parametrize("seed", range(12))
def test_an_excerpt_is_found_at_any_rate_and_offset(seed):
    random = np.random.default_rng(seed)
    ours, theirs = ({f"{side}{n}": heart(random) for n in range(8)} for side in "ab")
    assert shared_recording(ours, theirs) is None
    theirs["part"] = excerpt(ours["a3"], random, (128, 250, 257, 1000)[seed % 4], 80 + 100 * seed)
    assert shared_recording(ours, {}, theirs) == ("a3", "part")
    assert shared_recording(theirs, ours) == ("part", "a3")


def test_two_parts_that_overlap_are_found_and_two_that_do_not_are_not():
    beats = heart(np.random.default_rng(0))
    assert shared_recording({"a": beats[:1200]}, {"b": beats[900:] - beats[900]})
    assert not shared_recording({"a": beats[:1000]}, {"b": beats[1000:] - beats[1000]})


@pytest.mark.parametrize("pattern", [[300], [200, 400], [300, 300, 180, 420]])
def test_two_hearts_that_beat_like_clocks_are_no_excerpts(pattern):
    beats = np.cumsum(pattern * 300)
    assert shared_recording({"a": beats, "few": beats[:4]}, {"b": beats, "few": beats[:9]}) is None


@pytest.mark.parametrize("premature", [2, 20, 200])
def test_two_paced_hearts_with_some_premature_beats_are_no_excerpts(premature):
    random = np.random.default_rng(premature)

    def paced():
        beats = np.arange(2000) * 360 + random.integers(-1, 2, 2000)
        beats[random.choice(2000, premature, replace=False)] -= 110
        return beats

    assert not any(shared_recording({"a": paced()}, {"b": paced()}) for _ in range(10))


def test_an_excerpt_with_a_part_cut_out_is_found():
    beats = heart(np.random.default_rng(0))
    spliced = np.append(beats[:500], beats[520:1000] - (beats[520] - beats[500]))
    assert shared_recording({"a": beats}, {"b": spliced})


@pytest.mark.real_data
def test_among_the_real_records_only_an_excerpt_is_found():
    random, beats = np.random.default_rng(0), {}
    for record in load_task(COHORT).definition.all_records:
        marks = wfdb.rdann(str(SOURCE / record.database.name / "1.0.0" / record.source_name), "atr")
        at = marks.sample[np.isin(marks.symbol, list("NLRBejnAaJSVErF/fQ?"))]
        beats[record.name] = np.rint(at * 360 / marks.fs).astype(int)
    for name in beats:
        others = {other: each for other, each in beats.items() if other != name}
        assert shared_recording(others, {name: beats[name]}) is None
        part = excerpt(beats[name], random, 250, 700)
        # Much of record 865 is a fast rhythm that is as steady as a pacemaker.
        assert shared_recording({name: beats[name]}, {"part": part}) or name == "865"
