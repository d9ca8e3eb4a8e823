"""`beatforge rank`."""

import codecs
import csv
import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
import yaml

from beatcommon.machine import solutions_at_once
from beatforge._files import sha256, write_tree
from beatforge._task.discovery import load_task
from support import BEATFORGE, FAMILY, TWO_DATABASES, beatforge, browser, judged, refusal, run
from support.logs import RunLog
from support.spoil import Draft
from support.standins import ALL_N, LEARNER, STARTER

PATTERNED = FAMILY / "controls/patterned"
MARKUP = "=<script>document.title='ran'</script>\x1b[2J"
FINDS_ONLY_V = b"def predict(r): return ['NV'[int(mv < 0)] for mv in r.signal[r.beats, 0]]"
FAILS_WHEN_HIDDEN = b"""
calls = []
def predict(record):
    calls.append(1)
    assert len(calls) <= 3, "HIDDEN DATA"
    return ["N"] * len(record.beats)
"""


@pytest.fixture(scope="module")
def ranked(once, shared, other_zip, other_mirror, isolation):
    """A folder in which two models, three runs without a score and two submissions were ranked."""

    def rank():
        folder = shared / "ranked"

        def log(run_id, model, **more):
            return RunLog(
                folder / "logs", run_id, TWO_DATABASES, agent="codex", model=model, **more
            )

        improving = log("a1", "model-a")
        improving.submit("agent-1", 0, 0, ALL_N)
        improving.submit("auto-1", 90, 50, LEARNER)
        improving.end("auto-1")
        damaged = log("a2", "model-a")
        (damaged.submit("agent-1", 0, 10) / "submission.tar.gz").unlink()
        damaged.submit("agent-2", 1, 20, FINDS_ONLY_V)
        damaged.write("submissions/auto-1/report.json", [])
        damaged.end("agent-2")
        shutil.copytree(folder / "logs/runs/a2", folder / "logs/backup/runs/a2")
        log("a3", "model-a")
        overruled = log("b1", MARKUP)
        overruled.submit("agent-1", 0, 0, ALL_N)
        overruled.submit("agent-2", 5, 50, LEARNER)
        overruled.end("agent-1")
        log("c1", "model-c").submit("agent-1", 0, 0, valid=False)
        log("d1", "model-d").write("submissions/agent-1/report.json", [])
        write_tree(folder, {"failing/predict.py": FAILS_WHEN_HIDDEN})
        targets = folder / "logs", LEARNER, folder / "failing", folder / "logs/runs/a2"
        options = "rank", other_zip, *targets, "--source", other_mirror
        found = json.loads(beatforge(*options, "--json", cwd=folder).stdout)
        return folder, found["ranking"], beatforge(*options, cwd=folder).stdout, found

    return once("ranked", rank)


def test_the_rows_are_best_first_and_nothing_stops_them(ranked):
    rows = ranked[1]
    assert [(row["name"], row["status"], row["runs"]) for row in rows] == [
        ("nearest_mean", "ranked", 1),
        ("model-a (codex)", "ranked", 2),
        (f"{MARKUP} (codex)", "ranked", 1),
        ("model-a (codex), run a3", "empty", 1),
        ("model-c (codex), run c1", "invalid", 1),
        ("model-d (codex), run d1", "unreadable", 1),
        ("failing", "invalid", 1),
    ]
    for row in rows:
        assert row["interval"][0] <= row["sealed"] <= row["interval"][1] and not row["flagged"]
    assert all(row["note"] and row["sealed"] == 0 for row in rows[3:])


def test_a_models_runs_give_a_mean_and_a_spread(ranked):
    alone, model, *_ = ranked[1]
    first, second = sorted(model["by_run"], key=lambda each: each["id"])
    assert first["sealed"] == alone["sealed"] > second["sealed"] > 0
    assert model["sealed"] == pytest.approx((first["sealed"] + second["sealed"]) / 2, abs=0.006)
    assert model["spread"] == pytest.approx(
        (first["sealed"] - second["sealed"]) / 2**0.5, abs=0.006
    )
    assert [(s["hours"], s["sealed"]) for s in first["bests"]] == [(0, 0), (1.5, first["sealed"])]
    assert "leaves out 1 of its runs" in model["note"] and alone["spread"] is None
    assert {"Rounds without a report: auto-1.", "Bests whose archive is missing: agent-1."} < set(
        second["notes"]
    )
    assert alone["lead_over_next"][0] < 0 and alone["tied_with_next"]


def test_the_zips_own_solutions_are_baselines_and_no_rows(ranked, other_zip):
    found = ranked[3]
    starter, reference = found["baselines"]
    assert (starter["name"], reference["name"]) == ("starter", "best reference")
    assert starter["sealed"] > reference["sealed"] == 0
    assert found["zip_sha256"] == sha256(other_zip.read_bytes())


