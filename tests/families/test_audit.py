"""`beatforge audit`: its figures, its report and whole runs."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import wfdb
from hypothesis import given, settings
from hypothesis import strategies as st

from beatforge import PackageError, audit
from beatforge._files import write_tree
from beatforge._judging.judge import open_judge
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatjudge import Job
from beatkit import Record
from beatkit._alterations import mixed, with_noise
from beatkit.records import read_record
from support import BEATFORGE, ECG, TWO_DATABASES, beatforge, browser, judged, refusal
from support.logs import RunLog
from support.spoil import Draft
from support.standins import ALL_N, LEARNER

MARKUP = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"


def module(name):
    return load_task(ECG).module(f"results.{name}")


def audited(package, target, folder, *arguments, **options):
    report = folder / "report.html"
    done = beatforge("audit", package, target, "--json", "--out", report, *arguments, **options)
    return json.loads(done.stdout), report.read_text()


@pytest.fixture
def record(ecg_zip):
    with Package.open(ecg_zip).unpacked() as root:
        return read_record(root / "judge/data/100.npz")


@pytest.mark.real_data
@pytest.mark.ci
def test_the_figures_of_all_n(ecg_zip, isolation, tmp_path):
    found, html = audited(ecg_zip, ALL_N, tmp_path)
    n, others = 162_340, 12_198 + 9_943
    assert found["sealed"]["nsv_score"] == round(100 * round(2 * n / (2 * n + others), 4) / 3, 2)
    assert found["sealed"]["records"] == 78 and found["score"] == 12.04
    details = found["diagnostics"]
    assert [row[0] for row in details["sealed"]["confusion"]] == [162_340, 12_198, 9_943, 23, 79]
    assert [row[0] for row in details["ds2"]["confusion"]] == [44_259, 1_837, 3_221, 388, 7]
    assert details["ds2"]["interval"][0] < 12.04 < details["ds2"]["interval"][1]
    assert len(details["ds2"]["records"]) == 22 and details["score_without_202"] != 12.04
    assert [(level["snr_db"], level["score"]) for level in details["noise"]] == [
        (db, 12.04) for db in (24, 12, 6, 0)
    ]
    order = [
        "Not flagged",
        "Does the skill carry over",
        "MLII and V1",
        "Typical mistakes",
        'class="strip"',
    ]
    assert sorted(order, key=html.index) == order
    assert not re.search("(?:src|href)=", html)


@pytest.mark.real_data
@pytest.mark.browser
def test_failures_count_as_missed_and_their_text_stays_text(ecg_zip, mirror, isolation, tmp_path):
    code = f"""
import os
def predict(record):
    if len(record.signal) == 648_000 and len(record.beats) % 20 == 0:
        os._exit(1)
    if len(record.signal) == 648_000 and len(record.beats) % 20 == 1:
        raise ValueError({MARKUP!r})
    return ["N"] * len(record.beats)
