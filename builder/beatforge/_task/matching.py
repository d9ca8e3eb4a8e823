"""Finds a ZIP's task: an installed one, an earlier version of that, or the one that it carries."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from beatcommon.scratch import scratch_folder
from beatforge._errors import PackageError, TaskError
from beatforge._folders import AnyPath
from beatforge._judging.judge import Judge, open_judge
from beatforge._package.reader import Package
from beatforge._task.carried import carries_its_task, load_carried
from beatforge._task.discovery import UnknownTask, load_folder, load_task
from beatforge._task.own_code import is_the_tasks_code
from beatforge._task.task import DEFINITION_FILE, Task

EARLIER = "earlier"
"""The subfolder of a task that has the definition and the pins of each earlier version."""
NEEDS_THE_FOLDER = (
    "Get the task's folder from its author, read its code, and give the folder above it as --tasks"
)


def installed_task(package: Package, tasks: AnyPath | None) -> Task:
    """Load the installed task of the ZIP's ID and version, or raise UnknownTask."""
    try:
        task, version = load_task(package.task_id, tasks), package.version
    except UnknownTask:
        # These words can reach a report, so they list no other task of this machine.
        raise UnknownTask(
            f"there is no task {package.task_id!r} here. {NEEDS_THE_FOLDER}."
        ) from None
    if task.version == version:
        return task
    earlier = {p.parent.name: p.parent for p in task.folder.glob(f"{EARLIER}/*/{DEFINITION_FILE}")}
    if version not in earlier:
        raise UnknownTask(
            f"the ZIP is version {version} of {task.id}, and version {task.version} is installed."
            f" Give the folder above that version's folder as --tasks."
        )
    return load_folder(task.id, earlier[version])


def task_of(package: Package, tasks: AnyPath | None, resources: ExitStack) -> Task:
    """Return the installed task of the ZIP's ID and version, or else the one that it carries."""
    try:
        return installed_task(package, tasks)
    except UnknownTask:
        if not carries_its_task(package):
            raise
    return load_carried(package, resources.enter_context(scratch_folder()))


def task_that_built(package: Package, tasks: AnyPath | None, resources: ExitStack) -> Task:
    """Return a task whose code can run on this ZIP, for an audit, a ranking or a ladder.

    Unlike `task_of`, it passes over an installed task of a family that has other data.
    """
    task = task_of(package, tasks, resources)
    if task.family.folder and carries_its_task(package) and other_data(task, package):
        task = load_carried(package, resources.enter_context(scratch_folder()))
    if task.is_from_a_zip and not task.family.folder:
        raise UnknownTask(
            f"version {task.version} of {task.id} is not installed, and this command needs the"
            f" task's own code. {NEEDS_THE_FOLDER}."
        )
    return task


def other_data(task: Task, package: Package) -> str | None:
    """Name a part of the ZIP's data that is not the task's, as far as its ledger tells."""
    ledger, sealed = package.ledger, task.family.sealed_facts(task)
    sources = {name: entry["files"] for name, entry in ledger["databases"].items()}
    digests = {name: entry["sha256"] for name, entry in ledger["arrays"].items()}
    digests |= ledger.get("generated", {})
    pins = task.array_pins | task.generated_pins
    is_the_same = {
        "source files": sources == {each.name: each.pins for each in task.databases},
        "records": ledger["provenance"] == task.provenance,
        "data": all(digests.get(name, pin) == pin for name, pin in pins.items()),
        "sealed records": ledger.get("sealed", sealed) == sealed,
    }
    return next((what for what, is_same in is_the_same.items() if not is_same), None)


def comparison_in_words(judge: Judge, tasks: AnyPath | None, *, fits_the_pins: bool) -> str | None:
    """Say whether the ZIP is the installed task of its ID. None if no such task is installed.

    `fits_the_pins` is what `verify` found in the payloads, which the ledger may not tell truly.
    """
    package = judge.package
    try:
        newest = load_task(package.task_id, tasks)
    except UnknownTask:
        return None
    installed = f"the installed task {newest.id} {newest.version}"
    try:
        task = installed_task(package, tasks)
    except UnknownTask:
        return f"The ZIP is not {installed}: it is version {package.version}."
    if task.version != newest.version:
        installed = f"the earlier version {task.version} of {installed}"
    if what := other_data(task, package) or (None if fits_the_pins else "data"):
        return f"The ZIP is not {installed}: it has other {what}."
    if json.loads((judge.private / "task.json").read_bytes())["limits"] != asdict(task.limits):
        return f"The ZIP is not {installed}: it has other limits."
    if not judge.is_own_code:
        return (
            f"The ZIP has the data and the limits of {installed}, but other code,"
            " as it would if another beatforge had built it."
        )
    return f"The ZIP is {installed}: it has the same data, limits and code."


@contextmanager
def judge_of(
    package: Package,
    *,
    isolated: bool = True,
    tasks: AnyPath | None = None,
    cache: AnyPath | None = None,
) -> Iterator[Judge]:
    """Unpack the ZIP's judge. It will be confined unless its code is the user's own."""

    def is_own_code(root: Path) -> bool:
        # A fault of an installed task's folder is no reason not to judge.
        with suppress(TaskError, PackageError), ExitStack() as resources:
            return is_the_tasks_code(task_of(package, tasks, resources), package, root)
        return False

    with open_judge(package, isolated=isolated, cache=cache, is_own_code=is_own_code) as judge:
        yield judge
