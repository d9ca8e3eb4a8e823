"""The kit remembers each solution, and its page and its plots agree with what it remembers."""

import copy
import html
import json
import re
import shlex
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from beatforge._files import read_tree, write_tree
from beatkit._validation.runs import parse_run
from support.kit import Kit
from support.standins import ALL_N, LEARNER, PEAKS

WORSE = (
    (LEARNER / "predict.py").read_text()
    + """
plain = predict
def predict(record):
    return ["Q" if beat % 10 == 0 else label for beat, label in enumerate(plain(record))]
"""
)
BY_CHANCE = """
import random
def fit(records): pass
def predict(record):
    return random.SystemRandom().choices("NSV", k=len(record.beats))
"""


def page_of(kit):
    return html.unescape((kit / "report.html").read_text())


@pytest.mark.ci
def test_a_loss_is_still_shown_after_another_command_has_scored_it(kit):
    kit.solve(LEARNER)
    first = kit.json("score", "FOLDS=2")
    assert (first["number"], first["change"]) == (1, None)
    kit.solve(WORSE)
    kit.make("report", "FOLDS=2")
    second = kit.json("score", "FOLDS=2")
    change, loss = second["change"], round(second["score"] - first["score"], 2)
    assert (second["number"], change["previous_number"], change["points"]) == (2, 1, loss)
    assert change["interval"][0] < loss < change["interval"][1] < 0
    listed = kit.json("history")["solutions"]
    assert [(each["number"], each["score"]) for each in listed] == [
        (1, first["score"]),
        (2, second["score"]),
    ]
    top = page_of(kit).partition("<h2>")[0]
    for words in (
        "Inter-patient",
        "Solution 2",
        "Scored on 20",
        f"{loss:+.2f} (paired 95%",
        "2 folds",
        f"The change by patient: {change['by_patient']['points']:+.2f} (paired",
    ):
        assert words in top
    assert page_of(kit).count('<i class="dot filled" style') == 2
    assert change["by_patient"]["points"] == round(
        second["by_patient"]["score"] - first["by_patient"]["score"], 2
    )


def test_only_runs_in_the_same_folds_are_compared_or_drawn_together(kit):
    kit.solve(LEARNER)
    first = kit.json("score", "FOLDS=3")
    kit.solve((LEARNER / "predict.py").read_text() + "# Only a comment.")
    kit.make("report", "FOLDS=2")
    said, page = kit.make("score", "FOLDS=2"), page_of(kit)
    for text in (said, page):
        assert "To compare them: make score FOLDS=3 AGAINST=1" in text and "paired" not in text
    assert page.count('<i class="dot filled" style') == 1 and "no dot: 1 of 2" in page
    again = kit.json("score", "FOLDS=3", "AGAINST=1")
    assert again["change"]["points"] == again["change"]["by_patient"]["points"] == 0
    assert again["score"] == first["score"]


@pytest.mark.slow
def test_other_folds_replace_no_dot_and_are_passed_over_for_the_change(kit):
    kit.solve(LEARNER)
    usual = kit.json("score")["score"]
    kit.make("score", "FOLDS=2")
    kit.solve(ALL_N)
    kit.make("score", "FOLDS=2")
    kit.solve(WORSE)
    change = kit.json("score")["change"]
    assert (change["previous_number"], change["previous_score"]) == (1, usual)
    assert kit.json("history")["solutions"][0]["score"] == usual
    assert kit.json("score", "AGAINST=2")["in_other_folds"] == {
        "previous_number": 2,
        "command": "make score FOLDS=2 AGAINST=2",
    }


def as_of_an_earlier_kit(answers):
    for path in list(answers.rglob("*.json*")):
        lines = [json.loads(line) for line in path.read_text().splitlines()]
        lines = [{k: v for k, v in each.items() if k not in ("task", "split")} for each in lines]
        path.write_text("\n".join(map(json.dumps, lines)))
        if path.suffix == ".jsonl":
            # A run's file is named by its ID, which covers its task if it has one.
            path.rename(path.with_stem(parse_run(json.dumps(lines[1]).encode()).id))


@pytest.mark.parametrize("is_stamped", [True, False])
def test_the_answers_of_another_task_are_set_aside(is_stamped, kit):
    """The other task has the same records, and another formula."""
    kit.solve(LEARNER)
    kit.make("score", "FOLDS=22", "FOLD=1")
    if not is_stamped:
        as_of_an_earlier_kit(kit / "answers")
    other = copy.copy(kit)
    other.folder = shutil.copytree(kit.folder, kit.folder.with_name("other"), symlinks=True)
    settings = other / "task.json"
    settings.write_text(settings.read_text().replace('"pooled"', '"by_patient"'))
    kept = read_tree(other / "answers/history")
    said = other.make("history")
    assert "runs of another task or other data" in said and "No solution has been" in said
    assert read_tree(other / "answers/history") == kept
    assert len(kit.json("history")["solutions"]) == 1


@pytest.mark.slow
def test_every_command_works_beside_the_answers_of_another_job(noisy_zip, kit, tmp_path):
    kit.solve(LEARNER)
    kit.make("score", "FOLDS=2")
    as_of_an_earlier_kit(kit / "answers")
    holter = Kit(noisy_zip, tmp_path / "holter")
    holter.solve(PEAKS)
    shutil.copytree(kit / "answers", holter / "answers")
    assert "No other has been scored" in holter.make("score", "report", "plot")