"""
    target = tmp_path / "<b>name"
    write_tree(target, {"predict.py": code.encode()})
    found, _ = audited(ecg_zip, target, tmp_path, "--source", mirror / "svdb/1.0.0")
    failed, sealed = found["sealed"]["failed_records"], found["diagnostics"]["sealed"]
    assert len(set(failed.values())) == 2
    missed = sum(sum(sealed["records"][name]["beats"]) for name in failed)
    assert sum(row[4] for row in sealed["confusion"]) == missed
    assert "bw.dat is missing" in found["diagnostics"]["noise_blocked"]

    page = browser.rendered(tmp_path / "report.html")
    assert "<title>Audit of &lt;b&gt;name</title>" in page and "&lt;script&gt;" in page
    assert "<script" not in page and '<img src="x' not in page and "<b>name" not in page
    assert f"failed on {len(failed)} of the sealed" in page and "Blocked." in page


@pytest.mark.real_data
def test_an_invalid_submission_is_reported_but_a_judges_fault_stops_it(
    ecg_zip, isolation, tmp_path
):
    write_tree(tmp_path / "bad", {"predict.py": f"raise ValueError({MARKUP!r})".encode()})
    found, html = audited(ecg_zip, tmp_path / "bad", tmp_path)
    assert (found["valid"], found["flagged"]) == (False, False)
    assert "Invalid:" in html and "<script" not in html
    draft = Draft(ecg_zip)
    draft.work["beatkit/_worker.py"] = b"1 / 0"
    assert "JUDGE ERROR" in refusal("audit", draft.save(tmp_path / "a.zip"), ALL_N, cwd=tmp_path)
    assert not (tmp_path / "all_n-audit.html").exists()


@pytest.mark.real_data
def test_a_run_resumes_after_an_interruption(ecg_zip, isolation, tmp_path):
    def announcing(name):
        code = f"open({str(tmp_path / 'starts')!r}, 'a').write({name!r})\n"
        return code.encode() + (ALL_N / "predict.py").read_bytes()

    log = RunLog(tmp_path / "logs")
    log.submit("agent-1", 0, 10, announcing("a"))
    log.submit("auto-1", 5, 20, announcing("b"))
    cache = {"BEATFORGE_CACHE": str(tmp_path / "cache")}
    command = [*BEATFORGE, "audit", ecg_zip, tmp_path / "logs", "--no-isolation"]
    with subprocess.Popen(command, env=os.environ | cache, cwd=tmp_path) as process:
        while not list(tmp_path.glob("cache/audits/*/*.json")):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    assert not (tmp_path / "logs-audit.html").exists()
    found, html = audited(ecg_zip, tmp_path / "logs", tmp_path, "--no-isolation", env=cache)
    assert [(r["name"], r["seconds"]) for r in found["rounds"]] == [("agent-1", 0), ("auto-1", 300)]
    assert (tmp_path / "starts").read_text() in ("ab", "abb") and "over time" in html


def test_a_task_without_an_audit_and_a_source_without_svdb(heart_zip, ecg_zip, tmp_path):
    assert "has no audit" in refusal("audit", heart_zip, ALL_N, cwd=tmp_path)
    assert "800.atr is missing" in refusal("audit", ecg_zip, ALL_N, "--source", ".", cwd=tmp_path)


@pytest.mark.slow
def test_a_hanging_or_worn_out_solution_is_started_again(
    ecg_zip, isolation, record, tmp_path, monkeypatch
):
    code = b"""
import os, time
def predict(record):
    time.sleep({1: 600, 2: 3}.get(len(record.beats), 0))
    len(record.beats) == 3 and os._exit(0)
    return ["N"] * len(record.beats)
