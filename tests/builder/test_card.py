"""The task card: measuring it, and carrying it to the export's notes."""

import json
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest

import beatforge as library
from beatforge._harness.sforge2.export import card_in
from beatforge._measuring import Judged, rungs_of
from beatforge._package.card import (
    EMPTY,
    UNTOUCHED,
    Card,
    PatientScores,
    Resampled,
    Rung,
    subject_digest,
)
from beatforge._package.reader import Package
from beatforge._task.discovery import load_folder, load_task
from support import HEART, REPOSITORY, TWO_DATABASES, beatforge, build, refusal, task_folder
from support.kit import Kit
from support.spoil import Draft
from support.standins import ALL_N, LEARNER, copy_task


def notes(package, folder, *arguments, **options):
    done = beatforge(
        "export", package, "--format", "edgebench", "--out", folder, *arguments, **options
    )
    return done.stderr + "".join(path.read_text() for path in folder.glob("tasks/*/NOTES.md"))


def test_a_bountys_card_goes_from_the_ladder_to_the_notes(isolation, tmp_path):
    task = copy_task(HEART, tmp_path)
    (task / "card.json").unlink(missing_ok=True)
    package = build(task, tmp_path, tmp_path)
    assert "has not been measured" in notes(package, tmp_path / "without")
    printed = beatforge("ladder", package, "--card", "--plot", tmp_path / "a.svg").stdout
    folder = package.parent / HEART
    card = json.loads((folder / "card.json").read_text())
    assert [(r["name"], r["valid"], r["score"], r["sealed"]) for r in card["rungs"]] == [
        (EMPTY, False, 0, None),
        (UNTOUCHED, False, 0, None),
        ("solution", True, 100, None),
    ]
    assert card["repeats"][1] == {"name": "solution", "scores": [100] * 5, "spread": 0}
    assert card["untouched_share"] == 0 and "There is no climb" in printed
    assert (
        printed == (folder / "card.md").read_text()
        and UNTOUCHED in (tmp_path / "a.svg").read_text()
    )
    assert notes(package, tmp_path / "given", "--card", folder / "card.json").endswith(printed)

    shutil.copy(folder / "card.json", task)
    assert notes(build(task, tmp_path, tmp_path), tmp_path / "shipped").endswith(printed)
    (task / "task.yaml").write_text((task / "task.yaml").read_text().replace("1.0.0", "1.1.0"))
    changed = build(task, tmp_path, tmp_path)
    assert (
        "none that fits it" in (text := notes(changed, tmp_path / "stale")) and "100.00" not in text
    )
    assert "is not that of" in notes(changed, tmp_path / "refused", "--card", folder, status=2)


@pytest.mark.slow
def test_the_scores_are_those_of_the_judge_and_the_audit(
    other_zip, other_mirror, isolation, tmp_path
):
    task = shutil.copytree(load_task(TWO_DATABASES).folder, tmp_path / "tasks" / TWO_DATABASES)
    shutil.copytree(LEARNER, task / "starter")
    # They take the place of the family's, which are slow.
    for path in load_task(TWO_DATABASES).references:
        shutil.copytree(ALL_N, task / "reference" / path.name)
    package = build(task, other_mirror, tmp_path)
    options = "--tasks", task.parent, "--source", other_mirror, "--json", "--out", tmp_path / "card"
    card = json.loads(beatforge("ladder", package, "--card", *options).stdout)
    audit = library.audit(package, LEARNER, source=other_mirror, tasks=task.parent).findings
    *others, top = card["rungs"]
    assert (top["name"], top["score"]) == (UNTOUCHED, library.judge(package, LEARNER).score)
    assert top["sealed"] == audit["by_patient"]["sealed"] and top["score"] > 0
    assert top["step"] == audit["diagnostics"]["ds2"]["interval"]
    assert top["sealed_step"] == audit["diagnostics"]["sealed"]["by_patient_interval"]
    assert [each["step"] for each in others] == [None, *[[0, 0]] * (len(others) - 1)]
    assert (card["hidden_patients"], card["sealed_patients"], card["untouched_share"]) == (
        3,
        2,
        None,
    )
    kit = Kit(package, tmp_path / "kit")
    assert top["local"] == kit.json("score")["score"] and others[-1]["local"] is None
    assert "Sealed step" in (tmp_path / "card/card.md").read_text()


