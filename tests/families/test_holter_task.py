"""A Holter task's package, its judge, its audit and its ranking."""

import io
import json
import runpy
import shutil

import numpy as np
import pytest
import wfdb

from beatforge import PackageError, audit, rank
from beatforge._judging.judge import open_judge
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatkit import corrupt, holter, score_detections
from beatkit.records import read_record
from support import COHORT, HOLTER, NOISY, beatforge, failed_rule, judged, refusal
from support.databases import made_up_noise
from support.spoil import Draft, as_an_earlier_zip
from support.standins import NO_BEATS, PEAKS

pytestmark = pytest.mark.usefixtures("isolation")


def records_in(files, folder):
    names = sorted(name for name in files if name.startswith(f"{folder}/"))
    stems = (name.removeprefix(f"{folder}/").removesuffix(".npz") for name in names)
    return {s: read_record(io.BytesIO(files[n]), s) for n, s in zip(names, stems, strict=True)}


def solution_of(code, folder):
    folder.mkdir()
    (folder / "predict.py").write_text(code)
    return folder


def test_the_holter_task_has_the_cohorts_records_in_the_same_roles():
    ours, cohorts = (load_task(task).definition for task in (HOLTER, COHORT))
    assert ours.records == cohorts.records


def test_the_kit_and_the_judge_have_a_third_of_the_noise_each_and_nobody_the_last(noisy_zip):
    draft = Draft(noisy_zip)
    for name in holter.RECORDINGS:
        thirds = np.array_split(made_up_noise(name) / 200, 3)
        for files, third in zip((draft.work, draft.judge), thirds, strict=False):
            assert np.allclose(records_in(files, "noise")[name].signal, third)
    assert len(records_in(draft.work, "noise")) == len(records_in(draft.judge, "noise")) == 3


@pytest.mark.real_data
def test_the_real_noise_is_that_of_nstdb(holter_zip, mirror):
    source = wfdb.rdrecord(str(mirror / "nstdb/1.0.0/em")).p_signal
    shipped = records_in(Draft(holter_zip).work, "noise")["em"].signal
    assert len(shipped) == pytest.approx(len(source) / 3, abs=1)
    assert np.allclose(shipped, source[: len(shipped)])


def test_the_judge_scores_as_the_library_does_and_says_where_points_are_lost(noisy_zip):
    draft, peaks = Draft(noisy_zip), runpy.run_path(PEAKS / "predict.py")
    peaks["fit"](list(records_in(draft.work, "data").values()))
    noise = holter.noise_of(records_in(draft.judge, "noise"))
    hidden = [corrupt(each, noise=noise) for each in records_in(draft.judge, "data").values()]
    answers = [peaks["detect"](record.hidden()) for record in hidden]
    result, expected = judged(noisy_zip, PEAKS), score_detections(hidden, answers)
    metrics = result["metrics"]
    assert 0 < result["score"] == expected.score < 100
    assert metrics["finding"] == round(expected.terms["finding"], 2)
    assert metrics["database_slowdb"] == score_detections(hidden[2:], answers[2:]).score
    assert metrics["database_quickdb"] == score_detections(hidden[:2], answers[:2]).score
    by_condition = {name: metrics[f"condition_{name}"] for name in holter.CONDITIONS}
    assert by_condition["clean"] > result["score"] > by_condition["heavy_motion"]
    assert all(f"{name} {score:.2f}" in result["summary"] for name, score in by_condition.items())


def test_detect_is_told_nothing_but_the_signal(noisy_zip, tmp_path):
    code = """
def fit(records):
    assert all(len(r.beats) == len(r.labels) and r.conditions is None for r in records)
def detect(r):
    told = r.beats, r.labels, r.symbols, r.rhythms, r.name, r.conditions
    assert all(each is None for each in told), told
    return [], []
"""
    result = judged(noisy_zip, solution_of(code, tmp_path / "solution"))
    assert result["valid"] and result["score"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def detect(r): return [9, 8], ['N', 'N']", "out of order"),
        ("def detect(r): return [len(r.signal)], ['N']", "outside the signal"),
        ("def detect(r): return list(range(99)), ['N'] * 99", "denser than any heart"),
        ("def predict(r): return []", "detect"),
    ],
)
def test_the_trial_run_says_why_an_answer_is_invalid(code, cause, noisy_zip, tmp_path):
    result = judged(noisy_zip, solution_of(code, tmp_path / "solution"))
    assert failed_rule(result) == "trial_run" and cause in json.dumps(result)


def test_an_invalid_answer_on_a_hidden_record_carries_nothing_out(noisy_zip, tmp_path):
    code = """
from beatkit._kit import Settings
calls = []
def detect(record):
    calls.append(1)
    return ([], []) if len(calls) <= len(Settings.read().trial) else ([987654321], ["N"])
"""
    result = judged(noisy_zip, solution_of(code, tmp_path / "solution"))
    assert failed_rule(result) == "hidden_records" and "987654321" not in json.dumps(result)


