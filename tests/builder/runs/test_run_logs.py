"""Finding and reading sforge's runs, and what is said of them."""

import shutil

import pytest

from beatforge import UserError
from beatforge._files import write_tree
from beatforge._runs.report import report_on
from beatforge._runs.search import runs_in
from support import ECG
from support.logs import RunLog
from support.rankings import RULES, audited_entrant
from support.standins import ALL_N, LEARNER


def report_of(target, rescored):
    entrant = audited_entrant(target)
    return report_on(entrant.run, entrant.standing, rescored, RULES[0])


def test_a_run_gives_each_new_best_in_order_of_time_from_any_level(tmp_path):
    log = RunLog(tmp_path / "project/logs")
    rounds = [("agent-1", 20), ("auto-1", 30), ("agent-2", 30), ("agent-3", None), ("agent-10", 31)]
    for minute, (name, score) in enumerate(rounds):
        folder = log.submit(name, minute, score)
    log.submit("agent-11", 9, 99, valid=False)
    copies = [shutil.copytree(f, tmp_path / f"copy{n}") for n, f in enumerate(folder.parents[:3])]
    for target in (*folder.parents[:6], *copies):
        bests = audited_entrant(target).submissions
        assert [best.name for best in bests] == ["agent-1", "auto-1", "agent-10"]
    alone = audited_entrant(folder)
    assert alone.run is None and alone.submissions[0].path == folder / "submission.tar.gz"


def test_a_solution_with_folders_named_like_logs_is_a_solution(tmp_path):
    write_tree(
        tmp_path, {"predict.py": b"", "runs/a/events": b"", "logs/x": b"", "submissions/a": b""}
    )
    for target in (tmp_path, ALL_N):
        assert audited_entrant(target).submissions[0].path == target


def test_runs_are_found_however_they_were_gathered(tmp_path):
    for logs in ("mon/logs", "old/tue/logs"):
        RunLog(tmp_path / logs, logs[:3]).submit("agent-1", 0, 20)
    RunLog(tmp_path / "mon/logs", "other", "another_task")
    shutil.copytree(tmp_path / "mon/logs/runs/mon" / ECG, tmp_path / "copies/renamed")
    assert [run.id for run in runs_in(tmp_path, ECG)] == ["renamed", "mon", "old"]


def test_a_round_without_a_report_can_be_the_harnesss_best(tmp_path):
    log = RunLog(tmp_path, model="m")
    log.submit("agent-1", 0, 20)
    (log.submit("agent-2", 1, 30, LEARNER) / "report.json").unlink()
    log.end("agent-2", LEARNER)
    assert audited_entrant(tmp_path).standing.chosen.name == "agent-2"
    assert report_of(tmp_path, {}).notes[0] == "Rounds without a report: agent-2."


def make_it_another_tasks(folder):
    (folder.parents[1] / "run_config.json").unlink()
    folder.parents[1].rename(folder.parents[2] / "other")


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("not a whole sforge report", lambda folder: (folder / "report.json").write_text("{")),
        ('"score" is missing', lambda f: (f / "report.json").write_text('{"valid": true}')),
        ("is missing", lambda folder: (folder / "submission.tar.gz").unlink()),
        ("final_result.json is not a whole", lambda f: (f / "../../final_result.json").touch()),
        ("several runs", lambda folder: RunLog(folder.parents[4], "second")),
        (
            "no valid submission",
            lambda folder: RunLog(folder.parents[4]).submit("agent-1", 0, None),
        ),
        ("no valid submission", shutil.rmtree),
        ("no final_result.json", lambda folder: shutil.rmtree(folder.parent)),
        ("holds no run", lambda folder: shutil.rmtree(folder.parents[2])),
        ("not of mitbih", make_it_another_tasks),
        (
            "not of mitbih",
            lambda f: (f.parents[1] / "run_config.json").write_text('{"task_id": "x"}'),
        ),
    ],
)
@pytest.mark.parametrize("level", [".", "logs", "logs/runs"])
def test_a_bad_run_gets_a_message(cause, spoil, level, tmp_path):
    spoil(RunLog(tmp_path / "logs").submit("agent-1", 0, 20))
    with pytest.raises(UserError, match=cause):
        audited_entrant(tmp_path / level)


def test_a_run_in_good_order_has_no_notes(tmp_path):
    log = RunLog(tmp_path, agent="codex", model=None)
    log.submit("agent-1", 0, 20, LEARNER)
    log.submit("agent-2", 1, 0, valid=False, details=[{"status": "FAILED"}])
    log.end("agent-1", LEARNER, model="its-default")
    report = report_of(log.folder, {"agent-1": 20})
    assert (report.id, report.agent, report.model) == ("first", "codex", "its-default")
    assert report.notes == []


def test_everything_that_is_amiss_in_a_run_is_said(tmp_path):
    log = RunLog(tmp_path)
    log.submit("agent-1", 0, 20)
    log.submit("agent-2", 1, None)
    log.submit("agent-3", 2, 0, valid=False, details=[{"status": "ERROR"}])
    (log.submit("agent-4", 3, 50) / "report.json").unlink()
    log.submit("auto-1", 4, 30)
    log.end("agent-1", LEARNER)
    assert [each.name for each in audited_entrant(tmp_path).submissions] == ["agent-1"]
    assert report_of(tmp_path, {"agent-1": 20, "auto-1": 29.99}).notes == [
        "Rounds without a report: agent-4.",
        "Rounds without a score, as the judge gave no verdict: agent-2, agent-3.",
        "The re-run does not confirm the logged score of auto-1 (30.00, now 29.99).",
        "final_result.json names agent-1 as the best, but the reports make it auto-1.",
        "The last edits, in final_archive.tar.gz, were never submitted.",
    ]