def test_a_step_pairs_the_patients():
    """Both vary widely with the patients, and the better leads by 2 on every one."""
    low = np.random.default_rng(0).normal(50, 10, 4000)
    scores = {
        name: PatientScores(Resampled(50 + more, low + more, 30), Resampled(7, low - more, 1))
        for name, more in ((UNTOUCHED, 0), ("better", 2))
    }
    judged = {
        "better": Judged(True, 52, 1),
        EMPTY: Judged(False, 0, 1),
        UNTOUCHED: Judged(True, 50, 1),
    }
    empty, untouched, better = rungs_of(judged, scores)
    assert (empty.sealed, empty.step, better.step, better.sealed_step) == (0, None, (2, 2), None)
    assert untouched.step == pytest.approx((29, 71), abs=2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"## Task card", "Expecting value"),
        (b"{}", "is missing"),
        (b" " * 2_000_000, "larger than"),
    ],
    ids=["markdown", "empty", "large"],
)
def test_what_is_no_card(content, cause, heart_zip, tmp_path):
    (tmp_path / "card.json").write_bytes(content)
    message = notes(heart_zip, tmp_path / "out", "--card", tmp_path / "card.json", status=2)
    assert "is not a task card" in message and cause in message


def test_other_data_is_another_subject_and_other_code_is_not(heart_zip, tmp_path):
    def subject(name):
        draft = Draft(heart_zip)
        draft.judge[name] = b"1"
        return subject_digest(Package.open(draft.save(tmp_path / "a.zip")))

    assert subject("data/a.csv") != subject("a.py") == subject_digest(Package.open(heart_zip))


@pytest.mark.parametrize("field", ["judge", "settings"])
def test_whatever_a_task_generates_is_part_of_the_subject(field, tmp_path):
    def subject(value):
        task = copy_task(HEART, tmp_path / value)
        made = f"{{'a.csv': {value.encode() if field == 'judge' else value!r}}}"
        code = (task / "prepare.py").read_text()
        (task / "prepare.py").write_text(code.replace("Prepared(f", f"Prepared({field}={made}, f"))
        return subject_digest(Package.open(library.build(task, out=tmp_path).zip))

    assert subject("1") != subject("2")


def test_a_damaged_card_is_not_packaged(tmp_path):
    (copy_task(HEART, tmp_path) / "card.json").write_text("<<<<<<< HEAD")
    assert "not a task card" in refusal(
        "package", "--task", tmp_path / "tasks" / HEART, cwd=tmp_path
    )


def test_the_card_is_not_measured_for_nothing(heart_zip, tmp_path):
    (tmp_path / "file").touch()
    assert "cannot write" in refusal("ladder", heart_zip, "--card", "--out", tmp_path / "file")
    assert "Add --card" in refusal("ladder", heart_zip, "--out", tmp_path)


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["ecg_zip", "cohort_zip", "holter_zip", "heart_zip"])
def test_the_bundled_cards_are_those_of_todays_tasks(name, request):
    package = Package.open(request.getfixturevalue(name))
    card, task = card_in(package), load_task(package.task_id)
    assert card and asdict(card) == asdict(Card.read(task.folder)), "run `make card`"
    scores = {rung.name.replace(UNTOUCHED, "starter"): rung for rung in card.rungs}
    statement = package.kit_without_data["README.md"].decode()
    for name, stated in getattr(task.definition, "ladder", {}).items():
        local = "no estimate" if scores[name].local is None else f"{scores[name].local:.1f}"
        assert f"| `{name}`: {stated.method} | {local} | {scores[name].score:.1f} |" in statement


def test_the_statement_has_the_cards_scores_and_none_from_other_data(
    other_zip, other_mirror, tmp_path
):
    task = shutil.copytree(load_task(TWO_DATABASES).folder, tmp_path / "tasks" / TWO_DATABASES)
    with (task / "task.yaml").open("a") as file:
        file.write("ladder: {starter: {method: it learns, local: 11.1, hidden: 22.2}}\n")
    rung = Rung(UNTOUCHED, False, True, 44.44, 1, None, None, None, local=33.33)
    measured = replace(
        Card.read(task_folder(HEART)),
        rungs=[rung],
        subject_sha256=subject_digest(Package.open(other_zip)),
    )
    (task / "card.json").write_bytes(measured.as_json())

    def built():
        found = library.build(task, source=other_mirror, out=tmp_path)
        package = Package.open(found.zip)
        return (
            package.names,
            package.kit_without_data["README.md"].decode(),
            " ".join(found.warnings),
        )

    names, statement, warnings = built()
    assert "card.json" in names and "| `starter`: it learns | 33.3 | 44.4 |" in statement
    assert b"22.2" not in Package.open(tmp_path / f"{TWO_DATABASES}.zip").read(
        "definition/task.yaml"
    )
    assert "22.2" not in statement and "`ladder` in task.yaml are not used" in warnings
    definition = task / "task.yaml"
    definition.write_text(definition.read_text().replace("    - b2\n", ""))
    library.pin(task, source=other_mirror)
    names, statement, warnings = built()
    assert "card.json" not in names and "it learns" not in statement
    assert "card.json was measured on another" in warnings


@pytest.mark.parametrize(
    "path", sorted(REPOSITORY.glob("tasks/*/card.json")), ids=lambda p: p.parent.name
)
def test_a_bundled_card_has_the_known_issues_that_its_task_has_now(path):
    task = load_folder(path.parent.name, path.parent)
    assert Card.read(path).known_issues == task.about["known_issues"]
