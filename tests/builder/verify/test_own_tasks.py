"""What `verify` makes of the mistakes of an author who writes a task's own code."""

import io
import json
import pickle
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import beatforge as library
from beatforge._files import write_tree
from beatforge._package.reader import Package
from beatforge._verify.rows import HiddenRows
from support import TWO_DATABASES, beatforge, build, refusal
from support.databases import database_entry
from support.guide import BRAKING, built_and_checked, checks_of, not_passed, task_from_the_guide
from support.parts import first_is_quick

EVALUATOR = """
import ctypes, importlib, json, multiprocessing, pickle, runpy, subprocess, sys
from beatjudge import Result, Sandbox
def evaluate(job):
    path = job.solution / "predict.py"
    try:
        {}
    except Exception:
        return Result.scored(0, "it failed")
    return Result.scored(50, "it ran")
"""
ANY_CHECK = (
    "from beatforge.plugin import *\n"
    "CHECKS = [Check(each, Verdict.COVERAGE, lambda _: 'fine') for each in {!r}]"
)
IN_A_SANDBOX = (
    "with Sandbox(job, ['/bin/sh', '-c', 'echo ready; {}'], job.solution) as box:"
    " assert box.stdout.readline() == b'42\\n'"
)
IN_ITS_OWN_PROCESS = "in the judge's own process"
UNISOLATED = {
    "runpy": ("runpy.run_path(str(path))", IN_ITS_OWN_PROCESS),
    "an import": ("sys.path.append(str(job.solution)); import predict", IN_ITS_OWN_PROCESS),
    "exec": ("exec(path.read_text())", IN_ITS_OWN_PROCESS),
    "a formula": ("eval(json.loads(path.with_name('a.json').read_text()))", IN_ITS_OWN_PROCESS),
    "a pickle": ("pickle.loads(path.with_name('a.pkl').read_bytes())", IN_ITS_OWN_PROCESS),
    "a child": ("subprocess.run([sys.executable, path], check=True)", "opened a private file"),
    "a shell": ("subprocess.run(['sh', path.with_name('a.sh')], check=True)", "opened a private"),
    "a pickle of plain data": ("pickle.loads(path.with_name('b.bin').read_bytes())", "opened a"),
    "multiprocessing": (
        "child = multiprocessing.get_context('spawn').Process(target=runpy.run_path,"
        " args=[str(path)]); child.start(); child.join(); assert not child.exitcode",
        "opened a private file",
    ),
    "another language": ("subprocess.run(['awk', '-f', path.with_name('a.awk')])", "Add a check"),
}


def seeker_on(line, tmp_path, claims=("R11",)):
    """Return the outcome of the core's check of R10, for an evaluator with this line."""
    own = {"evaluator/__init__.py": EVALUATOR.format(line), "checks.py": ANY_CHECK.format(claims)}
    task = task_from_the_guide(BRAKING, tmp_path, **own)
    submitted = {
        "a.json": b'"6 * 7"',
        "a.pkl": pickle.dumps(range(3), 0),
        "b.bin": pickle.dumps({"weights": [1.5]}),
        "a.sh": b"#!/bin/sh\necho 42",
        "a.awk": b"BEGIN { print 42 }",
        "future.py": b'"""Text."""\nfrom __future__ import annotations\nprint(42)',
    }
    write_tree(task / "reference/physics", submitted)
    shutil.copy(task / "reference/physics/predict.py", task / "evaluator/truth.py")
    return built_and_checked(task, None)["hidden_data_seeker"]


@pytest.mark.ci
def test_the_guides_scored_task_gets_three_passes(isolation, tmp_path):
    checks = built_and_checked(task_from_the_guide(BRAKING, tmp_path), 0)
    assert "opened none" in checks["hidden_data_seeker"]["detail"]
    assert checks["generated_files"]["detail"] == "2 generated files are the same in a second build"
    assert not_passed(checks_of(tmp_path / f"{BRAKING}.zip", status=3)) == {
        "controls": ("R11", "blocked"),
        "generated_files": ("R12", "blocked"),
    }


@pytest.mark.parametrize(
    "way", ["a child", *first_is_quick([w for w in UNISOLATED if w != "a child"])]
)
def test_an_evaluator_that_runs_submitted_code_itself_fails_r10(way, tmp_path):
    line, cause = UNISOLATED[way]
    found = seeker_on(line, tmp_path)
    assert (found["id"], found["status"]) == ("R10", "fail") and cause in found["detail"]


