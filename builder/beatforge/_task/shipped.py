"""The files of a task's payloads: those that were written for it, and those that it makes."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from beatcommon.packages import EXTRA_REQUIREMENTS, REQUIREMENTS
from beatforge._errors import TaskError
from beatforge._files import Contents, Files, digest_of, read_tree, sha256, to_json
from beatforge._package.ledger import LEDGER, Side
from beatforge._sources.checksums import Pins
from beatforge._task.steps import Prepared
from beatforge._task.task import Task

COMMON_LIBRARY = "beatcommon"
"""The library that ships in both payloads, as the judge and the kit both need it."""
SETTINGS = "settings"
"""The name of the pin of `Prepared.settings`."""
CORE_SETTINGS = ("format_version", "task_id", "limits", "judge_seconds")
"""The fields of a payload's `task.json` that beatforge writes itself."""
MADE_FOR_EVERY_KIT = {
    "README.md": "the statement, which is made from prompt.md",
    "LICENSE": "the licence of beatforge's code",
    REQUIREMENTS: f"the packages, which come from a {REQUIREMENTS} beside task.yaml",
    EXTRA_REQUIREMENTS: f"the large packages, from a {EXTRA_REQUIREMENTS} beside task.yaml",
    "task.json": "the task's settings",
    LEDGER: "the kit's ledger",
}
_File = TypeVar("_File")


def written_files(task: Task, side: Side) -> dict[str, Files]:
    """Return the files that go into a payload unchanged, grouped by where they come from."""
    if side == "judge":
        return {
            "the judge's library": _library(task, "beatjudge") | _library(task, COMMON_LIBRARY),
            "evaluator/": read_tree(task.path("evaluator"), "evaluator/"),
        }
    libraries = [*task.libraries, COMMON_LIBRARY] if task.libraries else []
    return {
        "kit/": task.kit_files,
        "the starter, which comes from starter/": read_tree(task.path("starter"), "solution/"),
        "the family's examples": task.family.kit_examples(task),
        **{f"the library {name}": _library(task, name) for name in libraries},
    }


def payload_files(task: Task, side: Side, prepared: Prepared) -> Contents:
    """Return a payload's files, without those that beatforge adds, and refuse a clash of names."""
    made = prepared.work if side == "work" else prepared.judge
    groups: dict[str, Contents] = {**written_files(task, side), "what prepare() returns": made}
    reserved = MADE_FOR_EVERY_KIT if side == "work" else {"task.json": "the task's settings"}
    # Names are compared without letter case, as most desktops' disks would merge two such files.
    taken = {name.lower(): what for name, what in reserved.items()}
    for origin, files in groups.items():
        for name in files:
            if (other := taken.setdefault(name.lower(), origin)) != origin:
                first, second = (other, origin) if other == "kit/" else (origin, other)
                shown = f"kit/{name}" if first == "kit/" else f"{name}, of {first},"
                raise TaskError(
                    f"{task.folder}: {shown} would be lost, as the {side} payload has that name"
                    f" for {second}. Rename or remove it."
                )
    return merged(groups)


def merged(groups: Mapping[str, Mapping[str, _File]]) -> dict[str, _File]:
    return {name: file for files in groups.values() for name, file in files.items()}


def generated_digests(task: Task, prepared: Prepared) -> Pins:
    """Return the digests of all that `prepare` made, except `.npz` files, whose arrays have pins.

    A family's settings follow from the task's definition, so they need no pin.
    """
    pins = {
        f"{side}/{name}": digest_of(file)
        for side, files in (("work", prepared.work), ("judge", prepared.judge))
        for name, file in files.items()
        if not name.endswith(".npz")
    }
    if prepared.settings and not task.family.folder:
        pins[SETTINGS] = settings_digest(prepared.settings)
    return pins


def settings_digest(settings: Mapping[str, Any]) -> str:
    return sha256(to_json({k: v for k, v in settings.items() if k not in CORE_SETTINGS}))


def _library(task: Task, name: str) -> Files:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        spec = None
    if spec is None or spec.origin is None or not spec.submodule_search_locations:
        raise TaskError(
            f"{task.definition_path}: libraries names {name}, which is no installed package"
        )
    return read_tree(Path(spec.origin).parent, f"{name}/")
