"""`beatforge audit`: its figures, its report and whole runs."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from beatforge._errors import UserError
from beatforge._files import write_tree
from beatforge._harness.sforge.run_logs import lone_submission, new_bests
from beatforge._judging.judge import open_judge
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatjudge import Job
from beatkit.records import read_record
from support import BEATFORGE, ECG, beatforge, cases, refusal, run
from support.spoil import Draft
from support.standins import ALL_N

MARKUP = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"


def module(name):
    return load_task(ECG).module(f"audit.{name}")


def audited(package, target, folder, *arguments, **options):
    report = folder / "report.html"
    done = beatforge("audit", package, target, "--json", "--out", report, *arguments, **options)
    return json.loads(done.stdout), report.read_text()


def log_round(folder, name, minute, score, code=None, valid=True):
    folder = folder / "runs/first" / ECG / "submissions" / name
    report = {"valid": valid, "score": score, "submitted_at": 1e9 + 60 * minute}
    write_tree(folder, {"report.json": json.dumps(report).encode()})
    write_tree(folder, {"solution/predict.py": code or (ALL_N / "predict.py").read_bytes()})
    cases.pack(folder)
    shutil.rmtree(folder / "solution")
    return folder


@pytest.fixture
def record(ecg_zip):
    with Package.open(ecg_zip).unpacked() as root:
        return read_record(root / "judge/data/100.npz")


@pytest.mark.real_data
def test_the_figures_of_all_n(ecg_zip, isolation, tmp_path):
    found, html = audited(ecg_zip, ALL_N, tmp_path)
    n, others = 162_340, 12_198 + 9_943
    assert found["sealed"]["score"] == round(100 * round(2 * n / (2 * n + others), 4) / 3, 2)
    assert found["sealed"]["records"] == 78 and found["score"] == 12.04
    details = found["diagnostics"]
    assert [row[0] for row in details["sealed"]["confusion"]] == [162_340, 12_198, 9_943, 23, 79]
    assert [row[0] for row in details["ds2"]["confusion"]] == [44_259, 1_837, 3_221, 388, 7]
    assert details["ds2"]["interval"][0] < 12.04 < details["ds2"]["interval"][1]
    assert len(details["ds2"]["records"]) == 22 and details["score_without_202"] != 12.04
    assert [(level["snr_db"], level["score"]) for level in details["noise"]] == [
        (db, 12.04) for db in (24, 12, 6, 0)
    ]
    order = ["Not flagged", "Does the skill carry over", "Typical mistakes", "MLII and V1"]
    assert sorted(order, key=html.index) == order
    assert all(url.startswith("data:") for url in re.findall(r'(?:src|href)="([^"]*)', html))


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

    quiet = "gpu quic background-networking component-update sync".split()  # noqa: SIM905
    flags = [f"--disable-{name}" for name in quiet] + ["--no-sandbox"] * (os.geteuid() == 0)
    profile, url = f"--user-data-dir={tmp_path}/profile", (tmp_path / "report.html").as_uri()
    page = run(
        "chromium", "--headless", "--no-first-run", *flags, profile, "--dump-dom", url
    ).stdout
    assert "<title>Audit of &lt;b&gt;name</title>" in page and "&lt;script&gt;" in page
    assert "<script" not in page and '<img src="x' not in page and "<b>name" not in page
    assert f"failed on {len(failed)} of the other" in page and "Blocked." in page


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

    log_round(tmp_path / "logs", "agent-1", 0, 10, announcing("a"))
    log_round(tmp_path / "logs", "auto-1", 5, 20, announcing("b"))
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


def test_a_run_gives_each_new_best_in_order_of_time(tmp_path):
    rounds = [("agent-1", 20), ("auto-1", 30), ("agent-2", 30), ("agent-3", None), ("agent-10", 31)]
    for minute, (name, score) in enumerate(rounds):
        folder = log_round(tmp_path, name, minute, score)
    log_round(tmp_path, "agent-11", 9, 99, valid=False)
    for target in list(folder.parents)[:5]:
        assert [best.name for best in new_bests(target, ECG)] == ["agent-1", "auto-1", "agent-10"]
    assert new_bests(ALL_N, ECG) is None and new_bests(folder, ECG) is None
    assert lone_submission(folder).path == folder / "submission.tar.gz"


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("not a whole sforge report", lambda folder: (folder / "report.json").write_text("{")),
        ("is missing", lambda folder: (folder / "submission.tar.gz").unlink()),
        ("several runs", lambda f: shutil.copytree(f.parents[2], f.parents[3] / "second")),
        ("no valid submission", lambda folder: log_round(folder.parents[4], "agent-1", 0, None)),
        ("no valid submission", shutil.rmtree),
        ("not of mitbih", lambda folder: folder.parents[1].rename(folder.parents[2] / "other")),
    ],
)
def test_a_bad_run_gets_a_message(cause, spoil, tmp_path):
    spoil(log_round(tmp_path, "agent-1", 0, 20))
    with pytest.raises(UserError, match=cause):
        new_bests(tmp_path / "runs", ECG)


def test_a_task_without_an_audit_and_a_source_without_svdb(heart_zip, ecg_zip, tmp_path):
    assert "has no audit" in refusal("audit", heart_zip, ALL_N, cwd=tmp_path)
    assert "800.atr is missing" in refusal("audit", ecg_zip, ALL_N, "--source", ".", cwd=tmp_path)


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
    records = [replace(record, beats=record.beats[:beats]) for beats in (1, 2, 2, 2, 2, 3, 3, 4)]
    with open_judge(Package.open(ecg_zip)) as judge:
        job = Job(tmp_path, judge.work, judge.private, replace(judge.limits, seconds=10))
        with runner.Runner(job) as running:
            answers = running.forgivingly(records)
    assert answers[:5] == [{"failure": "no answer in 5 s"}] + [{"labels": "NN"}] * 4
    assert "ended" in answers[5]["failure"] and "not tried" in answers[7]["failure"]


@pytest.mark.parametrize("seed", range(3))
def test_a_disguise_changes_everything_but_the_heartbeats(seed, record):
    copy = module("alterations").disguised(record, seed)
    kept = module("alterations").kept_beats(len(record.beats), seed)
    assert 0.9 < len(copy.beats) / len(record.beats) < 1 and copy.signal.dtype == np.float32
    assert np.array_equal(copy.labels, record.labels[kept])
    assert (np.diff(copy.beats) != np.diff(record.beats[kept])).all()
    around = np.arange(-4, 5)
    waves = [
        r.signal[beats[:, None] + around, 0].ravel()
        for r, beats in ((copy, copy.beats), (record, record.beats[kept]))
    ]
    assert np.corrcoef(*waves)[0, 1] > 0.95 and not np.array_equal(*waves)


def test_noise_is_added_at_the_stated_ratio(record):
    noise = np.random.default_rng(0).standard_normal((50_000, 2), np.float32)
    added = module("alterations").with_noise(record, noise, 12).signal - record.signal
    size = np.median([np.ptp(record.signal[at - 18 : at + 19, 0]) for at in record.beats[:300]])
    assert 10 * np.log10(size**2 / 8 / added[:, 0].var()) == pytest.approx(12, abs=0.3)


@pytest.mark.parametrize(("sealed", "flagged"), [(80, True), (95, False)])
def test_a_climb_that_other_patients_do_not_share_flags_a_run(sealed, flagged):
    rounds = [
        SimpleNamespace(
            name="r", reasons=[], memorisation=SimpleNamespace(ds2_nsv_score=a, sealed_score=b)
        )
        for a, b in ((68, 80), (86, sealed))
    ]
    assert bool(module("flags").reasons_for_run(rounds, "DS2")) is flagged


def test_the_ladder_command_scores_and_draws(heart_zip, tmp_path):
    done = beatforge("ladder", heart_zip, "--json", "--plot", tmp_path / "ladder.svg")
    assert json.loads(done.stdout)["solution"]["score"] == 100
    assert "100.00" in (tmp_path / "ladder.svg").read_text()
