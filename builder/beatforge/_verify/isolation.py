"""Tries R10 on a task whose evaluator is its own: can submitted code read the hidden data?

The judge is first watched while it judges a valid solution. Then that solution's scripts and
pickles get a first step that stops them if they can open one of some files. The result shows
whether they stopped, whatever the evaluator tells of the cause.
"""

import ast
import pickle
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from beatforge._files import Files
from beatforge._task.checks import Blocked, Check, Failed, Requirement, Verdict, require
from beatforge._task.inspection import Inspection
from beatforge._task.matching import NEEDS_THE_FOLDER
from beatforge._verify import watcher

_USE_THE_SANDBOX = "Run it with beatjudge.call_solution, or in a beatjudge.Sandbox"
_STARTS_OF_A_PICKLE = tuple(pickle.PROTO + bytes([version]) for version in range(2, 6))
_STOP_IF_READABLE = """import os
for path in {!r}:
    try:
        open(path, 'rb').close()
    except OSError:
        continue
    os._exit(1)
"""


class _Outcome(NamedTuple):
    valid: bool
    score: float


def check(*, has_own: bool) -> Check:
    """Return the check of R10. `has_own` says that the task's checks.py has such a check too."""

    def hidden_data_seeker(inspection: Inspection) -> str:
        """Watches whether the judge runs submitted code, which then tries to open private files."""
        solution = inspection.example_solution
        usual, seen = _watched(inspection, solution)
        if evidence := _seek_hidden_data(inspection, solution, usual):
            return evidence
        is_only_data = all(name.endswith(watcher.PLAIN_DATA) for name in solution)
        if not seen or (is_only_data and seen == {watcher.STARTS_ANOTHER_PROGRAM}):
            return "in judging a valid solution, the judge was seen to run nothing of it"
        untried = "the judge starts a program, and no Python or shell file could be made to try"
        require(
            has_own,
            f"{untried} reading hidden data. Add a check for R10 to checks.py, with a submission"
            " that tries",
        )
        return f"{untried}, so R10 rests on the task's own check"

    return Check(Requirement.PRIVATE_JUDGE, Verdict.COVERAGE, hidden_data_seeker)


def _watched(inspection: Inspection, solution: Files) -> tuple[_Outcome, set[str]]:
    """Judge the solution as it is, and return also what the watcher saw."""
    watched = inspection.judgement(solution, watcher=Path(watcher.__file__).read_text("utf-8"))
    lines = watched.output.splitlines()
    seen = {line.removeprefix(watcher.PREFIX) for line in lines if line.startswith(watcher.PREFIX)}
    require(
        watcher.IN_ITS_OWN_PROCESS not in seen,
        "the evaluator runs submitted code in the judge's own process, where it can read the"
        f" hidden data. {_USE_THE_SANDBOX}",
    )
    result = watched.result_or_raise()
    if not result.valid and inspection.task.is_from_a_zip:
        raise Blocked(f"the ZIP holds no valid solution to try. {NEEDS_THE_FOLDER}")
    require(result.valid, f"the first reference must be valid, and got: {result.summary:.200}")
    return _Outcome(result.valid, result.score), seen


def _seek_hidden_data(inspection: Inspection, solution: Files, usual: _Outcome) -> str | None:
    """Return the evidence for a pass, or raise Failed. None says that the added step never ran."""

    def judged(targets: Sequence[Path]) -> _Outcome:
        judgement = inspection.judgement(_stopping_if_readable(solution, targets))
        return _Outcome(judgement.valid, judgement.score)

    if _stopping_if_readable(solution, []) == solution:
        return None
    # Every sandbox lets it open /dev/null, so this shows the result of a solution that has stopped.
    if (stopped := judged([Path("/dev/null")])) == usual:
        return None
    private = [path for path in sorted(inspection.judge.private.rglob("*")) if path.is_file()]
    targets = [inspection.path.resolve(), *(p for p in private if "__pycache__" not in p.parts)]
    seeking = judged(targets)
    if seeking.valid and seeking != stopped:
        return f"a solution that tried to open {len(targets)} private files opened none"
    # With no file to open, the added step never stops a solution. If the result is still that of a
    # stopped one, the judge refuses the step itself, and the test shows nothing.
    if judged([]) == stopped:
        return None
    raise Failed(f"a solution opened a private file. {_USE_THE_SANDBOX}")


def _stopping_if_readable(solution: Files, targets: Sequence[Path]) -> Files:
    """Return the solution with a first step in each script and pickle, as described at the top."""
    paths = list(map(str, targets))
    in_python = f"exec({_STOP_IF_READABLE.format(paths)!a}, {{}})"
    in_a_shell = f'for f in {shlex.join(paths)}; do if [ -r "$f" ]; then exit 1; fi; done'
    # These opcodes call eval on that line, and drop its value.
    in_a_pickle = b"cbuiltins\neval\n(V%b\ntR0" % in_python.replace("\\", "\\u005c").encode()
    changed = dict(solution)
    for name, data in solution.items():
        if name.endswith((".py", ".sh")):
            lines = data.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
            added = in_python if name.endswith(".py") else in_a_shell
            lines.insert(_first_free_line(lines), f"\n{added}\n".encode())
            changed[name] = b"".join(lines)
        elif data.startswith(_STARTS_OF_A_PICKLE):
            changed[name] = data[:2] + in_a_pickle + data[2:]
        elif name.endswith((".pkl", ".pickle")):
            changed[name] = in_a_pickle + data
    return changed


def _first_free_line(lines: list[bytes]) -> int:
    """Return the first line after what must stay at the top: `#!` and `from __future__`."""
    top = next((n for n, line in enumerate(lines) if not line.startswith(b"#")), len(lines))
    with suppress(SyntaxError, ValueError):
        for node in ast.parse(b"".join(lines)).body:
            if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                top = node.end_lineno or top
    return top