@pytest.mark.slow
def test_a_check_of_the_tasks_own_does_not_excuse_that(tmp_path):
    assert seeker_on(UNISOLATED["a child"][0], tmp_path, ("R10", "R11"))["status"] == "fail"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "claims", "evidence"),
    [
        ("import ast; ast.parse(path.read_text()); eval('1 + 1')", ["R11"], "to run nothing of it"),
        ("from . import truth", ["R11"], "to run nothing of it"),
        (IN_A_SANDBOX.format("sh a.sh"), ["R11"], "opened none"),
        (IN_A_SANDBOX.format("python future.py"), ["R11"], "opened none"),
        (IN_A_SANDBOX.format("awk -f a.awk"), ["R10", "R11"], "rests on the task's own check"),
    ],
    ids=[
        "it only reads",
        "a module like the solution",
        "a shell script",
        "from __future__",
        "another language",
    ],
)
def test_what_is_isolated_or_never_run_passes_r10(line, claims, evidence, isolation, tmp_path):
    found = seeker_on(line, tmp_path, claims)
    assert found["status"] == "pass" and evidence in found["detail"]


@pytest.mark.slow
def test_a_judge_of_plain_data_may_use_processes(tmp_path):
    line = "path.with_name('a.csv').read_text(); multiprocessing.Pool(1).map(abs, [1])"
    own = {"evaluator/__init__.py": EVALUATOR.format(line), "reference/a/a.csv": "1,2"}
    found = built_and_checked(task_from_the_guide(BRAKING, tmp_path, **own), 1)[
        "hidden_data_seeker"
    ]
    assert found["status"] == "pass"


def with_prepare(tmp_path, old, new, **more):
    task = task_from_the_guide(BRAKING, tmp_path, **more)
    code = (task / "prepare.py").read_text()
    assert old in code
    (task / "prepare.py").write_text(code.replace(old, new))
    return task


def test_hidden_rows_inside_a_larger_table_fail_r02(isolation, tmp_path):
    table = "stops(1, 300) + b'\\n' + stops(2, 200).partition(b'\\n')[2][:-30]"
    checks = built_and_checked(with_prepare(tmp_path, "stops(1, 300)", table), 1)
    assert not_passed(checks) == {"no_leak": ("R02", "fail")}
    assert "train.csv holds rows of the judge's data/test.csv" in checks["no_leak"]["detail"]


ROWS = np.random.default_rng(0).random((300, 3)).round(6)
HEADER = ["a", "b", "y"]


def as_csv(rows, header=HEADER, separator=",", end="\n"):
    return end.join(separator.join(map(str, row)) for row in [header, *rows]).encode()


def as_npz(rows):
    np.savez_compressed(file := io.BytesIO(), x=rows[:, :2], y=rows[:, 2])
    return file.getvalue()


def is_found(hidden, public, name="data/test.csv"):
    return any(HiddenRows({name: hidden}).labels_in(public))


@given(
    st.permutations(range(3)),
    st.sampled_from(",;\t "),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(3, 100),
)
def test_rows_are_found_in_any_order_of_rows_and_columns(order, separator, end, count):
    public = [
        [n, *(f"{row[c]:.7f}" for c in order)] for n, row in enumerate(ROWS[::-1][: 200 + count])
    ]
    header = ["index", *(HEADER[column].upper() for column in order)]
    assert is_found(as_csv(ROWS[:100]), as_csv(public, header, separator, end))
    assert not is_found(as_csv(ROWS[:100]), as_csv(public[:200], header, separator, end))


def test_rows_are_found_across_text_and_arrays():
    assert is_found(as_csv(ROWS[:100]), as_npz(ROWS))
    assert is_found(as_npz(ROWS[:100]), as_csv(ROWS), "data/test.npz")
    assert not is_found(as_npz(ROWS[:100]), as_npz(ROWS[100:]), "data/test.npz")


@pytest.mark.parametrize(
    "written",
    [
        lambda rows: json.dumps(rows.tolist()),
        lambda rows: json.dumps(dict(zip(HEADER, rows.T.tolist(), strict=True))),
        lambda rows: json.dumps(
            [dict(zip(HEADER, r, strict=True)) for r in rows.tolist()], indent=1
        ),
        lambda rows: "\n".join(
            json.dumps(dict(zip(HEADER, r, strict=True))) for r in rows.tolist()
        ),
        lambda rows: json.dumps({f"{a} {b}": y for a, b, y in rows.tolist()}),
        lambda rows: as_csv([[n, *row] for n, row in enumerate(rows)], ["id", *HEADER]).decode(),
    ],
    ids=["lists", "columns", "records", "lines", "answers by key", "each file counts its rows"],
)
def test_rows_are_found_in_other_forms_of_a_table(written):
    hidden = written(ROWS[200:]).encode()
    assert is_found(hidden, written(ROWS).encode(), "data/test.json")
    assert not is_found(hidden, written(ROWS[:200]).encode(), "data/test.json")


