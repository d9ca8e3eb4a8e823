"""A solution within the stated limits scores, and one past a limit is told which."""

import pytest

from beatforge._package.reader import Package
from support import cases, judged, machines
from support.spoil import Draft


def test_the_statement_has_each_limit(ecg_zip):
    statement = dict(Package.open(ecg_zip).payload_files("work"))["README.md"].decode()
    for limit in ("reserve 10,294 MB", "counts as disk", "only 64 MB", "4,096 open files"):
        assert limit in statement


@pytest.mark.slow
def test_memory_that_can_be_reserved_still_cannot_be_used(ecg_zip, isolation, kit):
    code = "import numpy, time; kept = numpy.ones(500_000_000, 'u1'); time.sleep(60)"
    kit.solve(code)
    kit.limit(memory_mb=400)
    summary = judged(ecg_zip, kit.folder / "solution", "--limit=memory_mb=400")["summary"]
    for verdict in (summary, kit.make("check", status=2)):
        assert "INVALID: the solution used more than 400 MB of memory" in verdict


@pytest.mark.parametrize(
    ("machine", "summary"),
    [
        (machines.THIS, "score "),
        pytest.param(machines.NO_NAMESPACES, "Use shutil.move", marks=pytest.mark.root),
    ],
)
@pytest.mark.slow
def test_a_move_between_folders_on_landlocks_first_version(
    machine, summary, ecg_zip, isolation, open_tmp
):
    """A later kernel behaves as that one did, given a rule set of that version."""
    draft = Draft(ecg_zip)
    draft.judge["beatjudge/_isolation/landlock.py"] += b"def version(): return 1"
    case = next(case for case in cases.HONEST if case.name == "moves_between_folders")
    result = machine.judge_unconfined(draft.save(open_tmp / "a.zip"), case.make(open_tmp))
    assert summary in result["summary"]
