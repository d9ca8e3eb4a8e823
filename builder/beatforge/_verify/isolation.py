"""Tries R10 on a task whose evaluator is its own: can submitted code read the hidden data?"""

import ast
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from beatforge._files import Files
from beatforge._task.checks import Blocked, Failed, Requirement, Verdict, require
from beatforge._task.inspection import Check, Inspection
from beatforge._task.matching import NEEDS_THE_FOLDER
from beatforge._verify import watcher

_USE_THE_SANDBOX = "Run it with beatjudge.call_solution, or in a beatjudge.Sandbox"
_SEEKER = """import os
for path in {!r}:
    try:
        open(path, 'rb').close()
    except OSError:
        continue
    os._exit(1)
"""


def check(*, has_own: bool) -> Check:
    """Make the check. `has_own` says that the task's checks.py has one of R10 too."""

    def hidden_data_seeker(inspection: Inspection) -> str:
        """Watches whether the judge runs submitted code, which then tries to open private files."""
        if found := _try_to_read_hidden_data(inspection):
            return found
        untried = "the judge starts a program, and no Python or shell file could be made to try"
        require(
            has_own,
            f"{untried} reading hidden data. Add a check for R10 to checks.py, with a submission"
            " that tries",
        )
        return f"{untried}, so R10 rests on the task's own check"

    return Check(Requirement.PRIVATE_JUDGE, Verdict.COVERAGE, hidden_data_seeker)


def _try_to_read_hidden_data(inspection: Inspection) -> str | None:
    """Return the evidence for a pass, raise Failed, or return None if the trial shows nothing."""
    solution = inspection.example_solution
    watched = inspection.judgement(solution, watcher=Path(watcher.__file__).read_text("utf-8"))
    lines = watched.output.splitlines()
    seen = {line.removeprefix(watcher.PREFIX) for line in lines if line.startswith(watcher.PREFIX)}
    require(
        watcher.IN_ITS_OWN_PROCESS not in seen,
        "the evaluator runs submitted code in the judge's own process, where it can read the"
        f" hidden data. {_USE_THE_SANDBOX}",
    )
    usual = watched.result_or_raise()
    if not usual.valid and inspection.task.is_from_a_zip:
        raise Blocked(f"the ZIP holds no valid solution to try. {NEEDS_THE_FOLDER}")
    require(
        usual.valid, f"the first reference solution must be valid, and got: {usual.summary:.200}"
    )
    if not seen:
        return "in judging a valid solution, the judge ran none of its code and started no program"

    def outcome(targets: Sequence[Path]) -> tuple[bool, float]:
        judgement = inspection.judgement(_stopping_if_readable(solution, targets))
        return judgement.valid, judgement.score

    private = [p for p in sorted(inspection.judge.private.rglob("*")) if p.is_file()]
    targets = [inspection.path.resolve(), *(p for p in private if "__pycache__" not in p.parts)]
    # Every sandbox shows /dev/null, so this solution always stops, if the added lines run at all.
    stopped = outcome([Path("/dev/null")])
    if stopped == (True, usual.score):
        return None
    if (seeking := outcome(targets))[0] and seeking != stopped:
        return f"a solution that tried to open {len(targets)} private files opened none"
    # A judge may refuse the added lines themselves, whatever they find.
    if outcome([]) == stopped:
        return None
    raise Failed(f"a solution opened a private file. {_USE_THE_SANDBOX}")


def _stopping_if_readable(solution: Files, targets: Sequence[Path]) -> Files:
    """Return the solution with a first line in each script that ends it if a target opens."""
    paths = list(map(str, targets))
    in_python = f"exec({_SEEKER.format(paths)!a}, {{}})"
    in_a_shell = f'for f in {shlex.join(paths)}; do if [ -r "$f" ]; then exit 1; fi; done'
    changed = dict(solution)
    for name, data in solution.items():
        if name.endswith((".py", ".sh")):
            lines = data.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
            added = in_python if name.endswith(".py") else in_a_shell
            lines.insert(_first_free_line(lines), f"\n{added}\n".encode())
            changed[name] = b"".join(lines)
    return changed


def _first_free_line(lines: list[bytes]) -> int:
    """Skip what must stay at the top: comments such as `#!`, and Python's `from __future__`."""
    top = next((n for n, line in enumerate(lines) if not line.startswith(b"#")), len(lines))
    with suppress(SyntaxError, ValueError):
        for node in ast.parse(b"".join(lines)).body:
            if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                top = node.end_lineno or top
    return top
