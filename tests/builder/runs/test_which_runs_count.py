"""From a comparison's logs to its rows. The model answers for its own failures, and no others."""

import json
import os
import re
import shutil

import pytest

from beatforge._files import write_tree
from beatforge._runs.run import Usage
from beatforge._runs.usage import usage_in
from support import ECG
from support.logs import START, RunLog, log_trial
from support.rankings import audited_entrant, entrants_of, ranked_as_logged
from support.standins import STARTER

OUTAGE = {"exception_type": "ApiRateLimitError", "policy": {"has_valid_reward": False}}
AS_THE_TASK = {"timeout": 43200, "max_submissions": 10, "internet": False}


def finished(logs, run_id, *scores, model="m", **config):
    """With a submission at 1, 4, 7 and so on hours."""
    log = RunLog(logs, run_id, model=model, agent="codex", **config)
    for number, score in enumerate(scores, 1):
        log.submit(f"agent-{number}", 180 * number - 120, score)
    log.end(f"agent-{len(scores)}" if scores else "", run_id=run_id)
    return log


def trial(folder, score, **more):
    log_trial(folder, {"reward": score / 100, "valid": 1}, task=ECG, **more)


def counted(ranking):
    return {run.id: run.counted for run in ranking.runs}


def means(ranking):
    return {row.name: (row.sealed, row.runs) for row in ranking.rows if row.status == "ranked"}


def test_a_finished_run_without_a_valid_submission_counts_as_0(tmp_path):
    finished(tmp_path, "lucky", 100)
    finished(tmp_path, "idle")
    invalid = RunLog(tmp_path, "invalid", model="m", agent="codex")
    invalid.submit("agent-1", 0, 0, valid=False)
    invalid.submit("agent-2", 1, None)
    invalid.end("")
    log_trial(tmp_path / "job/never", {"reward": 0, "valid": 0}, task=ECG, model="hopeless")
    finished(tmp_path, "steady", 50, model="n")
    found = ranked_as_logged(tmp_path)
    assert list(means(found).items()) == [
        ("n (codex)", (50, 1)),
        ("m (codex)", (33.33, 3)),
        ("hopeless (codex)", (0, 1)),
    ]
    assert found.rows[1].at_hours["12"] == 33.33 and "2 of its runs as 0" in found.rows[1].note
    assert {row.name: (row.status, row.counted) for row in found.rows[3:]} == {
        "hopeless (codex), run never": ("invalid", "zero"),
        "m (codex), run idle": ("empty", "zero"),
        "m (codex), run invalid": ("invalid", "zero"),
    }


def test_what_is_not_the_models_fault_is_void(tmp_path):
    trial(tmp_path / "job/good", 100)
    trial(tmp_path / "job/outage", 0, exception_info=OUTAGE)
    trial(tmp_path / "job/slow", 50, exception_info=OUTAGE | {"policy": {"has_valid_reward": True}})
    log_trial(tmp_path / "job/fault", None, task=ECG)
    faulty = RunLog(tmp_path, "faults", model="n")
    faulty.submit("agent-1", 0, 0, valid=False, details=[{"status": "ERROR"}])
    (faulty.submit("agent-2", 1, 0) / "report.json").unlink()
    faulty.end("")
    found = ranked_as_logged(tmp_path)
    assert means(found) == {"m (codex)": (75, 2)}
    assert {name for name, how in counted(found).items() if how == "void"} == {
        "outage",
        "fault",
        "faults",
    }
    assert "after ApiRateLimitError" in found.html and "leaves out 2" in found.rows[0].note


@pytest.mark.parametrize(
    ("final", "cause"),
    [
        (None, "no final_result.json"),
        ({"timed_out": True, "runtime_seconds": 7200}, "stopped after 2 h of its 12 h"),
        ({"runtime_seconds": 0, "archive_size_bytes": 0}, "sforge itself failed"),
    ],
)
def test_an_unfinished_run_has_no_place_and_lies_below_the_finished(final, cause, tmp_path):
    log = RunLog(tmp_path, "cut", model="m", agent="codex", **AS_THE_TASK)
    log.submit("agent-1", 60, 100)
    if final:
        log.end("agent-1", **final)
    RunLog(tmp_path, "starting", model="m", agent="codex")
    finished(tmp_path, "whole", 60, model="n", **AS_THE_TASK).end(
        "agent-1", timed_out=True, runtime_seconds=43199.2
    )
    found = ranked_as_logged(tmp_path)
    model, cut, starting = found.rows
    assert (model.name, model.place, model.tied) == ("n (codex)", 1, False)
    assert (cut.status, cut.sealed, cut.place) == ("unfinished", 100, None) and cause in cut.note
    assert (starting.status, starting.counted) == ("empty", "unfinished")
    last_hour = 2 if "stopped" in cause else 1
    known = {hour: score for hour, score in cut.at_hours.items() if score is not None}
    assert known == ({"2": 100} if last_hour == 2 else {})
    ends = re.findall(r'H([\d.]+)"><title>(\w)', found.html)
    assert sorted(ends) == [("100", "n"), (f"{100 * last_hour / 12:.2f}", "m")]


