"""What was made with a released commit, and what was written against it, still works."""

import io
import json
import shutil

import pytest

from beatcommon.packages import parse_pins
from beatforge._harness.sforge2.export import card_in
from beatforge._package.card import Card
from beatforge._package.locks import Hashes
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatkit.records import read_record
from support import (
    COHORT,
    ECG,
    HEART,
    HOLTER,
    REPOSITORY,
    SLEEP,
    SOURCE,
    TWO_DATABASES,
    beatforge,
    build,
    judged,
    refusal,
    standins,
)
from support.kit import Kit
from support.logs import RunLog
from support.released import (
    FIRST,
    LATEST,
    RELEASED,
    SECOND,
    as_released,
    check_out,
    is_in_the_history,
)
from support.standins import ALL_N, LEARNER

pytestmark = pytest.mark.ci


@pytest.fixture(scope="module", params=RELEASED)
def checkout(request, shared, once):
    if not is_in_the_history(commit := request.param):
        pytest.skip("needs git, and the repository's history")
    return once(commit, lambda: check_out(commit, shared / commit))


@pytest.fixture(scope="module")
def released_zip(checkout, once):
    options = {"env": as_released(checkout), "fresh": True}
    return once(f"{checkout.name}-zip", lambda: build(ECG, SOURCE, checkout / "dist", **options))


def test_a_stored_package_of_format_1_still_opens():
    stored = REPOSITORY / "tests/released/heart_rate_trace-format-1.zip"
    assert judged(stored, load_task(HEART).references[0])["score"] == 100
    beatforge("verify", stored)


@pytest.mark.real_data
def test_the_released_ecg_zip_verifies_judges_and_audits(
    checkout, released_zip, ecg_zip, isolation, tmp_path
):
    old, new = Package.open(released_zip), Package.open(ecg_zip)
    assert "beatforge" not in old.ledger and "definition/task.yaml" not in old.names
    for key in ("databases", "provenance"):
        assert old.ledger[key] == new.ledger[key]
    assert all(new.ledger["arrays"][name] == entry for name, entry in old.ledger["arrays"].items())
    record = read_record(io.BytesIO(dict(old.payload_files("work"))["data/101.npz"]))
    assert len(record.reference) == 1865 and (record.symbols is None) == (checkout.name == FIRST)
    assert beatforge("verify", released_zip).stdout.count(": pass") == 3
    starter = min(checkout.glob("*/*/starter"))
    assert judged(released_zip, starter)["score"] == 41.43
    options = "--json", "--out", tmp_path / "a.html", "--source", SOURCE / "svdb/1.0.0"
    found = json.loads(beatforge("audit", released_zip, starter, *options).stdout)
    assert (found["score"], found["flagged"]) == (41.43, False)
    assert (found["sealed"]["score"], found["sealed"]["nsv_score"]) == (66.92, 79.72)


@pytest.mark.real_data
@pytest.mark.parametrize("checkout", [FIRST], indirect=True)
def test_an_ecg_task_folder_with_its_own_code_builds_verifies_and_audits(
    checkout, isolation, tmp_path
):
    options = {"env": {"BEATFORGE_TASKS": str(checkout / "tasks")}, "cwd": tmp_path}
    package = build(ECG, SOURCE, tmp_path, **options)
    assert "DS1 and DS2, 22 records each" in beatforge("verify", package, **options).stdout
    assert "Sealed score    31.21" in beatforge("audit", package, ALL_N, **options).stdout
    kit = Kit(package, tmp_path / "kit")
    assert "Cross-validated score: 44.36" in kit.make("score", "check", "plot")
    assert "cannot be ranked" in refusal("rank", package, ALL_N, **options)


@pytest.mark.real_data
@pytest.mark.parametrize("checkout", [SECOND, LATEST], indirect=True)
def test_a_familys_task_folder_with_copies_of_its_files_still_works(checkout, isolation, tmp_path):
    task = shutil.copytree(checkout / "tasks" / ECG, tmp_path / ECG)
    family = checkout / "families/ecg_beats"
    shutil.copy(family / ("prompt.md" if checkout.name == SECOND else "statement/prompt.md"), task)
    for name in ("evaluator", "kit", "starter"):
        shutil.copytree(family / name, task / name)
    package = build(task, SOURCE, tmp_path)
    assert beatforge("verify", package, "--tasks", tmp_path).stdout.count(": pass") == 3


def fields(document, path=""):
    """The path of every field, at any depth."""
    if isinstance(document, list):
        return {name for each in document for name in fields(each, f"{path}[]")}
    pairs = document.items() if isinstance(document, dict) else ()
    return {path}.union(*(fields(value, f"{path}.{key}") for key, value in pairs))