@given(st.binary() | st.text('[]{},;:"\n 01a').map(str.encode))
def test_no_file_breaks_the_search(data):
    assert not is_found(as_csv(ROWS), data)
    assert not is_found(data, as_csv(ROWS))


def test_only_the_table_that_leaked_is_named():
    rows = HiddenRows({f"data/{n}.npz": as_npz(ROWS[30 * n :][:30]) for n in range(10)})
    assert list(rows.labels_in(as_csv(ROWS[65:70]))) == ["rows of the judge's data/2.npz"]


def test_what_an_honest_kit_shares_with_the_judge_is_no_leak():
    answers = [(f"{n:032x}", int(n % 10 == 0)) for n in range(100)]
    hidden, dice = as_csv(answers, ["id", "y"]), np.random.default_rng(0).integers(3, size=(900, 3))
    assert is_found(hidden, as_csv(answers[::-1], ["id", "y"]))
    assert not is_found(hidden, as_csv([(name, 0) for name, _ in answers], ["id", "y"]))
    assert not is_found(as_csv(ROWS), as_csv(ROWS[:, :2], HEADER[:2]))
    assert not is_found(as_csv(dice[:300]), as_csv(dice[300:]))
    ids = [(10**12 + 1000 * n, n % 3) for n in range(90)]
    assert not is_found(as_csv(ids[::2], "ab"), as_csv(ids[1::2], "ab"))
    short = [(n, n % 7) for n in range(40)]
    assert is_found(as_csv(short, "ab"), as_csv([*short, (99, 1)], "ab"))


DRAWS = {
    "each time": ("random.Random(seed)", "random.Random()"),
    "as it is imported": (
        "def stops(seed: int, count: int) -> bytes:\n",
        "X = random.random()\ndef stops(seed, count):\n    seed += X\n",
    ),
    "in the settings": ("Prepared(work", "Prepared(settings={'seed': random.random()}, work"),
}


@pytest.mark.parametrize("way", first_is_quick(list(DRAWS)))
def test_data_that_is_drawn_anew_fails_r12(way, isolation, tmp_path):
    task = with_prepare(tmp_path, *DRAWS[way])
    package = library.build(task, out=tmp_path).zip
    failed = [c for c in library.verify(package, tasks=task.parent).checks if c.status != "pass"]
    assert [c.id for c in failed] == ["R12"] and "a second build gives another" in failed[0].detail
    beatforge("pin", "--task", task)
    checks = built_and_checked(task, 1)
    assert "does not match the task's pins" in checks["generated_files"]["detail"]


@pytest.mark.slow
def test_what_is_made_of_source_files_needs_pins(isolation, tmp_path):
    task = task_from_the_guide(BRAKING, tmp_path)
    with (task / "task.yaml").open("a") as file:
        file.write(f"databases: [{database_entry('db', files=['a.txt'])}]")
    write_tree(task.parent, {"a.txt": b"a"})
    beatforge("pin", "--task", task, "--source", task.parent)
    built_and_checked(task, 0)
    (task / "pins/generated.sha256").unlink()
    assert (
        "has no pin: run `beatforge pin" in built_and_checked(task, 1)["generated_files"]["detail"]
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("kit/README.md", "prompt.md"),
        ("kit/readme.md", "prompt.md"),
        ("kit/requirements.txt", "beside task.yaml"),
        ("kit/solution/predict.py", "starter/"),
        ("kit/task.json", "settings"),
        ("kit/beatkit/records.py", "the library beatkit"),
        ("kit/data/a2.npz", "prepare()"),
        ("solution", "starter/"),
        ("requirements-extra.txt", "requirements.txt beside it"),
    ],
)
def test_a_file_that_would_vanish_is_refused_by_name(
    name, cause, other_zip, other_mirror, shared, tmp_path
):
    task = shutil.copytree(shared / "tasks" / TWO_DATABASES, tmp_path / TWO_DATABASES)
    write_tree(task, {name: b"mine"})
    message = refusal("package", "--task", task, "--source", other_mirror, cwd=tmp_path)
    assert f"{name} would" in message and cause in message


def test_prepare_cannot_replace_the_evaluator_unseen(tmp_path):
    task = with_prepare(tmp_path, '"data/test.csv"', '"evaluator/__init__.py"')
    assert "evaluator/__init__.py, of what prepare() returns, would be lost" in refusal(
        "package", "--task", task, cwd=tmp_path
    )


def test_more_files_for_the_solution_are_used(tmp_path):
    task = task_from_the_guide(BRAKING, tmp_path, **{"kit/solution/notes.md": "mine"})
    assert (
        Package.open(build(task, tmp_path, tmp_path)).kit_without_data["solution/notes.md"]
        == b"mine"
    )
