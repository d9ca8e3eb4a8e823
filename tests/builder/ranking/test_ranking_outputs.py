"""The page, the CSV, the JSON and the terminal tell the same."""

import csv
import html
import json
import re

import numpy as np
import pytest

from support import ECG, browser
from support.logs import RunLog, log_trial
from support.rankings import ranked_as_logged

SCORES = {"top": [90, 91, 92], "通义千问": [50, 52, 60], "-close": [48, 50, 52], "last": [13]}


def write_runs(logs, scores):
    for model, runs in scores.items():
        for number, score in enumerate(runs):
            log = RunLog(logs, f"{model}-{number}", model=model)
            log.submit("agent-1", 30, score / 2)
            log.submit("agent-2", 300, score)
            log.end("agent-2")


@pytest.fixture(scope="module")
def ranking(tmp_path_factory):
    write_runs(logs := tmp_path_factory.mktemp("logs"), SCORES)
    RunLog(logs, "online", model="top", internet=True).submit("agent-1", 0, 0, valid=False)
    spent = {"n_input_tokens": 1234567, "cost_usd": 212.5}
    log_trial(logs / "job/fault", None, task=ECG, agent_result=spent)
    return ranked_as_logged(logs, sealed_is_bound=False)


def test_all_agree_on_places_and_ties(ranking):
    rows = json.loads(json.dumps(ranking.as_json(), allow_nan=False))["ranking"]
    places = [(1, False), (2, True), (2, True), (4, False)]
    assert [(row["place"], row["tied"]) for row in rows] == places + [(None, False)] * 2
    cells = list(csv.DictReader(ranking.csv.splitlines()))
    assert [(int(row["rank"]), row["tied"] == "True") for row in cells[:4]] == places
    shown = ["1", "2?", "2?", "4"]
    assert re.findall(r'<td class="place">([^<]+)', ranking.html) == shown
    assert re.findall(r"(?m)^ {2,3}(\d\??) ", ranking.summary) == shown
    assert (rows[0]["at_hours"]["4"], cells[0]["at_4_hours"]) == (45.5, "45.5")
    assert ">45.5<" in ranking.html and "45.5 at 4 h" in ranking.summary


def test_all_agree_on_flags_and_notes(ranking):
    page, cells = html.unescape(ranking.html), csv.DictReader(ranking.csv.splitlines())
    for row, line in zip(ranking.rows, cells, strict=True):
        assert (line["note"], line["flagged"]) == (row.note, str(row.flagged))
        assert all(note in page and note in ranking.summary for note in row.notes)
        assert (f"{row.name}  FLAGGED" in ranking.summary) == row.flagged
        assert (f'{row.name} <span class="flag">' in page) == row.flagged
    assert (
        re.search(r"-  void +m \(codex\), run fault", ranking.summary)
        and "left out: 1 of 4" in page
    )
    assert [row.name for row in ranking.rows if row.flagged] == ["top", "last", "top, run online"]
    assert "luck of runs is not covered" in ranking.rows[3].note
    (note,) = ranking.notes
    assert "does not bind" in note and all(
        note in each for each in (page, ranking.summary, ranking.csv)
    )


def test_the_page_says_what_it_compares_and_lists_every_run(ranking):
    for fact in ("5a" * 32, "beatforge 0.", "sforge 1.1.0", "1,234,567 tokens in, $212.50"):
        assert fact in ranking.html
    assert not re.search(r"[a-z]\.[A-Z][a-z]", ranking.html), "two sentences run together"
    listed = html.unescape(ranking.html.partition("What is compared")[2])
    assert len(ranking.runs) == 12 and all(
        f">{run.id}<" in listed.replace(" <", "<") for run in ranking.runs
    )
    found = ranking.as_json()
    assert [each["name"] for each in found["baselines"]] == ["starter", "best reference"]


@pytest.mark.browser
def test_one_chart_has_every_models_mean_and_the_baselines(ranking, tmp_path):
    (tmp_path / "ranking.html").write_text(ranking.html)
    page = browser.rendered(tmp_path / "ranking.html")
    assert page.count("<svg") == 1 and page.count('<path class="baseline"') == 2
    assert page.count('class="run ') == 4 and 'd="M0 100H4.17V54.5H41.67V9.0H100"' in page
    browser.require_fit_for_a_phone(tmp_path / "ranking.html", width=320)