def test_a_runs_submission_is_the_one_that_sforge_chose(ranked):
    (chosen,) = ranked[1][2]["by_run"]
    assert (chosen["round"], chosen["sealed"]) == ("agent-1", 0)
    assert "final_result.json names agent-1" in chosen["notes"][0]


def test_the_outputs_are_fit_to_publish_and_their_text_stays_text(ranked):
    folder, rows, text, _ = ranked
    assert (folder / "ranking.csv").read_bytes().startswith(codecs.BOM_UTF8)
    page, table = (folder / "ranking.html").read_text(), (folder / "ranking.csv").read_text()
    page = re.sub(r"#\w{6}|\w{64}", "", page)
    assert "HIDDEN DATA" in rows[-1]["detail"] and "\x1b" not in text + table
    for private in ("HIDDEN DATA", str(folder), "slowdb-a1", "b2", "<script", "<img", "http:"):
        assert private not in page + table.replace("<script", "")
    cells = list(csv.DictReader(table.splitlines()))
    assert [float(row["sealed"]) for row in cells[:3]] == [row["sealed"] for row in rows[:3]]
    assert cells[2]["name"].startswith("'=<script>") and cells[3]["sealed"] == ""


@pytest.mark.browser
def test_the_page_shows_the_table_and_both_charts(ranked):
    page = browser.rendered(ranked[0] / "ranking.html")
    assert "<title>Ranking: Another database</title>" in page and "&lt;script&gt;" in page
    assert page.count('<td class="place">') == 5 and page.count('class="track"') == 3
    assert page.count("<svg") == 1 and page.count('class="run ') == 2


@pytest.mark.ci
def test_answers_are_shared_with_the_audit_and_equal_rows_are_tied(
    other_zip, other_mirror, tmp_path
):
    def counting(name):
        code = f"open({str(tmp_path / 'starts')!r}, 'a').write({name!r})\n".encode()
        write_tree(tmp_path, {f"{name}/predict.py": code + (PATTERNED / "predict.py").read_bytes()})
        return tmp_path / name

    options = "--source", other_mirror, "--no-isolation", "--json"
    audit = json.loads(beatforge("audit", other_zip, counting("a"), *options, cwd=tmp_path).stdout)
    done = beatforge("rank", other_zip, counting("a"), counting("b"), *options, cwd=tmp_path)
    first, second = json.loads(done.stdout)["ranking"]
    assert (tmp_path / "starts").read_text() == "ab"
    assert (first["sealed"], first["visible"]) == (audit["by_patient"]["sealed"], audit["score"])
    assert first["lead_over_next"] == [0, 0] and first["tied_with_next"]
    assert first["interval"] == second["interval"] != [first["sealed"]] * 2


@pytest.mark.slow
def test_an_interrupted_ranking_ends_its_solutions_and_keeps_only_whole_answers(
    other_zip, other_mirror, isolation, tmp_path
):
    mark = f"600.{os.getpid()}7"
    write_tree(tmp_path, {"slow/predict.py": f"import os; os.system('exec sleep {mark}')".encode()})
    command = [*BEATFORGE, "rank", other_zip, ALL_N, "slow", "--source", other_mirror]

    def sleeping():
        return f"sleep {mark}" in run("ps", "-eo", "args").stdout.splitlines()

    environment = os.environ | {"BEATFORGE_CACHE": str(tmp_path / "cache")}
    with subprocess.Popen(command, env=environment, cwd=tmp_path) as process:
        while not (sleeping() and list(tmp_path.glob("cache/audits/*/*.json"))):
            assert process.poll() is None
            time.sleep(0.2)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 128 + signal.SIGTERM and not sleeping()
    assert len(list(tmp_path.glob("cache/audits/*/*"))) == 1 and not list(tmp_path.glob("rank*"))


@pytest.mark.parametrize("command", ["audit", "rank"])
def test_an_unwritable_out_is_found_before_the_work(command, other_zip, tmp_path):
    (tmp_path / "file").touch()
    for out, cause in (
        ("file/a.html", "cannot write file/a.html: Not a directory"),
        ("/proc/a.html", "cannot write"),
        (tmp_path, "is a folder"),
    ):
        arguments = command, other_zip, ALL_N, "--source", "absent", "--out", out
        assert cause in refusal(*arguments, cwd=tmp_path)


def test_what_cannot_be_ranked_is_refused(heart_zip, other_zip, tmp_path):
    assert "has no audit" in refusal("rank", heart_zip, ALL_N, cwd=tmp_path)
    assert "end it in .html" in refusal("rank", other_zip, ALL_N, "--out", "a.csv", cwd=tmp_path)


