"""The view of a ZIP that each check of `verify` receives."""

import json
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from beatcommon.scratch import scratch_folder
from beatforge._errors import PackageError
from beatforge._files import Files, read_tree, write_tree
from beatforge._folders import AnyPath, cache_folder
from beatforge._judging.judge import Judge, JudgeProcesses
from beatforge._judging.judgement import Judgement
from beatforge._package.ledger import SIDES, Ledger
from beatforge._package.operator_files import reference_solution, starter
from beatforge._package.reader import NewerFormat, Package
from beatforge._task.checks import Blocked, Failed, require
from beatforge._task.discovery import UnknownTask
from beatforge._task.matching import NEEDS_THE_FOLDER, task_of
from beatforge._task.own_code import is_the_tasks_code
from beatforge._task.task import Task
from beatjudge import Mode, Result

_View = TypeVar("_View")


def _once(make: Callable[["Inspection"], _View]) -> Callable[["Inspection"], _View]:
    """Cache a view under a lock. From Python 3.12 on, `cached_property` alone has none."""

    @wraps(make)
    def view(inspection: "Inspection") -> _View:
        name, known = make.__name__, vars(inspection)
        with known.setdefault(f"_making_{name}", threading.Lock()):
            inspection._require_still_wanted()
            if name not in known:
                known[name] = make(inspection)
        return cast(_View, known[name])

    return view


class Inspection:
    """A ZIP under verification. Each view of it is made once, when a check first asks."""

    def __init__(
        self,
        path: Path,
        resources: ExitStack,
        *,
        tasks: AnyPath | None = None,
        cache: AnyPath | None = None,
    ) -> None:
        self.path = path
        self._resources = resources
        self._tasks = tasks
        self._cache = cache
        self._processes = JudgeProcesses()
        self._judgements: dict[frozenset[tuple[str, bytes]], Judgement] = {}
        self._is_abandoned = False

    def _abandon(self) -> None:
        """Stop the checks in all threads, as a signal reaches only the main one."""
        self._is_abandoned = True
        self._processes.close()

    def _require_still_wanted(self) -> None:
        if self._is_abandoned:
            raise Blocked("verify was interrupted")

    @cached_property
    @_once
    def package(self) -> Package:
        try:
            return Package.open(self.path)
        except NewerFormat as error:
            raise Blocked(str(error)) from None
        except PackageError:
            raise Blocked("the ZIP cannot be read (see R13)") from None

    @cached_property
    @_once
    def task(self) -> Task:
        """The installed task of the ZIP's ID and version, or else the one that the ZIP carries."""
        try:
            return task_of(self.package, self._tasks, self._resources)
        except UnknownTask as error:
            raise Blocked(str(error)) from None
        except PackageError as error:
            raise Failed(str(error)) from None

    @property
    def ledger(self) -> Ledger:
        return self.package.ledger

    @cached_property
    @_once
    def spec(self) -> dict[str, Any]:
        return dict(json.loads(self.package.read(self.package.spec_name)))

    @cached_property
    @_once
    def payloads(self) -> dict[str, Files]:
        """The files of the Work and the Judge payload, under the keys `work` and `judge`."""
        with ThreadPoolExecutor() as pool:
            files = pool.map(lambda side: dict(self.package.payload_files(side)), SIDES)
            return dict(zip(SIDES, files, strict=True))

    @cached_property
    @_once
    def judge(self) -> Judge:
        try:
            root = self._resources.enter_context(self.package.unpacked(self.payloads))
        except PackageError:
            raise Blocked("a payload does not match the ledger, so its judge was not run") from None
        is_own_code = False
        with suppress(Blocked, Failed):
            is_own_code = is_the_tasks_code(self.task, self.package, root)
        cache = cache_folder(self._cache)
        return Judge(self.package, root, Mode.HOST, cache, self._processes, is_own_code)

    @property
    def example_solution(self) -> Files:
        """A solution that should be valid: the task's first reference, or else the ZIP's own."""
        task = self.task
        if task.first_reference:
            return read_tree(task.first_reference)
        if not task.is_from_a_zip:
            raise Failed(
                f"{task.folder / 'reference'} holds no solution to get a real result from."
                " Add one, as a folder in it"
            )
        if files := reference_solution(self.package) or starter(self.package):
            return files
        raise Blocked(f"the ZIP holds no solution to get a real result from. {NEEDS_THE_FOLDER}")

    def judgement(self, submission: Files, *, watcher: str | None = None) -> Judgement:
        with scratch_folder() as scratch:
            write_tree(scratch / "solution", submission)
            judgement = self.judge.run(scratch, watcher=watcher)
        if judgement.lacked_isolation:
            raise Blocked(f"cannot isolate the solution: {judgement.why_no_isolation}")
        # An evaluator names this command when the machine lacks one of the task's packages.
        if judgement.status and "beatforge install ZIP" in judgement.summary:
            raise Blocked(judgement.summary.removeprefix("JUDGE ERROR: "))
        return judgement

    def shared_judgement(self, submission: Files) -> Judgement:
        """Judge a submission, or reuse the judgement that another check got for the same files."""
        key = frozenset(submission.items())
        if key not in self._judgements:
            self._judgements[key] = self.judgement(submission)
        return self._judgements[key]

    def result(self, submission: Files) -> Result:
        """Return the result that the package's own judge gives a submission of these files."""
        return self.judgement(submission).result_or_raise()

    def require_accepted(self, submission: Files, what: str) -> None:
        result = self.result(submission)
        require(result.valid and result.score == 100, f"{what} got: {result.summary[:200]}")

    def require_invalid(self, submission: Files, rule: str, what: str) -> None:
        result = self.result(submission)
        refused = not result.valid and result.score == 0 and result.summary.startswith("INVALID:")
        named = [detail["name"] for detail in result.details] == [rule]
        require(refused and named, f"{what} got: {result.summary[:200]}")