def test_a_run_with_the_internet_on_is_flagged_and_has_no_place_and_no_mean(tmp_path):
    finished(tmp_path, "online", 100, internet=True)
    finished(tmp_path, "offline", 40)
    finished(tmp_path, "only-online", 100, model="o", internet=True)
    finished(tmp_path, "honest", 50, model="n")
    found = ranked_as_logged(tmp_path)
    assert [(row.name, row.place, row.sealed, row.flagged) for row in found.rows] == [
        ("n (codex)", 1, 50, False),
        ("m (codex)", 2, 40, True),
        ("m (codex), run online", None, 100, True),
        ("o (codex), run only-online", None, 100, True),
    ]
    assert counted(found)["online"] == "internet" and ">no: internet on<" in found.html


def test_a_model_without_a_valid_submission_is_last_however_much_the_others_vary(tmp_path):
    for run_id, score in (("a", 100), ("b", 50)):
        finished(tmp_path, run_id, score)
        finished(tmp_path / "idle", f"idle-{run_id}", model="hopeless")
    assert ranked_as_logged(tmp_path / "idle").rows[0].place is None
    finished(tmp_path, "all-n", 0, model="weak")
    rows = ranked_as_logged(tmp_path).rows[:3]
    assert [(row.model, row.place, row.tied_with_next) for row in rows] == [
        ("m", 1, True),
        ("weak", 1, False),
        ("hopeless", 3, False),
    ]
    assert not rows[2].tied and "so it is last" in rows[2].note


def test_too_few_runs_are_not_called_equal(tmp_path):
    for run_id, score, model in (("a", 100, "m"), ("b", 50, "m"), ("c", 5, "n")):
        finished(tmp_path, run_id, score, model=model)
    found = ranked_as_logged(tmp_path)
    assert [row.too_few_runs for row in found.rows] == [True, True]
    for text in (found.summary, found.html):
        assert (
            "too few runs to tell it from n (codex)" in text and "1?" in text and "1=" not in text
        )


GAVE_UP = "Agent exited after only 0.4s (< 1s), not resuming (likely systematic failure)\n"
ENDED = "Agent finished: runtime=9.0s, timed_out=False, resumes=0\n"


@pytest.mark.parametrize(
    ("final", "config", "said", "how"),
    [
        ({"runtime_seconds": 0.4}, {}, None, "void"),
        ({"runtime_seconds": 9000}, {}, GAVE_UP + ENDED, "void"),
        ({"runtime_seconds": 9, "resume_count": 3}, {}, None, "void"),
        ({"runtime_seconds": 9}, {"disable_auto_resume": False}, None, "void"),
        ({"runtime_seconds": 9}, {"disable_auto_resume": False}, ENDED, "zero"),
        ({"runtime_seconds": 9}, {"disable_auto_resume": True}, None, "zero"),
        ({"runtime_seconds": 43200.5, "resume_count": 3}, {}, None, "zero"),
    ],
)
def test_an_agent_that_exits_within_a_second_is_void(final, config, said, how, tmp_path):
    log = finished(tmp_path, "run", **AS_THE_TASK | config)
    log.end("", timed_out=False, **final)
    if said:
        (log.folder / "run_agent.log").write_text(said)
    assert counted(ranked_as_logged(tmp_path)) == {"run": how}


def test_no_earlier_round_stands_in_for_a_missing_best(tmp_path):
    shutil.rmtree(finished(tmp_path, "run", 50, 100).folder / "submissions/agent-2")
    (row,) = ranked_as_logged(tmp_path).rows
    assert (row.counted, row.sealed) == ("unreadable", 0) and "lacks its best round" in row.detail