@pytest.mark.slow
def test_failures_are_not_kept_and_a_timeout_in_company_gets_another_try(
    other_zip, other_mirror, tmp_path
):
    draft = Draft(other_zip)
    draft.replace("judge", "task.json", '"seconds": 90', '"seconds": 4')
    code = f"""
import os, time
starts = open({str(tmp_path / "starts")!r}, "a")
start, calls = starts.tell(), []
print(file=starts, end="x", flush=True)
time.sleep(600 * (start == 0))
def predict(record):
    calls.append(1)
    assert start > 1 or len(calls) <= 9
    return ["NNSNVNFQ"[beat % 8] for beat in record.beats]
"""
    write_tree(tmp_path, {"moody/predict.py": code.encode()})
    arguments = draft.save(tmp_path / "short.zip"), "moody", ALL_N, "--source", other_mirror

    def moody():
        done = beatforge("rank", *arguments, "--no-isolation", "--json", cwd=tmp_path)
        return next(row for row in json.loads(done.stdout)["ranking"] if row["name"] == "moody")

    # On a machine with room for one solution there is no company, and so no second try.
    if solutions_at_once(load_task(TWO_DATABASES).limits) == 1:
        assert moody()["status"] == "invalid"
    assert "failed on 2 sealed records" in moody()["by_run"][0]["notes"][0]
    assert moody()["sealed"] > 0


@pytest.mark.ci
def test_a_reference_that_lacks_a_package_here_has_no_line(other_zip, other_mirror, tmp_path):
    draft = Draft(other_zip)
    draft.work["requirements-extra.txt"] += b"absent-package==1\n"
    draft.files["reference/predict.py"] = b"import absent_package"
    arguments = draft.save(tmp_path / "a.zip"), ALL_N, "--source", other_mirror, "--no-isolation"
    found = json.loads(beatforge("rank", *arguments, "--json", cwd=tmp_path).stdout)
    assert [each["sealed"] is None for each in found["baselines"]] == [False, True]
    assert "best reference does not run on this machine" in found["notes"][-1]


def swap_the_channels(definition, _):
    definition["databases"][0]["channels"].reverse()


def rename_a_lead(definition, _):
    definition["databases"][1]["leads"][0] = "II"


def drop_a_sealed_record(definition, _):
    del definition["records"]["sealed"]["slowdb"]


def pin_other_labels(_, folder):
    (pins,) = folder.glob("*/otherdb.sha256")
    pins.write_text(re.sub(r"\w{64}(?=\W+c1\.atr)", "0" * 64, pins.read_text()))


@pytest.mark.parametrize(
    ("change", "fact"),
    [
        (swap_the_channels, "the channels of otherdb"),
        (rename_a_lead, "the leads of slowdb"),
        (drop_a_sealed_record, "records.sealed.slowdb"),
        (pin_other_labels, "the sealed files of otherdb"),
    ],
)
def test_a_task_whose_sealed_records_changed_is_refused(change, fact, other_zip, tmp_path):
    """For a ZIP that does not carry the task that built it."""
    draft = Draft(other_zip)
    del draft.files["definition/task.yaml"]
    package = draft.save(tmp_path / "a.zip")
    folder = shutil.copytree(load_task(TWO_DATABASES).folder, tmp_path / TWO_DATABASES)
    definition = yaml.safe_load((folder / "task.yaml").read_text())
    change(definition, folder)
    (folder / "task.yaml").write_text(yaml.safe_dump(definition))
    for command in ("audit", "rank"):
        message = refusal(command, package, ALL_N, "--tasks", tmp_path, cwd=tmp_path)
        assert f"was built, in {fact}. Use the task folder" in message


@pytest.mark.ci
@pytest.mark.real_data
def test_the_starter_leads_all_n_on_the_real_records(ecg_zip, isolation, tmp_path):
    log = RunLog(tmp_path, agent="codex", model="m")
    log.submit("agent-1", 0, isolation, ALL_N)
    log.submit("agent-2", 30, judged(ecg_zip, STARTER)["score"], STARTER)
    log.end("agent-2")
    found = json.loads(beatforge("rank", ecg_zip, "runs", ALL_N, "--json", cwd=tmp_path).stdout)
    model, all_n = found["ranking"]
    assert (model["name"], all_n["name"], all_n["sealed"]) == ("m (codex)", "all_n", 0)
    assert found["baselines"][0]["sealed"] == model["sealed"] and "untouched" in model["note"]
    assert found["patients"] == 78 and model["lead_over_next"][0] > 50
    assert not model["flagged"] and model["by_run"][0]["notes"] == []
