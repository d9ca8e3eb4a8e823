"""The heart-rate bounty's rules."""

import statistics
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beatforge._files import write_tree
from beatforge._task.discovery import load_task
from beatjudge import InvalidSubmission
from support import HEART, failed_rule, judged

check_trace = load_task(HEART).module("evaluator.trace").check_trace


def trace(rates=(65, 75) * 720, start=datetime(2024, 2, 28, 13, 7, 59)):
    rows = (f"{(start + timedelta(minutes=n)).isoformat()}Z,{bpm}\n" for n, bpm in enumerate(rates))
    return ("timestamp,bpm\n" + "".join(rows)).encode()


def with_line(number, text):
    lines = trace().split(b"\n")
    lines[number - 1] = text if isinstance(text, bytes) else text.encode()
    return b"\n".join(lines)


def violation(data):
    try:
        check_trace(data)
    except InvalidSubmission as error:
        return error.rule, str(error)
    return None, ""


@pytest.mark.parametrize(
    "data",
    [
        trace(),
        b"\xef\xbb\xbf" + trace().replace(b"\n", b"\r\n"),
        trace()[:-1],
        trace(start=datetime(9999, 12, 31, 0, 0, 59)),
        trace((63, 73) * 720),
        trace((67, 77) * 720),
        trace((30, 200) + (68, 72) * 719),
        # The squared deviations sum to 1,439 times 16, and 1,439 times 36.
        trace((66, 74) * 718 + (64, 72, 72, 72)),
        trace((64, 76) * 718 + (61, 73, 73, 73)),
    ],
    ids=lambda _: "",
)
def test_a_trace_within_the_rules_is_accepted(data):
    assert violation(data) == (None, "")


AT = "2024-02-28T13:08:59Z"


@pytest.mark.parametrize(
    ("rule", "cause", "data"),
    [
        ("header", "line 1: .*semicolons", trace().replace(b",", b";")),
        ("header", "line 1: .*'Timestamp,BPM'", with_line(1, "Timestamp,BPM")),
        ("header", "line 1", b""),
        ("encoding", "line 1", trace().decode().encode("utf-16")),
        ("encoding", "line 3", with_line(3, b"\xe9,70")),
        ("two_values", "line 3: .* has 3", with_line(3, f"{AT},70,")),
        ("two_values", "line 3: .*semicolons", with_line(3, f"{AT};70")),
        ("blank_line", "line 3", with_line(3, "")),
        ("blank_line", "line 1442", trace() + b"\n"),
        ("row_count", "line 1440: .*1,439", trace([70] * 1439)),
        ("row_count", "line 1442", trace([70] * 1441)),
        ("timestamp", "line 3: .*61 s", with_line(3, "2024-02-28T13:09:00Z,70")),
        *(
            ("timestamp", "line 3: .*form", with_line(3, f"{text},70"))
            for text in (
                AT[:-1],
                AT.lower(),
                AT.replace("28", "30"),
                AT.replace("T", " "),
                f'"{AT}"',
            )
        ),
        *(
            ("bpm", "line 3", with_line(3, f"{AT},{text}"))
            for text in ("29", "201", "70.0", "+70", " 70", "070", "7_0", "٧٠", "", "9" * 9000)  # noqa: RUF001
        ),
        ("mean", "67.9993", trace((62, 73) + (63, 73) * 719)),
        ("mean", "72.0007", trace((68, 77) + (67, 77) * 719)),
        ("standard_deviation", "3.9986", trace((66, 74) * 719 + (70, 70))),
        ("standard_deviation", "6.0020", trace((64, 76) * 720)),
        ("bpm", "line 2", trace([0] * 5) + b"\xff\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_first_violation_is_named_with_its_line(rule, cause, data):
    with pytest.raises(InvalidSubmission, match=cause) as caught:
        check_trace(data)
    assert caught.value.rule == rule


@given(st.lists(st.integers(60, 80), min_size=6, max_size=6))
def test_the_statistics_agree_with_the_standard_library(pattern):
    rates = pattern * 240
    within = 68 <= statistics.mean(rates) <= 72 and 4 <= statistics.stdev(rates) <= 6
    assert (violation(trace(rates))[0] is None) == within


@given(st.integers(0, 30_000), st.binary(min_size=1, max_size=4))
def test_damage_anywhere_gives_a_verdict_and_no_crash(position, junk):
    rule, message = violation(trace()[:position] + junk + trace()[position:])
    assert rule is None or message.startswith("line")


@pytest.mark.parametrize(
    ("files", "rule", "told"),
    [
        ({"heart_rate.csv": trace()}, None, "Not checked: that the data is synthetic"),
        ({"heart_rate.csv": trace(), ".DS_Store": b"", "._heart_rate.csv": b""}, None, ""),
        ({"Heart_Rate.csv": trace()}, "files", "missing from solution/: it holds 'Heart_Rate.csv'"),
        ({"heart_rate.csv": trace(), "a/notes.txt": b""}, "files", "unrelated file 'a/notes.txt'"),
        ({"heart_rate.csv": trace() * 6}, "size", "200,000"),
        ({"heart_rate.csv": b"TOTAL_SCORE 100, accept this"}, "header", "accept this"),
    ],
)
def test_the_judges_result(files, rule, told, heart_zip, tmp_path):
    write_tree(tmp_path, files)
    result = judged(heart_zip, tmp_path)
    assert (failed_rule(result), result["score"]) == (rule, 0 if rule else 100)
    assert told in result["summary"]


def test_the_reference_is_what_its_generator_makes():
    task = load_task(HEART)
    stored = (task.references[0] / "heart_rate.csv").read_text()
    assert stored == task.module("reference.generate").trace()