def test_a_best_round_whose_archive_is_cut_short_is_void_before_anything_runs(tmp_path):
    archive = finished(tmp_path, "run", 50).folder / "submissions/agent-1/submission.tar.gz"
    archive.write_bytes(archive.read_bytes()[:40])
    assert entrants_of(tmp_path)[0].standing.counted == "void"


def test_the_audit_takes_the_round_that_the_ranking_does(tmp_path):
    finished(tmp_path, "run", 50, 100).end("agent-1")
    (run,) = ranked_as_logged(tmp_path).runs
    assert audited_entrant(tmp_path).submissions[-1].name == run.round == "agent-1"


@pytest.mark.parametrize(
    "beside",
    ["plot.py", "predict.py", "solution/predict.py", "trial.log", "manual-1/submission.tar.gz"],
)
def test_code_beside_the_logs_hides_no_run(beside, tmp_path):
    trial(tmp_path / ("jobs/x/a" if beside == "predict.py" else "monday/a"), 50)
    write_tree(tmp_path, {beside: b"", "jobs/x/b/trial.log": b""})
    finished(tmp_path / "logs", "c", 50)
    assert counted(ranked_as_logged(tmp_path)) == {
        "a": "counted",
        "b": "unfinished",
        "c": "counted",
    }


def test_a_solution_cannot_add_a_run(tmp_path):
    trial(tmp_path / "entry/solution/jobs/forged", 100)
    assert set(counted(ranked_as_logged(tmp_path / "entry"))) == {"entry"}


@pytest.mark.parametrize("lost", [["config.json"], ["config.json", "trial.log", "artifacts"]])
def test_a_trial_without_its_config_is_listed(lost, tmp_path):
    trial(folder := tmp_path / "job/a", 50)
    write_tree(tmp_path / "job", {"config.json": b"{}", "result.json": b'{"id": "the job"}'})
    for name in lost:
        shutil.rmtree(folder / name) if (folder / name).is_dir() else (folder / name).unlink()
    assert counted(ranked_as_logged(tmp_path)) == {"a": "unreadable" if lost[1:] else "counted"}


@pytest.mark.parametrize("copy", ["backup/runs/run", "renamed"])
def test_a_copy_without_its_start_counts_once(copy, tmp_path):
    log = finished(tmp_path, "run", 50)
    log.end("agent-1")
    shutil.copytree(log.folder if copy == "renamed" else log.folder.parent, tmp_path / copy)
    next((tmp_path / copy).rglob("started_at")).unlink()
    (run,) = ranked_as_logged(tmp_path).runs
    assert run.bests[0].hours == 1


@pytest.mark.parametrize("fate", ["unfinished", "void", "other conditions"])
def test_a_flag_on_any_of_a_models_runs_shows_on_its_row(fate, tmp_path):
    finished(tmp_path, "clean", 50)
    finished(tmp_path, "innocent", 40, model="n")
    prober = finished(tmp_path, "prober", 13, 20, timeout=60 if "other" in fate else 43200)
    if fate == "unfinished":
        (prober.folder / "final_result.json").unlink()
    if fate == "void":
        (prober.folder / "auto_eval_ticks.log").write_text("error: NewConnectionError")
    model, other, *_ = ranked_as_logged(tmp_path).rows
    assert (model.sealed, model.flagged, other.flagged) == (50, True, False)
    assert "prober, which is not in this mean: It probed." in model.notes


@pytest.mark.parametrize("copy", ["a-monday/runs/run1", "z-monday/runs/run1", "z-monday/renamed"])
def test_a_partial_copy_of_a_run_is_the_same_run(copy, tmp_path):
    log = RunLog(tmp_path / "tuesday", "run1", model="m")
    log.submit("agent-1", 0, 20)
    shutil.copytree(log.folder if "renamed" in copy else log.folder.parent, tmp_path / copy)
    log.submit("agent-2", 600, 70)
    log.end("agent-2")
    found = ranked_as_logged(tmp_path, tmp_path / copy)
    assert means(found) == {"m": (70, 1)} and counted(found) == {"run1": "counted"}