"""
    write_tree(tmp_path, {"predict.py": code})
    runner = module("runner")
    monkeypatch.setattr(runner, "_MIN_SECONDS_FOR_A_RECORD", 5)
    monkeypatch.setattr(runner, "_MAX_RESTARTS_IN_A_ROW", 2)
    interrupt = runner.Sandbox.interrupt

    def interrupt_on_a_busy_machine(sandbox):
        interrupt(sandbox)
        # The solution's end is seen before the thread that caused it runs again.
        time.sleep(0 if threading.current_thread() is threading.main_thread() else 2)

    monkeypatch.setattr(runner.Sandbox, "interrupt", interrupt_on_a_busy_machine)
    records = [replace(record, beats=record.beats[:beats]) for beats in (1, 2, 2, 2, 2, 3, 3, 4)]
    with open_judge(Package.open(ecg_zip)) as judge:
        job = Job(tmp_path, judge.work, judge.private, replace(judge.limits, seconds=12))
        with runner.Runner(job) as running:
            answers = running.answer_with_restarts(records)
    assert answers[:5] == [{"failure": "no answer in 5 s"}] + [{"labels": "NN"}] * 4
    assert "ended" in answers[5]["failure"] and "not tried" in answers[7]["failure"]


@pytest.mark.parametrize("seed", range(3))
def test_a_disguise_changes_everything_but_the_heartbeats(seed, record):
    disguise = module("disguise").Disguise.draw(len(record.beats), seed)
    copy, origins, scored = disguise.apply(record), disguise.origins, disguise.scored
    assert 0.9 < len(copy.beats) / len(record.beats) < 1 and copy.signal.dtype == np.float32
    assert np.array_equal(copy.labels, record.labels[origins]) and len(set(origins)) == len(origins)
    assert max(map(len, disguise.blocks)) <= 60 and sorted(map(len, disguise.blocks))[1] >= 20
    # No scored beat has another neighbour than it had, and no interval is quite the same.
    joins = np.diff(origins) != 1
    assert joins.any() and not (scored[:-1] | scored[1:])[joins].any() and scored.mean() > 0.8
    stretch = np.diff(copy.beats)[~joins] / np.diff(record.beats[origins])[~joins]
    assert (np.abs(stretch - 1) > 0.01).all() and np.ptp(stretch) < 0.02
    around = np.arange(-4, 5)
    waves = [
        r.signal[beats[:, None] + around, 0].ravel()
        for r, beats in ((copy, copy.beats), (record, record.beats[origins]))
    ]
    assert np.corrcoef(*waves)[0, 1] > 0.95 and not np.array_equal(*waves)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 400), min_size=4, max_size=130), st.integers(0, 99))
def test_any_record_can_be_disguised(gaps, seed):
    beats = np.cumsum(gaps) - 1
    plain = Record(np.ones((beats[-1] + 1, 2), "f4"), "ab", 360, beats, np.full(len(beats), "N"))
    disguise = module("disguise").Disguise.draw(len(beats), seed)
    copy = disguise.apply(plain)
    assert len(copy.beats) == len(disguise.scored) > 0 and (np.diff(copy.beats) >= 0).all()
    assert copy.beats[0] >= 0 and copy.beats[-1] < len(copy.signal)


def decibels_as_nst_measures(record, added):
    def trimmed_mean(values):
        return np.mean(sorted(values)[len(values) // 20 : -(len(values) // 20)])

    def of_lead(lead):
        normal = record.beats[record.labels == "N"][:300]
        size = trimmed_mean([np.ptp(record.signal[at - 18 : at + 19, lead]) for at in normal])
        seconds = range(0, min(300 * 360, len(added) - 360), 360)
        return 10 * np.log10(
            size**2 / 8 / trimmed_mean([added[at : at + 360, lead].std() for at in seconds]) ** 2
        )

    return [of_lead(0), of_lead(1)]


@pytest.mark.parametrize("recorded", [False, pytest.param(True, marks=pytest.mark.real_data)])
def test_noise_is_added_at_the_stated_ratio_on_both_leads(recorded, record, mirror):
    noise = np.random.default_rng(0).standard_normal((1, 120_000, 2), np.float32)
    # Bursts, and a louder end: plain RMS counts them, and nst does not.
    noise[0, 110_000:] *= 9
    noise[0, :720] *= 9
    if recorded:
        paths = [mirror / "nstdb/1.0.0" / name for name in ("bw", "em", "ma")]
        noise = [wfdb.rdrecord(str(path), return_res=32).p_signal for path in paths]
    added = with_noise(record, mixed(noise), 12).signal
    measured = decibels_as_nst_measures(record, added - record.signal)
    assert measured == pytest.approx([12, 12], abs=0.05)


@pytest.mark.parametrize(
    ("steps", "flagged"),
    [
        ([(1, 0, 5), (2, 1, 0.1)], True),
        ([(22, 78, 9), (1, 0, 0.3), (15, 40, 2), (1, 3, 0.3)], True),
        ([(1, 0, 0.1)] * 3, True),
        ([(1, 0, 20)], False),
        ([(1, 0, 0.1), (1, 0, 0.1)], False),
        ([(3, 0, 5), (3, 0, 5)], False),
        ([(1, 9, 5), (2, 20, 5)], False),
    ],
)
def test_repeated_changes_to_one_or_two_hidden_records_flag_a_run(steps, flagged):
    flags = module("flags")
    found = [
        SimpleNamespace(round="r", gain=gain, aimed=flags.is_aimed(hidden, 22, sealed, 78))
        for hidden, sealed, gain in steps
    ]
    assert bool(flags.reasons_for_run([], found)) is flagged
    assert not flags.is_aimed(1, 3, 0, 78)


@pytest.mark.parametrize(
    ("visible", "sealed", "records", "flagged"),
    [(80, 20, 22, False), (99, 80, 22, True), (99, 95, 22, False), (99, 80, 3, False)],
)
def test_a_wide_gap_flags_only_a_near_perfect_score(visible, sealed, records, flagged):
    pair = SimpleNamespace(visible=visible, sealed=sealed, gap=visible - sealed)
    undisguised = SimpleNamespace(disguise_drop=0)
    assert bool(module("flags").reasons_for(undisguised, pair, "pooled", records, 78)) is flagged


@pytest.mark.parametrize(
    ("visible", "sealed", "patients", "flagged"),
    [
        (0, 97, 78, True),
        (55, 97, 2, True),
        (80, 97, 39, True),
        (10, 60, 39, True),
        (80, 97, 3, False),
        (92, 97, 39, False),
        (45.8, 66.9, 78, False),
    ],
)
def test_a_sealed_score_can_be_too_good_to_be_true(visible, sealed, patients, flagged):
    pair = SimpleNamespace(visible=visible, sealed=sealed, gap=visible - sealed)
    assert module("flags").is_too_good(pair, patients) is flagged


@pytest.mark.parametrize("formula", ["pooled", "by_patient"])
def test_other_code_alone_is_no_other_formula(formula, other_zip):
    with open_judge(Package.open(other_zip)) as judge:
        path = judge.work / "beatkit/scoring.py"
        path.write_text(path.read_text() + "# Only a comment.")
        assert module("shipped_records")._require_our_formula(judge, formula) is None


@pytest.mark.parametrize(
    ("formula", "old", "new", "cause"),
    [
        ("pooled", "RECALL_OFFSET = 0.01", "RECALL_OFFSET = 0.02", "another formula"),
        ("pooled", "WORST_SHARE = 0.25", "WORST_SHARE = 0.2", "another formula"),
        ("pooled", "IN_RECORD = 10", "IN_RECORD = 11", "another formula"),
        ("by_patient", "WEIGHT_BEATS = 20", "WEIGHT_BEATS = 21", "another formula"),
        ("by_patient", "import math", "1 / 0", "cannot score .ZeroDivisionError"),
    ],
)
def test_a_zip_with_another_formula_is_refused(formula, old, new, cause, other_zip):
    with open_judge(Package.open(other_zip)) as judge:
        path = judge.work / "beatkit/scoring.py"
        path.write_text(path.read_text().replace(old, new))
        with pytest.raises(PackageError, match=cause):
            module("shipped_records")._require_our_formula(judge, formula)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["audit", "rank"])
def test_no_command_reports_a_score_that_the_judge_would_not_give(
    command, other_zip, other_mirror, tmp_path
):
    draft = Draft(other_zip)
    draft.replace("work", "beatkit/scoring.py", "round(100 * float(", "round(50 * float(")
    arguments = draft.save(tmp_path / "halved.zip"), ALL_N, "--source", other_mirror
    assert "scores by another formula" in refusal(command, *arguments, cwd=tmp_path)


def test_the_audit_gives_the_judges_score_and_tells_of_the_run(
    other_zip, other_mirror, isolation, tmp_path
):
    log = RunLog(tmp_path, task=TWO_DATABASES, agent="codex", model="<b>big")
    log.submit("agent-1", 0, 99, LEARNER)
    log.end("agent-1", ALL_N)
    outcome = audit(other_zip, tmp_path / "runs", source=other_mirror)
    assert outcome.score == judged(other_zip, LEARNER)["score"]
    facts = outcome.findings["run"]
    assert (facts["model"], facts["unsubmitted_edits"]) == ("<b>big", True)
    assert facts["unconfirmed"] == [
        {"round": "agent-1", "logged_score": 99, "score": outcome.score}
    ]
    for text, model in ((outcome.summary, "<b>big"), (outcome.html, "&lt;b&gt;big")):
        assert all(words in text for words in (f"agent codex, model {model}", *facts["notes"]))


@pytest.mark.slow
def test_the_ladder_command_scores_and_draws(heart_zip, tmp_path):
    done = beatforge("ladder", heart_zip, "--json", "--plot", tmp_path / "ladder.svg")
    assert json.loads(done.stdout)["solution"]["score"] == 100
    assert "100.00" in (tmp_path / "ladder.svg").read_text()
