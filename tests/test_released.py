"""What was made with a released commit, and what was written against it, still works."""

import io
import json
import shutil
import sys

import pytest

from beatcommon.packages import parse_pins
from beatforge._package.locks import Hashes
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatkit.records import read_record
from support import (
    ECG,
    HEART,
    REPOSITORY,
    SLEEP,
    SOURCE,
    TWO_DATABASES,
    beatforge,
    build,
    judged,
    refusal,
    run,
    standins,
)
from support.kit import Kit
from support.logs import RunLog
from support.released import FIRST, LATEST, RELEASED, as_released, check_out, is_in_the_history
from support.standins import ALL_N, LEARNER

pytestmark = pytest.mark.ci
# Prints the parameters of every public function, class and method.
SURFACE = """
import importlib, inspect, json, sys
found = {}
def note(name, thing):
    try:
        found[name] = [[p.name, p.default is p.empty] for p in inspect.signature(thing).parameters.values()]
    except (TypeError, ValueError):
        found[name] = []
def is_ours(thing):
    return str(getattr(thing, "__module__", "beat")).startswith("beat") and not inspect.ismodule(thing)
for module in map(importlib.import_module, sys.argv[1:]):
    for name in getattr(module, "__all__", [n for n in vars(module) if n[0] != "_"]):
        if is_ours(thing := getattr(module, name)):
            note(f"{module.__name__}.{name}", thing)
            for member in vars(thing) if inspect.isclass(thing) else ():
                if member[0] != "_":
                    note(f"{module.__name__}.{name}.{member}", getattr(thing, member))
print(json.dumps(found))
"""  # noqa: E501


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


def test_every_public_name_is_there_and_takes_the_same_arguments(checkout):
    modules = ["beatforge", "beatforge.plugin", "beatforge.cli", "beatjudge", "beatkit"]
    modules += [f"beatkit.{path.stem}" for path in checkout.glob("work/beatkit/[a-z]*.py")]
    before, now = (
        json.loads(run(sys.executable, "-c", SURFACE, *modules, env=environment).stdout)
        for environment in (as_released(checkout), {})
    )
    assert "beatforge.plugin.Task.module" in before and "beatforge.plugin.RankRequest" not in before
    for name, parameters in before.items():
        kept, added = now[name][: len(parameters)], now[name][len(parameters) :]
        assert [each for each, _ in kept] == [each for each, _ in parameters], name
        assert not any(required for _, required in added), name


@pytest.mark.real_data
def test_the_released_ecg_zip_verifies_judges_and_audits(
    checkout, released_zip, ecg_zip, isolation, tmp_path
):
    old, new = Package.open(released_zip), Package.open(ecg_zip)
    assert "beatkit/statistics.py" not in old.ledger["payloads"]["work"]["files"]
    for key in ("databases", "provenance"):
        assert old.ledger[key] == new.ledger[key]
    assert all(new.ledger["arrays"][name] == entry for name, entry in old.ledger["arrays"].items())
    record = read_record(io.BytesIO(dict(old.payload_files("work"))["data/101.npz"]))
    assert len(record.reference) == 1865 and (record.symbols is None) == (checkout.name == FIRST)
    assert beatforge("verify", released_zip).stdout.count(": pass") == 3
    starter = next(checkout.glob("*/*/starter"))
    assert judged(released_zip, starter)["score"] == 41.43
    options = "--json", "--out", tmp_path / "a.html", "--source", SOURCE / "svdb/1.0.0"
    found = json.loads(beatforge("audit", released_zip, starter, *options).stdout)
    assert (found["score"], found["sealed"]["score"], found["flagged"]) == (41.43, 79.72, False)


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
@pytest.mark.parametrize("checkout", [LATEST], indirect=True)
def test_a_familys_task_folder_with_copies_of_its_files_still_works(checkout, isolation, tmp_path):
    task = shutil.copytree(checkout / "tasks" / ECG, tmp_path / ECG)
    family = checkout / "families/ecg_beats"
    shutil.copy(family / "prompt.md", task)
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
@pytest.mark.parametrize("checkout", [LATEST], indirect=True)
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


@pytest.mark.parametrize("checkout", [LATEST], indirect=True)
@pytest.mark.parametrize(("command", "status"), [("rank", 0), ("audit", 0), ("doctor", 1)])
def test_a_commands_json_keeps_its_fields(
    command, status, checkout, other_zip, other_mirror, isolation, shared, tmp_path
):
    log = RunLog(tmp_path, task=TWO_DATABASES, model="m")
    log.submit("agent-1", 0, 0)
    log.submit("agent-2", 1, 50, LEARNER)
    arguments = [] if command == "doctor" else ["runs", "--source", other_mirror]
    own = {"BEATFORGE_TASKS": str(shared / "tasks"), "DOCKER_HOST": f"unix://{tmp_path}/no.sock"}
    options = {"status": status, "fresh": True, "cwd": tmp_path}
    before, now = (
        json.loads(beatforge(command, other_zip, *arguments, "--json", env=env, **options).stdout)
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


def test_the_hashes_of_its_packages_are_still_known(checkout):
    """Its ZIPs have no lock. If this fails, keep the old lines in another file of hashes/."""
    lists = [path for top in ("tasks", "families") for path in checkout.glob(f"{top}/*/req*.txt")]
    assert lists and not Hashes().lacking(parse_pins("\n".join(p.read_text() for p in lists)))