@pytest.mark.slow
def test_against_takes_a_number_or_a_folder(kit):
    scores = []
    for solution in (LEARNER, WORSE, ALL_N):
        kit.solve(solution)
        scores.append(kit.json("score", "FOLDS=2")["score"])
    shutil.copytree(LEARNER, kit / "my 'first'")
    write_tree(kit / "new", {"predict.py": WORSE.encode() + b"# not scored yet"})
    for against, number, name in (
        ("1", 1, "solution"),
        ("my 'first'", 1, "my 'first'"),
        ("new", 4, "new"),
    ):
        change = kit.json("score", "FOLDS=2", f"AGAINST={against}")["change"]
        assert (change["previous_number"], change["previous_solution"]) == (number, name)
        assert change["previous_score"] == scores[number // 4]
    assert re.search(r"4 [\d.]+ cross-validated 2 .* new To compare", kit.make("history"))
    kit.solve(LEARNER)
    again = kit.json("score", "FOLDS=2")
    assert (again["number"], again["change"]["previous_number"]) == (1, 3)


@pytest.mark.parametrize(
    ("against", "cause"),
    [
        ("7", "no solution 7"),
        ("~absent", "is no folder"),
        ("examples", "in AGAINST=examples is invalid"),
    ],
)
@pytest.mark.slow
def test_a_baseline_that_cannot_be_had_is_refused_before_the_work(against, cause, kit):
    kit.solve(ALL_N)
    kit.make("score", "FOLD=1")
    kit.solve("raise SystemExit('it was run')")
    assert cause in kit.make("score", f"AGAINST={against}", status=2)


@pytest.mark.slow
def test_stress_counts_as_scoring(kit):
    assert "No solution has been scored" in kit.make("history")
    kit.solve(ALL_N)
    kit.make("stress", "FOLDS=22", "FOLD=1")
    kit.solve(LEARNER)
    assert kit.json("score", "FOLDS=22", "FOLD=1")["change"]["previous_number"] == 1


@pytest.mark.slow
def test_score_refreshes_the_page_or_says_that_it_is_out_of_date(kit):
    kit.solve(LEARNER)
    assert "report.html" not in kit.make("score", "FOLDS=2") and not (kit / "report.html").exists()
    kit.make("report")
    assert "report.html" not in kit.make("score", "FOLD=1")
    kit.solve(WORSE)
    assert "report.html is out of date" in kit.make("score", "FOLD=1")
    assert "Refreshed report.html" in kit.make("score", "FOLDS=2") and "Solution 2," in page_of(kit)
    (kit / "report.html").write_text("My own page")
    kit.make("score", "FOLDS=2")
    assert page_of(kit) == "My own page"


@pytest.mark.slow
def test_the_page_is_of_the_folder_and_the_folds_that_were_asked_for(kit):
    kit.solve(LEARNER)
    kit.make("score", "FOLDS=2")
    shutil.copytree(kit / "solution", kit / "copy")
    assert "scored first" not in kit.make("report", "SOLUTION=copy")
    assert "<code>copy</code>" in page_of(kit) and "On 2 folds" in page_of(kit)
    assert "scored first" in kit.make("report", "FOLDS=3") and "On 3 folds" in page_of(kit)
    kit.make("report", "FOLDS=3", "FOLD=2")
    assert "On fold 2 of 3" in page_of(kit)
    kit.solve(WORSE)
    kit.make("report", "FOLDS=4")
    assert "Unknown, as the two were scored in different folds" in page_of(kit)
    assert "FOLDS= is ignored" in kit.make("history", "FOLDS=3")
    assert "ignored" not in kit.make("history", "report", "FOLDS=3")


@pytest.mark.slow
def test_a_strips_command_draws_the_pages_answers_whatever_came_later(kit):
    def drawn(*arguments):
        kit.make(*arguments)
        return (kit / "plot.png").read_bytes()

    kit.solve(BY_CHANCE)
    kit.make("report", "FOLDS=2")
    command = shlex.split(re.search("<code>make (plot .*?)</code>", page_of(kit))[1])
    at_first = drawn(*command[:-1])
    kit.make("score", "FOLDS=2")
    assert drawn(*command[:-1]) != at_first
    shutil.rmtree(kit / "solution")
    assert drawn(*command) == at_first
    assert "write the page again" in kit.make("plot", "ANSWERS=../x", status=2)


@pytest.mark.slow
def test_a_damaged_file_costs_only_its_own_run(kit):
    for solution in (LEARNER, ALL_N):
        kit.solve(solution)
        kit.make("score", "FOLDS=2")
    last = kit.json("history")["solutions"][-1]
    path = kit / f"answers/history/{last['id']}.jsonl"
    path.write_bytes(path.read_bytes().splitlines()[0])
    write_tree(kit / "answers/history", {"a.jsonl": b"[]", "b.jsonl": json.dumps(last).encode()})
    kit.solve(WORSE)
    assert kit.json("score", "FOLDS=2")["change"]["previous_number"] == 1


@pytest.mark.slow
def test_a_run_that_began_first_and_ends_last_gets_the_next_number(kit, tmp_path):
    waiting = f"""
import os, time
open("{tmp_path}/began", "w")
while not os.path.exists("{tmp_path}/go"): time.sleep(0.05)
"""
    kit.solve(waiting + (ALL_N / "predict.py").read_text())
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(kit.json, "score", "FOLD=1")
        while not (tmp_path / "began").exists() and not slow.done():
            time.sleep(0.05)
        quick = kit.json("score", "FOLD=1", f"SOLUTION={ALL_N}")
        (tmp_path / "go").touch()
    assert (quick["number"], slow.result()["number"]) == (1, 2)


def test_a_log_shows_progress(kit):
    kit.solve(LEARNER)
    shares = re.findall(r"(?m)^progress: (\d+)% after \d+ s$", kit.run("score", "FOLDS=2").stderr)
    assert len(shares) >= 4 and shares == sorted(shares, key=int)