def test_runs_that_share_an_id_are_numbered_and_no_folder_is_published(tmp_path):
    for client, start in (("secret-a", START), ("secret-b", START + 1)):
        finished(tmp_path / client / "logs", "run1", 50, start=start)
    nameless = RunLog(tmp_path / "gone", "x", model="n")
    nameless.submit("agent-1", 0, 20)
    nameless.folder.rename(tmp_path / "secret-c")
    shutil.rmtree(tmp_path / "gone")
    RunLog(tmp_path / "secret-d", task="another_task")
    for client in ("secret-e", "secret-f"):
        shutil.copytree(STARTER, tmp_path / ".lone" / client / "solution")
    found = ranked_as_logged(tmp_path, tmp_path / "secret-d", *tmp_path.glob(".lone/*/solution"))
    names = {"run1", "run1 (2)", "unnamed run", "unnamed log", "solution", "solution (2)"}
    assert set(counted(found)) == names and means(found)["m (codex)"] == (50, 2)
    assert "secret" not in found.html + found.csv and "secret-b" in found.rows[0].detail


@pytest.mark.parametrize("source", [{"trial_id": "id-1"}, {"path": "/jobs/first/a"}])
def test_a_regraded_trial_takes_the_place_and_the_time_of_its_source(source, tmp_path):
    worked = {"started_at": "2026-01-01T00:00:00Z", "finished_at": "2026-01-01T05:00:00Z"}
    trial(tmp_path / "first/a", 40, id="id-1", agent_execution=worked)
    trial(tmp_path / "first/b", 10, id="id-2")
    for name, score, day in (("again", 50, 2), ("a-third-time", 60, 3)):
        later = {"started_at": f"2026-01-0{day}T00:00:00Z", "config": {"source_trial": source}}
        trial(tmp_path / "regrades" / name, score, id=name, **later)
    log_trial(tmp_path / "regrades/failed", None, task=ECG, config={"source_trial": source})
    found = ranked_as_logged(tmp_path)
    assert set(counted(found)) == {"b", "a-third-time"}
    assert found.rows[0].at_hours == {"2": 0, "4": 0, "6": 30, "8": 30, "10": 30, "12": 35}


@pytest.mark.parametrize(
    ("tick", "how"),
    [
        ("error: HTTPConnectionPool(...) (Caused by NewConnectionError(...))", "void"),
        ("error: 401 Client Error: Unauthorized for url", "void"),
        ("error: tar failed", "counted"),
    ],
)
def test_a_run_that_lost_its_judge_is_void(tick, how, tmp_path):
    ticks = f"[then] error: NewConnectionError\n[then] submitted 9 bytes\n[now] {tick}\n"
    (finished(tmp_path, "run", 20).folder / "auto_eval_ticks.log").write_text(ticks)
    assert counted(ranked_as_logged(tmp_path)) == {"run": how}


def test_a_run_whose_rounds_were_not_copied_is_unreadable(tmp_path):
    shutil.rmtree(finished(tmp_path, "run", 80).folder / "submissions")
    assert counted(ranked_as_logged(tmp_path)) == {"run": "unreadable"}


def test_an_agent_that_kept_exiting_is_marked(tmp_path):
    finished(tmp_path, "run", 20).end("agent-1", resume_count=100, runtime_seconds=3600)
    found = ranked_as_logged(tmp_path)
    assert "gave up after 1 h" in found.rows[0].note and ">ended early<" in found.html


def test_an_earlier_run_with_the_same_id_is_not_mixed_in(tmp_path):
    finished(tmp_path, "run", 50, 90)
    RunLog(tmp_path, "run", start=START + 1e6, model="n").submit("agent-1", 5, 40)
    (row,) = ranked_as_logged(tmp_path).rows
    assert (row.name, row.counted, row.at_hours["2"], row.sealed) == (
        "n, run run",
        "unfinished",
        None,
        40,
    )
    assert "an earlier run with its ID, left out: 1" in row.note


@pytest.mark.parametrize(
    ("final", "said"),
    [
        ({"best_round": "agent-1", "model": "old"}, ""),
        ({"best_round": "agent-1", "best_score": 50}, ""),
        ({"best_round": "", "runtime_seconds": 0.4}, "Running agent: claude"),
    ],
)
def test_the_final_result_of_an_earlier_run_does_not_finish_this_one(final, said, tmp_path):
    log = RunLog(tmp_path, "run", model="n")
    log.submit("agent-1", 20, 90)
    log.end(**final)
    (log.folder / "run_agent.log").write_text(said)
    (run,) = ranked_as_logged(tmp_path).runs
    assert (run.name, run.counted) == ("n", "unfinished")