@pytest.mark.ci
def test_audit_and_rank_agree_with_the_judge(noisy_zip, noisy_mirror, tmp_path):
    report, arguments = tmp_path / "report.html", ("--source", noisy_mirror, "--json")
    found = json.loads(beatforge("audit", noisy_zip, PEAKS, "--out", report, *arguments).stdout)
    result, tables = judged(noisy_zip, PEAKS), found["diagnostics"]
    assert found["score"] == found["by_patient"]["visible"] == result["score"]
    assert tables["ds2"]["conditions"] == {
        name: result["metrics"][f"condition_{name}"] for name in holter.CONDITIONS
    }
    assert tables["sealed"]["conditions"]["clean"] > found["by_patient"]["sealed"] > 0
    assert tables["noise"] == [] and tables["noise_blocked"] is None
    assert all(
        word in report.read_text() for word in ("one of these conditions", "missed", "invented")
    )
    rows = rank(noisy_zip, [NO_BEATS, PEAKS], source=noisy_mirror).rows
    assert [(row.name, row.visible, row.sealed) for row in rows] == [
        ("peaks", result["score"], found["by_patient"]["sealed"]),
        ("empty", 0, 0),
    ]


def test_the_disguise_draws_new_noise_and_the_sealed_records_have_their_own(
    noisy_zip, noisy_mirror
):
    task = load_task(NOISY)
    sources = {path.parent.name: path for path in noisy_mirror.glob("*/1.0.0")}
    with open_judge(Package.open(noisy_zip)) as judge:
        data = task.module("results.data").load_data(task, judge, sources)
    hidden, sealed = data.visible[0], data.sealed[0]
    disguise = task.module("results.disguise").disguise_of("ab" * 32, 0, hidden)
    assert hidden.load(disguise.apply).conditions != hidden.load().conditions
    thirds = np.array_split(made_up_noise("em"), 3)
    for record, third in ((hidden, thirds[1]), (sealed, thirds[2])):
        assert np.corrcoef(record.noise["em"][0], third[:, 0])[0, 1] > 0.999


def test_a_zip_with_the_first_noise_is_audited_with_that(noisy_zip, noisy_mirror, tmp_path):
    draft = Draft(noisy_zip)
    draft.replace(
        "judge", "task.json", f'"holter_version": {holter.VERSION}', '"holter_version": 1'
    )
    task = load_task(NOISY)
    sources = {path.parent.name: path for path in noisy_mirror.glob("*/1.0.0")}
    for package, has_the_tell in ((noisy_zip, False), (draft.save(tmp_path / "a.zip"), True)):
        with open_judge(Package.open(package)) as judge:
            data = task.module("results.data").load_data(task, judge, sources)
        disguise = task.module("results.disguise").disguise_of("ab" * 32, 0, data.visible[0])
        for record in (
            data.visible[0].load(),
            data.visible[0].load(disguise.apply),
            data.sealed[0].load(),
        ):
            assert np.signbit(record.signal[record.signal == 0]).any() == has_the_tell


@pytest.mark.real_data
def test_no_real_record_tells_a_disturbed_lead_by_a_zero(holter_zip):
    judge = Draft(holter_zip).judge
    noise, records = holter.noise_of(records_in(judge, "noise")), records_in(judge, "data")
    assert len(records) == 60 and "202" not in records
    for record in records.values():
        signal = corrupt(record, noise=noise).signal
        assert not np.signbit(signal[signal == 0]).any()


@pytest.mark.real_data
@pytest.mark.parametrize(("name", "stated"), [("em", 5), ("ma", 5), ("bw", 12)])
def test_a_minutes_rms_is_as_far_above_the_level_as_the_statement_says(name, stated, holter_zip):
    kit, random = Draft(holter_zip).work, np.random.RandomState(0)
    noise = holter.noise_of(records_in(kit, "noise"))[name]
    rms = [holter.draw_noise(noise, holter.MINUTE, random).std(axis=1) for _ in range(200)]
    assert 20 * np.log10(np.median(rms)) == pytest.approx(stated, abs=0.75)
    assert f"about {stated} dB".encode() in kit["README.md"]


def test_a_zip_with_other_noise_is_not_audited(noisy_zip, noisy_mirror, tmp_path):
    draft = Draft(noisy_zip)
    draft.replace(
        "judge", "task.json", f'"holter_version": {holter.VERSION}', '"holter_version": 0'
    )
    with pytest.raises(PackageError, match="corrupts its records in another way"):
        audit(draft.save(tmp_path / "other.zip"), PEAKS, source=noisy_mirror)


def test_a_zip_is_not_audited_with_a_task_of_another_job(noisy_zip, noisy_mirror, shared, tmp_path):
    definition = shutil.copytree(shared / "tasks" / NOISY, tmp_path / NOISY) / "task.yaml"
    definition.write_text(definition.read_text().replace("job: holter", "job: classify"))
    earlier = as_an_earlier_zip(noisy_zip, tmp_path / "earlier.zip")
    with pytest.raises(PackageError, match="differ in their job"):
        audit(earlier, PEAKS, source=noisy_mirror, tasks=tmp_path)


def test_a_holter_task_cannot_do_without_its_noise(noisy_zip, noisy_mirror, shared, tmp_path):
    source = shutil.copytree(noisy_mirror, tmp_path / "a", ignore=shutil.ignore_patterns("nstdb"))
    task = shutil.copytree(shared / "tasks" / NOISY, tmp_path / NOISY)
    build = "package", "--task", task, "--out", tmp_path, "--source"
    assert "nstdb" in refusal(*build, source)
    pins = task / "pins/nstdb.sha256"
    pins.write_text("".join(line for line in pins.open() if "em.dat" not in line))
    assert "has no pin for em.dat" in refusal(*build, noisy_mirror)
