"""A task's folder: its definition, pins and code."""

import importlib
import os
import sys
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import yaml

from beatforge._errors import UserError
from beatforge._files import sha256
from beatjudge import Limits

PHYSIONET = "https://physionet.org/files"
_HERE = Path(__file__).resolve().parent
# A wheel carries the checkout's tasks, BENCHMARK.yaml and LICENSE in `_bundled`.
PROJECT = _HERE / "_bundled" if (_HERE / "_bundled").is_dir() else _HERE.parent.parent


@dataclass(frozen=True)
class Database:
    """One version of a PhysioNet database, and the SHA-256 of each file that a task needs."""

    name: str
    version: str
    title: str
    doi: str
    licence: str
    credit: str
    pins: dict[str, str]

    @property
    def path(self) -> str:
        return f"{self.name}/{self.version}"

    @property
    def url(self) -> str:
        return f"{PHYSIONET}/{self.path}/"


@dataclass(frozen=True)
class Task:
    id: str
    folder: Path
    name: str
    requirements: list[str]
    limits: Limits
    runs: int
    """How many times the judge may run a solution, each time for `limits.seconds`."""
    max_zip_mb: int
    libraries: list[str]
    """Import packages whose source ships in the Work kit."""
    databases: list[Database]
    audit_databases: list[Database]
    provenance: dict[str, Any]
    """Facts for the ledger."""

    @property
    def packages(self) -> list[str]:
        """`name==version` of everything installed for a solution."""
        lines = _lines(self.folder / "requirements.txt")
        return [line for line in lines if not line.startswith("#")]

    @property
    def array_pins(self) -> dict[str, str]:
        return _read_pins(self.folder, "arrays")

    @property
    def references(self) -> list[Path]:
        """The reference solutions' folders. `verify` runs the first, so that should be quick."""
        return sorted(filter(Path.is_dir, self.folder.glob("reference/[!_.]*")))

    def has_module(self, name: str) -> bool:
        return (self.folder / f"{name}.py").is_file() or (self.folder / name).is_dir()

    def module(self, name: str) -> ModuleType:
        """Import one of the task's modules. They import each other with relative imports."""
        package = f"_beatforge_task_{sha256(os.fsencode(self.folder))[:12]}"
        if package not in sys.modules:
            spec = ModuleSpec(package, None, is_package=True)
            spec.submodule_search_locations = [str(self.folder)]
            sys.modules[package] = module_from_spec(spec)
        return importlib.import_module(f"{package}.{name}")


def task_folders() -> dict[str, Path]:
    """By ID. A task in `BEATFORGE_TASKS` takes the place of a bundled one."""
    roots = filter(None, (str(PROJECT / "tasks"), os.environ.get("BEATFORGE_TASKS")))
    definitions = (path for root in roots for path in sorted(Path(root).glob("*/task.yaml")))
    return {path.parent.name: path.parent.resolve() for path in definitions}


def load_task(task_id: str) -> Task:
    folders = task_folders()
    if task_id not in folders:
        raise UserError(f"there is no task {task_id!r}. Choose from: {', '.join(folders)}")
    folder = folders[task_id]
    defaults: dict[str, Any] = {"runs": 1, "max_zip_mb": 60, "libraries": [], "provenance": {}}
    try:
        written = yaml.safe_load((folder / "task.yaml").read_bytes())
        if not isinstance(written, dict):
            raise TypeError("it must map names to values")
        fields = defaults | written
        numbers = {**fields["limits"], "runs": fields["runs"], "max_zip_mb": fields["max_zip_mb"]}
        for name, number in numbers.items():
            if type(number) is not int or number < 1:
                raise TypeError(f"{name} must be a positive whole number, not {number!r}")
        fields["limits"] = Limits(**fields["limits"])
        for key in ("databases", "audit_databases"):
            fields[key] = [
                Database(**entry, pins=_read_pins(folder, entry["name"]))
                for entry in fields.get(key, [])
            ]
        return Task(id=task_id, folder=folder, **fields)
    except (yaml.YAMLError, TypeError, KeyError) as error:
        raise UserError(
            f"{folder / 'task.yaml'} is not a task definition ({error}). See docs/adding-a-task.md."
        ) from None


def _read_pins(folder: Path, name: str) -> dict[str, str]:
    path = folder / "pins" / f"{name}.sha256"
    if name == "arrays" and not path.exists():
        return {}
    rows = [line.split(maxsplit=1) for line in _lines(path, required=True)]
    if not all(len(row) == 2 and len(row[0]) == 64 for row in rows):
        raise UserError(f"each line of {path} must be a SHA-256 and a name, as sha256sum writes")
    return {file.removeprefix("*"): digest.lower() for digest, file in rows}


def _lines(path: Path, *, required: bool = False) -> list[str]:
    text = path.read_text(encoding="utf-8-sig") if required or path.exists() else ""
    return [line.strip() for line in text.splitlines() if line.strip()]