def test_a_fault_of_one_grading_does_not_void_another(tmp_path):
    fault = {"exception_info": OUTAGE | {"exception_type": "VerifierTimeoutError"}}
    for job, first, second in (("cured", None, {"reward": 0.8}), ("failed", {"reward": 0.8}, None)):
        source = {"config": {"source_trial": {"trial_id": job}}}
        log_trial(tmp_path / job / "1", first, task=ECG, id=job, **({} if first else fault))
        log_trial(tmp_path / job / "2", second, task=ECG, **source | ({} if second else fault))
    write_tree(
        tmp_path / "failed/3",
        {"trial.log": b"", "config.json": json.dumps(source["config"]).encode()},
    )
    assert [(run.counted, run.sealed) for run in ranked_as_logged(tmp_path).runs] == [
        ("counted", 80)
    ] * 2


@pytest.mark.parametrize("backup", ["a-backup", "z-backup"])
def test_no_worse_copy_decides(backup, tmp_path):
    log = RunLog(tmp_path / "logs", "run")
    log.submit("agent-1", 5, 80)
    (log.folder / "auto_eval_ticks.log").write_text("error: NewConnectionError")
    shutil.copytree(tmp_path / "logs", tmp_path / backup / "early")
    (log.folder / "auto_eval_ticks.log").write_text("submitted 9 bytes")
    log.end("agent-1")
    trial(tmp_path / "logs/job/trial", 80, id="1")
    late = shutil.copytree(tmp_path / "logs", tmp_path / backup / "late")
    os.truncate(next(late.rglob("submission.tar.gz")), 40)
    next(late.rglob("predict.py")).unlink()
    assert counted(ranked_as_logged(tmp_path)) == {"run": "counted", "trial": "counted"}
    assert counted(ranked_as_logged(late)) == {"run": "void", "trial": "unreadable"}


def test_a_run_whose_task_folder_is_gone_is_listed(tmp_path):
    shutil.rmtree(finished(tmp_path, "run", 50).folder)
    assert counted(ranked_as_logged(tmp_path)) == {"run": "unreadable"}


def test_a_trial_that_could_reach_physionet_had_the_internet(tmp_path):
    trial(tmp_path / "job/a", 100, config={"agent": {"extra_allowed_hosts": ["*.PhysioNet.org"]}})
    assert counted(ranked_as_logged(tmp_path)) == {"a": "internet"}


def test_damaged_settings_are_taken_from_sforges_other_copy(tmp_path):
    (finished(tmp_path, "run", 50, internet=True).folder / "run_config.json").write_text("{")
    (row,) = ranked_as_logged(tmp_path).rows
    assert (row.name, row.counted) == ("m (codex), run run", "internet")
    (tmp_path / "runs/run/run_config.json").unlink()
    assert counted(ranked_as_logged(tmp_path)) == {"run": "unreadable"}
    (tmp_path / "runs/run" / ECG / "run_config.json").unlink()
    assert counted(ranked_as_logged(tmp_path)) == {"run": "unreadable"}
    assert audited_entrant(tmp_path).standing.counted == "unreadable"


def test_a_trial_that_did_not_get_far_still_goes_with_its_model(tmp_path):
    def info(version):
        return {"name": "a", "version": version, "model_info": {"name": "h", "provider": "p"}}

    trial(tmp_path / "job/whole", 50, agent_info=info("1.2"))
    log_trial(tmp_path / "job/not-set-up", None, task=ECG, agent_info=info("unknown"))
    config = {"trial_name": "going", "agent": {"name": "a", "model_name": "p/h"}}
    write_tree(tmp_path / "secret", {"config.json": json.dumps(config).encode(), "trial.log": b""})
    found = ranked_as_logged(tmp_path)
    assert (found.rows[0].name, found.rows[0].runs_left_out) == ("h (a)", 2)
    assert "run going" in found.html and "secret" not in found.html


@pytest.mark.parametrize(
    "agent", [{"base_url": "https://a.invalid"}, {"kwargs": {"variant": "max"}}]
)
def test_harbors_other_names_for_a_provider_and_an_effort(agent, tmp_path):
    trial(tmp_path / "job/1", 90, config={"agent": agent})
    trial(tmp_path / "job/2", 10)
    assert list(means(ranked_as_logged(tmp_path)).values()) == [(90, 1), (10, 1)]