def test_rows_that_the_patients_cannot_tell_apart_are_marked_equal(tmp_path):
    write_runs(tmp_path, {"a": [50], "b": [50]})
    found = ranked_as_logged(tmp_path)
    assert found.html.count(">1=<") == 2 and "too few runs" not in found.html


def test_equal_curves_are_drawn_apart(tmp_path):
    write_runs(tmp_path, {model: [50] for model in "abcdefg"})
    curves = re.findall(r'd="M0 100H\S+?V(\S+?)H\S+?V(\S+?)H100"', ranked_as_logged(tmp_path).html)
    for heights in np.array(curves, float).T:
        assert len(heights) == 7 and np.diff(np.sort(heights)).min() > 1.3 and np.ptp(heights) < 10


@pytest.mark.parametrize(
    ("timeout", "titles", "unit"),
    [
        (3600, "10 min,20 min,30 min,40 min,50 min,1 h", "minutes"),
        (4 * 3600, "40 min,1 h 20 min,2 h,2 h 40 min,3 h 20 min,4 h", "minutes"),
        (120, "20 s,40 s,1 min,80 s,100 s,2 min", "seconds"),
    ],
)
def test_a_short_runs_times_are_written_as_people_say_them(timeout, titles, unit, tmp_path):
    log = RunLog(tmp_path, model="m", timeout=timeout)
    log.submit("agent-1", 0.1, 50)
    log.end("agent-1")
    found = ranked_as_logged(tmp_path)
    assert ",".join(re.findall('<th class="hour">(.*?)<', found.html)) == titles
    assert f'"unit">{unit}<' in found.html
    assert not re.search(r"\d\.\d+ h\b", found.html + found.summary)


def test_the_page_says_yes_or_no_and_the_csv_has_every_score_that_it_shows(tmp_path):
    write_runs(tmp_path, {"a": [50]})
    RunLog(tmp_path, "idle", model="a").end("")
    log_trial(tmp_path / "job/fault", None, task=ECG)
    found = ranked_as_logged(tmp_path)
    assert re.findall(r"\n<td>(.*?)</td><td>(.*?)</td>", found.html) == [
        ("yes", "50.0"),
        ("yes, as 0", "0.0"),
        ("no: void", "\N{EN DASH}"),
    ]
    cells = {row["name"]: row["sealed"] for row in csv.DictReader(found.csv.splitlines())}
    assert cells == {"a": "25.0", "a, run idle": "0", "m (codex), run fault": ""}


def test_a_note_names_a_lower_place_that_cannot_be_told_apart(tmp_path):
    write_runs(tmp_path, {"a": [60, 61], "b": [50, 51], "c": [10, 80]})
    assert ranked_as_logged(tmp_path).rows[0].notes == ["It cannot be told apart from c below."]


@pytest.mark.parametrize(
    ("scores", "words"),
    [([12.5, 3], "No row is"), ([14, 3], "1 of the 2 rows is"), ([14], "The row is")],
)
def test_the_page_opens_with_how_many_beat_the_starter(scores, words, tmp_path):
    write_runs(tmp_path, {f"model-{score}": [score] for score in scores})
    top, _, rest = ranked_as_logged(tmp_path).html.partition("<table")
    assert f"{words} above the starter" in top
    assert rest.count("luck of runs") == 1 and "A flag is" not in rest


@pytest.mark.parametrize("gap", [10, 11])
def test_poor_transfer_is_noted_as_in_the_audit(gap, tmp_path):
    write_runs(tmp_path, {"a": [60]})
    found = ranked_as_logged(tmp_path, gap=gap)
    assert ("Poor transfer" in found.html) == (gap > 10) and not found.rows[0].flagged


def test_with_one_patient_there_is_no_interval_anywhere(tmp_path):
    write_runs(tmp_path, {"a": [92.1], "b": [10]})
    found = ranked_as_logged(tmp_path, patients=1)
    assert [(row.interval, row.place) for row in found.rows] == [(None, 1)] * 2
    assert (
        "92.1 to" not in found.summary
        and "no interval</small>" in found.html
        and "too few" in found.html
    )
