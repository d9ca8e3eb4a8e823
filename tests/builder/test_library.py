"""`import beatforge`."""

import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import beatforge
from beatforge._files import write_tree
from beatforge._task.discovery import load_task
from beatforge.plugin import map_in_processes
from support import (
    BEATFORGE,
    HEART,
    TWO_DATABASES,
    into_a_closed_pipe,
    run,
    task_folder,
    warm,
)
from support.logs import RunLog
from support.pages import blocks, python_examples
from support.server import mirror_server
from support.spoil import Draft
from support.standins import ALL_N, LEARNER

HEART_SOLUTION = task_folder(HEART) / "reference/solution"


def run_in_a_thread(code):
    with ThreadPoolExecutor() as pool:
        pool.submit(exec, code, {}).result()


@pytest.mark.ci
def test_the_docs_examples_run_on_a_task_from_yaml_alone(other_mirror, isolation, tmp_path):
    """In a thread of another process, which prints what the examples print and nothing else."""
    definition = blocks("guides/author.md", "yaml")[0].encode()
    write_tree(tmp_path, {"tasks/another_database/task.yaml": definition})
    shutil.copytree(LEARNER, tmp_path / "solution")
    (tmp_path / "my_data").symlink_to(other_mirror)
    examples = python_examples("reference/library.md")
    done = warm.in_a_fork(run_in_a_thread, examples, cwd=tmp_path, env={"BEATFORGE_TASKS": ""})
    printed = (
        r"dist/another_database.zip\npass\nTrue [\d.]+\nFalse [\d.]+\nsolution True\n"
        r"there is no task 'no_such_task'\. Choose from: .*\n"
    )
    assert re.fullmatch(printed, done.stdout) and done.stderr == "", done
    assert "Not flagged" in (tmp_path / "audit.html").read_text()


@pytest.mark.ci
def test_threads_build_the_same_bytes_and_use_the_cache_they_are_given(
    other_zip, other_mirror, tmp_path, capfd
):
    stages = set()

    def build(name):
        options = {"out": tmp_path / name, "cache": tmp_path / name / "cache"}
        built = beatforge.build(
            TWO_DATABASES, source=server.url, progress=lambda *step: stages.add(step), **options
        )
        return built.zip.read_bytes()

    with mirror_server(other_mirror) as server, ThreadPoolExecutor() as pool:
        assert set(pool.map(build, "abc")) == {other_zip.read_bytes()}
    assert (tmp_path / "b/cache/otherdb/1.0.0/a1.dat").is_file()
    assert ("otherdb/1.0.0", 15, 15) in stages and capfd.readouterr() == ("", "")


def test_each_kind_of_fault_has_its_exception(heart_zip, other_zip, tmp_path):
    draft = Draft(heart_zip)
    draft.judge["evaluator/trace.py"] = b"1 / 0"
    broken = draft.save(tmp_path / "broken.zip")
    for kind, cause, call in (
        ("TaskError", "no task 'x'", lambda: beatforge.build("x")),
        ("TaskError", "no task.yaml", lambda: beatforge.pin(tmp_path)),
        ("TaskError", "no audit", lambda: beatforge.audit(heart_zip, ALL_N)),
        ("SourceError", "missing", lambda: beatforge.build(TWO_DATABASES, source=tmp_path)),
        ("PackageError", "not a whole", lambda: beatforge.judge(__file__, ALL_N)),
        ("JudgeFault", "JUDGE ERROR", lambda: beatforge.judge(broken, HEART_SOLUTION)),
        ("UserError", "does not exist", lambda: beatforge.verify(tmp_path / "absent")),
        (
            "UserError",
            "is no limit",
            lambda: beatforge.judge(heart_zip, ALL_N, limits={"files": 0}),
        ),
    ):
        with pytest.raises(getattr(beatforge, kind), match=cause):
            call()


def test_an_invalid_submission_and_a_bad_zip_are_results(heart_zip):
    judgement = beatforge.judge(str(heart_zip), str(ALL_N))
    assert (judgement.valid, judgement.score, judgement.warnings) == (False, 0, ())
    assert beatforge.verify(__file__).status == "fail"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda ledger: ledger.update(packages="numpy"), "packages must be a list"),
        (lambda ledger: ledger.update(format_version="1"), "format_version must be a whole"),
        (lambda ledger: ledger.update(task_id="../x"), "task_id is '../x'"),
        (lambda ledger: ledger.pop("arrays"), '"arrays" is missing'),
    ],
)
def test_a_bad_ledger_is_named_with_its_field(change, cause, heart_zip, tmp_path):
    draft = Draft(heart_zip)
    draft.ledger = dict(draft.ledger)
    change(draft.ledger)
    with pytest.raises(beatforge.PackageError, match=re.escape(f"in ledger.json, {cause}")):
        beatforge.judge(draft.save(tmp_path / "a.zip"), HEART_SOLUTION)


def test_the_command_line_starts_without_the_large_libraries():
    """It must set OpenBLAS up before NumPy is imported, too."""
    code = "import sys, beatforge.cli; print(*sys.modules)"
    loaded = set(run(sys.executable, "-c", code).stdout.split())
    assert "pydantic" in loaded and not loaded & {"numpy", "jinja2", "wfdb", "docker", "sforge"}


def test_mapping_in_processes_leaves_the_callers_process_as_it_was():
    code = (
        "import gc, os; from beatforge.plugin import map_in_processes\n"
        "def pid(_): return os.getpid()\n"
        "print(os.getpid() in set(map_in_processes(pid, 'ab')), gc.get_freeze_count())"
    )
    assert run(sys.executable, "-c", code).stdout == "False 0\n"
    with ThreadPoolExecutor() as pool:
        pids = pool.submit(lambda: set(map_in_processes(lambda _: os.getpid(), "ab"))).result()
    assert pids == {os.getpid()}


def test_a_task_can_be_built_in_a_worker_of_a_process_pool(other_zip, other_mirror, tmp_path):
    code = (
        "import beatforge, multiprocessing, sys\n"
        "with multiprocessing.Pool(1) as pool:\n"
        "    pool.apply(beatforge.build, [sys.argv[1]], dict(source=sys.argv[2], out=sys.argv[3]))"
    )
    done = run(sys.executable, "-c", code, TWO_DATABASES, other_mirror, tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / other_zip.name).read_bytes() == other_zip.read_bytes()


def test_a_familys_own_ranking_takes_the_place_of_the_usual_one(
    other_zip, other_mirror, monkeypatch
):
    def rank(family, request):
        names = ", ".join(entrant.name for entrant in request.entrants)
        return beatforge.Ranking(request.task.id, request.task.name, None, [], summary=names)

    monkeypatch.setattr(type(load_task(TWO_DATABASES).family), "rank", rank)
    ranking = beatforge.rank(other_zip, [ALL_N], source=other_mirror)
    assert (ranking.task_id, ranking.rows, ranking.summary) == (TWO_DATABASES, [], "all_n")


def test_the_command_tells_its_version():
    command = os.path.join(os.path.dirname(sys.executable), "beatforge")
    assert run(command, "--version").stdout == f"beatforge {beatforge.__version__}\n"


def test_a_reader_who_has_had_enough_changes_no_exit_status(other_zip, tmp_path):
    RunLog(tmp_path, task=TWO_DATABASES)
    for status, *arguments in ((0, "rank", other_zip, "runs"), (1, "verify", __file__)):
        done = into_a_closed_pipe(*BEATFORGE, *arguments, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (status, "")
    assert (tmp_path / "ranking.html").exists()