@pytest.mark.real_data
@pytest.mark.parametrize("checkout", [SECOND, LATEST], indirect=True)
def test_a_kits_answers_still_open_and_its_json_keeps_its_fields(released_zip, kit, tmp_path):
    old, arguments = Kit(released_zip, tmp_path / "old"), ("FOLDS=22", "FOLD=1")
    kit.solve((LEARNER / "predict.py").read_text() + "# Another solution, with the same answers")
    old.solve(LEARNER)
    old.json("score", *arguments)
    shutil.copytree(old / "answers", kit / "answers")
    for command in ("stress", "score"):
        before, now = (each.json(command, *arguments) for each in (old, kit))
        assert fields(before) <= fields(now)
    assert now["change"]["points"] == 0 and now["score"] == before["score"]
    assert len(kit.json("history")["solutions"]) == 2


@pytest.mark.parametrize("checkout", [LATEST], indirect=True)
@pytest.mark.parametrize(("command", "status"), [("rank", 0), ("audit", 0), ("doctor", 1)])
def test_a_commands_json_keeps_its_fields(
    command, status, checkout, other_zip, other_mirror, isolation, shared, once, tmp_path
):
    own = {"BEATFORGE_TASKS": str(shared / "tasks"), "DOCKER_HOST": f"unix://{tmp_path}/no.sock"}
    theirs = {"env": as_released(checkout) | own, "fresh": True}
    package = once("released-other", lambda: build(TWO_DATABASES, other_mirror, checkout, **theirs))
    log = RunLog(tmp_path, task=TWO_DATABASES, model="m")
    log.submit("agent-1", 0, 0)
    log.submit("agent-2", 1, 50, LEARNER)
    log.end("agent-2")
    arguments = [] if command == "doctor" else ["runs", "--source", other_mirror]
    options = {"status": status, "fresh": True, "cwd": tmp_path}
    before, now = (
        json.loads(beatforge(command, package, *arguments, "--json", env=env, **options).stdout)
        for env in (as_released(checkout) | own, own)
    )
    assert len(fields(before)) > 6 and fields(before) <= fields(now)
    for old, new in zip(before.get("ranking", []), now.get("ranking", []), strict=True):
        assert all(new[name] == old[name] for name in old.keys() - {"note", "by_run"})
        assert all(
            a.items() <= b.items() for a, b in zip(old["by_run"], new["by_run"], strict=True)
        )


@pytest.mark.parametrize("task", [HEART, pytest.param(SLEEP, marks=pytest.mark.real_data)])
def test_a_released_bounty_folder_builds_and_verifies(task, checkout, isolation, tmp_path):
    source, tasks = tmp_path, checkout / "tasks"
    if task == SLEEP:
        source = standins.sleep_with_stand_in_psg(tmp_path, tasks / SLEEP)
        tasks = tmp_path / "tasks"
    environment = {"BEATFORGE_TASKS": str(tasks)}
    package = build(task, source, tmp_path, env=environment)
    assert beatforge("verify", package, env=environment).stdout.count(": pass") == 3


@pytest.mark.real_data
@pytest.mark.parametrize("checkout", [LATEST], indirect=True)
@pytest.mark.parametrize(("task", "starters"), [(COHORT, 62.12), (HOLTER, 12.77)])
def test_a_zip_of_version_1_0_0_keeps_its_rules_its_scores_and_its_card(
    task, starters, checkout, isolation, tmp_path
):
    package = build(task, SOURCE, tmp_path, env=as_released(checkout), fresh=True)
    output = beatforge("verify", package).stdout
    assert output.count(": pass") == 3 and "by the rules of this version: records 201" in output
    assert f"the earlier version 1.0.0 of the installed task {task} 1.1.0" in output
    starter = checkout / "families/ecg_beats" / ("holter/starter" if task == HOLTER else "starter")
    audit = beatforge("audit", package, starter, "--json", "--source", SOURCE, cwd=tmp_path)
    assert json.loads(audit.stdout)["score"] == judged(package, starter)["score"] == starters
    stored = Card.read(checkout / "tasks" / task)
    assert card_in(Package.open(package)) == stored and stored.hidden_patients == 61
    assert "| Seconds to judge |" in stored.as_markdown()


@pytest.mark.real_data
@pytest.mark.parametrize("checkout", [LATEST], indirect=True)
def test_a_released_task_folder_still_ships_its_card(checkout, tmp_path):
    package = Package.open(build(checkout / "tasks" / ECG, SOURCE, tmp_path))
    assert card_in(package) == Card.read(checkout / "tasks" / ECG)
    assert b"relative to the patient | 83.7 |" in package.kit_without_data["README.md"]


def test_the_hashes_of_its_packages_are_still_known(checkout):
    """Its ZIPs have no lock. If this fails, keep the old lines in another file of hashes/."""
    lists = [path for top in ("tasks", "families") for path in checkout.glob(f"{top}/*/req*.txt")]
    assert lists and not Hashes().lacking(parse_pins("\n".join(p.read_text() for p in lists)))