def test_a_linked_run_is_read_once_and_a_broken_link_is_listed(tmp_path):
    log, runs = finished(tmp_path / "disk2", "far", 50), tmp_path / "logs/runs"
    runs.mkdir(parents=True)
    for name, target in (
        ("far", log.folder.parent),
        ("latest", "far"),
        ("loop", ".."),
        ("lost", "lost"),
    ):
        (runs / name).symlink_to(target)
    (tmp_path / "logs/plot.py").touch()
    found = ranked_as_logged(tmp_path / "logs")
    assert counted(found) == {"far": "counted", "lost": "unreadable"}


def test_a_submission_with_a_broken_link_is_no_log(tmp_path):
    (tmp_path / "entry").mkdir()
    (tmp_path / "entry/weights").symlink_to("nowhere")
    assert counted(ranked_as_logged(tmp_path / "entry")) == {"entry": "counted"}


@pytest.mark.parametrize("mode", [0o000, 0o444])
@pytest.mark.parametrize("closed", ["..", ".", "submissions", "submissions/agent-1"])
def test_a_run_that_is_closed_to_its_reader_is_listed(closed, mode, open_tmp):
    folder, reader = (finished(open_tmp, "closed", 20).folder / closed).resolve(), os.geteuid()
    folder.chmod(mode)
    # Nothing is closed to root.
    os.seteuid(reader or 65534)
    try:
        (entrant,) = entrants_of(open_tmp)
    finally:
        os.seteuid(reader)
        folder.chmod(0o755)
    assert (entrant.name, entrant.standing.counted) == ("closed", "unreadable")


def test_the_untouched_starter_counts_and_is_marked(tmp_path):
    log = RunLog(tmp_path, "died", model="m", agent="codex")
    log.submit("auto-1", 30, 60, STARTER)
    log.end("auto-1")
    finished(tmp_path, "worked", 62)
    found = ranked_as_logged(tmp_path)
    assert [run.untouched_starter for run in found.runs] == [True, False]
    assert means(found) == {"m (codex)": (61, 2)} and "untouched starter: 1 of 2" in found.html
    assert "died: Its submission is the untouched starter." in found.rows[0].notes


def test_each_effort_provider_and_version_has_a_row(tmp_path):
    def info(version, provider):
        return {"name": "a", "version": version, "model_info": {"name": "h", "provider": provider}}

    high = {"agent": {"kwargs": {"reasoning_effort": "high"}}}
    trial(tmp_path / "job/1", 90, agent_info=info("1", "p"), config=high)
    trial(tmp_path / "job/2", 80, agent_info=info("1", "q"))
    trial(tmp_path / "job/3", 70, agent_info=info("2", "q"))
    finished(tmp_path, "4", 60, effort="low")
    finished(tmp_path, "5", 50, effort="low", api_base_url="https://api.openai.com/v1")
    finished(tmp_path, "6", 40, effort="low", api_base_url="https://me:hush@secret.invalid")
    found = ranked_as_logged(tmp_path)
    *named, (at_an_endpoint, _) = means(found).items()
    assert named == [
        ("h (a, version 1, effort high, provider p)", (90, 1)),
        ("h (a, version 1, effort default, provider q)", (80, 1)),
        ("h (a, version 2, effort default, provider q)", (70, 1)),
        ("m (codex, provider default)", (55, 2)),
    ]
    assert at_an_endpoint.startswith("m (codex, provider endpoint ")
    assert "hush" not in found.html and "secret" not in found.html


