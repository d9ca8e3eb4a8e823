"""Logs with the files and fields that sforge 2's source writes."""

import beatforge as library
from beatforge._runs.run import Usage
from support import TWO_DATABASES
from support.logs import RunLog
from support.rankings import entrants_of
from support.standins import LEARNER

TOTALS = {
    "requests": 9,
    "errors": 1,
    "missing_usage": 0,
    "by_model": {},
    "input_tokens": 1,
    "cache_read_tokens": 20,
    "cache_write_tokens": 300,
    "output_tokens": 40,
    "reasoning_tokens": 5,
}
NO_FILE = {"valid": False, "error": "grader wrote no /opt/sforge/result.json"}


def logged(logs, run_id, *rounds, best="agent-1", usage=TOTALS):
    log = RunLog(logs, run_id, TWO_DATABASES, agent="codex", model="m", internet=False)
    log.write("llm_requests.jsonl", {"status": 200})
    for number, (score, fields) in enumerate(rounds, 1):
        report = {"score_0_100": score, "details": [], "timed_out": False, "error": None} | fields
        folder = log.submit(f"agent-{number}", number, score, LEARNER, **report)
        (folder / "judge_output.txt").touch()
        (folder / "result.json").write_text("{}")
    if best is not None:
        log.end(best, agent="codex@0.9.1", best_score_0_100=None, usage=usage)
    return log


def test_a_fault_of_the_judge_is_void_and_an_invalid_submission_is_0(tmp_path):
    logged(tmp_path, "fault", (None, {"valid": False, "details": [{"status": "ERROR"}]}), best="")
    logged(tmp_path, "no-file", (None, NO_FILE), best="")
    logged(tmp_path, "too-slow", (50, {"valid": False, "timed_out": True}), best="")
    logged(tmp_path, "invalid", (0, {"valid": False, "details": [{"status": "FAILED"}]}), best="")
    logged(tmp_path, "no-key", (50, {}), usage=TOTALS | {"errors": 9})
    logged(tmp_path, "going", (50, {}), best=None)
    found = entrants_of(tmp_path, task=TWO_DATABASES)
    assert {each.name: each.standing.counted for each in found} == {
        **dict.fromkeys(("fault", "no-file", "too-slow", "no-key"), "void"),
        "invalid": "zero",
        "going": "unfinished",
    }
    assert {each.run.contestant[:3] for each in found} == {("m", "codex", "0.9.1")}


def test_a_run_that_failed_in_its_set_up_is_of_sforge_2_too(tmp_path):
    RunLog(tmp_path, task=TWO_DATABASES).end("", agent="codex@0.9.1")
    assert entrants_of(tmp_path, task=TWO_DATABASES)[0].run.settings.harness_version == "2"


def test_the_tokens_are_the_gateways(tmp_path):
    logged(tmp_path, "a", (50, {}))
    logged(tmp_path, "b", (50, {}), usage=TOTALS | {"missing_usage": 1})
    whole, part = (each.run.usage for each in entrants_of(tmp_path, task=TWO_DATABASES))
    assert (whole, part) == (Usage(321, 40), Usage(321, 40, is_complete=False))


def test_audit_and_rank(other_zip, other_mirror, isolation, tmp_path):
    score = library.judge(other_zip, LEARNER).score
    log = logged(tmp_path, "a", (None, NO_FILE), (score, {}), best="agent-2")
    run = library.audit(other_zip, log.folder, source=other_mirror).findings["run"]
    assert (run["best_round"], run["rounds_without_score"]) == ("agent-2", ["agent-1"])
    ranking = library.rank(other_zip, tmp_path, source=other_mirror)
    assert ranking.rows[0].by_run[0].visible == score and ranking.versions["sforge"] == "2"
