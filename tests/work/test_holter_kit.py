"""The kit's commands on a Holter task, and honest scores for shipped weights."""

import json
import re
import sys

import pytest

from beatkit import holter
from support import browser, run
from support.standins import HOLTER_STARTER

TRAINING = """
import json, sys
import beatkit
for fold in sys.argv[1:]:
    records = beatkit.load_training() if fold == "all" else beatkit.hold_out(int(fold))[0]
    memory = {str(len(r.signal)): [r.beats.tolist(), r.labels.tolist()] for r in records}
    with open(f"solution/{fold}.weights", "w") as file:
        json.dump(memory, file)
    beatkit.note_training(f"solution/{fold}.weights", records)
"""
# Perfect on the records that its weights have seen, and useless on any other.
BY_HEART = """
import glob, json
memory = {k: v for path in glob.glob("*.weights") for k, v in json.load(open(path)).items()}
def detect(record):
    return tuple(memory.get(str(len(record.signal)), ([], [])))
"""


def train(kit, *folds, solution=BY_HEART):
    kit.solve(solution)
    run(sys.executable, "-c", TRAINING, *folds, cwd=kit.folder)


@pytest.mark.ci
def test_score_report_and_plot_show_each_condition(noisy_kit):
    found = noisy_kit.json("score", "FOLDS=2")
    rows = {row["condition"]: row for row in found["conditions"]}
    assert list(rows) == list(holter.CONDITIONS) and found["standing"] == "cross-validated"
    assert rows["clean"]["score"] > found["score"] > rows["heavy_motion"]["score"]
    assert sum(row["beats"] for row in rows.values()) == 5 * 450
    assert sum(row["missed"] for row in rows.values()) == sum(r[-1] for r in found["confusion"])
    noisy_kit.make("report", "plot")
    page, heavy = (noisy_kit / "report.html").read_text(), rows["heavy_motion"]
    assert f"heavy_motion <small>{heavy['missed']} missed, {heavy['invented']} invented" in page
    costs = re.findall(r"</small></th><td>([\d.]+)</td>", page)
    assert len(costs) == 6 and costs == sorted(costs, key=float, reverse=True) != ["0.0"] * 6
    assert "; noise: electrode motion at 0 dB; " in page and "; normal beat" in page
    assert "N missed <small>" in page and " invented <small>" in page and "By patient" not in page
    assert (noisy_kit / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_starter_passes_check_and_a_disordered_answer_does_not(noisy_kit):
    noisy_kit.solve(HOLTER_STARTER)
    assert "OK: valid" in noisy_kit.make("check")
    noisy_kit.solve("def detect(record): return [9, 8], ['N', 'N']")
    for command in ("check", "score"):
        assert "out of order: beat 1 is at 8" in noisy_kit.make(command, status=2)


@pytest.mark.slow
def test_stress_tries_each_condition_throughout(noisy_kit):
    rows = {row["condition"]: row for row in noisy_kit.json("stress", "FOLD=1")["conditions"]}
    assert rows["as in make score"]["score"] == noisy_kit.json("score", "FOLD=1")["score"]
    assert rows["clean throughout"]["lost"] < 0 < rows["heavy_motion throughout"]["lost"]
    assert rows["another draw of the noise"]["lost"] != 0 == rows["gain doubled"]["lost"]


@pytest.mark.browser
def test_the_report_in_a_browser(noisy_kit):
    noisy_kit.make("report")
    page = browser.rendered(noisy_kit / "report.html")
    assert set(re.findall(r'href="#(.*?)"', page)) == set(re.findall(r' id="(.*?)"', page))
    browser.require_fit_for_a_phone(noisy_kit / "report.html")


def test_weights_are_scored_only_on_records_that_they_never_saw(noisy_kit):
    train(noisy_kit, "2", "4", "all")
    found = noisy_kit.json("score")
    assert (found["standing"], found["score"], found["caveat"]) == ("held-out", 0, None)
    assert [len(fold["records"]) for fold in found["folds"]] == [1, 1]
    said = noisy_kit.make("score", "FOLD=1", "AGAINST=1")
    assert "counting only these records" in said and "too few S beats" in said
    for note in (noisy_kit / "solution").glob("*.trained-on.json"):
        note.unlink()
    found = noisy_kit.json("score", "FOLDS=2")
    assert (found["standing"], found["score"]) == ("training", 100)
    assert "beatkit.hold_out" in found["caveat"]


@pytest.mark.slow
def test_plot_shows_a_record_that_the_weights_never_saw_or_says_so(noisy_kit):
    train(noisy_kit, "5")
    (held_out,) = noisy_kit.json("score")["folds"][0]["records"]
    seen = "a1" if held_out != "a1" else "a2"
    assert "warning" not in noisy_kit.make("plot")
    assert f"were trained on record {seen}" in noisy_kit.make("plot", f"RECORD={seen}")


@pytest.mark.slow
def test_weights_that_saw_every_record_get_no_held_out_score(noisy_kit):
    train(noisy_kit, "all")
    assert "trained on every one of these records" in noisy_kit.make("score")


@pytest.mark.slow
def test_a_file_without_a_note_beside_noted_weights_is_named(noisy_kit):
    train(noisy_kit, "1")
    (noisy_kit / "solution/more.weights").write_text("{}")
    found = noisy_kit.json("score")
    assert found["standing"] == "unproven" and "'more.weights'" in found["caveat"]


@pytest.mark.slow
def test_a_solution_that_needs_all_its_weights_is_told_why_one_is_gone(noisy_kit):
    train(noisy_kit, "1", "2", solution="open('1.weights'), open('2.weights')" + BY_HEART)
    assert "load whichever weights it finds" in noisy_kit.make("score", status=2)


@pytest.mark.parametrize(
    ("name", "content", "arguments", "cause"),
    [
        ("1.weights", "{}", [], "has changed since its training was noted"),
        ("1.weights.trained-on.json", "[", [], "has a damaged"),
        ("1.weights.trained-on.json", json.dumps({"format_version": 2}), [], "has a damaged"),
        ("notes.md", "", ["FOLDS=3"], "leave out FOLDS="),
        ("notes.md", "", ["FOLD=4"], "from 1 to 1, as the solution's .trained-on.json files"),
    ],
)
def test_a_note_that_does_not_fit_is_refused(name, content, arguments, cause, noisy_kit):
    train(noisy_kit, "1")
    (noisy_kit / "solution" / name).write_text(content)
    assert cause in noisy_kit.make("score", *arguments, status=2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("hold_out(0)", "no fold 0: choose from 1 to 5"),
        ("note_training('Makefile', [beatkit.load_training()[0].hidden()])", "has the name None"),
        ("note_training('Makefile', iter([]))", "give the records as a list"),
    ],
)
def test_the_library_refuses_what_would_make_a_false_note(call, cause, noisy_kit):
    code = f"import beatkit; beatkit.{call}"
    assert cause in run(sys.executable, "-c", code, cwd=noisy_kit.folder, status=1).stderr