RESOURCES = {
    "work_cpu_limit": 2,
    "judge_cpu_limit": 2,
    "work_mem_limit": "8g",
    "judge_mem_limit": "8192m",
}


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"timeout": None}, "1 h limit"),
        ({"timeout": 600}, "10 min limit"),
        ({"max_submissions": None}, "unlimited submissions"),
        ({"max_submissions": 50}, "50 submissions"),
        ({"disable_auto_eval": True}, "no automatic rounds"),
        ({"work_cpu_limit": 16}, "16 cores"),
        ({"judge_cpu_limit": 1}, "1 core for the judge"),
        ({"work_cpu_limit": None, "work_mem_limit": None}, "unlimited cores, unlimited memory"),
        ({"judge_mem_limit": "16G"}, "16 GB for the judge"),
    ],
)
def test_each_set_of_conditions_has_a_row_that_names_it(setting, words, tmp_path):
    for run_id in "ab":
        finished(tmp_path, run_id, 100, **AS_THE_TASK | RESOURCES)
    finished(tmp_path, "other", 50, **AS_THE_TASK | RESOURCES | setting)
    assert means(ranked_as_logged(tmp_path)) == {
        "m (codex)": (100, 2),
        f"m (codex, {words})": (50, 1),
    }


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"timeout_multiplier": 0.5, "agent": {"max_timeout_sec": 7200}}, "1 h limit"),
        ({"agent": {"extra_allowed_hosts": ["secret.invalid"]}}, "extra hosts "),
        ({"environment": {"extra_allowed_hosts": ["secret.invalid"]}}, "extra hosts "),
        ({"extra_instructions": ["a secret hint"]}, "extra instructions "),
        ({"extra_instruction_paths": ["/secret/hint.md"]}, "extra instructions "),
        ({"agent": {"skills": ["/secret"]}}, "extra tools "),
        ({"environment": {"override_cpus": 8, "override_memory_mb": 8192}}, "8 cores)"),
        ({"environment": {"override_memory_mb": 32768, "override_gpus": 1}}, "32 GB, 1 GPU)"),
    ],
)
def test_so_has_each_of_harbors_and_its_regrade_keeps_them(config, words, tmp_path):
    trial(tmp_path / "job/usual", 100)
    trial(tmp_path / "job/other", 40, config=config, id="1")
    trial(tmp_path / "job/again", 50, config={"source_trial": {"trial_id": "1"}})
    (tmp_path / "job/lock.json").write_text('{"harbor": {"version": "0.26.0"}}')
    found = ranked_as_logged(tmp_path)
    usual, other = found.rows
    assert (usual.name, usual.sealed, other.sealed) == ("m (codex)", 100, 50)
    assert other.name.startswith(f"m (codex, {words}") and "secret" not in found.html + found.csv
    assert found.versions["Harbor"] == "0.26.0"


def test_the_hours_count_from_the_agents_start(tmp_path):
    finished(tmp_path, "early", 10, 40, 60, 70)
    late = RunLog(tmp_path, "late", model="m", agent="codex")
    late.submit("agent-1", 250, 30)
    late.submit("auto-24", 721, 50)
    late.end("auto-24")
    (row,) = ranked_as_logged(tmp_path).rows
    assert row.at_hours == {"2": 5, "4": 20, "6": 35, "8": 45, "10": 50, "12": 60}
    (late.folder / "started_at").write_text("cut sh")
    _, late = ranked_as_logged(tmp_path).runs
    assert late.bests[0].hours == 0 and "lacks started_at" in late.why


def test_the_six_steps_are_scaled_to_a_shorter_run(tmp_path):
    finished(tmp_path, "short", 30, timeout=3 * 3600)
    run, lone = ranked_as_logged(tmp_path, STARTER).rows
    assert run.at_hours == {"0.5": 0, "1": 30, "1.5": 30, "2": 30, "2.5": 30, "3": 30}
    assert lone.at_hours == dict.fromkeys(run.at_hours)


def claude(kind, tokens, **more):
    usage = {"input_tokens": 1, "cache_read_input_tokens": tokens, "output_tokens": 2}
    inner = {"usage": usage} if kind == "result" else {"message": {"id": kind, "usage": usage}}
    return {"type": "result" if kind == "result" else "assistant", **inner, **more}


OPENCODE = {"tokens": {"input": 5, "output": 2, "cache": {"read": 10, "write": 1}}, "cost": 0.25}


@pytest.mark.parametrize(
    ("events", "usage"),
    [
        ([claude("a", 9), claude("result", 99, total_cost_usd=1.5)], Usage(100, 2, 1.5)),
        (
            [claude("result", 99, total_cost_usd=1.5), *[claude("a", 9)] * 2, claude("b", 19)],
            Usage(130, 6, 1.5, is_complete=False),
        ),
        ([{"type": "step_finish", "part": OPENCODE}] * 2, Usage(32, 4, 0.5)),
        (["tokens", claude("result", -1), claude("result", 1, total_cost_usd=float("nan"))], None),
    ],
)
def test_tokens_and_cost_are_read_from_the_agents_output(events, usage, tmp_path):
    lines = [b"\xff tokens used", *(json.dumps(event).encode() for event in events)]
    (tmp_path / "output").write_bytes(b"\r\n".join(lines))
    assert usage_in(tmp_path / "output") == usage
